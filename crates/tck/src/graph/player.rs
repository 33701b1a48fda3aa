//! Plays one transcript on a graph.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use tokio::task::JoinSet;
use yanus_graph::changes::{Action, Change, Event, Start};
use yanus_graph::schema::{SchemaChange, Undeclared};
use yanus_graph::{Graph, GraphOptions, WallClock};
use yanus_graph_codec::Value;
use yanus_gremlin::Options;
use yanus_gremlin_lang::Parameters;
use yanus_script::{ScriptError, Session};

use super::Transcript;
use crate::store::fixture::Fixture;

struct Player {
    fixture: Fixture,
    graph: Graph,
    sessions: HashMap<String, Session>,
    /// The clock, in seconds since 1970.
    now: Arc<AtomicU64>,
    /// What the next `:settle` asks again.
    questions: Vec<String>,
    log_position: u64,
    mismatches: Vec<String>,
}

/// Goes on after a wrong answer, so that one run shows them all.
pub async fn play(fixture: Fixture, transcript: Transcript) -> Result<()> {
    let now = Arc::new(AtomicU64::new(1_800_000_000));
    let graph = Graph::open(fixture.backend(), options(&now, "")?).await?;
    let (sessions, questions, mismatches) = Default::default();
    let mut player = Player { fixture, graph, sessions, now, questions, log_position: 0, mismatches };
    for line in &transcript.lines {
        if line == ":settle" {
            player.settle().await?;
        } else if let Some(question) = line.strip_prefix("? ") {
            player.check(&format!("tx> {question}"), "").await;
            player.questions.push(question.into());
        } else {
            player.check(line, "").await;
        }
    }
    ensure!(player.mismatches.is_empty(), "{}", player.mismatches.concat());
    Ok(())
}

/// The graph as another process has it, or itself where only one can hold it.
pub async fn second_server(fixture: &Fixture, first: &Graph) -> Result<Graph> {
    if !fixture.backend().features().remote {
        return Ok(first.clone());
    }
    Ok(Graph::open(fixture.peer().await?, first.options().clone()).await?)
}

impl Player {
    async fn settle(&mut self) -> Result<()> {
        self.sessions.get_mut("tx").context("there is nothing to settle")?.commit().await?;
        let questions = std::mem::take(&mut self.questions);
        for question in &questions {
            self.check(question, " once committed").await;
        }
        self.reopen(self.graph.options().clone()).await?;
        for question in &questions {
            self.check(question, " once reopened").await;
        }
        Ok(())
    }

    async fn check(&mut self, line: &str, when: &str) {
        let (action, expected) = line.split_once(" => ").unzip();
        let (action, index) = (action.unwrap_or(line), expected.and_then(|expected| expected.split_once(" via ")));
        let expected = index.map(|(answer, _)| answer).or(expected);
        let outcome = self.act(action).await;
        let is_right = match (&outcome, expected) {
            (Ok(found), _) => expected.is_none_or(|expected| found == expected),
            (Err(error), Some("conflict")) => error.downcast_ref().is_some_and(ScriptError::is_retryable),
            (Err(error), _) => expected
                .and_then(|expected| expected.strip_prefix("error: "))
                .is_some_and(|words| error.to_string().contains(words)),
        };
        if !is_right {
            self.mismatch(line, when, outcome);
        }
        if let Some((_, index)) = index {
            let plan = self.act(&format!("{action}.explain()")).await;
            let is_right = |plan: &String| match index {
                "no index" => !plan.contains("index"),
                name => plan.contains(&format!("index {name} (")),
            };
            if !plan.as_ref().is_ok_and(is_right) {
                self.mismatch(line, when, plan);
            }
        }
    }

    fn mismatch(&mut self, line: &str, when: &str, outcome: Result<String>) {
        let found = outcome.unwrap_or_else(|error| format!("error: {error}"));
        self.mismatches.push(format!("\n  {line}\n    gave{when}: {found}"));
    }

    async fn act(&mut self, action: &str) -> Result<String> {
        let (word, rest) = action.split_once(' ').unwrap_or((action, ""));
        match word {
            ":reopen" => self.reopen(options(&self.now, rest)?).await?,
            ":keys" => return self.manage(&rest.split(' ').map(make_key).collect::<Vec<_>>().join("; ")).await,
            ":manage" => return self.manage(rest).await,
            ":wait" => _ = self.now.fetch_add(rest.parse()?, SeqCst),
            ":race" => return self.race(rest).await,
            ":record" => {
                let retention = Some(Duration::from_secs(3600));
                self.graph.change_schema(&[SchemaChange::SetChangeLog { retention }]).await?;
                self.log_position = self.graph.changes(Start::Now).await?.position();
            }
            ":changes" => return self.next_changes().await,
            _ => {
                return match word.strip_suffix('>') {
                    Some(name) => eval(self.session(name).await?, rest).await,
                    None => self.once(action).await,
                };
            }
        }
        Ok(String::new())
    }

    async fn once(&mut self, script: &str) -> Result<String> {
        let results = Session::new(self.graph.clone()).eval_once(script, &Parameters::new(), &untimed()).await;
        Ok(shown(results?.to_vec().await?))
    }

    async fn manage(&mut self, script: &str) -> Result<String> {
        let mut session = Session::new(self.graph.clone());
        let answer = eval(&mut session, &format!("m = graph.openManagement(); {script}")).await?;
        eval(&mut session, "m.commit()").await?;
        Ok(answer)
    }

    async fn session(&mut self, name: &str) -> Result<&mut Session> {
        let is_new_server = name == "far" && !self.sessions.contains_key(name);
        let graph = if is_new_server { second_server(&self.fixture, &self.graph).await? } else { self.graph.clone() };
        Ok(self.sessions.entry(name.into()).or_insert_with(|| Session::new(graph).read_only(name == "reader")))
    }

    /// A store that keeps nothing once closed stays open, under a new graph.
    async fn reopen(&mut self, options: GraphOptions) -> Result<()> {
        self.sessions.clear();
        // Edges go by age, so what the new graph writes must be younger.
        self.now.fetch_add(1, SeqCst);
        if self.fixture.is_durable() {
            self.graph.close().await?;
            self.fixture.reopen().await?;
        }
        self.graph = Graph::open(self.fixture.backend(), options).await?;
        Ok(())
    }

    async fn race(&mut self, arguments: &str) -> Result<String> {
        let (count, script) = arguments.split_once(' ').context("a race needs a count and a script")?;
        let servers = [second_server(&self.fixture, &self.graph).await?, self.graph.clone()];
        let mut racers = Vec::from_iter(servers.into_iter().cycle().take(count.parse()?).map(Session::new));
        for racer in &mut racers {
            eval(racer, script).await?;
        }
        let commits = JoinSet::from_iter(racers.into_iter().map(|mut racer| async move { racer.commit().await }));
        let mut winners = 0;
        for outcome in commits.join_all().await {
            match outcome {
                Ok(()) => winners += 1,
                Err(error) => ensure!(error.is_retryable(), error),
            }
        }
        Ok(winners.to_string())
    }

    async fn next_changes(&mut self) -> Result<String> {
        let mut reader = self.graph.changes(self.log_position).await?;
        let commit = reader.next().await?;
        self.log_position = reader.position();
        match commit.map(|commit| commit.event) {
            Some(Event::Transaction(changes)) => Ok(shown(changes.iter().map(described))),
            Some(other) => bail!("the log has {other:?}"),
            None => Ok(shown(Vec::<Value>::new())),
        }
    }
}

fn described(Change { element, action }: &Change) -> String {
    let (id, or_null) = (&element.id, |value: &Option<Value>| value.clone().unwrap_or(Value::Null));
    match action {
        Action::Added => format!("+{id}"),
        Action::Dropped => format!("-{id}"),
        Action::Property { key, old, new, .. } | Action::MetaProperty { key, old, new, .. } => {
            format!("{id}.{key} {} to {}", or_null(old), or_null(new))
        }
    }
}

async fn eval(session: &mut Session, script: &str) -> Result<String> {
    Ok(shown(session.eval(script, &Parameters::new(), &untimed()).await?.to_vec().await?))
}

fn shown(results: impl IntoIterator<Item = impl ToString>) -> String {
    let results = Vec::from_iter(results.into_iter().map(|result| result.to_string()));
    if results.is_empty() { "nothing".into() } else { results.join(", ") }
}

fn make_key(declaration: &str) -> String {
    let mut parts = declaration.split(':');
    let [name, class, cardinality] = ["", "Object", "SINGLE"].map(|default| parts.next().unwrap_or(default));
    format!("m.makePropertyKey('{name}').dataType({class}.class).cardinality(Cardinality.{cardinality}).make()")
}

fn options(now: &Arc<AtomicU64>, settings: &str) -> Result<GraphOptions> {
    let now = now.clone();
    let clock = WallClock(Arc::new(move || UNIX_EPOCH + Duration::from_secs(now.load(SeqCst))));
    let mut options = GraphOptions { clock, ..GraphOptions::default() };
    for setting in settings.split_whitespace() {
        match setting {
            "schema.default=none" => options.undeclared = Undeclared::Refuse,
            "schema.default=ignore-prop" => options.undeclared = Undeclared::IgnoreProperty,
            "schema.constraints" => options.constraints = true,
            "query.force-index" => options.force_index = true,
            "tiny-cache" => options.cache_bytes = 4096,
            _ => bail!("there is no setting {setting}"),
        }
    }
    Ok(options)
}

/// A busy machine must not fail a case.
fn untimed() -> Options {
    Options { timeout: None, ..Options::default() }
}
