//! `cargo xtask bench`: reads through the library, beside TinkerGraph. `docs/performance.md` gives the method.

mod race;
mod social;
mod workloads;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use fastrand::Rng;
use yanus::schema::Index;

use self::race::{Race, Times};
use crate::database::{Database, scratch};
use crate::peer::TinkerGraph;

/// Times reads through the library, beside TinkerGraph.
#[derive(clap::Args)]
pub struct Options {
    /// How many people the graph has. It has ten times as many edges
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
    people: u32,
    /// Only this workload; may be repeated
    #[arg(long, value_name = "WORKLOAD", value_parser = PossibleValuesParser::new(workloads::ALL.map(|w| w.name)))]
    only: Vec<String>,
    /// Time Yanus alone, as for a profile. Its answers are then not checked
    #[arg(long)]
    no_peers: bool,
    /// How long each side warms up on a workload, and how long the slower side is then timed
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// Decides the graph and the parameters of the queries
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Stay in a debug build, to check the benchmark itself
    #[arg(long)]
    debug: bool,
}

pub fn run(options: Options) -> Result<()> {
    if cfg!(debug_assertions) && !options.debug {
        crate::start_over(&["--release"])?;
    }
    measure(options)
}

#[tokio::main]
async fn measure(options: Options) -> Result<()> {
    let budget = Duration::try_from_secs_f64(options.seconds).context("--seconds is not a length of time")?;
    let mut random = Rng::with_seed(options.seed);
    let files = scratch()?;
    let (vertices, edges) = (files.path().join("people.csv"), files.path().join("knows.csv"));
    social::write(options.people, &mut random, &vertices, &edges)?;
    let edge_count = u64::from(options.people) * social::EDGES_PER_PERSON;
    println!("{} people, {edge_count} edges, seed {}", options.people, options.seed);
    if cfg!(debug_assertions) {
        println!("This is a debug build: its times mean nothing.");
    }

    let database = Database::load(&vertices, &edges, None).await?;
    println!("load from CSV: Yanus {:.2?}, to disk", database.load_time);
    let started = Instant::now();
    database.graph.change_schema(&[Index::vertices("by_name", ["name"]).into()]).await?;
    println!("index on name: Yanus {:.2?}", started.elapsed());
    let mut peer = (!options.no_peers).then(TinkerGraph::start).transpose()?;
    if let Some(peer) = &mut peer {
        println!("load from CSV: {} {:.2?}, to memory", TinkerGraph::NAME, peer.load(&vertices, &edges)?);
        peer.index("name")?;
    }

    let mut race = Race { graph: &database.graph, peer, random, people: options.people, budget };
    race.touch_everyone().await?;
    println!("\n{:<18} {:>8} {:>14} {:>16} {:>9}", "workload", "queries", "Yanus, µs", "TinkerGraph, µs", "ratio");
    let mut ratios = Vec::new();
    for workload in workloads::ALL.iter().filter(|w| options.only.is_empty() || options.only.contains(&w.name.into())) {
        let Times { queries, ours, theirs } = race.run(workload).await?;
        let each = |total: Duration| total.as_secs_f64() * 1e6 / queries as f64;
        print!("{:<18} {queries:>8} {:>14.1}", workload.name, each(ours));
        if let Some(theirs) = theirs {
            let ratio = theirs.div_duration_f64(ours);
            print!(" {:>16.1} {ratio:>9.3}", each(theirs));
            ratios.push(ratio);
        }
        println!();
    }
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("{:<59} {mean:>9.3}", "geometric mean");
        println!("\nA ratio above 1 means that Yanus is faster. The two gave the same answer to every query.");
    }
    Ok(database.graph.close().await?)
}
