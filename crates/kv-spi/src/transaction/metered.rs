//! Counts what a transaction asks of its backend.

use crate::{Page, Read, Result, Session};

/// The reads that reached the backend. On a remote one, each call is at least one round trip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub calls: u64,
    pub cells: u64,
}

pub(super) struct Metered {
    pub inner: Box<dyn Session>,
    pub traffic: Traffic,
}

impl Metered {
    pub async fn read(&mut self, read: &Read) -> Result<Page> {
        self.traffic.calls += 1;
        self.inner.read(read).await.inspect(|page| self.traffic.cells += page.cells.len() as u64)
    }
}
