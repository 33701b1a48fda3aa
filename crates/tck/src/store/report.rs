//! The outcomes of a run, and the table of suite by backend.

use std::fmt::Write;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed(String),
    /// The backend lacks something that the case needs.
    Skipped(String),
}

#[derive(Clone, Debug)]
pub struct CaseResult {
    pub suite: String,
    pub case: String,
    pub outcome: Outcome,
}

/// What one backend did.
#[derive(Clone, Debug)]
pub struct Report {
    pub backend: String,
    pub cases: Vec<CaseResult>,
}

impl Report {
    pub fn failures(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| matches!(case.outcome, Outcome::Failed(_)))
    }

    fn summary(&self, suite: &str) -> String {
        let mut counts = [(0, "passed"), (0, "FAILED"), (0, "skipped")];
        for case in self.cases.iter().filter(|case| case.suite == suite) {
            let kind = match case.outcome {
                Outcome::Passed => 0,
                Outcome::Failed(_) => 1,
                Outcome::Skipped(_) => 2,
            };
            counts[kind].0 += 1;
        }
        let seen = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<String> = seen.map(|(count, word)| format!("{count} {word}")).collect();
        if parts.is_empty() { "-".to_owned() } else { parts.join(", ") }
    }
}

/// One row for each suite and one column for each backend, followed by every skip and failure with its reason.
pub fn table(reports: &[Report]) -> String {
    let mut rows = vec![vec!["suite".to_owned()]];
    rows[0].extend(reports.iter().map(|report| report.backend.clone()));
    for case in reports.iter().flat_map(|report| &report.cases) {
        if rows.iter().all(|row| row[0] != case.suite) {
            let summaries = reports.iter().map(|report| report.summary(&case.suite));
            rows.push([case.suite.clone()].into_iter().chain(summaries).collect());
        }
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for row in &rows {
        let cells: Vec<String> = row.iter().enumerate().map(|(at, cell)| format!("{cell:0$}", width(at))).collect();
        let _ = writeln!(text, "{}", cells.join("   ").trim_end());
    }
    for Report { backend, cases } in reports {
        for CaseResult { suite, case, outcome } in cases {
            let (word, reason) = match outcome {
                Outcome::Passed => continue,
                Outcome::Failed(reason) => ("FAILED", reason),
                Outcome::Skipped(reason) => ("skipped", reason),
            };
            let _ = write!(text, "\n{word} on {backend}: {suite}: {case}: {reason}");
        }
    }
    text
}
