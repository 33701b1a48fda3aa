//! Where the console's scripts run: on a graph that it opened, or on a server.

use std::io;
use std::time::Duration;

use anyhow::Result;
use uuid::Uuid;
use yanus_graph::NameKind;
use yanus_gremlin_lang::Parameters;
use yanus_script::Session;

use crate::cli::remote::{Client, Remote};
use crate::cli::store::Store;
use crate::cli::tell;
use crate::{Options, Value};

/// How many elements are asked for their labels and keys, on a server.
const SAMPLE: usize = 10_000;

pub enum Target {
    Local(Box<Session>, Options),
    Remote(Box<Client>),
}

impl Target {
    pub async fn open(store: &Store, remote: &Remote, timeout_seconds: u32) -> Result<Self> {
        if let Some(mut client) = remote.connect().await? {
            (client.session, client.timeout_seconds) = (Some(Uuid::new_v4()), Some(timeout_seconds));
            // A wrong password or source should show before the first prompt.
            client.list("''", Value::Null).await?;
            return Ok(Self::Remote(Box::new(client)));
        }
        if let Some(directory) = store.vacant_directory() {
            tell(format_args!("notice: making an empty graph in {}", directory.display()));
        }
        let graph = store.open().await?;
        let timeout = (timeout_seconds > 0).then(|| Duration::from_secs(timeout_seconds.into()));
        let session = Session::new(graph.inner).with_printer(|line| tell(line));
        Ok(Self::Local(Box::new(session), Options { timeout, ..graph.options }))
    }

    /// Commits if the script succeeds.
    pub async fn run(&mut self, script: &str, mut take: impl FnMut(&[(Value, u64)]) -> io::Result<()>) -> Result<()> {
        let (session, options) = match self {
            Self::Remote(client) => return client.run(script, take).await,
            Self::Local(session, options) => (session, options),
        };
        let mut results = session.eval_and_commit(script, &Parameters::default(), options).await?;
        while let Some(batch) = results.next_batch().await? {
            take(&batch)?;
        }
        Ok(())
    }

    /// Tidies up after [`Self::run`] was dropped, and says what became of the script.
    pub fn cancelled(&mut self) -> &'static str {
        match self {
            Self::Local(session, _) => {
                session.rollback();
                "cancelled"
            }
            Self::Remote(_) => "cancelled; that ended the session, so its variables are gone",
        }
    }

    /// Labels of one kind, or keys.
    pub async fn names(&mut self, kind: NameKind) -> Result<Vec<String>> {
        let client = match self {
            Self::Local(session, _) => return Ok(session.graph().names_in_use(kind).await?),
            Self::Remote(client) => client,
        };
        let (vertices, edges) = (format!("V().limit({SAMPLE})"), format!("E().limit({SAMPLE})"));
        let query = match kind {
            NameKind::VertexLabel => format!("g.{vertices}.label().dedup()"),
            NameKind::EdgeLabel => format!("g.{edges}.label().dedup()"),
            NameKind::Key => format!("g.union({vertices}, {edges}).properties().key().dedup()"),
        };
        Ok(client.list(&query, Value::Null).await?.iter().map(Value::to_string).collect())
    }

    pub async fn close(self) -> Result<()> {
        if let Self::Local(mut session, _) = self {
            session.rollback();
            session.graph().close().await?;
        }
        Ok(())
    }
}
