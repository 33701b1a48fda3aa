//! Keeps a local index's [`View`] current without reading the store.
//!
//! A commit only appends its changes here. A transaction takes the last view that is no newer than its snapshot, and
//! applies the changes up to it. One that is older than all views reads the store.

use std::collections::VecDeque;

use parking_lot::RwLock;
use yanus_kv_spi::Version;

use crate::Result;
use crate::view::{Change, View};

const MOST_VIEWS: usize = 8;
/// Past this many changes that nobody has applied, reading the store again is cheaper than keeping them.
const MOST_CHANGES: usize = 1 << 15;

pub struct Journal(RwLock<State>);

struct State {
    /// `changes` has every change after this version.
    floor: Version,
    changes: VecDeque<(Version, Change)>,
    /// Oldest first, and none before the floor.
    views: VecDeque<(Version, View)>,
}

impl Journal {
    pub fn new(floor: Version) -> Self {
        Self(RwLock::new(State { floor, changes: VecDeque::new(), views: VecDeque::new() }))
    }

    pub fn record(&self, version: Version, change: Change) {
        let mut state = self.0.write();
        if state.changes.len() >= MOST_CHANGES {
            state.raise_floor(version);
        } else if version > state.floor {
            state.changes.push_back((version, change));
        }
    }

    /// Anything may have changed at this version.
    pub fn reset(&self, version: Version) {
        self.0.write().raise_floor(version);
    }

    pub fn view_at(&self, snapshot: Version, dimension: usize) -> Result<Option<View>> {
        let (base, changes) = {
            let state = self.0.read();
            let Some((version, base)) = state.views.iter().rfind(|(version, _)| *version <= snapshot) else {
                return Ok(None);
            };
            let changes = state.changes.range(state.changes_until(*version)..state.changes_until(snapshot));
            (base.clone(), changes.map(|(_, change)| change.clone()).collect::<Vec<_>>())
        };
        if changes.is_empty() {
            return Ok(Some(base));
        }
        let view = base.advance(&changes, dimension)?;
        self.offer(snapshot, &view);
        Ok(Some(view))
    }

    /// Takes what a snapshot sees, for later ones to start from.
    pub fn offer(&self, snapshot: Version, view: &View) {
        let mut state = self.0.write();
        if snapshot < state.floor || state.views.back().is_some_and(|(version, _)| *version >= snapshot) {
            return;
        }
        state.views.push_back((snapshot, view.clone()));
        let oldest = state.views[state.views.len().saturating_sub(MOST_VIEWS)].0;
        state.raise_floor(oldest);
    }
}

impl State {
    fn changes_until(&self, version: Version) -> usize {
        self.changes.partition_point(|(changed, _)| *changed <= version)
    }

    fn raise_floor(&mut self, floor: Version) {
        self.floor = floor;
        self.changes.drain(..self.changes_until(floor));
        self.views.retain(|(version, _)| *version >= floor);
    }
}
