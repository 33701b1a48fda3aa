//! Eight clients on two servers raise one indexed counter by compare-and-set.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use yanus_graph::{Graph, GraphOptions};
use yanus_graph_codec::Value;
use yanus_gremlin::{GremlinError, Options, submit};
use yanus_gremlin_lang::{Parameters, parse};

use super::player::second_server;
use crate::store::fixture::{Fixture, concurrently};

const CLIENTS: u32 = 8;
/// A client pauses after losing, or most of the work would be attempts that fail.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub async fn count(fixture: Fixture, increments: u32) -> Result<()> {
    let first = Graph::open(fixture.backend(), GraphOptions::default()).await?;
    let servers = [second_server(&fixture, &first).await?, first];
    ask(&servers[0], "g.call('yanus.createIndex', [name: 'by_n', keys: 'n'])").await?;
    ask(&servers[0], "g.addV().property(id, 1).property('n', 0L)").await?;
    concurrently(CLIENTS as usize, |client| increment(servers[client % 2].clone(), increments)).await?;

    let total = Value::from(i64::from(CLIENTS * increments));
    for server in &servers {
        for query in ["g.V(1).values('n')", &format!("g.V().has('n', {total}).values('n')")] {
            let found = ask(server, query).await?;
            ensure!(found == total, "{query} gave {found}, not {total}");
        }
    }
    Ok(())
}

async fn increment(graph: Graph, times: u32) -> Result<()> {
    let (mut made, mut seen, mut pause) = (0, 0_i64, Duration::from_millis(1));
    while made < times {
        let swap = format!("g.V(1).call('yanus.compareAndSet', [expect: [n: {seen}L], set: [n: {}L]])", seen + 1);
        match ask(&graph, &swap).await {
            Ok(Value::Bool(true)) => (made, seen) = (made + 1, seen + 1),
            Ok(_) => {
                tokio::time::sleep(pause.mul_f64(fastrand::f64())).await;
                pause = LONGEST_PAUSE.min(pause * 2);
                seen = ask(&graph, "g.V(1).values('n')").await?.try_into()?;
            }
            // The server ran out of retries, and promises that it wrote nothing.
            Err(error) if error.downcast_ref().is_some_and(GremlinError::is_retryable) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

async fn ask(graph: &Graph, text: &str) -> Result<Value> {
    let results = submit(graph, &parse(text, &Parameters::default())?, &Options::default()).await?;
    results.to_vec().await?.pop().with_context(|| format!("{text} gave nothing"))
}
