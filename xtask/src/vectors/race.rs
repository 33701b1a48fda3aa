//! The race with hnswlib: each side at its fastest setting that reaches the recall, on one thread.
//!
//! Each searches in a process of its own, from the same files, and prints its figures on one line. All times
//! are processor time.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use yanus_embedded_backend::{EmbeddedBackend, EmbeddedOptions};
use yanus_index_vector::{IndexProvider, Search};

use super::data::{self, Data};
use super::store::{Store, cpu_seconds};
use super::{GOAL, K, python};

/// The best of this many passes over the queries counts.
const PASSES: usize = 5;

pub async fn run(name: &str, data: &Data, alone: bool) -> Result<()> {
    let folder = tempfile::tempdir_in(crate::root().join("target"))?;
    let folder = folder.path();
    data::write(&folder.join("queries.f32"), &data.queries)?;
    let truth = data::nearest(&data.queries, (0..).zip(&data.vectors));
    let truth: Vec<String> = truth.iter().flatten().map(|(_, number)| number.to_string()).collect();
    std::fs::write(folder.join("truth.txt"), truth.join("\n"))?;
    std::fs::write(folder.join("count.txt"), data.vectors.len().to_string())?;

    let start = cpu_seconds();
    let store = open(folder, EmbeddedOptions::default()).await?;
    store.load(&data.vectors).await?;
    store.backend.close().await?;
    let build = cpu_seconds() - start;
    drop(store);

    println!("\n{} {name} vectors\n", data.vectors.len());
    println!("| | Setting | Recall@{K} | Queries a second | Memory, MB | Build, s |\n|---|---|---|---|---|---|");
    let searched = python::output(Command::new(std::env::current_exe()?).args(["vectors", "--search"]).arg(folder))?;
    let ours = row("Yanus", &format!("{searched} {build:.1}"))?;
    if !alone {
        data::write(&folder.join("vectors.f32"), &data.vectors)?;
        let theirs = row("hnswlib", &python::run("race_hnswlib.py", &[folder])?)?;
        let (speed, memory, build) = (ours[0] / theirs[0], theirs[1] / ours[1], theirs[2] / ours[2]);
        println!("| Times better | | | {speed:.2} | {memory:.2} | {build:.2} |");
    }
    Ok(())
}

/// Prints a side's figures, and gives those after the setting and the recall.
fn row(name: &str, figures: &str) -> Result<[f64; 3]> {
    let figures: Vec<&str> = figures.split_whitespace().collect();
    println!("| {name} | {} |", figures.join(" | "));
    let [_, _, speed, memory, build] = figures[..] else { bail!("{name} printed {figures:?}") };
    Ok([speed.parse()?, memory.parse()?, build.parse()?])
}

pub async fn search(folder: &Path) -> Result<()> {
    let queries: Vec<Vec<f32>> = data::read(&folder.join("queries.f32"))?.iter().map(|query| query.to_vec()).collect();
    let truth = std::fs::read_to_string(folder.join("truth.txt"))?;
    let truth = truth.lines().map(str::parse).collect::<Result<Vec<u64>, _>>()?;
    let before = resident_megabytes()?;
    // The engine caches vectors itself, so the store's cache needs room only for its tables' indexes and filters.
    let block_cache_bytes = 64 * std::fs::read_to_string(folder.join("count.txt"))?.parse::<u64>()?;
    let store = open(folder, EmbeddedOptions { block_cache_bytes }).await?;
    // Asking for everything puts all of the index into the cache, whose memory then counts.
    store.index.search(&mut store.snapshot().await?, &Search::new(&queries[0], usize::MAX)).await?;

    let pass = async |effort: f32| -> Result<(f64, f64)> {
        let (mut right, start) = (0, cpu_seconds());
        for (query, truth) in queries.iter().zip(truth.chunks(K)) {
            let search = Search { effort, ..Search::new(query, K) };
            let hits = store.index.search(&mut store.snapshot().await?, &search).await?;
            right += hits.iter().filter(|hit| truth.contains(&hit.document)).count();
        }
        Ok((right as f64 / truth.len() as f64, queries.len() as f64 / (cpu_seconds() - start)))
    };
    for effort in (-40..30).map(|step| 1.1f32.powi(step)) {
        let (recall, mut speed) = pass(effort).await?;
        if recall >= GOAL {
            for _ in 1..PASSES {
                speed = speed.max(pass(effort).await?.1);
            }
            println!("effort={effort:.2} {recall:.3} {speed:.0} {:.0}", resident_megabytes()? - before);
            return Ok(());
        }
    }
    bail!("no effort reaches a recall of {GOAL}")
}

async fn open(folder: &Path, options: EmbeddedOptions) -> Result<Store> {
    Store::on(EmbeddedBackend::open(folder.join("store"), options).await?)
}

fn resident_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    Ok(kibibytes.context("the process's status has no VmRSS")?.parse::<f64>()? * 1024.0 / 1e6)
}
