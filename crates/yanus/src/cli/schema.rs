//! `yanus schema`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use yanus_gremlin_lang::Parameters;
use yanus_script::{SchemaFile, Script, Session};

use super::output::printable;
use super::store::Store;
use super::tell;
use crate::script::{decode, read_text};
use crate::{BuildProgress, Graph, Options};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum)]
    action: Action,
    /// For apply: JanusGraph's JSON schema file or a management script, or - for standard input
    #[arg(required_if_eq("action", "apply"))]
    file: Option<PathBuf>,
    #[command(flatten)]
    store: Store,
}

#[derive(Clone, clap::ValueEnum)]
enum Action {
    /// Declare what a file does, and build its indexes; to repeat it changes nothing
    Apply,
    /// Print the schema as JSON that apply takes
    Show,
}

pub async fn run(args: Args) -> Result<()> {
    match (args.action, args.file) {
        (Action::Apply, Some(path)) => {
            apply(&args.store, &path).await.with_context(|| format!("cannot apply {}", path.display()))
        }
        (_, Some(_)) => bail!("show takes no file; it prints to standard output"),
        (_, None) => show(&args.store).await,
    }
}

async fn show(store: &Store) -> Result<()> {
    store.require_graph()?;
    let graph = store.open().await?;
    let json = graph.schema_json().await;
    graph.close().await?;
    Ok(writeln!(io::stdout(), "{}", json?)?)
}

async fn apply(store: &Store, path: &Path) -> Result<()> {
    let text = read(path)?;
    // No script starts with a brace.
    let is_json =
        text.trim_start().starts_with('{') || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    let file = is_json.then(|| SchemaFile::parse(&text)).transpose()?;
    if file.is_none() && !Script::parse(&text)?.may_write() {
        bail!("it is neither a JSON object nor a script that calls `graph.openManagement()`");
    }
    let graph = store.open().await?;
    // This draws only on a terminal.
    let bar = ProgressBar::new(1).with_style(ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}")?);
    let outcome = change(&graph, file, &text, &bar).await;
    bar.finish_and_clear();
    let closed = graph.close().await;
    tell(if outcome? { "The schema was changed" } else { "The schema is unchanged" });
    Ok(closed?)
}

fn read(path: &Path) -> io::Result<String> {
    if path != Path::new("-") {
        return read_text(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    decode(&bytes)
}

/// Runs `text` as a script if it is no `file`, and returns whether the schema is another now.
async fn change(graph: &Graph, file: Option<SchemaFile>, text: &str, bar: &ProgressBar) -> Result<bool> {
    let (before, shown) = (graph.schema().await?, bar.clone());
    let progress = move |BuildProgress { index, done, total }: BuildProgress<'_>| {
        shown.set_message(format!("Building {}", printable(index)));
        shown.set_length(total);
        shown.set_position(done);
    };
    if let Some(file) = file {
        file.notices(&graph.inner).await?.iter().for_each(|notice| tell(format_args!("notice: {notice}")));
        graph.change_schema_with_progress(&file.changes(&graph.inner), progress).await?;
    } else {
        let bar = bar.clone();
        let session = Session::new(graph.inner.clone())
            .with_progress(progress)
            .with_printer(move |line| bar.suspend(|| tell(line)));
        let options = Options { timeout: None, ..graph.options.clone() };
        for value in session.eval_once(text, &Parameters::default(), &options).await?.to_vec().await? {
            for line in value.as_str().into_iter().flat_map(str::lines) {
                writeln!(io::stdout(), "{}", printable(line))?;
            }
        }
    }
    Ok(graph.schema().await? != before)
}
