//! `cargo xtask vectors`: the recall of vector search on real embeddings, and its speed beside hnswlib.

mod data;
mod python;
mod race;
mod recall;
mod store;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::data::Data;

const K: usize = 10;
const GOAL: f64 = 0.95;

/// Measures vector search. Needs Linux, Python 3.11 or later and a C++ compiler; the first run embeds WordNet.
#[derive(clap::Args)]
pub struct Options {
    /// What to measure.
    #[arg(value_enum, default_values = ["recall", "glosses", "million"])]
    parts: Vec<Part>,
    /// WordNet's database, as Debian's `wordnet-base` installs it.
    #[arg(long, default_value = "/usr/share/wordnet")]
    wordnet: PathBuf,
    /// Leaves hnswlib out.
    #[arg(long)]
    alone: bool,
    /// Times searches of the store in this folder. A race runs this as a process of its own, to see its memory.
    #[arg(long, hide = true)]
    search: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Recall with default settings, after each kind of history and under filters.
    Recall,
    /// The race on 100,000 real embeddings.
    Glosses,
    /// The race on a million synthetic vectors.
    Million,
}

pub fn run(options: &Options) -> Result<()> {
    if cfg!(debug_assertions) {
        crate::start_over(&["--release"])?;
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        if let Some(folder) = &options.search {
            return race::search(folder).await;
        }
        let mut lowest = 1.0;
        for part in &options.parts {
            match part {
                Part::Recall => lowest = recall::run(&Data::glosses(&options.wordnet)?).await?,
                Part::Glosses => race::run("glosses", &Data::glosses(&options.wordnet)?, options.alone).await?,
                Part::Million => race::run("synthetic", &Data::clustered(1_000_000), options.alone).await?,
            }
        }
        ensure!(lowest >= GOAL, "a recall of {lowest:.3} is below {GOAL}");
        Ok(())
    })
}
