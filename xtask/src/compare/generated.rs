//! `cargo xtask compare --seeds N`: generated graphs and traversals, on Yanus with indexes and on TinkerGraph.

use anyhow::{Result, ensure};
use fastrand::Rng;
use yanus::Graph;
use yanus_gremlin_lang::{Parameters, parse};
use yanus_tck::generate::{CHANGES, INDEXES, RandomGraph, SHAPES, expand};

use crate::peer::{Order, TinkerGraph, difference};

pub async fn run(seeds: u64) -> Result<()> {
    let mut peer = TinkerGraph::start()?;
    let (mut asked, mut indexed, mut with_results, mut refused, mut differing) = (0, 0, 0, 0, 0);
    for seed in 0..seeds {
        let (graph, random) = (Graph::in_memory().await?, &mut Rng::with_seed(seed));
        let ours = async |text: &str| anyhow::Ok(graph.query(&parse(text, &Parameters::new())?).await?);
        for index in INDEXES {
            ours(&format!("g.call('yanus.createIndex', [{index}])")).await?;
        }
        peer.query("g.V().drop()")?;
        let changes = CHANGES.iter().map(|change| expand(change, random));
        for write in RandomGraph::new(seed, 16, 3).statements().into_iter().chain(changes) {
            ours(&write).await?;
            peer.query(&write)?;
        }
        for (shape, specified_part) in SHAPES {
            let query = expand(shape, random) + specified_part;
            asked += 1;
            indexed += usize::from(ours(&format!("{query}.explain()")).await?[0].to_string().contains("index"));
            let problem = match (ours(&query).await, peer.query(&for_peer(&query))) {
                (Ok(ours), Ok(theirs)) => {
                    with_results += usize::from(!theirs.is_empty());
                    difference(&ours, &theirs, Order::Any)
                }
                // Neither can sort by a key of which a vertex has several values.
                (Err(_), Err(theirs)) if theirs.to_string().contains("Multiple properties") => {
                    refused += 1;
                    None
                }
                (Err(error), Ok(_)) => Some(format!("only Yanus failed: {error:#}")),
                (_, Err(error)) => Some(format!("the peer failed: {error:#}")),
            };
            if let Some(problem) = problem {
                differing += 1;
                println!("DIFFERS with seed {seed}: {query}\n  {problem}");
            }
        }
        graph.close().await?;
    }
    println!("compare: {} of {asked} generated queries agree with {}", asked - differing, TinkerGraph::NAME);
    println!("  {indexed} used an index, {with_results} had results, and {refused} were refused by both");
    ensure!(differing == 0, "some answers differ");
    ensure!(indexed > asked / 2, "too few queries used an index");
    Ok(())
}

/// The same question, put so that it avoids TinkerGraph's faults. CountStrategy changes the answer of `count().is()`
/// with joined predicates. TinkerGraphStepStrategy lets each half of `between` match another value of a list. A text
/// predicate throws a ClassCastException on a number.
fn for_peer(query: &str) -> String {
    let query = query.replacen("g.", "g.withoutStrategies(CountStrategy, TinkerGraphStepStrategy).", 1);
    query.replace("startingWith('s')", "typeOf(GType.STRING).and(startingWith('s'))")
}
