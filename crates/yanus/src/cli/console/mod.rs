//! `yanus console`: reads scripts at a prompt, and runs each as one transaction.
//!
//! The line editor blocks, so the console has a thread to itself and waits there for each script.

mod editing;
mod target;

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use clap::ValueEnum;
use futures::FutureExt;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use tokio::runtime::Handle;

use super::output::{Format, Printer};
use super::remote::Remote;
use super::store::Store;
use super::{explain, tell};
use editing::Editing;
use target::Target;

const HISTORY_FILE: &str = ".yanus_history";
const HISTORY_ENTRIES: usize = 2000;
const HELP: &str = "\
Type Gremlin, such as g.V().limit(5). Each input is one transaction, and variables last.
A line goes on if it leaves a bracket or a quote open, or ends with a dot.
Tab completes steps, labels and keys. Ctrl-C cancels a query, and Ctrl-R searches the history.
:format table|json|csv   how to print results
:quit, or Ctrl-D         leave";

#[derive(clap::Args)]
pub struct Args {
    /// Give up on a query after this many seconds; 0 for never
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    timeout: u32,
    #[command(flatten)]
    store: Store,
    #[command(flatten)]
    remote: Remote,
}

pub async fn run(args: Args) -> Result<()> {
    let target = RefCell::new(Target::open(&args.store, &args.remote, args.timeout).await?);
    let outcome = tokio::task::block_in_place(|| converse(&target));
    outcome.and(target.into_inner().close().await)
}

fn converse(target: &RefCell<Target>) -> Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_ENTRIES)?.build();
    let mut editor = Editor::<_, FileHistory>::with_config(config)?;
    editor.set_helper(Some(Editing::new(target)));
    let interactive = io::stdin().is_terminal();
    let history: Option<PathBuf> = std::env::home_dir().filter(|_| interactive).map(|home| home.join(HISTORY_FILE));
    if interactive {
        tell(format_args!("Yanus {}. Type :help for help.", env!("CARGO_PKG_VERSION")));
    }
    // The console does without a history that it cannot read or write.
    _ = history.as_ref().map(|file| editor.load_history(file));
    let mut format = Format::Table;
    loop {
        let interrupted = interruption(interactive);
        let input = match editor.readline("gremlin> ") {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) if !interactive && editor.helper().is_some_and(|it| it.unfinished.get()) => {
                bail!("the input ends within a bracket or a quote, or after a dot, so its last part was not run")
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(&input)?;
        _ = history.as_ref().map(|file| editor.append_history(file));
        let outcome = match input.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [":quit" | ":q" | ":exit" | ":x" | "quit" | "exit"] => return Ok(()),
            [":help" | ":h" | "help"] => {
                tell(HELP);
                Ok(())
            }
            [":format", name] if Format::from_str(name, true).map(|chosen| format = chosen).is_ok() => Ok(()),
            [command, ..] if command.starts_with(':') => Err(anyhow::anyhow!("no such command; :help lists them")),
            _ => evaluate(&mut target.borrow_mut(), &input, format, interactive, interrupted),
        };
        match outcome {
            Err(error) if interactive => tell(format_args!("error: {}", explain(&error))),
            // What follows in a file may rest on what failed.
            outcome => outcome?,
        }
    }
}

/// Listens from now on, so that no Ctrl-C falls between the editor and the query.
/// Without a terminal, Ctrl-C ends the process as usual.
fn interruption(interactive: bool) -> impl Future<Output = io::Result<()>> {
    let mut signal = Box::pin(tokio::signal::ctrl_c());
    let listens = interactive && signal.as_mut().now_or_never().is_none();
    async move { if listens { signal.await } else { std::future::pending().await } }
}

fn evaluate(target: &mut Target, script: &str, format: Format, timed: bool, interrupted: impl Future) -> Result<()> {
    let (start, mut printer) = (Instant::now(), Printer::new(BufWriter::new(io::stdout()), format));
    let finished = Handle::current().block_on(async {
        tokio::select! {
            biased;
            _ = interrupted => anyhow::Ok(false),
            outcome = target.run(script, |batch| printer.print_batch(batch)) => outcome.map(|()| true),
        }
    })?;
    if !finished {
        bail!(target.cancelled());
    }
    let (time, count) = (start.elapsed(), printer.finish()?);
    if timed {
        tell(format_args!("{count} result{} in {time:.1?}", if count == 1 { "" } else { "s" }));
    }
    Ok(())
}
