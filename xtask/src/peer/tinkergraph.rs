//! TinkerGraph in a Java process. `Main.java` describes the requests.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use yanus_graph_codec::Value;
use yanus_gremlin_lang::{Arg, Parameters, parse};

use crate::maven;

pub struct TinkerGraph {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl TinkerGraph {
    pub const NAME: &str = "TinkerGraph 3.8.1";

    /// Builds the peer and starts it with an empty graph.
    pub fn start() -> Result<Self> {
        maven::run(&crate::root().join("xtask/peers/tinkergraph"), &["compile", "dependency:copy-dependencies"])?;
        let built = crate::root().join("target/peers/tinkergraph");
        let mut java = Command::new("java");
        // The collector with the best throughput, and a heap that need not grow while it is timed.
        java.args(["-XX:+UseParallelGC", "-XX:InitialRAMPercentage=20", "-XX:MaxRAMPercentage=50", "-cp"]);
        java.arg(std::env::join_paths([built.join("classes"), built.join("dependency/*")])?).arg("peer.Main");
        let mut process = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run `java`")?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).context("java has no pipes")?;
        Ok(Self { process, requests, replies: BufReader::new(replies) })
    }

    pub fn load(&mut self, vertices: &Path, edges: &Path) -> Result<Duration> {
        Ok(self.ask(&format!("load\t{}\t{}", vertices.display(), edges.display()))?.0)
    }

    pub fn index(&mut self, key: &str) -> Result<()> {
        self.ask(&format!("index\t{key}")).map(drop)
    }

    pub fn query(&mut self, gremlin: &str) -> Result<Vec<Value>> {
        Ok(self.ask(&format!("query\t{gremlin}"))?.1.try_into()?)
    }

    /// Runs a workload once for each parameter. Gives the time that they took together, and the results of each.
    pub fn run(&mut self, workload: &str, parameters: &[i64]) -> Result<(Duration, Vec<Vec<Value>>)> {
        let parameters = String::from_iter(parameters.iter().map(|parameter| format!("\t{parameter}")));
        let (elapsed, answers) = self.ask(&format!("run\t{workload}{parameters}"))?;
        Ok((elapsed, answers.try_into()?))
    }

    fn ask(&mut self, request: &str) -> Result<(Duration, Value)> {
        self.requests.write_all(format!("{request}\n").as_bytes()).context("TinkerGraph has stopped")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let (status, answer) = reply.trim_end().split_once('\t').context("TinkerGraph stopped without a reply")?;
        let Ok(nanoseconds) = status.parse() else { bail!("TinkerGraph: {answer}") };
        let mut query = parse(&format!("g.inject({answer})"), &Parameters::new())?;
        match query.steps.pop().and_then(|mut step| step.args.pop()) {
            Some(Arg::Value(answer)) => Ok((Duration::from_nanos(nanoseconds), answer)),
            _ => bail!("TinkerGraph's reply is not a value: {answer}"),
        }
    }
}

impl Drop for TinkerGraph {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
