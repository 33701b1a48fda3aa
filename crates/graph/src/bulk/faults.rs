//! Counts the faults that a pass finds in any order, and keeps the one that comes first in the input.

use super::{Load, Origin, Result};

#[derive(Default)]
pub struct Faults {
    first: Option<(Origin, String)>,
    count: u64,
}

impl Faults {
    pub fn add(&mut self, origin: Origin, problem: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.as_ref().is_none_or(|(first, _)| origin < *first) {
            self.first = Some((origin, problem()));
        }
    }

    /// Fails if there was any.
    pub fn verdict(self, load: &Load) -> Result<()> {
        match self.first {
            None => Ok(()),
            Some((origin, problem)) if self.count == 1 => Err(load.refuse(origin, problem)),
            Some((origin, problem)) => {
                Err(load.refuse(origin, format!("{problem} (the first of {} faults)", self.count)))
            }
        }
    }
}
