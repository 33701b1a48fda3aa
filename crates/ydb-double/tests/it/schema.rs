//! Tables, directories, shards, TTL and secondary indexes.

use std::time::{Duration, UNIX_EPOCH};

use yanus_ydb_double::{Call, Fault, Partitioning, Status};
use ydb::TxMode;

use crate::harness::*;

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn tables_are_created_once_described_and_dropped() {
    let db = Fixture::empty().await;
    let create = "CREATE TABLE IF NOT EXISTS @t (key String NOT NULL, value String, PRIMARY KEY (key))
                  WITH (AUTO_PARTITIONING_BY_SIZE = ENABLED, AUTO_PARTITIONING_BY_LOAD = ENABLED);";
    db.ok(yql(create)).await;
    db.ok(yql("UPSERT INTO @t (key, value) VALUES ('k', 'v')")).await;
    db.ok(yql(create)).await;
    assert_eq!(db.run(yql(&create.replace("IF NOT EXISTS", ""))).await, Err(Status::SchemeError));
    db.ok(yql(
        "ALTER TABLE @t ADD COLUMN n Uint32 NOT NULL DEFAULT 7;
               ALTER TABLE @t SET (AUTO_PARTITIONING_MAX_PARTITIONS_COUNT = 99, READ_REPLICAS_SETTINGS = \"PER_AZ:1\")",
    ))
    .await;
    assert_eq!(db.ok(yql("SELECT * FROM @t")).await, "k:Uint32(7):v");
    let expected = Partitioning { by_load: true, max_partitions: 99, read_replicas: 1, ..Partitioning::default() };
    assert_eq!(db.double.table(TABLE).unwrap().partitioning, expected);
    let description = db.client.table_client().describe_table(TABLE.into()).await.unwrap();
    assert_eq!(Vec::from_iter(description.columns.iter().map(|column| &column.name)), ["key", "value", "n"]);
    assert_eq!(description.primary_key, ["key"]);
    assert_eq!(
        db.run(yql("DROP TABLE IF EXISTS @t; DROP TABLE IF EXISTS @t; DROP TABLE @t")).await,
        Err(Status::SchemeError)
    );
    assert!(db.double.tables().is_empty(), "statements before the one that failed stay in effect");
}

#[tokio::test]
async fn bad_definitions_create_nothing() {
    let db = Fixture::empty().await;
    let settings = [
        "UNIFORM_PARTITIONS = 4",
        "PARTITION_AT_KEYS = ('b', 'a')",
        "PARTITION_AT_KEYS = (1, 2)",
        "TTL = Interval('PT0S') ON at AS SECONDS",
        "TTL = Interval('soon') ON at",
        "AUTO_PARTITIONING_MIN_PARTITIONS_COUNT = 35001",
        "READ_REPLICAS_SETTINGS = 'PER_AZ:4'",
        "STORE = COLUMN",
    ];
    for setting in settings {
        let create = format!("CREATE TABLE @t (key String, at Int64, PRIMARY KEY (key)) WITH ({setting})");
        assert_eq!(db.run(yql(&create)).await, Err(Status::GenericError), "{setting}");
    }
    for path in ["/local/a b", "/local/absent/t", "/other/t", "/local/"] {
        let create = format!("CREATE TABLE `{path}` (key String, PRIMARY KEY (key))");
        assert_eq!(db.run(yql(&create)).await, Err(Status::SchemeError), "{path}");
    }
    assert!(db.double.tables().is_empty());
}

#[tokio::test]
async fn directories_hold_tables_and_go_only_when_empty() {
    let db = Fixture::empty().await;
    let (mut scheme, path) = (db.client.scheme_client(), || "/local/graph".to_owned());
    assert_eq!(scheme.list_directory(path()).await.map_err(status).err(), Some(Status::SchemeError));
    scheme.make_directory(path()).await.unwrap();
    scheme.make_directory(path()).await.unwrap();
    db.ok(yql("CREATE TABLE `/local/graph/t` (key String, PRIMARY KEY (key))")).await;
    assert_eq!(Vec::from_iter(scheme.list_directory(path()).await.unwrap().iter().map(|entry| &entry.name)), ["t"]);
    assert_eq!(scheme.describe_path(path()).await.unwrap().name, "graph");
    assert_eq!(scheme.remove_directory(path()).await.map_err(status), Err(Status::SchemeError));
    db.ok(yql("DROP TABLE `/local/graph/t`")).await;
    scheme.remove_directory(path()).await.unwrap();
    assert!(scheme.list_directory("/local".into()).await.unwrap().is_empty());
    scheme.make_directory("/local/.hidden".into()).await.unwrap();
    assert_eq!(scheme.make_directory("/local/.hidden/a".into()).await.map_err(status), Err(Status::SchemeError));
}

#[tokio::test]
async fn a_path_under_change_is_overloaded() {
    let db = Fixture::empty().await;
    let create = || yql("CREATE TABLE IF NOT EXISTS @t (key String, PRIMARY KEY (key))");
    db.double.fail_next(Call::SchemaQuery, Fault::Hang);
    let rival = async {
        until(|| db.double.held_calls() == 1).await;
        assert_eq!(db.run(create()).await, Err(Status::Overloaded));
        db.double.release_held();
    };
    tokio::join!(db.ok(create()), rival);
    db.ok(create()).await;
}

#[tokio::test]
async fn presplit_tables_merge_back_unless_the_minimum_is_raised() {
    let db = Fixture::empty().await;
    db.ok(yql(r"CREATE TABLE @t (key String, PRIMARY KEY (key)) WITH (PARTITION_AT_KEYS = ('\x40', '\x80'));
                CREATE TABLE @u (id Uint32, PRIMARY KEY (id))
                WITH (UNIFORM_PARTITIONS = 2, AUTO_PARTITIONING_MIN_PARTITIONS_COUNT = 2)"))
        .await;
    db.ok(yql(r"UPSERT INTO @t (key) VALUES ('\x3f\xff'), ('\x40'), ('\x7f'), ('\xff');
                UPSERT INTO @u (id) VALUES (2147483647), (2147483648), (4294967295)"))
        .await;
    let shards = |path| db.double.table(path).unwrap().shard_rows;
    assert_eq!((shards(TABLE), shards("/local/u")), (vec![1, 2, 1], vec![1, 2]));
    db.double.advance_clock(HOUR);
    assert_eq!((shards(TABLE), shards("/local/u")), (vec![4], vec![1, 2]));
}

#[tokio::test]
async fn shards_over_their_size_split() {
    let db = Fixture::grid().await;
    db.ok(yql("ALTER TABLE @t SET (AUTO_PARTITIONING_PARTITION_SIZE_MB = 1)")).await;
    db.bulk((0..3).map(|col| cell("z", [col], vec![0; 700_000])).collect()).await.unwrap();
    db.double.advance_clock(HOUR);
    assert_eq!(db.double.table(TABLE).unwrap().shard_rows, [9, 1, 1, 1]);
}

#[tokio::test]
async fn expired_rows_stay_readable_until_the_hourly_sweep() {
    let mut db = Fixture::empty().await;
    db.ok(yql(
        "CREATE TABLE @t (id String, at Uint64, PRIMARY KEY (id)) WITH (TTL = Interval(\"PT1H30M\") ON at AS SECONDS)",
    ))
    .await;
    let now = db.double.now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    db.ok(yql("UPSERT INTO @t (id, at) VALUES ('old', 0), ('new', $now), ('ever', NULL)").with("$now", "Uint64", now))
        .await;
    assert_eq!(db.ok(yql("SELECT id FROM @t WHERE at IS NULL OR at > 0 ORDER BY id")).await, "ever new");
    for expected in ["ever new old", "ever new", "ever"] {
        assert_eq!(db.ok(yql("SELECT id FROM @t ORDER BY id")).await, expected);
        db.double.advance_clock(HOUR);
        // The hour has closed the client's sessions.
        db = Fixture::anonymous(db.double).await;
    }
    db.ok(yql("ALTER TABLE @t RESET (TTL)")).await;
    assert_eq!(db.double.table(TABLE).unwrap().ttl, None);
}

#[tokio::test]
async fn synchronous_indexes_forbid_bulk_upserts_and_asynchronous_ones_fresh_reads() {
    let db = Fixture::grid().await;
    let by_value = |index| yql(&format!("SELECT key, col FROM @t VIEW {index} WHERE value = 'b2'"));
    db.ok(yql("ALTER TABLE @t ADD INDEX lazy GLOBAL ASYNC ON (value)")).await;
    assert_eq!(db.run(by_value("lazy")).await, Err(Status::PreconditionFailed));
    assert_eq!(db.run_in(TxMode::StaleReadOnly, by_value("lazy")).await.unwrap(), "b:2");
    db.ok(yql("ALTER TABLE @t ADD INDEX i GLOBAL ON (value); ALTER TABLE @t RENAME INDEX i TO eager")).await;
    assert_eq!(db.ok(by_value("eager")).await, "b:2");
    assert_eq!(db.bulk(vec![cell("x", "", "")]).await, Err(Status::SchemeError));
    db.ok(yql("ALTER TABLE @t DROP INDEX eager")).await;
    assert_eq!(db.run(by_value("eager")).await, Err(Status::SchemeError));
    assert_eq!(db.bulk(vec![cell("x", "", "")]).await, Ok(()));
}
