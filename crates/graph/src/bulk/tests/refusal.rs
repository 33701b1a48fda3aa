//! Bad input is named by file and line, and changes nothing.

use super::*;

#[tokio::test]
async fn a_fault_is_named_and_nothing_is_written() {
    let big = Value::from("x".repeat(TestStore::MAX_VALUE_BYTES));
    let cases = [
        (vertex(2_i64, "v", &[]), "the vertex id 2 is already used in good on line 1"),
        (vertex("2", "v", &[]), "the vertex id 2 is already used in good on line 1"),
        (edge("e", 2_i64, 2_i64, &[]), "the edge id \"e\" is already used in good on line 2"),
        (vertex("1", "v", &[]), "the vertex id 1 is already in the graph"),
        (edge("old", 2_i64, 2_i64, &[]), "the edge id \"old\" is already in the graph"),
        (edge("f", "01", 2_i64, &[]), "the edge leads from vertex \"01\", which is neither"),
        (edge("f", 1_i64, 9_i64, &[]), "the edge leads to vertex 9, which is neither"),
        (edge("f", 1_i64, 5_i64, &[]), "the edge leads to vertex 5, and another has that id as a string"),
        (vertex(3_i64, "v", &[("k", big.clone())]), "the value of \"k\" takes"),
        (edge("f", 1_i64, 1_i64, &[("k", big)]), "the edge with its properties takes"),
        (edge("f", 1_i64, 1_i64, &[("k", 1.into()), ("k", 2.into())]), "\"k\" is given twice"),
        (vertex("x".repeat(9000), "v", &[]), "an id takes 9000 bytes"),
        (vertex(1.5, "v", &[]), "an id must be"),
        (vertex(3_i64, "~v", &[]), "Label can not be a hidden key"),
    ];
    for kind in Kind::BOTH {
        let store = TestStore::new(kind).await;
        let graph = open(&store).await;
        load(&graph, vec![vertex(1_i64, "v", &[]), vertex(5_i64, "v", &[]), edge("old", 1_i64, 1_i64, &[])])
            .await
            .unwrap();
        let mut txn = graph.write().await.unwrap();
        txn.add_vertex("v", Some("5".into())).await.unwrap();
        txn.commit().await.unwrap();
        let before = store.cells().await;
        for ((bad, expected), bytes) in cases.iter().flat_map(|case| [(case, 1 << 28), (case, 0)]) {
            let good = input("good", vec![vertex(2_i64, "v", &[]), edge("e", 1_i64, 2_i64, &[])]);
            let inputs = vec![good, input("bad", vec![vertex("fine", "v", &[]), bad.clone()])];
            let message = graph.load(inputs, budget(bytes)).await.unwrap_err().to_string();
            assert!(message.starts_with(&format!("bad: line 2: {expected}")), "{message}");
            assert_eq!(store.cells().await, before);
            assert_eq!(elements(&graph).await.len(), 4);
        }
    }
}

#[tokio::test]
async fn the_first_fault_in_the_input_is_the_one_named() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    let edges = ["z", "m", "a"].map(|end| edge(Value::Null, "v", end, &[]));
    let message = load(&graph, [&[vertex("v", "v", &[])], &edges[..]].concat()).await.unwrap_err().to_string();
    assert!(message.starts_with("a: line 2: the edge leads to vertex \"z\""), "{message}");
    assert!(message.ends_with("(the first of 3 faults)"), "{message}");
}

#[tokio::test]
async fn an_unreadable_input_is_named() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    let inputs = vec![input("v", random_graph(10, 0).0), Input::new("torn", |_| Err("line 9: no good".into()))];
    assert_eq!(graph.load(inputs, LoadOptions::default()).await.unwrap_err().to_string(), "torn: line 9: no good");
    assert_holds(&graph, &[]).await;
}
