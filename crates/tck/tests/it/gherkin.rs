//! The Gherkin runner on a small suite of our own: it must pass what is right and catch each way of being wrong.

use std::fs;
use std::time::Duration;

use yanus_tck::gherkin::{FEATURES, GRAPHS, Outcome, Report, Suite};
use yanus_tck::store::InMemory;

const GRAPH: &str = r#"{"id":"a","label":"planet","outE":{"holds":[{"id":"e","inV":"b","properties":{"km":{"@type":"g:Int32","@value":9376}}}]},"properties":{"name":[{"id":"p","value":"mars"},{"id":"q","value":"ares","properties":{"in":"greek"}}]}}
{"id":"b","label":"moon","properties":{"name":[{"id":"r","value":"phobos"}]}}"#;

/// A name that starts with the outcome, a query, and what the scenario expects of it.
const SCENARIOS: &[(&str, &str, &str)] = &[
    ("pass_elements", "g.V(mars).outE().inV().path()", "ordered\n|r|\n| p[v[mars],e[mars-holds->phobos],v[phobos]] |"),
    ("pass_meta", "g.V().properties().has('in', 'greek')", "unordered\n|r|\n| vp[mars-name->ares] |"),
    ("pass_entries", "g.E().valueMap().unfold()", "unordered\n|r|\n| m[{\"km\": \"d[9376].i\"}] |"),
    ("pass_any_order", "g.inject(1L, 'b', [2.5])", "unordered\n|r|\n| b |\n| l[d[2.5].d] |\n| d[1].l |"),
    ("pass_write", "g.V().drop()", "empty\nAnd the graph should return 0 for count of \"g.V()\""),
    ("pass_after_write", "g.V()", "of\n|r|\n| v[mars] |\n| v[phobos] |\nAnd the result should have a count of 2"),
    (
        "pass_graph",
        "g.E().subgraph('s').cap('s')",
        "a subgraph with the following\n| vertices |\n| v[phobos] |\n| v[mars] |",
    ),
    ("fail_graph", "g.E().subgraph('s').cap('s')", "a subgraph with the following\n| edges |"),
    ("fail_number_type", "g.inject(1)", "unordered\n|r|\n| d[1].l |"),
    ("fail_order", "g.inject('a', 'b')", "ordered\n|r|\n| b |\n| a |"),
    ("fail_duplicate", "g.inject('a', 'a')", "unordered\n|r|\n| a |"),
    ("fail_stranger", "g.inject('a', 'c')", "of\n|r|\n| a |\n| b |"),
    ("fail_graph_count", "g.E().drop()", "empty\nAnd the graph should return 1 for count of \"g.E()\""),
    ("fail_error", "g.V().fail()", "empty"),
    ("fail_timeout", "g.V().repeat(identity())", "!"),
    ("pass_error", "g.V().fail('Too far')", "! with message containing text of \"too FAR\""),
    ("fail_message", "g.V().fail('Too far')", "! with message containing text of \"near\""),
    ("fail_no_error", "g.V()", "!"),
    ("fail_syntax", "g.V(", "!"),
    ("fail_unsupported_step", "g.V().pageRank()", "!"),
];

async fn run(filter: &str, known_failures: &str) -> Report {
    let mut feature = "Feature: Planets\n@GraphComputerOnly\nScenario: excluded\nGiven the empty graph\n".to_owned();
    for (name, query, expected) in SCENARIOS {
        let then = match expected.strip_prefix('!') {
            Some(message) => format!("the traversal will raise an error{message}"),
            None => format!("the result should be {expected}"),
        };
        let when = if expected.contains("subgraph") { "next" } else { "to list" };
        feature += &format!(
            "Scenario: {name}\nGiven the modern graph\nAnd using the parameter mars defined as \"v[mars].id\"\n\
             And the traversal of\n\"\"\"\n{query}\n\"\"\"\nWhen iterated {when}\nThen {then}\n"
        );
    }
    let root = tempfile::tempdir().unwrap();
    for (folder, file, text) in [(FEATURES, "Planets.feature", &*feature), (GRAPHS, "tinkerpop-modern-v3.json", GRAPH)]
    {
        fs::create_dir_all(root.path().join(folder)).unwrap();
        fs::write(root.path().join(folder).join(file), text).unwrap();
    }
    let mut suite = Suite::read(root.path()).unwrap();
    suite.excuse(known_failures).unwrap();
    suite.filter(filter);
    suite.run(&InMemory, &[2], Duration::from_secs(2)).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_scenario_has_the_outcome_in_its_name() {
    let report = run("", "").await;
    assert_eq!(report.outcomes().count(), SCENARIOS.len() + 1);
    for (name, outcomes) in report.outcomes() {
        let kind = match outcomes[0] {
            Outcome::Passed => "pass",
            Outcome::Failed(_) => "fail",
            Outcome::NotApplicable(_) => "excluded",
        };
        assert!(name.starts_with(kind), "{name}: {outcomes:?}");
    }
    assert_eq!(report.problems().len(), SCENARIOS.iter().filter(|(name, ..)| name.starts_with("fail")).count());
    assert!(report.problems().iter().any(|problem| problem.contains("pageRank() is not supported")));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_list_of_known_failures_must_be_exact() {
    let [unlisted] = &run("_order", "").await.problems()[..] else { panic!("one scenario fails") };
    assert!(unlisted.contains("fail_order") && unlisted.contains("got: ['a', 'b']"), "{unlisted}");
    assert_eq!(run("_order", "fail_order: by design").await.problems(), [""; 0]);
    let [stale] = &run("_order", "fail_order: by design\npass_any_order: once").await.problems()[..] else {
        panic!("one excuse is stale")
    };
    assert!(stale.starts_with("STALE pass_any_order"), "{stale}");
}
