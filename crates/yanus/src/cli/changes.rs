//! `yanus changes`.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value as Json, json};
use yanus_graph_io::json::to_json;

use super::signals::stop_requested;
use super::store::Store;
use super::tell;
use crate::changes::{Action, Change, Commit, Event, Start};
use crate::schema::SchemaChange;
use crate::{Graph, Id};

#[derive(clap::Args)]
pub struct Args {
    /// The first position to print, or "now" [default: the oldest that is kept]
    #[arg(long, value_name = "POSITION", value_parser = start)]
    from: Option<Start>,
    /// Wait for further commits
    #[arg(long)]
    follow: bool,
    /// Switch the log on, and keep each commit for this long, such as 7d or 12h
    #[arg(long, value_name = "RETENTION", value_parser = humantime::parse_duration, conflicts_with_all = ["from", "follow"])]
    enable: Option<Duration>,
    /// Switch the log off
    #[arg(long, conflicts_with_all = ["from", "follow", "enable"])]
    disable: bool,
    #[command(flatten)]
    store: Store,
}

pub async fn run(args: Args) -> Result<()> {
    if args.enable.is_none() {
        args.store.require_graph()?;
    }
    let graph = args.store.open().await?;
    let outcome = if args.enable.is_some() || args.disable {
        switch(&graph, args.enable).await
    } else {
        print(&graph, args.from.unwrap_or(Start::Oldest), args.follow).await
    };
    let closed = graph.close().await;
    outcome.and(closed.map_err(Into::into))
}

async fn switch(graph: &Graph, retention: Option<Duration>) -> Result<()> {
    graph.change_schema(&[SchemaChange::SetChangeLog { retention }]).await?;
    match retention.map(humantime::format_duration) {
        Some(retention) => tell(format_args!("The change log is on, and keeps each commit for {retention}")),
        None => tell("The change log is off"),
    }
    Ok(())
}

async fn print(graph: &Graph, from: Start, follow: bool) -> Result<()> {
    let mut stop = std::pin::pin!(follow.then(stop_requested).transpose()?);
    let (mut reader, mut out) = (graph.changes(from).await?, BufWriter::new(io::stdout()));
    loop {
        let commit = match stop.as_mut().as_pin_mut() {
            None => reader.next().await?,
            Some(stop) => tokio::select! {
                biased;
                () = stop => None,
                commit = reader.wait() => Some(commit?),
            },
        };
        let Some(commit) = commit else { break };
        write_commit(&mut out, &commit)?;
        if follow {
            out.flush()?;
        }
    }
    out.flush()?;
    if graph.change_log_retention().await?.is_none() {
        tell("notice: the change log is off, so later commits are missing from it");
    }
    Ok(())
}

/// Writes change by change, since a commit may be very large.
fn write_commit(out: &mut impl Write, commit: &Commit) -> io::Result<()> {
    let (position, time) = (commit.position, humantime::format_rfc3339_micros(commit.time));
    write!(out, r#"{{"position":{position},"time":"{time}","event":"#)?;
    match &commit.event {
        Event::Started => write!(out, r#""started""#)?,
        Event::Load(loaded) => write!(out, r#""load","vertices":{},"edges":{}"#, loaded.vertices, loaded.edges)?,
        Event::Transaction(changes) => {
            write!(out, r#""transaction","changes":["#)?;
            for (place, change) in changes.iter().enumerate() {
                write!(out, "{}{}", if place == 0 { "" } else { "," }, describe(change))?;
            }
            write!(out, "]")?;
        }
    }
    writeln!(out, "}}")
}

fn describe(Change { element, action }: &Change) -> Json {
    let id = |id: &Id| to_json(&id.clone().into());
    let mut json = json!({ "element": element.kind().name(), "id": id(&element.id), "label": *element.label });
    if let Some([from, to]) = &element.ends {
        (json["outV"], json["inV"]) = (id(from), id(to));
    }
    let (property, of, key, old, new) = match action {
        Action::Added | Action::Dropped => {
            json["action"] = if *action == Action::Added { "added" } else { "dropped" }.into();
            return json;
        }
        Action::Property { id, key, old, new } => (id.as_ref(), None, key, old, new),
        Action::MetaProperty { id, of, key, old, new } => (Some(id), Some(of), key, old, new),
    };
    json["action"] = if new.is_some() { "set" } else { "removed" }.into();
    let details = [
        ("propertyId", property.map(id)),
        ("metaOf", of.map(|of| of.as_str().into())),
        ("key", Some(key.as_str().into())),
        ("old", old.as_ref().map(to_json)),
        ("new", new.as_ref().map(to_json)),
    ];
    details.into_iter().filter_map(|(name, value)| Some((name, value?))).for_each(|(name, value)| json[name] = value);
    json
}

fn start(text: &str) -> Result<Start, &'static str> {
    if text == "now" { Ok(Start::Now) } else { text.parse().map(Start::Position).or(Err("give a position or \"now\"")) }
}
