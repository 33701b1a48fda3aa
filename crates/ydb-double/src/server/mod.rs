//! The gRPC server: the state that all calls share, and the services over it.

mod access;
mod call;
mod host;
mod parts;
mod query;
mod routes;
mod scheme;
mod sessions;
mod table;
mod wire;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

pub use host::Host;
use parking_lot::{Mutex, MutexGuard};

use self::host::Command;
use self::sessions::Sessions;
use crate::Options;
use crate::counts::Meter;
use crate::faults::Plan;
use crate::store::Database;
use crate::yql::Script;

/// Only the database's lock is held for long, and never by the threads that serve connections.
pub struct Node {
    /// `listen` holds the port that was bound.
    pub options: Options,
    pub latency: Mutex<Duration>,
    pub meter: Mutex<Meter>,
    pub faults: Mutex<Plan>,
    pub sessions: Mutex<Sessions>,
    /// Calls that wait to be released.
    pub held: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
    database: Mutex<Database>,
    clock_lead: Mutex<Duration>,
    random: Mutex<fastrand::Rng>,
    compiled: Mutex<HashMap<String, Arc<Script>>>,
    /// Paths whose schema a call in flight is changing.
    changing: Mutex<HashSet<String>>,
    /// What `Login` hands out.
    login_token: String,
    commands: mpsc::Sender<Command>,
}

impl Node {
    fn new(options: Options, commands: mpsc::Sender<Command>) -> Self {
        Self {
            latency: Mutex::new(options.latency),
            meter: Mutex::default(),
            faults: Mutex::new(Plan::new(options.seed)),
            sessions: Mutex::default(),
            held: Mutex::default(),
            database: Mutex::new(Database::new(real_time())),
            clock_lead: Mutex::default(),
            random: Mutex::new(fastrand::Rng::with_seed(options.seed)),
            compiled: Mutex::default(),
            changing: Mutex::default(),
            login_token: format!("login-{:016x}", fastrand::u64(..)),
            commands,
            options,
        }
    }

    /// Time since the epoch, by the server's clock.
    pub fn now(&self) -> Duration {
        real_time() + *self.clock_lead.lock()
    }

    pub fn advance_clock(&self, by: Duration) {
        *self.clock_lead.lock() += by;
        self.sessions.lock().expire(self.now());
        drop(self.database());
    }

    /// The database, with the background work that is due by now done.
    pub fn database(&self) -> MutexGuard<'_, Database> {
        let mut database = self.database.lock();
        database.set_time(self.now());
        database
    }

    pub fn release_held(&self) {
        let held = std::mem::take(&mut *self.held.lock());
        held.into_iter().for_each(|call| call());
    }

    /// Loses all that a server holds only in memory.
    fn crash(&self) {
        let held = std::mem::take(&mut *self.held.lock());
        drop(held);
        self.sessions.lock().clear();
    }

    fn dice(&self) -> fastrand::Rng {
        self.random.lock().fork()
    }
}

fn real_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
