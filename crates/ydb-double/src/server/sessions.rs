//! Sessions, and the transactions that wait in them between calls.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::oneshot;

use crate::failure::{Result, failure, require};
use crate::limits;
use crate::store::Transaction;

#[derive(Default)]
pub struct Sessions {
    live: HashMap<String, Session>,
    /// Keeps open the attach streams of sessions whose clients are not to notice their end.
    unnoticed: Vec<oneshot::Sender<()>>,
    /// Ids are never reused, not even after a restart.
    last_id: u64,
}

#[derive(Default)]
struct Session {
    busy: bool,
    last_used: Duration,
    /// Each with the time of its last use.
    transactions: HashMap<String, (Transaction, Duration)>,
    /// Dropping this ends the attach stream.
    attachment: Option<oneshot::Sender<()>>,
}

impl Session {
    /// Drops idle transactions, and says whether the session itself lives on.
    fn outlasts(&mut self, now: Duration) -> bool {
        self.transactions.retain(|_, (_, used)| now.saturating_sub(*used) <= limits::IDLE_TRANSACTION);
        self.busy || now.saturating_sub(self.last_used) <= limits::IDLE_SESSION
    }
}

impl Sessions {
    pub fn len(&self) -> usize {
        self.live.len()
    }

    pub fn transactions(&self) -> usize {
        self.live.values().map(|session| session.transactions.len()).sum()
    }

    pub fn create(&mut self, now: Duration) -> Result<String> {
        self.expire(now);
        require!(self.len() < limits::SESSIONS, Overloaded, "the node already has {} sessions", self.len());
        let id = self.new_id("ydb://session/3?node_id=1&id=");
        self.live.insert(id.clone(), Session { last_used: now, ..Session::default() });
        Ok(id)
    }

    /// Gives a future that ends when the session does.
    pub fn attach(&mut self, id: &str) -> Result<oneshot::Receiver<()>> {
        let session = self.get(id)?;
        require!(session.attachment.is_none(), BadRequest, "the session is already attached");
        let (attachment, end) = oneshot::channel();
        session.attachment = Some(attachment);
        Ok(end)
    }

    pub fn check(&mut self, id: &str) -> Result<()> {
        self.get(id).map(drop)
    }

    /// A session runs one call at a time.
    pub fn occupy(&mut self, id: &str, now: Duration) -> Result<()> {
        if !self.get(id)?.outlasts(now) {
            self.remove(id);
        }
        let session = self.get(id)?;
        require!(!session.busy, SessionBusy, "the session is running another call");
        session.busy = true;
        Ok(())
    }

    pub fn vacate(&mut self, id: &str, transaction: Option<(String, Transaction)>, now: Duration) {
        if let Some(session) = self.live.get_mut(id) {
            (session.busy, session.last_used) = (false, now);
            session.transactions.extend(transaction.map(|(id, transaction)| (id, (transaction, now))));
        }
    }

    /// The id for one more transaction in a session.
    pub fn new_transaction_id(&mut self, session: &str) -> Result<String> {
        let open = self.get(session)?.transactions.len();
        require!(open < limits::TRANSACTIONS_PER_SESSION, BadSession, "the session already has {open} transactions");
        Ok(self.new_id("tx-"))
    }

    pub fn take_transaction(&mut self, session: &str, id: &str) -> Result<Transaction> {
        let found = self.get(session)?.transactions.remove(id);
        found.map(|(transaction, _)| transaction).ok_or_else(|| failure!(NotFound, "Transaction not found: {id}"))
    }

    pub fn remove(&mut self, id: &str) {
        self.live.remove(id);
    }

    pub fn expire(&mut self, now: Duration) {
        self.live.retain(|_, session| session.outlasts(now));
    }

    pub fn kill_silently(&mut self) {
        self.unnoticed.retain(|attachment| !attachment.is_closed());
        self.unnoticed.extend(self.live.drain().filter_map(|(_, session)| session.attachment));
    }

    pub fn clear(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }

    fn get(&mut self, id: &str) -> Result<&mut Session> {
        self.live.get_mut(id).ok_or_else(|| failure!(BadSession, "Session not found: {id}"))
    }

    fn new_id(&mut self, prefix: &str) -> String {
        self.last_id += 1;
        format!("{prefix}{}", self.last_id)
    }
}
