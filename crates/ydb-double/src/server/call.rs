//! The path that every call takes: it is counted, meets its fault and the latency, and then runs.
//!
//! A call claims its session and transaction when it arrives, and from then on does not depend on the client.
//! That is what lets a commit land after the client has given up and deleted the session.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::Node;
use super::host::Command;
use crate::engine::{Execution, Parameters};
use crate::failure::{Failure, Result, failure, require};
use crate::store::{Database, Transaction};
use crate::{Call, Fault, Status, limits};

/// What a call holds while it is in flight. Dropping it gives everything back.
pub struct Claim {
    pub node: Arc<Node>,
    session: Option<String>,
    /// With its id. It goes back to the session unless the call takes it or fails.
    pub transaction: Option<(String, Transaction)>,
    paths: Vec<String>,
    /// Asks a `BulkUpsert` to stop half way.
    pub half_only: bool,
}

/// A call can fail after it has produced something.
pub struct Outcome<T> {
    pub value: Option<T>,
    pub failure: Option<Failure>,
}

impl Claim {
    pub fn new(node: &Arc<Node>) -> Self {
        Self { node: node.clone(), session: None, transaction: None, paths: Vec::new(), half_only: false }
    }

    /// Claims a session, and one of its transactions if an id is given.
    pub fn session(node: &Arc<Node>, session: &str, transaction: Option<&str>) -> Result<Self> {
        let mut claim = Self::new(node);
        node.sessions.lock().occupy(session, node.now())?;
        claim.session = Some(session.to_owned());
        if let Some(id) = transaction {
            let transaction = node.sessions.lock().take_transaction(session, id)?;
            claim.transaction = Some((id.to_owned(), transaction));
        }
        Ok(claim)
    }

    /// Claims the right to change the schema at a path.
    pub fn with_path(mut self, path: &str) -> Result<Self> {
        if !self.paths.iter().any(|claimed| claimed == path) {
            let free = self.node.changing.lock().insert(path.to_owned());
            require!(free, Overloaded, "path {path} is being changed by another call");
            self.paths.push(path.to_owned());
        }
        Ok(self)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(session) = &self.session {
            self.node.sessions.lock().vacate(session, self.transaction.take(), self.node.now());
        }
        for path in &self.paths {
            self.node.changing.lock().remove(path);
        }
    }
}

impl Node {
    /// Runs `work` as one call. A call whose claim failed is answered with that failure and uses up no fault.
    pub(super) async fn perform<T: Send + 'static>(
        &self,
        call: Call,
        claim: Result<Claim>,
        work: impl FnOnce(&mut Claim) -> Result<T> + Send + 'static,
    ) -> Result<Outcome<T>, tonic::Status> {
        let fault = if claim.is_ok() { self.faults.lock().draw(call) } else { Fault::Pass };
        {
            let counts = &mut self.meter.lock().counts;
            *counts.calls.entry(call).or_default() += 1;
            counts.faults += u64::from(fault != Fault::Pass);
        }
        let latency = *self.latency.lock();
        let arrived = self.now();
        let (reply, outcome) = oneshot::channel();
        let run = move || {
            let outcome = match claim {
                Ok(claim) => run(call, fault, arrived, claim, work),
                Err(failure) => Outcome { value: None, failure: Some(failure) },
            };
            reply.send(outcome).ok();
        };
        match fault {
            Fault::LoseRequest => drop(run),
            Fault::Restart => {
                self.commands.send(Command::End { restart: true, done: None }).ok();
                return std::future::pending().await;
            }
            Fault::LandLate | Fault::Hang => self.held.lock().push(Box::new(run)),
            Fault::Delay(delay) => run_after(latency + delay, run),
            _ => run_after(latency, run),
        }
        let lost = || tonic::Status::unavailable("the connection was lost (injected fault)");
        if matches!(fault, Fault::LoseRequest | Fault::LandLate) {
            tokio::time::sleep(latency).await;
            return Err(lost());
        }
        let outcome = outcome.await.map_err(|_| tonic::Status::internal("the double dropped the call"))?;
        if fault == Fault::LoseReply { Err(lost()) } else { Ok(outcome) }
    }

    /// Does some work inside a transaction, and counts what it read.
    pub(super) fn execute<T>(
        &self,
        database: &mut Database,
        transaction: &mut Transaction,
        parameters: &Parameters,
        work: impl FnOnce(&mut Execution) -> Result<T>,
    ) -> Result<T> {
        let random = &mut self.dice();
        let mut execution = Execution { database, transaction, parameters, random, rows_scanned: 0, full_scans: 0 };
        let result = work(&mut execution);
        let counts = &mut self.meter.lock().counts;
        counts.rows_scanned += execution.rows_scanned;
        counts.full_scans += execution.full_scans;
        result
    }

    pub(super) fn commit(&self, database: &mut Database, transaction: Transaction) -> Result<()> {
        let written = database.commit(transaction)?;
        self.meter.lock().counts.rows_written += written;
        Ok(())
    }
}

fn run_after(delay: Duration, run: impl FnOnce() + Send + 'static) {
    if delay.is_zero() {
        tokio::task::spawn_blocking(run);
    } else {
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            tokio::task::spawn_blocking(run);
        });
    }
}

fn run<T>(
    call: Call,
    fault: Fault,
    arrived: Duration,
    mut claim: Claim,
    work: impl FnOnce(&mut Claim) -> Result<T>,
) -> Outcome<T> {
    let injected = |status| Failure { status, message: "injected fault".to_owned() };
    claim.half_only = matches!(fault, Fault::HalfApply(_)) && call == Call::BulkUpsert;
    let overdue = claim.node.now().saturating_sub(arrived) > limits::QUERY_DURATION;
    let result = match fault {
        Fault::Refuse(status) | Fault::HalfApply(status) if !claim.half_only => Err(injected(status)),
        _ if overdue => Err(failure!(Timeout, "the call took over {} s", limits::QUERY_DURATION.as_secs())),
        _ => work(&mut claim),
    };
    let (value, failure) = match (result, fault) {
        (Err(failure), _) => (None, Some(failure)),
        (Ok(value), Fault::FailAfter(status) | Fault::HalfApply(status)) => (Some(value), Some(injected(status))),
        (Ok(value), _) => (Some(value), None),
    };
    if let Some(failure) = &failure {
        claim.transaction = None;
        if let (Status::BadSession | Status::SessionExpired, Some(session)) = (failure.status, &claim.session) {
            claim.node.sessions.lock().remove(session);
        }
    }
    Outcome { value, failure }
}
