//! `yanus query`.

use std::io::{self, BufWriter, IsTerminal};
use std::time::Duration;

use anyhow::{Context, Result};
use yanus_gremlin_lang::Parameters;
use yanus_script::{Script, Session};

use super::output::{Format, Printer};
use super::remote::Remote;
use super::store::Store;
use super::tell;
use crate::{Graph, IntoQuery, Options, Value};

#[derive(clap::Args)]
pub struct Args {
    /// A traversal such as "g.V().count()" or a script, or - to read one from standard input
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
    let writes = match text.bytecode() {
        Ok(traversal) => yanus_gremlin::writes(&traversal),
        Err(_) => Script::parse(&text)?.may_write(),
    };
    if !writes {
        args.store.require_graph()?;
    }
    let mut graph = args.store.open().await?;
    if let Some(seconds) = args.timeout {
        let timeout = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
        graph = graph.with_options(Options { timeout, ..graph.options().clone() });
    }
    let outcome = print_results(&graph, &text, args.format).await;
    // Settings that point at the wrong place also give an empty graph, and an answer of 0 would hide that.
    if outcome.is_ok() && !writes && matches!(graph.first::<Value>("g.V().limit(1).id()").await, Ok(None)) {
        tell("notice: the graph is empty");
    }
    let closed = graph.close().await;
    outcome.and(closed.map_err(Into::into))
}

async fn print_results(graph: &Graph, script: &str, format: Format) -> Result<()> {
    let session = Session::new(graph.inner.clone()).with_printer(|line| tell(line));
    let mut results = session.eval_once(script, &Parameters::default(), graph.options()).await?;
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
