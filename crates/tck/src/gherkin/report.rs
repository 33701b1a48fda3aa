//! What a run found, and whether that is acceptable.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use super::feature::{Scenario, Step};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// Holds what was expected and what came instead.
    Failed(String),
    /// Holds the reason.
    NotApplicable(&'static str),
}

/// The outcome of each scenario at each batch size.
pub struct Report {
    pub(super) batch_sizes: Vec<usize>,
    pub(super) outcomes: Vec<(Scenario, Vec<Outcome>)>,
    /// With its name and batch size: the run that comes nearest to the timeout.
    pub(super) slowest: (Duration, String, usize),
    /// From a scenario's name to the reason why it fails.
    pub(super) known_failures: BTreeMap<String, String>,
}

impl Report {
    pub fn outcomes(&self) -> impl Iterator<Item = (&str, &[Outcome])> {
        self.outcomes.iter().map(|(scenario, outcomes)| (scenario.name.as_str(), outcomes.as_slice()))
    }

    /// What fails the run, a paragraph each: an unlisted failure, or an outdated excuse.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for (scenario, outcomes) in &self.outcomes {
            if !self.known_failures.contains_key(&scenario.name) {
                problems.extend(self.describe("FAILED", scenario, outcomes));
            }
        }
        for name in self.known_failures.keys() {
            let mut outcomes = self.outcomes().filter(|(own, _)| own == name).flat_map(|(_, outcomes)| outcomes);
            if !outcomes.any(|outcome| matches!(outcome, Outcome::Failed(_))) {
                problems.push(format!("STALE {name}\n  It is listed as a known failure, but does not fail."));
            }
        }
        problems
    }

    /// The known failures, a paragraph each.
    pub fn gaps(&self) -> Vec<String> {
        let gap = |(scenario, outcomes): &(Scenario, Vec<Outcome>)| {
            let reason = self.known_failures.get(&scenario.name)?;
            Some(format!("{}\n    reason: {reason}", self.describe("KNOWN", scenario, outcomes)?))
        };
        self.outcomes.iter().filter_map(gap).collect()
    }

    /// The counts for each batch size, then why scenarios did not apply.
    pub fn summary(&self) -> String {
        let mut text = String::new();
        let mut excluded = BTreeMap::new();
        for (column, size) in self.batch_sizes.iter().enumerate() {
            let (mut passed, mut failed, mut known) = (0, 0, 0);
            excluded.clear();
            for (scenario, outcomes) in &self.outcomes {
                *match &outcomes[column] {
                    Outcome::Passed => &mut passed,
                    Outcome::Failed(_) if self.known_failures.contains_key(&scenario.name) => &mut known,
                    Outcome::Failed(_) => &mut failed,
                    Outcome::NotApplicable(reason) => excluded.entry(*reason).or_default(),
                } += 1;
            }
            let skipped: usize = excluded.values().sum();
            let _ = writeln!(
                text,
                "batch size {size}: {passed} passed, {failed} failed, {known} known failures, {skipped} not applicable"
            );
        }
        let mut tally = Vec::from_iter(excluded);
        tally.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let entries = Vec::from_iter(tally.iter().map(|(cause, count)| format!("{cause} ({count})")));
        if !entries.is_empty() {
            let _ = writeln!(text, "not applicable: {}", entries.join(", "));
        }
        let (time, name, size) = &self.slowest;
        format!("{text}slowest: {name}, {time:.1?} at batch size {size}")
    }

    /// The first failure, and the batch sizes of all unless that is every one.
    fn describe(&self, heading: &str, scenario: &Scenario, outcomes: &[Outcome]) -> Option<String> {
        let found = Vec::from_iter(self.batch_sizes.iter().zip(outcomes).filter_map(|(size, outcome)| match outcome {
            Outcome::Failed(detail) => Some((size, detail)),
            Outcome::Passed | Outcome::NotApplicable(_) => None,
        }));
        let detail = found.first()?.1.replace('\n', "\n  ");
        let mut text = format!("{heading} {}: {}", scenario.feature, scenario.name);
        if found.len() < outcomes.len() {
            let _ = write!(text, " (batch sizes {:?})", Vec::from_iter(found.iter().map(|(size, _)| size)));
        }
        let mut given = Vec::new();
        for step in &scenario.steps {
            match step {
                Step::Graph(name) => given.push(format!("{name} graph")),
                Step::Initializer(_) => given.push("initializer".to_owned()),
                Step::Parameter { name, notation } | Step::SideEffect { name, notation } => {
                    given.push(format!("{name} = {notation}"));
                }
                Step::Traversal(query) => {
                    let query = String::from_iter(query.lines().map(str::trim));
                    let _ = write!(text, "\n     query: {query}  // {}", given.join(", "));
                }
                _ => {}
            }
        }
        Some(format!("{text}\n  {detail}"))
    }
}
