//! The change log on the double, with two processes.

use std::time::Duration;

use yanus::Graph;
use yanus::changes::{Action, Event};
use yanus::schema::SchemaChange;
use yanus_ydb_double::{Call, Fault, RandomFaults, Status};

use crate::ydb_settings::{double, open};

const EACH: i32 = 12;

#[tokio::test]
async fn commits_come_once_whole_and_in_order_under_faults() {
    for mode in ["auto", "snapshot_ro"] {
        let (double, keys) = (double(), format!("storage.ydb.read-tx-mode={mode}"));
        let graphs = [open(&double, &keys).await, open(&double, &keys).await];
        graphs[0].query("g.addV().property(T.id, 'hits').property('n', 0)").await.unwrap();
        graphs[0]
            .change_schema(&[SchemaChange::SetChangeLog { retention: Some(Duration::from_secs(3600)) }])
            .await
            .unwrap();
        let faults = vec![Fault::LoseRequest, Fault::LoseReply, Fault::FailAfter(Status::Undetermined)];
        double.fail_randomly(RandomFaults { calls: Call::QUERIES.to_vec(), probability: 0.05, faults });
        let write = async |graph: &Graph, first: i32| {
            for n in first..first + EACH {
                graph.query(format!("g.V('hits').property('n', {n}).addV('visit')")).await.unwrap();
            }
        };
        let follow = async |graph: &Graph| {
            let (mut reader, mut commits) = (graph.changes(0).await.unwrap(), Vec::new());
            for _ in 0..=2 * EACH {
                commits.push(reader.wait().await.unwrap());
            }
            assert_eq!(reader.next().await.unwrap(), None);
            commits
        };
        let (seen, also_seen, ..) =
            tokio::join!(follow(&graphs[0]), follow(&graphs[1]), write(&graphs[0], 100), write(&graphs[1], 200));
        double.clear_faults();
        assert!(double.counts().faults > 0);
        assert_eq!(seen, also_seen);

        let mut value = Some(0.into());
        for commit in &seen[1..] {
            let Event::Transaction(changes) = &commit.event else { panic!("{commit:?}") };
            let Action::Property { old, new, .. } = &changes[0].action else { panic!("{commit:?}") };
            assert!(*old == value && old != new && changes[1].action == Action::Added, "{mode}: {commit:?}");
            value = new.clone();
        }
        assert_eq!(graphs[1].query("g.V('hits').values('n')").await.unwrap().pop(), value);
    }
}
