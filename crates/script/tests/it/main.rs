//! Scripts as people write them, on a graph in memory.

mod language;
mod management;
mod mixed;
mod schema_file;
mod sessions;

use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::{Graph, GraphOptions};
use yanus_gremlin::{Options, Results};
use yanus_gremlin_lang::Parameters;
use yanus_script::{Result, Session};

async fn graph() -> Graph {
    Graph::open(EmbeddedBackend::in_memory().await.unwrap(), GraphOptions::default()).await.unwrap()
}

/// The results with ` | ` between them, or the error.
async fn shown(outcome: Result<Results>) -> String {
    match outcome {
        Ok(results) => results.to_vec().await.unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join(" | "),
        Err(error) => format!("error: {error}"),
    }
}

async fn once(graph: &Graph, script: &str) -> String {
    shown(Session::new(graph.clone()).eval_once(script, &Parameters::new(), &Options::default()).await).await
}

async fn within(session: &mut Session, script: &str) -> String {
    shown(session.eval(script, &Parameters::new(), &Options::default()).await).await
}

/// Runs each script in turn. One that should fail need only have the expected words in its error.
async fn check(graph: &Graph, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (script, expected) in cases {
        let found = once(graph, script).await;
        let words = expected.strip_prefix("error: ");
        if !words.map_or(found == *expected, |words| found.starts_with("error: ") && found.contains(words)) {
            wrong.push(format!("{script}\n  expected {expected}\n  found    {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
