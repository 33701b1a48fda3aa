//! A double with a client that never retries, and short ways to write queries and read their results.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use yanus_ydb_double::{Double, Options, Status};
use ydb::{
    AnonymousCredentials, Client, ClientBuilder, QueryStream, ResultSet, RetrySettings, RetryTxAttempt,
    SessionPoolSettings, Transaction, TxMode, Value, YdbError, YdbResult, YdbResultWithCustomerErr, ydb_struct,
};

pub const TABLE: &str = "/local/t";

/// Each result set as text: rows apart by spaces, cells by colons, sets by bars.
pub type Outcome = Result<String, Status>;

/// Stands for an error that carries no YDB status.
pub const TRANSPORT: Status = Status::Unspecified;

#[derive(Clone)]
pub struct Query {
    text: String,
    parameters: HashMap<String, Value>,
    commit: bool,
}

/// A query in which `@name` stands for the table `/local/name`.
pub fn yql(text: &str) -> Query {
    let mut pieces = text.split('@');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len()));
        text += &format!("`/local/{name}`{rest}");
    }
    Query { text, parameters: HashMap::new(), commit: false }
}

impl Query {
    pub fn with(mut self, name: &str, ty: &str, value: impl Into<Value>) -> Self {
        self.text = format!("DECLARE {name} AS {ty};\n{}", self.text);
        self.parameters.insert(name.to_owned(), value.into());
        self
    }

    pub fn string(self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.with(name, "String", bytes(value))
    }

    pub fn strings(self, name: &str, values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.with(name, "List<String>", Value::list_from(bytes(""), values.into_iter().map(bytes).collect()).unwrap())
    }

    pub fn cells(self, name: &str, cells: Vec<Value>) -> Self {
        let list = Value::list_from(cell("", "", ""), cells).unwrap();
        self.with(name, "List<Struct<key: String, col: String, value: String>>", list)
    }

    pub fn committing(self) -> Self {
        Self { commit: true, ..self }
    }
}

pub fn bytes(value: impl AsRef<[u8]>) -> Value {
    Value::Bytes(value.as_ref().to_vec().into())
}

pub fn cell(key: impl AsRef<[u8]>, col: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Value {
    ydb_struct!("key" => bytes(key), "col" => bytes(col), "value" => bytes(value))
}

pub fn put(key: &str, col: &str, value: &str) -> Query {
    yql("UPSERT INTO @t SELECT * FROM AS_TABLE($rows);").cells("$rows", vec![cell(key, col, value)])
}

pub fn get(key: &str) -> Query {
    yql("SELECT value FROM @t WHERE key = $k ORDER BY col;").string("$k", key)
}

pub fn status(error: YdbError) -> Status {
    match error {
        YdbError::YdbStatusError(error) => Status::try_from(error.operation_status).unwrap(),
        _ => TRANSPORT,
    }
}

pub fn builder(double: &Double) -> ClientBuilder {
    let builder = ClientBuilder::new_from_connection_string(double.connection_string()).unwrap();
    builder.with_credentials(AnonymousCredentials::new())
}

pub struct Fixture {
    pub client: Client,
    pub double: Double,
}

impl Fixture {
    pub async fn connect(double: Double, builder: ClientBuilder) -> Self {
        let patient = SessionPoolSettings::new().with_session_create_timeout(Duration::from_secs(60));
        let client = builder.build().await.unwrap().with_session_pool(patient).await.unwrap();
        Self { client: client.clone_with_retry_settings(RetrySettings::dont_retry()), double }
    }

    pub async fn empty() -> Self {
        Self::anonymous(Double::start(Options::default()).unwrap()).await
    }

    pub async fn anonymous(double: Double) -> Self {
        let builder = builder(&double);
        Self::connect(double, builder).await
    }

    /// Table `t` with keys `a`, `b` and `c`, each in its own shard with columns `1` to `3`. Values run `a1` to `c3`.
    pub async fn grid() -> Self {
        let fixture = Self::empty().await;
        let create = "CREATE TABLE @t (key String NOT NULL, col String NOT NULL, value String, PRIMARY KEY (key, col))
                      WITH (PARTITION_AT_KEYS = ('b', 'c'))";
        fixture.ok(yql(create)).await;
        let cells =
            ["a", "b", "c"].iter().flat_map(|key| ["1", "2", "3"].map(|col| cell(key, col, format!("{key}{col}"))));
        fixture.bulk(cells.collect()).await.unwrap();
        fixture.double.reset_counts();
        fixture
    }

    pub async fn bulk(&self, rows: Vec<Value>) -> Result<(), Status> {
        self.client.table_client().bulk_upsert(TABLE, rows).await.map_err(status)
    }

    pub async fn ok(&self, query: Query) -> String {
        let text = query.text.clone();
        self.try_in(TxMode::Implicit, query).await.unwrap_or_else(|error| panic!("{text}: {error}"))
    }

    pub async fn run(&self, query: Query) -> Outcome {
        self.run_in(TxMode::Implicit, query).await
    }

    pub async fn run_in(&self, mode: TxMode, query: Query) -> Outcome {
        self.try_in(mode, query).await.map_err(status)
    }

    pub async fn try_in(&self, mode: TxMode, query: Query) -> YdbResult<String> {
        let mut client = self.client.query_client();
        drain(client.query(query.text).params(query.parameters).with_tx_mode(mode).await?).await
    }

    pub fn begin(&self) -> Open {
        self.begin_in(TxMode::SerializableReadWrite)
    }

    pub fn begin_in(&self, mode: TxMode) -> Open {
        let (requests, inbox) = mpsc::channel(1);
        let client = self.client.query_client();
        let task = tokio::spawn(async move {
            client.retry_tx(Driver(inbox)).with_mode(mode).await.map_err(|error| match error {
                ydb::YdbOrCustomerError::YDB(error) => status(error),
                other => panic!("{other}"),
            })
        });
        Open { requests, task }
    }
}

/// A transaction that is driven from outside the SDK's callback.
pub struct Open {
    requests: mpsc::Sender<Request>,
    task: JoinHandle<Result<(), Status>>,
}

enum Request {
    Run(Query, oneshot::Sender<Outcome>),
    Commit,
}

impl Open {
    pub async fn run(&self, query: Query) -> Outcome {
        let (reply, outcome) = oneshot::channel();
        assert!(self.requests.send(Request::Run(query, reply)).await.is_ok(), "the transaction has ended");
        outcome.await.unwrap()
    }

    /// Commits with a call of its own.
    pub async fn commit(self) -> Result<(), Status> {
        self.requests.send(Request::Commit).await.ok();
        self.task.await.unwrap()
    }

    pub async fn rollback(self) -> Result<(), Status> {
        drop(self.requests);
        self.task.await.unwrap()
    }
}

struct Driver(mpsc::Receiver<Request>);

impl RetryTxAttempt<()> for Driver {
    fn attempt<'a>(&'a mut self, tx: &'a mut Transaction) -> BoxFuture<'a, YdbResultWithCustomerErr<()>> {
        Box::pin(async move {
            loop {
                let (query, reply) = match self.0.recv().await {
                    Some(Request::Run(query, reply)) => (query, reply),
                    Some(Request::Commit) => return Ok(()),
                    None => return Ok(tx.rollback().await?),
                };
                let call = tx.query(query.text).params(query.parameters).with_commit(query.commit);
                let outcome = async { drain(call.await?).await }.await;
                reply.send(outcome.clone().map_err(status)).ok();
                if outcome.map(|_| query.commit)? {
                    return Ok(());
                }
            }
        })
    }
}

async fn drain(mut stream: QueryStream<'_>) -> YdbResult<String> {
    let mut sets = Vec::new();
    while let Some(set) = stream.next_result_set().await? {
        sets.push(render(set));
    }
    stream.close().await.map(|()| sets.join(" | "))
}

pub fn render(set: ResultSet) -> String {
    let cells = |mut row: ydb::Row| Vec::from_iter((0..).map_while(|at| row.remove_field(at).ok()).map(show)).join(":");
    Vec::from_iter(set.rows().map(cells)).join(" ")
}

fn show(value: Value) -> String {
    match value {
        Value::Bytes(bytes) => Vec::from(bytes).escape_ascii().to_string(),
        Value::Optional(_) => value.to_option().map_or("null".to_owned(), show),
        other => format!("{other:?}"),
    }
}

/// The rows of a rendered result, sorted.
pub fn sorted(rows: &str) -> String {
    let mut rows = Vec::from_iter(rows.split(' '));
    rows.sort_unstable();
    rows.join(" ")
}

/// Waits for something that another task is about to do.
pub async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("the condition never came true");
}
