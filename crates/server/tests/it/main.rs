//! The server, through a real loopback socket.

mod access;
mod flow;
mod harness;
mod http;
mod login;
mod requests;
mod sessions;
