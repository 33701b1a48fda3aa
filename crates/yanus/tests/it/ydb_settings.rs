//! The effect of each YDB key, as the double sees it.

use std::time::Duration;

use yanus::{Graph, Result, Settings};
use yanus_ydb_double::{Call, Double, Fault, Options};

use crate::settings::{File, refusal};

pub fn double() -> Double {
    Double::start(Options::default()).unwrap()
}

/// Refuses to go anywhere but to the double.
async fn open_on(double: &Double, settings: &Settings) -> Result<Graph> {
    assert_eq!(settings.ydb_options()?.endpoint.to_string(), double.endpoint());
    let graph = Graph::open_with(settings).await?;
    double.reset_counts();
    Ok(graph.with_options(yanus::Options { timeout: None, ..graph.options().clone() }))
}

async fn try_open(double: &Double, keys: &str, variables: &[(&str, &str)]) -> Result<Graph> {
    let file = File::new(format!("storage.backend=ydb\nstorage.ydb.endpoint={}\n{keys}", double.endpoint()));
    open_on(double, &file.read(variables).unwrap()).await
}

pub async fn open(double: &Double, keys: &str) -> Graph {
    try_open(double, keys, &[]).await.unwrap()
}

async fn failure(double: &Double, keys: &str) -> String {
    try_open(double, keys, &[]).await.err().unwrap().to_string()
}

/// A hub with an edge to each of 60 vertices.
async fn star(double: &Double, keys: &str) -> Graph {
    // A random draw at each commit can start tidying, whose reads would be counted too.
    fastrand::seed(1);
    let graph = open(double, keys).await;
    let spokes = "repeat(addV().addE('a').from('hub').select('hub')).times(60)";
    graph.query(format!("g.addV().property(T.id, 0).as('hub').{spokes}")).await.unwrap();
    double.reset_counts();
    graph
}

async fn queries_for(keys: &str, traversal: &str) -> u64 {
    let double = double();
    assert_eq!(star(&double, keys).await.query(traversal).await.unwrap().len(), 60);
    double.counts().queries()
}

#[tokio::test]
async fn the_java_backends_sample_works_with_its_endpoint_overridden() {
    let sample = File::new(
        "gremlin.graph=org.janusgraph.core.JanusGraphFactory
         storage.backend=org.janusgraph.diskstorage.ydb.YdbStoreManager
         storage.ydb.endpoint=grpc://localhost:2136
         storage.ydb.database=/local
         storage.ydb.directory=janusgraph
         query.batch.enabled=true",
    );
    assert_eq!(sample.read(&[]).unwrap().ydb_options().unwrap().endpoint.to_string(), "grpc://localhost:2136");
    let double = double();
    let settings = sample.read(&[("YANUS_STORAGE_YDB_ENDPOINT", &double.endpoint())]).unwrap();
    assert_eq!(settings.notices(), [""; 0]);
    let graph = open_on(&double, &settings).await.unwrap();
    graph.query("g.addV('planet')").await.unwrap();
    assert_eq!(graph.list::<String>("g.V().label()").await.unwrap(), ["planet"]);
    assert!(double.table("/local/janusgraph/edgestore").is_some());
}

#[tokio::test]
async fn the_standard_variables_only_fill_gaps() {
    let double = double();
    let endpoint = double.endpoint();
    let variables = [("YDB_ENDPOINT", &*endpoint), ("YDB_DATABASE", "/other")];
    let from = |keys: &str| File::new(format!("storage.backend=ydb\n{keys}")).read(&variables).unwrap();
    open_on(&double, &from("storage.ydb.database=/local")).await.unwrap();
    let error = open_on(&double, &from("")).await.err().unwrap().to_string();
    assert!(error.contains("cannot open the database /other"), "{error}");
}

#[tokio::test]
async fn the_directory_falls_back_to_the_graph_name() {
    let double = double();
    for (keys, directory) in
        [("", "yanus"), ("graph.graphname=a", "a"), ("storage.ydb.directory=b\ngraph.graphname=c", "b")]
    {
        open(&double, keys).await;
        assert!(double.table(&format!("/local/{directory}/edgestore")).is_some());
    }
    assert_eq!(double.tables().len(), 21);
    assert!(
        failure(&double, "graph.graphname=my graph").await.contains("line 3: graph.graphname names the YDB directory")
    );
}

#[tokio::test]
async fn each_auth_mode_sends_its_credentials_over_tls() {
    let (login, token) = (Some(("ada".into(), "pass word".into())), Some("t0ken".into()));
    let double = Double::start(Options { login, token, tls: true, ..Options::default() }).unwrap();
    let authority = File::new(double.ca_pem().unwrap());
    let ca_file = format!("storage.ydb.ca-file={}\n", authority.path.display()).replace('\\', "/");
    let mode = |keys: &str| format!("{ca_file}storage.ydb.auth-mode={keys}");
    open(&double, &mode("token\nstorage.ydb.auth-token=t0ken")).await;
    open(&double, &mode("static\nstorage.ydb.auth-username=ada\nstorage.ydb.auth-password=pass word")).await;
    try_open(&double, &mode("environ"), &[("YDB_ACCESS_TOKEN_CREDENTIALS", "t0ken")]).await.unwrap();
    for (keys, cause) in [
        ("anonymous\nstorage.ydb.auth-token=t0ken", "refused the credentials"),
        ("token", "needs storage.ydb.auth-token"),
        ("static", "needs storage.ydb.auth-username"),
        ("environ", "needs one of the variables"),
    ] {
        let error = failure(&double, &mode(keys)).await;
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn the_read_mode_decides_what_an_open_transaction_sees() {
    for (mode, seen) in [("auto", 0), ("SERIALIZABLE_RW", 0), ("snapshot_ro", 1), ("online-ro", 1), ("stale_ro", 1)] {
        let double = double();
        let graph = open(&double, &format!("storage.ydb.read-tx-mode={mode}")).await;
        let mut reader = graph.snapshot().await.unwrap();
        reader.query("g.V(1)").await.unwrap();
        graph.query("g.addV().property(T.id, 2)").await.unwrap();
        assert_eq!(reader.query("g.V(2)").await.unwrap().len(), seen, "{mode}");
        double.pause_replication(true);
        graph.query("g.addV().property(T.id, 3)").await.unwrap();
        assert_eq!(graph.query("g.V(3)").await.unwrap().is_empty(), mode == "stale_ro", "{mode}");
    }
}

#[tokio::test]
async fn the_pool_size_and_its_timeout_bound_open_transactions() {
    let double = double();
    let graph = open(&double, "storage.ydb.session-pool-max=1\nstorage.ydb.session-acquire-timeout=1 s").await;
    // This takes ids and makes names while it holds the only session.
    graph.query("g.V(1).fold().addV('new')").await.unwrap();
    let (mut first, mut second) = (graph.begin().await.unwrap(), graph.begin().await.unwrap());
    first.query("g.V(1)").await.unwrap();
    let error = second.query("g.V(1)").await.unwrap_err();
    assert!(error.is_retryable() && error.to_string().contains("within 1s; session-pool-max is 1"), "{error}");
}

#[tokio::test]
async fn timeouts_end_the_wait_for_a_slow_server() {
    let double = double();
    let mut reader = open(&double, "storage.ydb.request-timeout=2100").await.snapshot().await.unwrap();
    double.fail_next(Call::ReadQuery, Fault::Hang);
    assert!(reader.query("g.V(1)").await.unwrap_err().to_string().contains("did not answer within 2.1s"));
    double.set_latency(Duration::from_secs(5));
    assert!(failure(&double, "storage.connection-timeout=200 ms").await.contains("no answer came within 200ms"));
}

#[tokio::test]
async fn discovery_is_skipped_when_it_is_off() {
    let double = double();
    double.fail_next(Call::ListEndpoints, Fault::Hang);
    open(&double, "storage.ydb.discovery=false").await;
    assert_eq!(double.clear_faults(), 1);
}

#[tokio::test]
async fn page_and_batch_sizes_change_the_queries_and_not_the_answer() {
    let hop = "g.V(0).out().label()";
    let usual = queries_for("", hop).await;
    assert!(queries_for("storage.ydb.scan-page-size=10", hop).await >= usual + 6);
    assert!(queries_for("storage.ydb.slice-batch-size=1", hop).await > usual);
    assert!(queries_for("query.batch.enabled=false", hop).await > 60);
}

#[tokio::test]
async fn partitioning_keys_shape_new_tables() {
    for (keys, splits, shards) in
        [("", true, 1), ("storage.ydb.auto-partitioning=false\nstorage.ydb.presplit-partitions=12", false, 12)]
    {
        let double = double();
        open(&double, keys).await;
        let table = double.table("/local/yanus/edgestore").unwrap();
        assert_eq!((table.partitioning.by_size, table.partitioning.by_load), (splits, splits));
        assert_eq!((table.shard_rows.len(), table.partitioning.min_partitions), (shards, shards as u64));
    }
}

#[tokio::test]
async fn batch_loading_writes_through_bulk_upsert() {
    for enabled in [false, true] {
        let double = double();
        let graph = star(&double, &format!("storage.batch-loading={enabled}")).await;
        graph.query("g.V(0).as('hub').addV().addE('a').from('hub')").await.unwrap();
        assert_eq!(double.counts().of(Call::BulkUpsert) > 0, enabled);
        assert_eq!(graph.list::<i64>("g.V(0).out().count()").await.unwrap(), [61]);
    }
}

#[test]
fn bad_values_are_refused_with_what_is_allowed() {
    for (line, cause) in [
        ("storage.ydb.endpoint=grpc://ada:hunter2@db:1", "must look like grpc://HOST:PORT"),
        ("storage.ydb.database=local", "must start with a slash"),
        ("storage.ydb.directory=a`b", "must be names of"),
        ("storage.ydb.read-tx-mode=snapshot", "one of auto, serializable_rw, snapshot_ro, stale_ro, online_ro"),
        ("storage.ydb.session-pool-max=0", "a whole number from 1 to"),
        ("storage.ydb.presplit-partitions=513", "from 0 to 512"),
        ("storage.ydb.session-acquire-timeout=soon", "such as 10 s"),
        ("storage.ydb.auth-pasword=hunter2", "did you mean storage.ydb.auth-password?"),
        ("storage.ydb.read_tx_mode=auto", "did you mean storage.ydb.read-tx-mode?"),
    ] {
        let error = refusal(line);
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
    }
}
