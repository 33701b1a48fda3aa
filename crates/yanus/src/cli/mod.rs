//! The `yanus` command. Results go to standard output, and everything else to standard error.

mod changes;
mod console;
mod holder;
mod load;
mod output;
mod query;
mod remote;
mod schema;
mod serve;
mod signals;
mod store;
mod user;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// A transactional Gremlin graph database.
#[derive(Parser)]
#[command(name = "yanus", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The least severe messages to log: error, warn, info, debug or trace
    #[arg(long, global = true, value_name = "LEVEL", default_value = "warn")]
    log: Level,
}

#[derive(Subcommand)]
enum Command {
    /// Add the vertices and edges in CSV files: all of them or none
    Load(load::Args),
    /// Run a Gremlin query and print its results
    Query(query::Args),
    /// Run Gremlin at a prompt
    Console(console::Args),
    /// Apply a schema file or a management script, or show the schema
    Schema(schema::Args),
    /// Answer Gremlin drivers over WebSocket and HTTP
    Serve(serve::Args),
    /// Print the change log, one JSON line for each commit, or switch it on or off
    Changes(changes::Args),
    /// Keep a file of the users who may log in to a server
    #[command(subcommand)]
    User(user::Action),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.log);
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading has seen enough.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            tell(format_args!("error: {}", explain(&error)));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Changes(args) => changes::run(args).await,
            Command::Load(args) => load::run(args).await,
            Command::Query(args) => query::run(args).await,
            Command::Console(args) => console::run(args).await,
            Command::Schema(args) => schema::run(args).await,
            Command::Serve(args) => serve::run(args).await,
            Command::User(action) => user::run(action),
        }
    });
    runtime.shutdown_background();
    outcome
}

fn start_logging(level: Level) {
    // Libraries never log below WARN: there the YDB driver prints every query's data.
    let ours = Targets::new().with_target("yanus", level).with_default(level.min(Level::WARN));
    let layer = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    tracing_subscriber::registry().with(layer.with_filter(ours)).init();
}

/// An error and its causes, without those that a message already includes.
fn explain(error: &anyhow::Error) -> String {
    error
        .chain()
        .skip(1)
        .map(ToString::to_string)
        .fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

/// Writes to standard error, which may be closed. A message may quote stored text, so it is made safe for a terminal.
fn tell(message: impl Display) {
    let lines: Vec<_> = message.to_string().lines().map(output::printable).collect();
    _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}
