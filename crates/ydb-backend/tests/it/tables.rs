//! Creating, splitting and dropping tables, and leaving other people's alone.

use std::time::Duration;

use futures::future::try_join_all;
use yanus_kv_spi::{Backend, ByteRange, CellAddress, Keys, Order, Slice, Store, Write};
use yanus_ydb_backend::{MAX_PRESPLIT_PARTITIONS, YdbBackend, YdbOptions};
use yanus_ydb_double::{Call, Double, Fault, Status};

use crate::support::{Rig, bytes, double, open_error, options};

const JAVA_TABLE: &str = "(key String NOT NULL, value String, PRIMARY KEY (key))";

async fn create_by_hand(double: &Double, name: &str, definition: &str) {
    let client = ydb::ClientBuilder::new_from_connection_string(double.connection_string()).unwrap();
    let client = client.build().await.unwrap();
    client.scheme_client().make_directory("/local/yanus".into()).await.unwrap();
    client.query_client().exec(format!("CREATE TABLE `/local/yanus/{name}` {definition};")).await.unwrap();
}

#[tokio::test]
async fn each_store_gets_a_table_and_reopening_changes_nothing() {
    let rig = Rig::with(|options| options.directory = "graphs/main".into()).await;
    let names =
        ["edgestore", "graphindex", "janusgraph_ids", "system_properties", "systemlog", "txlog", "yanus_commits"];
    assert_eq!(rig.double.tables(), names.map(|name| format!("/local/graphs/main/{name}")));
    assert_eq!(rig.double.table("/local/graphs/main/edgestore").unwrap().primary_key, ["key", "col"]);
    rig.put("kept", "yes").await.unwrap();
    YdbBackend::open(YdbOptions { directory: "graphs/main".into(), ..options(&rig.double) }).await.unwrap();
    assert_eq!(rig.double.counts().of(Call::SchemaQuery), 0);
    assert_eq!(rig.get("kept").await.unwrap().unwrap(), "yes");
}

#[tokio::test]
async fn processes_that_start_together_all_succeed() {
    let double = double();
    double.set_latency(Duration::from_millis(2));
    for fault in [Fault::Refuse(Status::Overloaded), Fault::LoseReply] {
        double.fail_next(Call::SchemaQuery, fault);
        double.fail_next(Call::MakeDirectory, fault);
    }
    try_join_all((0..4).map(|_| YdbBackend::open(options(&double)))).await.unwrap();
    assert_eq!(double.tables().len(), 7);
    assert_eq!(double.clear_faults(), 0);
}

#[tokio::test]
async fn an_interrupted_creation_is_finished_by_the_next_start() {
    let double = double();
    for fault in [Fault::Pass, Fault::Pass, Fault::Refuse(Status::GenericError)] {
        double.fail_next(Call::SchemaQuery, fault);
    }
    assert!(open_error(options(&double)).await.contains("GENERIC_ERROR"));
    assert_eq!(double.tables().len(), 2);
    YdbBackend::open(options(&double)).await.unwrap();
    assert_eq!(double.tables().len(), 7);
}

#[tokio::test]
async fn foreign_tables_under_our_names_are_reported_and_nothing_is_made() {
    let lookalike = "(key String NOT NULL, col String NOT NULL, value String, PRIMARY KEY (key, col))";
    for (name, definition, report) in [
        ("edgestore", JAVA_TABLE, "edgestore (columns key, value, as JanusGraph's YDB backend makes it)"),
        ("txlog", lookalike, "txlog (columns key, col, value)"),
        ("yanus_commits", "(id Uint64 NOT NULL, PRIMARY KEY (id))", "yanus_commits (columns id)"),
    ] {
        let double = double();
        create_by_hand(&double, name, definition).await;
        let error = open_error(options(&double)).await;
        assert!(error.contains(report) && error.contains("storage.ydb.directory"), "{error}");
        assert_eq!(double.tables(), [format!("/local/yanus/{name}")]);
        assert_eq!(double.counts().rows_written, 0);
    }
}

#[tokio::test]
async fn destroying_drops_only_our_tables() {
    let double = double();
    create_by_hand(&double, "invoices", JAVA_TABLE).await;
    YdbBackend::open(options(&double)).await.unwrap().destroy().await.unwrap();
    assert_eq!(double.tables(), ["/local/yanus/invoices"]);
    assert_eq!(double.counts().of(Call::RemoveDirectory), 0);

    let alone = YdbOptions { directory: "alone".into(), ..options(&double) };
    YdbBackend::open(alone).await.unwrap().destroy().await.unwrap();
    assert_eq!(double.counts().of(Call::RemoveDirectory), 1);
}

#[tokio::test]
async fn a_directory_name_cannot_carry_yql() {
    let double = double();
    for directory in ["a`; DROP TABLE `b", "", "/a", "a/", "a//b", "../a", ".sys", "a b", "é", &"a".repeat(201)] {
        let error = open_error(YdbOptions { directory: directory.into(), ..options(&double) }).await;
        assert!(error.starts_with("the YDB directory must"), "{error}");
    }
    assert!(double.counts().calls.is_empty());
}

#[tokio::test]
async fn uniform_first_bytes_fill_presplit_shards_evenly() {
    let rig = Rig::with(|options| options.presplit_partitions = 6).await;
    let write = |prefix: u16| {
        let key = prefix.to_be_bytes().to_vec().into();
        Write { address: CellAddress { store: Store::Index, key, column: bytes("") }, value: Some(bytes("")) }
    };
    rig.backend.bulk_write((0..=u16::MAX).step_by(16).map(write).collect()).await.unwrap();
    rig.double.advance_clock(Duration::from_secs(7200));
    let shards = rig.double.table("/local/yanus/graphindex").unwrap().shard_rows;
    assert!(shards.len() == 6 && shards.iter().all(|rows| rows.abs_diff(4096 / 6) <= 1), "{shards:?}");
    assert_eq!(rig.double.table("/local/yanus/system_properties").unwrap().shard_rows.len(), 1);
}

#[tokio::test]
async fn the_largest_options_still_fit_the_query_text_limit() {
    let rig = Rig::with(|options| {
        options.presplit_partitions = MAX_PRESPLIT_PARTITIONS;
        options.directory = "d".repeat(200);
        options.slice_batch_size = 1000;
    })
    .await;
    let table = rig.double.table(&format!("/local/{}/edgestore", "d".repeat(200))).unwrap();
    assert_eq!(table.shard_rows.len(), MAX_PRESPLIT_PARTITIONS);
    assert!(table.partitioning.max_partitions > MAX_PRESPLIT_PARTITIONS as u64);
    rig.put("a", "1").await.unwrap();
    let scan = |end: u32| {
        let range = ByteRange::between("a", format!("z{end}"));
        let slice = Slice::new(Store::Edges, Keys::Range(range.clone()), range);
        Slice { order: Order::Descending, ..slice }
    };
    assert_eq!(rig.read((0..100).map(scan).collect()).await.len(), 100);
}
