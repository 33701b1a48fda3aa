//! The sessions of one connection.
//!
//! Each is an actor on its connection's thread. It lends its state to one request at a time, in the order in which
//! they arrived, and the request runs where all queries do. A session that the server ends stays known as ended, since
//! otherwise a later commit would seem to keep writes that were rolled back.

use std::collections::HashMap;
use std::time::Duration;

use actix::{
    Actor, ActorContext, ActorFutureExt, Addr, AsyncContext, Context, Handler, Message, SpawnHandle, WrapFuture,
};
use tokio::sync::oneshot;
use yanus_graph_io::message::{Request, Status};
use yanus_script::Session;

use crate::ServerOptions;
use crate::failure::Failure;
use crate::login::Caller;
use crate::metrics::Entered;
use crate::query::argument;
use crate::server::Shared;

const LONGEST_ID: usize = 256;

/// Dropping them rolls their transactions back.
#[derive(Default)]
pub(crate) struct Sessions(HashMap<String, Handle>);

/// A request's place in its session's queue.
pub(crate) struct Ticket(oneshot::Receiver<Lease>);

/// The use of a session, which goes to the next request when this is dropped.
pub(crate) struct Lease {
    state: State,
    back: Option<oneshot::Sender<State>>,
}

#[derive(Default)]
enum State {
    #[default]
    Unused,
    Open {
        session: Box<Session>,
        source: String,
        _counted: Entered,
    },
    Ended(&'static str),
}

/// The session that a request names.
pub(crate) fn id(request: &Request) -> Result<Option<String>, Failure> {
    if request.processor != "session" {
        return Ok(None);
    }
    let id = argument::<yanus_graph_codec::Value>(request, "session")?.map(|id| id.to_string());
    let missing = || Failure::invalid(format!("the argument `session` must be a name of at most {LONGEST_ID} bytes"));
    id.filter(|id| id.len() <= LONGEST_ID).map(Some).ok_or_else(missing)
}

impl Sessions {
    /// With `closes`, the session ends after this request.
    pub fn join(&mut self, id: String, closes: bool, options: &ServerOptions) -> Result<Ticket, Failure> {
        let handle = match self.0.remove(&id) {
            Some(handle) => handle,
            None if self.0.len() >= options.max_sessions && !closes => return Err(too_many()),
            None => Handle(Keeper::new(options).start()),
        };
        let (lend, lease) = oneshot::channel();
        // The connection's backlog bounds this mailbox.
        handle.0.do_send(Order::Lend(lend));
        if !closes {
            self.0.insert(id, handle);
        }
        Ok(Ticket(lease))
    }
}

impl Ticket {
    pub async fn wait(self) -> Lease {
        self.0.await.unwrap_or(Lease { state: State::Ended("its connection closed"), back: None })
    }
}

impl Lease {
    /// The first request chooses the traversal source, and later ones need not name it.
    pub fn session(&mut self, wanted: Option<&str>, caller: &Caller, shared: &Shared) -> Result<&mut Session, Failure> {
        if let State::Unused = self.state {
            let session = Box::new(shared.session(wanted, caller)?);
            let _counted = shared.metrics.sessions.enter_below(shared.options.max_sessions).ok_or_else(too_many)?;
            self.state = State::Open { session, source: wanted.unwrap_or("g").to_owned(), _counted };
        }
        match &mut self.state {
            State::Open { source, .. } if wanted.is_some_and(|wanted| wanted != source) => {
                Err(Failure::invalid(format!("this session is on the traversal source `{source}`, and cannot change")))
            }
            State::Open { session, .. } => Ok(session),
            State::Ended(reason) => Err(ended(reason)),
            State::Unused => unreachable!("it was opened above"),
        }
    }

    /// Rolls back, and refuses later requests.
    pub fn end(&mut self, reason: &'static str) {
        self.state = State::Ended(reason);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        _ = self.back.take().map(|back| back.send(std::mem::take(&mut self.state)));
    }
}

fn ended(reason: &str) -> Failure {
    Failure::invalid(format!("the session has ended because {reason}, and what it had not committed was rolled back"))
}

fn too_many() -> Failure {
    Failure::new(Status::TOO_MANY_REQUESTS, "the server has as many open sessions as it may")
}

struct Handle(Addr<Keeper>);

impl Drop for Handle {
    fn drop(&mut self) {
        // A pending timer would keep the actor alive without any address.
        self.0.do_send(Order::Stop);
    }
}

struct Keeper {
    state: State,
    idle_timer: SpawnHandle,
    idle_timeout: Duration,
    idle_transaction_timeout: Duration,
}

enum Order {
    Lend(oneshot::Sender<Lease>),
    Stop,
}

impl Message for Order {
    type Result = ();
}

impl Actor for Keeper {
    type Context = Context<Self>;
}

impl Handler<Order> for Keeper {
    type Result = ();

    fn handle(&mut self, order: Order, context: &mut Context<Self>) {
        let Order::Lend(borrower) = order else { return context.stop() };
        context.cancel_future(self.idle_timer);
        let (back, returned) = oneshot::channel();
        _ = borrower.send(Lease { state: std::mem::take(&mut self.state), back: Some(back) });
        context.wait(returned.into_actor(self).map(|state, keeper, context| {
            keeper.state = state.unwrap_or(State::Ended("a request lost it"));
            keeper.rest(context);
        }));
    }
}

impl Keeper {
    fn new(options: &ServerOptions) -> Self {
        Self {
            state: State::Unused,
            idle_timer: SpawnHandle::default(),
            idle_timeout: options.idle_session_timeout,
            idle_transaction_timeout: options.idle_transaction_timeout,
        }
    }

    fn rest(&mut self, context: &mut Context<Self>) {
        let State::Open { session, .. } = &self.state else { return };
        let limit = if session.in_transaction() { self.idle_transaction_timeout } else { self.idle_timeout };
        self.idle_timer = context.run_later(limit, |keeper, _| keeper.state = State::Ended("it was idle too long"));
    }
}
