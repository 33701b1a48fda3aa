//! Failures that a test asks for: scripted ones for the next call of a kind, and seeded random ones.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::{Call, Status};

/// What goes wrong with one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Nothing does. Scripted ahead of another fault, it lets one call pass first.
    Pass,
    /// The call has no effect and gets this status. Its transaction dies, and with
    /// `BadSession` or `SessionExpired` so does its session.
    Refuse(Status),
    /// The call takes effect and still gets this status, as with `Undetermined` on a commit that went through.
    /// A query sends its rows first, and a transaction that it did not commit dies.
    FailAfter(Status),
    /// The call has no effect, and the client gets a transport error.
    LoseRequest,
    /// The call takes effect, and the client gets a transport error.
    LoseReply,
    /// The client gets a transport error at once, but the call is still on its way:
    /// it runs at [`Double::release_held`](crate::Double::release_held), even if its session is gone by then.
    LandLate,
    /// As `LandLate`, but the client hears nothing until the release.
    Hang,
    /// The call runs this much later, even if the client has given up by then.
    Delay(Duration),
    /// A `BulkUpsert` stores half of its rows and gets this status. Any other call is refused with it.
    HalfApply(Status),
    /// The server restarts instead of running the call.
    Restart,
}

/// Faults drawn from the double's seed.
#[derive(Clone, Debug)]
pub struct RandomFaults {
    /// The kinds of call that can be hit.
    pub calls: Vec<Call>,
    /// The chance, from 0 to 1, that such a call is hit.
    pub probability: f64,
    /// One of these is picked each time.
    pub faults: Vec<Fault>,
}

/// The faults that are still to come.
pub(crate) struct Plan {
    scripted: BTreeMap<Call, VecDeque<Fault>>,
    pub random: Option<RandomFaults>,
    dice: fastrand::Rng,
}

impl Plan {
    pub fn new(seed: u64) -> Self {
        Self { scripted: BTreeMap::new(), random: None, dice: fastrand::Rng::with_seed(seed) }
    }

    pub fn script(&mut self, call: Call, fault: Fault) {
        self.scripted.entry(call).or_default().push_back(fault);
    }

    pub fn clear(&mut self) -> usize {
        self.random = None;
        std::mem::take(&mut self.scripted).values().map(VecDeque::len).sum()
    }

    /// The fate of a call that has just arrived.
    pub fn draw(&mut self, call: Call) -> Fault {
        let scripted = self.scripted.get_mut(&call).and_then(VecDeque::pop_front);
        let fault = scripted.or_else(|| {
            let random = self.random.as_ref().filter(|r| r.calls.contains(&call) && self.dice.f64() < r.probability)?;
            self.dice.choice(&random.faults).copied()
        });
        fault.unwrap_or(Fault::Pass)
    }
}
