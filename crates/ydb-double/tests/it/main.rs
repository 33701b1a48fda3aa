//! The double, driven through YDB's official Rust SDK and, where that hides the protocol, through plain gRPC.
#![recursion_limit = "256"]

mod access;
mod faults;
mod harness;
mod limits;
mod protocol;
mod reads;
mod refusals;
mod schema;
mod transactions;
mod writes;
