//! The threads and the socket. Each life of the server has a runtime of its own, so ending one cuts every
//! connection as a crash would. The socket outlives them all, so no other program can take the port in between.

use std::io;
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::runtime::{Builder, Runtime};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};

use super::Node;
use super::routes::Routes;
use crate::Options;

pub enum Command {
    /// Ends the current life and may begin another. The sender, if any, is dropped when that is done.
    End {
        restart: bool,
        done: Option<mpsc::Sender<()>>,
    },
    Exit,
}

pub struct Host {
    commands: mpsc::Sender<Command>,
    supervisor: Option<JoinHandle<()>>,
    certificate: Option<String>,
}

impl Host {
    pub fn start(mut options: Options) -> io::Result<(Self, Arc<Node>)> {
        if !options.listen.ip().is_loopback() {
            let message = format!("{} is not a loopback address; the double is for local tests only", options.listen);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let listener = TcpListener::bind(options.listen)?;
        listener.set_nonblocking(true)?;
        options.listen = listener.local_addr()?;
        let names = ["localhost".to_owned(), options.listen.ip().to_string()];
        let keys =
            options.tls.then(|| rcgen::generate_simple_self_signed(names)).transpose().map_err(io::Error::other)?;
        let certificate = keys.as_ref().map(|keys| keys.cert.pem());
        let identity = keys.map(|keys| Identity::from_pem(keys.cert.pem(), keys.signing_key.serialize_pem()));

        let (commands, inbox) = mpsc::channel();
        let node = Arc::new(Node::new(options, commands.clone()));
        let site = Site { node: node.clone(), listener, identity };
        let (started, outcome) = mpsc::channel();
        let supervisor = thread::Builder::new().name("ydb-double".into()).spawn(move || match site.serve() {
            Ok(life) => {
                drop(started);
                site.supervise(life, &inbox);
            }
            Err(error) => drop(started.send(error)),
        })?;
        match outcome.recv() {
            Ok(error) => Err(error),
            Err(mpsc::RecvError) => Ok((Self { commands, supervisor: Some(supervisor), certificate }, node)),
        }
    }

    pub fn certificate(&self) -> Option<&str> {
        self.certificate.as_deref()
    }

    /// Ends the current life, and waits for that.
    pub fn end(&self, restart: bool) {
        let (done, wait) = mpsc::channel();
        self.commands.send(Command::End { restart, done: Some(done) }).expect("the double's supervisor has died");
        wait.recv().ok();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.commands.send(Command::Exit).ok();
        self.supervisor.take().map(JoinHandle::join);
    }
}

/// What stays the same from one life to the next.
struct Site {
    node: Arc<Node>,
    listener: TcpListener,
    identity: Option<Identity>,
}

impl Site {
    fn supervise(&self, first: Runtime, inbox: &mpsc::Receiver<Command>) {
        let mut life = Some(first);
        for command in inbox {
            drop(life.take());
            self.node.crash();
            let Command::End { restart, done } = command else { return };
            life = restart.then(|| self.serve().expect("the double could not restart"));
            drop(done);
        }
    }

    fn serve(&self) -> io::Result<Runtime> {
        // More threads than the work needs, so that decoding a large request does not keep small ones waiting.
        let runtime = Builder::new_multi_thread().worker_threads(4).thread_name("ydb-double").enable_all().build()?;
        let _inside = runtime.enter();
        let listener = tokio::net::TcpListener::from_std(self.listener.try_clone()?)?;
        let mut server = Server::builder().max_concurrent_streams(u32::MAX);
        if let Some(identity) = &self.identity {
            server = server.tls_config(ServerTlsConfig::new().identity(identity.clone())).map_err(io::Error::other)?;
        }
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        runtime.spawn(server.serve_with_incoming(Routes(self.node.clone()), incoming));
        Ok(runtime)
    }
}
