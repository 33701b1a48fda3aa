//! `yanus load`.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::Result;
use bytesize::ByteSize;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use yanus_graph::bulk::Input;

use super::store::Store;
use super::{signals, tell};
use crate::load::{csv_inputs, read_csv};
use crate::{Graph, LoadError, LoadOptions, Loaded, Phase, Progress};

macro_rules! samples {
    ($($name:literal),+) => {
        [$((concat!("samples/", $name), include_str!(concat!("../../../../samples/", $name)))),+]
    };
}

const SAMPLE: [(&str, &str); 4] = samples!["bodies.csv", "missions.csv", "orbits.csv", "visits.csv"];
/// A load is all or nothing, so any one of the sample's elements shows that it was loaded.
const SAMPLE_PROBE: &str = "g.V('voyager-2').hasLabel('mission').id()";

#[derive(clap::Args)]
pub struct Args {
    /// Files in the Gremlin CSV format, in any order, or directories of them
    #[arg(value_name = "FILE", required_unless_present = "sample")]
    files: Vec<PathBuf>,
    /// Load the built-in sample: the solar system and missions to it
    #[arg(long, conflicts_with = "files")]
    sample: bool,
    /// About the most memory to use for sorting; the rest goes to temporary files [default: 256MiB]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<usize>,
    /// Where temporary files go [default: the system's]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
    #[command(flatten)]
    store: Store,
}

pub async fn run(args: Args) -> Result<()> {
    let started = Instant::now();
    // This draws only on a terminal.
    let bar =
        ProgressBar::new(1).with_style(ProgressStyle::with_template("{msg:26} {wide_bar} {percent:>3}% {elapsed}")?);
    let mut options = LoadOptions { progress: Arc::new(show_on(bar.clone())), ..LoadOptions::default() };
    options.memory_budget = args.memory.unwrap_or(options.memory_budget);
    options.temp_dir = args.temp_dir.unwrap_or(options.temp_dir);
    let inputs = if args.sample { sample_inputs() } else { csv_inputs(args.files, &options).await? };

    let graph = args.store.open().await?;
    let outcome = if args.sample && has_sample(&graph).await {
        Ok(None)
    } else {
        let (requested, stop) = (signals::stop_requested()?, options.stop.clone());
        tokio::spawn(async move {
            requested.await;
            stop.store(true, Relaxed);
        });
        graph.inner.load(inputs, options).await.map(Some)
    };
    bar.finish_and_clear();
    let closed = graph.close().await;
    match outcome {
        Ok(None) => tell("The sample is already loaded"),
        Ok(Some(Loaded { vertices, edges })) => tell(format_args!(
            "Loaded {} and {} in {:.2} s",
            counted(vertices, "vertex", "vertices"),
            counted(edges, "edge", "edges"),
            started.elapsed().as_secs_f64()
        )),
        Err(error @ LoadError::Unsettled(_)) => return Err(error.into()),
        Err(error) => anyhow::bail!("{error}. Nothing was loaded."),
    }
    Ok(closed?)
}

fn sample_inputs() -> Vec<Input> {
    SAMPLE.map(|(name, text)| Input::new(name, move |sink| read_csv(Cursor::new(text), sink, || {}))).into()
}

/// If the graph cannot be read, the load finds out why, and may mend it.
async fn has_sample(graph: &Graph) -> bool {
    graph.query(SAMPLE_PROBE).await.is_ok_and(|found| !found.is_empty())
}

fn show_on(bar: ProgressBar) -> impl Fn(Progress) {
    move |Progress { phase, done, total }| {
        bar.set_message(match phase {
            Phase::Reading => "1/4 Reading",
            Phase::Waiting => "Waiting for another load",
            Phase::Checking => "2/4 Checking ids",
            Phase::Sorting => "3/4 Sorting",
            Phase::Constraints => "3/4 Checking constraints",
            Phase::Writing => "4/4 Writing",
        });
        bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }
}

fn memory_size(text: &str) -> Result<usize, String> {
    let size: ByteSize = text.parse()?;
    if size < ByteSize::mib(1) {
        return Err("the least is 1MiB; give a unit, as in 512MiB".into());
    }
    Ok(usize::try_from(size.as_u64()).unwrap_or(usize::MAX))
}

fn counted(count: u64, one: &str, several: &str) -> String {
    format!("{} {}", HumanCount(count), if count == 1 { one } else { several })
}
