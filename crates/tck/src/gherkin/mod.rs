//! TinkerPop's Gherkin suite, run through the Gremlin executor on any backend.
//!
//! The features and toy graphs are not part of this crate: [`Suite::read`] takes the unpacked `gremlin-test` jar.
//! Scenarios that only read share one copy of their graph, and each of the others gets its own.

mod check;
mod feature;
mod notation;
mod play;
mod report;
mod scope;
mod toy;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use yanus_graph::{Graph, GraphOptions};
use yanus_gremlin::Options;

pub use report::{Outcome, Report};

use self::feature::{Scenario, Step};
use self::notation::Elements;
use crate::store::{BackendFactory, Storage};

/// Where the jar keeps its feature files.
pub const FEATURES: &str = "org/apache/tinkerpop/gremlin/test/features";
/// Where the jar keeps its toy graphs.
pub const GRAPHS: &str = "org/apache/tinkerpop/gremlin/structure/io/graphson";
/// The scenarios of TinkerPop 3.8.1 that Yanus fails, in the form that [`Suite::excuse`] takes.
pub const KNOWN_FAILURES: &str = include_str!("known_failures.txt");

/// How long a query has to notice its deadline before the scenario is abandoned.
const GRACE: Duration = Duration::from_secs(5);

pub struct Suite {
    root: PathBuf,
    scenarios: Vec<Scenario>,
    known_failures: BTreeMap<String, String>,
}

impl Suite {
    /// Reads every feature file under [`FEATURES`] in `root`.
    pub fn read(root: &Path) -> Result<Self> {
        let mut scenarios = Vec::new();
        for entry in walkdir::WalkDir::new(root.join(FEATURES)).sort_by_file_name() {
            let path = entry?.into_path();
            if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".feature")) {
                let read = feature::scenarios(name, &fs::read_to_string(&path)?);
                scenarios.extend(read.with_context(|| format!("cannot read {}", path.display()))?);
            }
        }
        Ok(Self { root: root.into(), scenarios, known_failures: BTreeMap::new() })
    }

    /// Lets the listed scenarios fail, and expects them to. A line is a name, a colon and a reason, or a `#` comment.
    pub fn excuse(&mut self, list: &str) -> Result<()> {
        for line in list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (name, reason) = line.split_once(": ").with_context(|| format!("no reason is given for {line}"))?;
            self.known_failures.insert(name.into(), reason.into());
        }
        Ok(())
    }

    /// Keeps the scenarios that have `text` in their name, their feature's name or a query.
    pub fn filter(&mut self, text: &str) {
        self.scenarios.retain(|scenario| {
            [&*scenario.name, &scenario.feature].into_iter().chain(scenario.queries()).any(|part| part.contains(text))
        });
        self.known_failures.retain(|name, _| self.scenarios.iter().any(|scenario| scenario.name == *name));
    }

    /// Runs each scenario at each batch size, giving each of its queries `timeout`.
    ///
    /// It needs a multi-threaded tokio runtime. An error is a fault in the setup; scenarios fail in the report.
    pub async fn run(&self, factory: &dyn BackendFactory, batch_sizes: &[usize], timeout: Duration) -> Result<Report> {
        let mut shared: HashMap<&str, (Stage, Arc<Elements>)> = HashMap::new();
        let (mut outcomes, mut slowest) = (Vec::new(), Default::default());
        for scenario in &self.scenarios {
            if let Some(reason) = scope::exclusion(scenario) {
                outcomes.push((scenario.clone(), vec![Outcome::NotApplicable(reason); batch_sizes.len()]));
                continue;
            }
            let Some(Step::Graph(name)) = scenario.steps.first() else {
                anyhow::bail!("{} does not start with its graph", scenario.name);
            };
            let private = scope::may_write(scenario);
            if !private && !shared.contains_key(name.as_str()) {
                let stage = self.stage(name, factory).await?;
                let elements = toy::elements(&stage.graph).await?;
                shared.insert(name, (stage, Arc::new(elements)));
            }
            let mut by_size = Vec::new();
            for &batch_size in batch_sizes {
                let options = Options { batch_size, timeout: Some(timeout), ..Options::default() };
                let started = Instant::now();
                if private {
                    let stage = self.stage(name, factory).await?;
                    by_size.push(isolated(scenario, stage.graph.clone(), None, options).await?);
                    stage.clear().await?;
                } else {
                    let (stage, elements) = &shared[name.as_str()];
                    by_size.push(isolated(scenario, stage.graph.clone(), Some(elements.clone()), options).await?);
                }
                slowest = std::cmp::max(slowest, (started.elapsed(), scenario.name.clone(), batch_size));
            }
            outcomes.push((scenario.clone(), by_size));
        }
        for (stage, _) in shared.into_values() {
            stage.clear().await?;
        }
        Ok(Report { batch_sizes: batch_sizes.into(), outcomes, slowest, known_failures: self.known_failures.clone() })
    }

    async fn stage(&self, name: &str, factory: &dyn BackendFactory) -> Result<Stage> {
        let storage = factory.create().await?;
        let graph = Graph::open(storage.open(None).await?, GraphOptions::default()).await?;
        if name != "empty" {
            let stem = if name == "grateful" { "grateful-dead".to_owned() } else { format!("tinkerpop-{name}") };
            let path = self.root.join(GRAPHS).join(format!("{stem}-v3.json"));
            let load = async { toy::load(&graph, &fs::read_to_string(&path)?).await };
            load.await.with_context(|| format!("cannot load {}", path.display()))?;
        }
        Ok(Stage { graph, storage })
    }
}

/// A toy graph in storage of its own.
struct Stage {
    graph: Graph,
    storage: Box<dyn Storage>,
}

impl Stage {
    async fn clear(self) -> Result<()> {
        self.graph.close().await?;
        self.storage.clear().await
    }
}

/// Plays a scenario on a thread of its own, so that a panic or an endless loop fails only that scenario.
async fn isolated(
    scenario: &Scenario,
    graph: Graph,
    elements: Option<Arc<Elements>>,
    options: Options,
) -> Result<Outcome> {
    let patience = options.timeout.unwrap_or_default() + GRACE;
    let (scenario, runtime) = (scenario.clone(), Handle::current());
    let (sender, receiver) = oneshot::channel();
    let player = thread::Builder::new().name(scenario.name.clone()).spawn(move || {
        let _ = sender.send(runtime.block_on(play::play(&scenario, graph, elements, options)));
    })?;
    Ok(match tokio::time::timeout(patience, receiver).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_sender_dropped)) => {
            let panic = player.join().err().context("a scenario ended without an outcome")?;
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Outcome::Failed(format!("   panic: {}", message.unwrap_or_default()))
        }
        Err(_elapsed) => Outcome::Failed("   error: the query ran on past its deadline".into()),
    })
}
