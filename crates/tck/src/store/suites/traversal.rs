//! A graph on the backend, large enough that every read is cut into batches and pages.

use anyhow::Result;
use yanus_graph::{Graph, GraphOptions};
use yanus_graph_codec::Value;
use yanus_gremlin::{Options, submit};
use yanus_gremlin_lang::{Parameters, parse};

use crate::store::fixture::Fixture;

super::cases![ten_thousand_vertices_are_written_and_traversed];

async fn ten_thousand_vertices_are_written_and_traversed(fixture: Fixture) -> Result<()> {
    let graph = Graph::open(fixture.backend(), GraphOptions::default()).await?;
    let options = Options { timeout: None, ..Options::default() };
    let run = async |text: &str| -> Result<Vec<Value>> {
        Ok(submit(&graph, &parse(text, &Parameters::default())?, &options).await?.to_vec().await?)
    };
    // A root, 100 branches, and 100 leaves on each that are numbered from 0 to 9,999.
    run("g.addV('root').property(T.id, 'root')").await?;
    for branch in 0..100 {
        let numbers = Vec::from_iter(branch * 100..(branch + 1) * 100);
        let branch = "g.V('root').as('r').addV('branch').as('b').addE('has').from('r')";
        let leaves = "as('n').addV('leaf').property('n', select('n')).addE('has').from('b').count()";
        assert_eq!(run(&format!("{branch}.constant({numbers:?}).unfold().{leaves}")).await?, [Value::from(100_i64)]);
    }
    for (text, expected) in [
        ("g.V().count()", 10_101_i64),
        ("g.E().count()", 10_100),
        ("g.V('root').out().out().values('n').dedup().count()", 10_000),
        ("g.V('root').repeat(out()).until(hasLabel('leaf')).values('n').sum()", 49_995_000),
        ("g.V().hasLabel('leaf').in().in().hasId('root').count()", 10_000),
        ("g.V().has('n', 4242).in().out().values('n').min()", 4200),
    ] {
        let found = run(text).await?.into_iter().map(i64::try_from).collect::<Result<Vec<_>, _>>()?;
        assert_eq!(found, [expected], "{text}");
    }
    Ok(())
}
