//! A load that succeeds adds exactly what it was given.

use std::collections::HashSet;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::Mutex;
use yanus_graph_codec::layout::generated_id;

use super::*;

#[tokio::test]
async fn the_graph_is_the_same_whatever_the_budget_and_the_order_of_inputs() {
    let (vertices, edges) = random_graph(300, 2000);
    let expected = [vertices.clone(), edges.clone()].concat();
    for kind in Kind::BOTH {
        for (bytes, edges_first) in [(1 << 28, false), (1 << 28, true), (TINY_BUDGET, false), (TINY_BUDGET, true)] {
            let store = TestStore::new(kind).await;
            let graph = open(&store).await;
            let mut inputs = vec![input("v", vertices.clone()), input("e", edges.clone())];
            inputs.rotate_left(edges_first.into());
            assert_eq!(graph.load(inputs, budget(bytes)).await.unwrap(), Loaded { vertices: 300, edges: 2000 });
            assert_holds(&graph, &expected).await;
            assert!(store.largest_write.load(SeqCst) * size_of::<yanus_kv_spi::Write>() < bytes);
        }
    }
}

#[tokio::test]
async fn only_a_load_past_its_budget_needs_temporary_files() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    let gone = tempfile::tempdir().unwrap().path().to_owned();
    let attempt = |bytes| {
        graph.load(vec![input("v", random_graph(500, 0).0)], LoadOptions { temp_dir: gone.clone(), ..budget(bytes) })
    };
    assert!(matches!(attempt(TINY_BUDGET).await, Err(LoadError::Temporary(_))));
    assert_eq!(attempt(1 << 28).await.unwrap().vertices, 500);
}

#[tokio::test]
async fn edges_reach_vertices_that_were_there_before_by_any_spelling() {
    for kind in Kind::BOTH {
        let graph = open(&TestStore::new(kind).await).await;
        let uuid = Value::Uuid("6f1d2a9e-52f1-4c0b-9a57-0d6f3c1e8b24".parse().unwrap());
        let old = [1_i64.into(), "2".into(), "007".into(), uuid, Value::Null].map(|id: Value| vertex(id, "old", &[]));
        load(&graph, old.to_vec()).await.unwrap();
        let ids: Vec<Id> = elements(&graph).await.iter().map(id_of).collect();

        let edges = ids.iter().zip(0_i64..).map(|(id, n)| edge(n, id.to_string(), 7_i64, &[]));
        load(&graph, edges.chain([vertex("7", "new", &[])]).collect()).await.unwrap();
        let expected: Vec<_> = ids.iter().zip(0_i64..).map(|(id, n)| edge(n, id.clone(), "7", &[])).collect();
        assert_eq!(describe(&elements(&graph).await[6..]), describe(&expected));
    }
}

#[tokio::test]
async fn property_ids_and_meta_properties_are_kept_and_nulls_are_not() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    let property = |id: Value, value: Value, since: Value| VertexProperty {
        id,
        key: "at".into(),
        value,
        properties: vec![("since".into(), since)],
    };
    let supplied = Value::from(generated_id(1));
    let properties = vec![
        property(Value::Null, "here".into(), Value::Null),
        property(Value::Null, Value::Null, Value::Null),
        property(supplied.clone(), "there".into(), 2020.into()),
    ];
    load(&graph, vec![Value::Vertex(Arc::new(Vertex { properties, ..bare(1_i64, "v") }))]).await.unwrap();
    let [Value::Vertex(loaded)] = &elements(&graph).await[..] else { panic!("one vertex") };
    let [here, there] = &loaded.properties[..] else { panic!("two values") };
    assert!(here.id != supplied && here.properties.is_empty());
    assert_eq!(
        (&there.id, &there.value, &there.properties[..]),
        (&supplied, &"there".into(), &[("since".into(), 2020.into())][..])
    );
}

#[tokio::test]
async fn generated_ids_avoid_supplied_ones_that_look_generated() {
    for in_one_load in [true, false] {
        let graph = open(&TestStore::new(Kind::Local).await).await;
        let mut batch: Vec<_> = (20..100).map(|number| vertex(generated_id(number), "restored", &[])).collect();
        if !in_one_load {
            load(&graph, std::mem::take(&mut batch)).await.unwrap();
        }
        batch.extend(vec![vertex(Value::Null, "new", &[]); 50]);
        load(&graph, batch).await.unwrap();
        assert_eq!(elements(&graph).await.iter().map(id_of).collect::<HashSet<_>>().len(), 130);
    }
}

#[tokio::test]
async fn transactions_carry_on_around_a_load() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    let add = async |id: &str| {
        let mut txn = graph.write().await.unwrap();
        txn.add_vertex("v", Some(id.into())).await.map(|_| txn)
    };
    add("before").await.unwrap().commit().await.unwrap();
    let (earlier_reader, earlier_writer) = (graph.read().await.unwrap(), add("loaded").await.unwrap());
    load(&graph, vec![vertex("loaded", "v", &[])]).await.unwrap();

    assert_eq!({ earlier_reader }.find_vertices(&["loaded".into()]).await.unwrap(), [None]);
    assert!(earlier_writer.commit().await.unwrap_err().is_retryable());
    assert!(matches!(add("loaded").await, Err(GraphError::DuplicateId { .. })));
    add("after").await.unwrap().commit().await.unwrap();
    assert_holds(&graph, &["before", "loaded", "after"].map(|id| vertex(id, "v", &[]))).await;
}

#[tokio::test]
async fn each_phase_reports_up_to_its_total() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = reports.clone();
    let options =
        LoadOptions { progress: Arc::new(move |progress| seen.lock().push(progress)), ..LoadOptions::default() };
    graph.load(vec![input("v", random_graph(10, 0).0)], options).await.unwrap();
    let finished: Vec<_> = reports.lock().iter().filter(|it| it.done == it.total).map(|it| it.phase).collect();
    assert_eq!(finished, [Phase::Checking, Phase::Sorting, Phase::Writing]);
}
