//! `yanus schema`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use yanus_gremlin_lang::Parameters;
use yanus_script::{SchemaFile, Script, Session};

use super::output::printable;
use super::remote::{Client, Remote};
use super::store::Store;
use super::tell;
use crate::script::{decode, read_text};
use crate::{BuildProgress, Graph, Options, Value};

const SHOW: &str = "graph.openManagement().printJson()";
const APPLY_JSON: &str = "JsonSchemaInitStrategy.initializeSchemaFromString(graph, json)";

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_enum)]
    action: Action,
    /// For apply: JanusGraph's JSON schema file or a management script, or - for standard input
    #[arg(required_if_eq("action", "apply"))]
    file: Option<PathBuf>,
    #[command(flatten)]
    store: Store,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Clone, clap::ValueEnum)]
enum Action {
    /// Declare what a file does, and build its indexes; to repeat it changes nothing
    Apply,
    /// Print the schema as JSON that apply takes
    Show,
}

pub async fn run(args: Args) -> Result<()> {
    let server = args.remote.connect().await?;
    match (args.action, args.file) {
        (Action::Apply, Some(path)) => {
            apply(&args.store, server, &path).await.with_context(|| format!("cannot apply {}", path.display()))
        }
        (_, Some(_)) => bail!("show takes no file; it prints to standard output"),
        (_, None) => {
            let json = match server {
                Some(mut server) => shown_by(&mut server).await?,
                None => show(&args.store).await?,
            };
            Ok(writeln!(io::stdout(), "{json}")?)
        }
    }
}

async fn show(store: &Store) -> Result<String> {
    store.require_graph()?;
    let graph = store.open().await?;
    let json = graph.schema_json().await;
    graph.close().await?;
    Ok(json?)
}

async fn shown_by(server: &mut Client) -> Result<String> {
    Ok(server.list(SHOW, Value::Null).await?.iter().map(Value::to_string).collect())
}

async fn apply(store: &Store, server: Option<Client>, path: &Path) -> Result<()> {
    let text = read(path)?;
    // No script starts with a brace.
    let is_json =
        text.trim_start().starts_with('{') || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    let file = is_json.then(|| SchemaFile::parse(&text)).transpose()?;
    if file.is_none() && !Script::parse(&text)?.may_write() {
        bail!("it is neither a JSON object nor a script that calls `graph.openManagement()`");
    }
    let changed = match server {
        Some(server) => change_through(server, is_json, &text).await?,
        None => change_in(store, file, &text).await?,
    };
    tell(if changed { "The schema was changed" } else { "The schema is unchanged" });
    Ok(())
}

async fn change_through(mut server: Client, is_json: bool, text: &str) -> Result<bool> {
    server.timeout_seconds = Some(0);
    let before = shown_by(&mut server).await?;
    let (script, bindings) = if is_json { (APPLY_JSON, Value::map([("json", text)])) } else { (text, Value::Null) };
    print_texts(&server.list(script, bindings).await?)?;
    Ok(shown_by(&mut server).await? != before)
}

async fn change_in(store: &Store, file: Option<SchemaFile>, text: &str) -> Result<bool> {
    let graph = store.open().await?;
    // This draws only on a terminal.
    let bar = ProgressBar::new(1).with_style(ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}")?);
    let outcome = change(&graph, file, text, &bar).await;
    bar.finish_and_clear();
    let closed = graph.close().await;
    outcome.and_then(|changed| Ok(closed.map(|()| changed)?))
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
        print_texts(&session.eval_once(text, &Parameters::default(), &options).await?.to_vec().await?)?;
    }
    Ok(graph.schema().await? != before)
}

fn print_texts(results: &[Value]) -> io::Result<()> {
    let mut lines = results.iter().filter_map(Value::as_str).flat_map(str::lines);
    lines.try_for_each(|line| writeln!(io::stdout(), "{}", printable(line)))
}
