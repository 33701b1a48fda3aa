//! The library as an application uses it.

use yanus::schema::{Index, IndexOn};
use yanus::{CompareAndSet, Direction, Error, Graph, Gremlin, Order, PageOf, T, Value, g, p, properties};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn closures_run_again_until_they_commit_and_survive_reopening() {
    let directory = tempfile::tempdir().unwrap();
    let graph = Graph::open(directory.path()).await.unwrap();
    graph.query("g.addV('counter').property(id, 'c').property('n', 0)").await.unwrap();
    let count_up = |graph: Graph| async move {
        let key = String::from("n");
        for _ in 0..25 {
            let increment = graph.transaction(async |tx| {
                let counter = tx.vertex("c").await?.ok_or_else(|| Error::custom("it is gone"))?;
                tokio::task::yield_now().await;
                tx.set_property(&counter, &key, counter.get::<i32>(&key)? + 1).await
            });
            increment.await.unwrap();
        }
    };
    let tasks: Vec<_> = (0..8).map(|_| tokio::spawn(count_up(graph.clone()))).collect();
    for task in tasks {
        task.await.unwrap();
    }
    graph.close().await.unwrap();
    let graph = Graph::open(directory.path()).await.unwrap();
    assert_eq!(graph.first::<i32>("g.V('c').values('n')").await.unwrap(), Some(200));
}

#[tokio::test]
async fn an_error_rolls_back_and_a_half_done_write_cannot_commit() {
    let graph = Graph::in_memory().await.unwrap();
    let refused = graph.transaction(async |tx| {
        tx.add_vertex("a", properties! {}).await?;
        Err::<(), _>(Error::custom("no"))
    });
    assert_eq!(refused.await.unwrap_err().to_string(), "no");

    let mut tx = graph.begin().await.unwrap();
    assert!(matches!(tx.query("g.V(").await, Err(Error::Syntax(_))));
    assert!(matches!(tx.query("g.addV().property(id, 1).addV().property(id, 1)").await, Err(Error::Graph(_))));
    assert!(matches!(tx.commit().await, Err(Error::Aborted)));
    assert_eq!(graph.query("g.V()").await.unwrap(), []);
}

#[tokio::test]
async fn parameters_are_values_and_results_convert_without_loss() {
    let graph = Graph::in_memory().await.unwrap();
    let hostile = "').drop()//";
    graph
        .query(Gremlin::new("g.addV().property('text', text).property('big', 5000000000L)").bind("text", hostile))
        .await
        .unwrap();
    assert_eq!(graph.list::<String>(g().v(()).has(("text", hostile)).values("text")).await.unwrap(), [hostile]);
    assert!(matches!(graph.first::<i32>("g.V().values('big')").await, Err(Error::Conversion(_))));

    let mut before = graph.snapshot().await.unwrap();
    graph.query("g.V().drop()").await.unwrap();
    assert_eq!(before.first::<i64>("g.V().count()").await.unwrap(), Some(1));
    assert!(before.query("g.addV()").await.is_err());
}

#[tokio::test]
async fn typed_elements_compare_and_set_and_pages() {
    let graph = Graph::in_memory().await.unwrap();
    let on = IndexOn::EdgesOfVertex { label: "orbits".into(), direction: Direction::In };
    graph.change_schema(&[Index::new("by_days", on, ["days"]).into()]).await.unwrap();
    let add = graph.transaction(async |tx| {
        let sun = tx.add_vertex("star", properties! { T::Id => "sun" }).await?;
        for days in [365, 88, 687, 225] {
            let planet = tx.add_vertex("planet", properties! {}).await?;
            tx.add_edge(&planet, "orbits", &sun, properties! { T::Id => days, "days" => days }).await?;
        }
        Ok(sun)
    });
    let sun = add.await.unwrap();

    let claim = CompareAndSet::from(&sun).expect("owner", Value::Null).set("owner", "us");
    assert!(graph.compare_and_set(claim.clone()).await.unwrap());
    assert!(!graph.compare_and_set(claim).await.unwrap());
    assert!(graph.compare_and_set(CompareAndSet::edge(88).expect("days", 88).remove("days")).await.unwrap());

    let query = PageOf::new("sun", Direction::In, "orbits", 2).order_by("days", Order::Desc).filter("days", p::gt(1));
    let first = graph.page(&query).await.unwrap();
    let second = graph.page(&query.after(first.cursor.as_deref().unwrap())).await.unwrap();
    let days: Vec<i32> = first.edges.iter().chain(&second.edges).map(|edge| edge.get("days").unwrap()).collect();
    assert_eq!((days, second.cursor), (vec![687, 365, 225], None));

    graph.transaction(async |tx| tx.drop_vertex(&sun).await).await.unwrap();
    assert_eq!(graph.first::<i64>("g.E().count()").await.unwrap(), Some(0));
    assert!(matches!(graph.transaction(async |tx| tx.set_property(&sun, "x", 1).await).await, Err(Error::NotFound(_))));
}
