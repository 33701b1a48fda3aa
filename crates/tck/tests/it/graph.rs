//! The graph suites in memory, and the table that maps JanusGraph's tests to their cases.

use std::collections::BTreeSet;

use yanus_tck::graph::{run, transcripts};
use yanus_tck::store::{InMemory, Outcome, table};

#[tokio::test(flavor = "multi_thread")]
async fn memory_passes_every_case() {
    let report = run(&InMemory, "", 50).await.unwrap();
    assert!(!report.cases.is_empty());
    assert!(report.cases.iter().all(|case| case.outcome == Outcome::Passed), "{}", table(&[report]));
}

#[test]
fn every_method_has_a_case_or_a_reason_and_every_case_a_method() {
    let rows = include_str!("../../cases/methods.md").lines().filter(|line| line.starts_with("| `"));
    let (mut methods, mut named) = (BTreeSet::new(), BTreeSet::new());
    for row in rows {
        let [_, method, case, note, _] = Vec::from_iter(row.split('|').map(str::trim))[..] else { panic!("{row}") };
        assert!(methods.insert(method), "{method} is listed twice");
        assert!(!case.is_empty() || !note.is_empty(), "{method} is left out for no reason");
        named.extend((!case.is_empty()).then(|| case.to_owned()));
    }
    assert_eq!(methods.len(), 176);
    let cases = transcripts().unwrap();
    assert_eq!(named, cases.iter().map(|case| format!("{}: {}", case.file, case.name)).collect());
    for case in cases {
        assert!(case.lines.iter().any(|line| line.contains(" => ")), "{} expects nothing", case.name);
    }
}
