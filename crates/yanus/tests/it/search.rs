//! Mixed indexes through the library: settings, CSV and `Graph::search`.

use yanus::schema::{Distance, Index, IndexOn, Mapping};
use yanus::{__, Graph, LoadOptions, Search, Value, Vertex};

async fn found(graph: &Graph, search: Search) -> Vec<(Value, f64)> {
    graph.search::<Vertex>(&search).await.unwrap().into_iter().map(|hit| (hit.element.id, hit.score)).collect()
}

async fn load(graph: &Graph) {
    let index = Index::mixed("i", IndexOn::Vertices { label: None })
        .field("v", Mapping::vector(3, Distance::InnerProduct))
        .field("t", Mapping::Text);
    graph.change_schema(&[index.into()]).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("a.csv", "~id,v:Float[],t\n1,1;1;1,green tea\n"),
        ("b.csv", "~id,v,t\n2,\"[2, 0, 0.5]\",black tea\n"),
        ("c.csv", "~id,v:Vector,other:Vector\n3,3;0;0,7;7\n4,,\n"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    graph.load_csv([folder.path()], LoadOptions::default()).await.unwrap();
}

async fn check(graph: &Graph) {
    let near = || Search::nearest("i", "v", &[1.0, 0.0, 1.0], 2);
    let hit = |id: i64, score| (Value::from(id), score);
    assert_eq!(found(graph, near()).await, [hit(3, 3.0), hit(2, 2.5)]);
    assert_eq!(found(graph, near().offset(1).exact().min_score(2.1)).await, [hit(2, 2.5)]);
    assert_eq!(found(graph, near().filter("t", "green tea").filter_by(__::has_not("other"))).await, [hit(1, 2.0)]);
    assert_eq!(found(graph, Search::text("i", "t", "Black", 5)).await[0].0, Value::from(2_i64));
    assert_eq!(graph.list::<Value>("g.V(3).values('other')").await.unwrap(), [Value::Vector([7.0, 7.0].into())]);
}

#[cfg(feature = "embedded")]
#[tokio::test]
async fn loaded_vectors_and_texts_are_found_after_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let graph = Graph::open(&directory).await.unwrap();
    load(&graph).await;
    graph.close().await.unwrap();
    check(&Graph::open(&directory).await.unwrap()).await;
}

#[cfg(feature = "ydb")]
#[tokio::test]
async fn another_server_finds_them_on_the_ydb_double() {
    let double = crate::ydb_settings::double();
    let (one, other) = (crate::ydb_settings::open(&double, "").await, crate::ydb_settings::open(&double, "").await);
    load(&one).await;
    check(&other).await;
}
