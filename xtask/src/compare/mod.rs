//! `cargo xtask compare`: the same questions about air routes, put to Yanus and to TinkerGraph.

mod generated;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use yanus_gremlin_lang::{Bytecode, Parameters, parse};

use crate::database::Database;
use crate::peer::{Order, TinkerGraph, difference};

const QUERIES: &str = include_str!("queries.gremlin");

/// Compares answers about air routes with those of TinkerGraph.
///
/// The data is nodes.csv and edges.csv in the folder that YANUS_AIR_ROUTES names, or in ../shared/data/air-routes.
#[derive(clap::Args)]
pub struct Options {
    /// Only the queries that contain this text
    #[arg(long, default_value = "", hide_default_value = true)]
    filter: String,
    /// Also show the queries that agree
    #[arg(long)]
    verbose: bool,
    /// The setting cache.size, such as 1MB
    #[arg(long, value_name = "SIZE")]
    cache_size: Option<String>,
    /// Compare on this many generated graphs instead
    #[arg(long, value_name = "N", conflicts_with_all = ["filter", "verbose", "cache_size"])]
    seeds: Option<u64>,
}

#[tokio::main]
pub async fn run(options: Options) -> Result<()> {
    if let Some(seeds) = options.seeds {
        return generated::run(seeds).await;
    }
    let named = std::env::var_os("YANUS_AIR_ROUTES").map(PathBuf::from);
    let folder = named.clone().unwrap_or_else(|| crate::root().join("../shared/data/air-routes"));
    if !folder.exists() {
        ensure!(named.is_none(), "YANUS_AIR_ROUTES names {}, which does not exist", folder.display());
        println!("compare: SKIPPED, as there is no {}. Set YANUS_AIR_ROUTES to the data's folder.", folder.display());
        return Ok(());
    }
    let selected = Vec::from_iter(queries().filter(|query| query.contains(&options.filter)));
    ensure!(!selected.is_empty(), "no query contains `{}`", options.filter);

    let (vertices, edges) = (folder.join("nodes.csv"), folder.join("edges.csv"));
    let mut peer = TinkerGraph::start()?;
    peer.load(&vertices, &edges)?;
    let database = Database::load(&vertices, &edges, options.cache_size.as_deref()).await?;

    let mut differing = 0;
    for text in &selected {
        let query = parse(text, &Parameters::new())?;
        let theirs = peer.query(text)?;
        ensure!(!theirs.is_empty(), "{text} has no results in TinkerGraph, so agreement would show little");
        let started = Instant::now();
        let problem = match database.graph.query(&query).await {
            Ok(ours) => difference(&ours, &theirs, order_of(&query)),
            Err(error) => Some(format!("Yanus failed: {error:#}")),
        };
        if let Some(problem) = problem {
            differing += 1;
            println!("DIFFERS {text}\n  {problem}");
        } else if options.verbose {
            println!("agrees  {text}  // {} results in {:.0?}", theirs.len(), started.elapsed());
        }
    }
    database.graph.close().await?;
    println!("compare: {} of {} queries agree with {}", selected.len() - differing, selected.len(), TinkerGraph::NAME);
    ensure!(differing == 0, "some answers differ");
    Ok(())
}

fn queries() -> impl Iterator<Item = &'static str> {
    QUERIES.lines().filter(|line| !line.is_empty() && !line.starts_with("//"))
}

fn order_of(query: &Bytecode) -> Order {
    if query.steps.iter().any(|step| step.name == "order") { Order::Matters } else { Order::Any }
}
