//! `yanus query`.

use std::io::{self, BufWriter, IsTerminal};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::output::{Format, Printer};
use super::remote::Remote;
use super::store::Store;
use super::tell;
use crate::{Bytecode, Graph, IntoQuery, Options, Value};

#[derive(clap::Args)]
pub struct Args {
    /// A traversal such as "g.V().count()", or - to read one from standard input
    query: String,
    /// How to print the results
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
    /// Give up after this many seconds; 0 for never [default: 30]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    #[command(flatten)]
    store: Store,
    #[command(flatten)]
    remote: Remote,
}

pub async fn run(args: Args) -> Result<()> {
    let text = match args.query.as_str() {
        "-" => io::read_to_string(io::stdin()).context("cannot read the query from standard input")?,
        _ => args.query,
    };
    if let Some(mut client) = args.remote.connect().await? {
        client.timeout_seconds = args.timeout;
        let mut printer = Printer::new(BufWriter::new(io::stdout()), args.format);
        client.run(&text, |batch| printer.print_batch(batch)).await?;
        return finish(printer);
    }
    let bytecode = text.bytecode()?;
    let writes = yanus_gremlin::writes(&bytecode);
    if let Some(directory) = args.store.vacant_directory().filter(|_| !writes) {
        bail!(
            "there is no graph in {}; name another directory with --data, or make one with `yanus load`",
            directory.display()
        );
    }
    let mut graph = args.store.open().await?;
    if let Some(seconds) = args.timeout {
        let timeout = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
        graph = graph.with_options(Options { timeout, ..graph.options().clone() });
    }
    let outcome = print_results(&graph, &bytecode, args.format).await;
    // Settings that point at the wrong place also give an empty graph, and an answer of 0 would hide that.
    if outcome.is_ok() && !writes && matches!(graph.first::<Value>("g.V().limit(1).id()").await, Ok(None)) {
        tell("notice: the graph is empty");
    }
    let closed = graph.close().await;
    outcome.and(closed.map_err(Into::into))
}

async fn print_results(graph: &Graph, bytecode: &Bytecode, format: Format) -> Result<()> {
    let mut results = graph.stream(bytecode).await?;
    let mut printer = Printer::new(BufWriter::new(io::stdout()), format);
    while let Some(batch) = results.next_batch().await? {
        printer.print_batch(&batch)?;
    }
    finish(printer)
}

fn finish(printer: Printer<impl io::Write>) -> Result<()> {
    if printer.finish()? == 0 && io::stdout().is_terminal() {
        tell("No results");
    }
    Ok(())
}
