//! Mixed indexes in management scripts, and `indexQuery`.

use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::schema::{Distance, IndexBackend, Mapping};
use yanus_graph::{Graph, GraphOptions};

use crate::{check, graph};

pub const DECLARE: &str = r#"
    mgmt = graph.openManagement()
    PropertyKey embedding = mgmt.makePropertyKey("embedding").dataType(float[].class).make();
    mgmt.buildIndex("memoryVectors", Vertex.class)
        .addKey(embedding, Parameter.of(ParameterType.customParameterName("dimension"), 2))
        .addKey(mgmt.makePropertyKey("kind").dataType(String.class).make(), Mapping.STRING.asParameter())
        .buildMixedIndex("vec");
    mgmt.commit()
    for (n in [1, 2, 3]) { graph.addVertex(T.id, n, "kind", "fact", "embedding", [n, 4 - n], "note", "Note of a" + n) }
    g.V().has("kind", "fact").count()"#;
const QUERY: &str = r#"graph.indexQuery("memoryVectors", YdbVectors.nearest("embedding", [1, 0]))"#;

#[tokio::test]
async fn a_script_declares_and_queries_vectors_and_adds_a_field() {
    let graph = graph().await;
    let manage = |calls: &str| format!("m = graph.openManagement(); i = m.getGraphIndex('memoryVectors'); {calls}");
    let build = |parameters: &str| {
        manage(&format!(
            "m.buildIndex('j', Edge.class).addKey(m.getPropertyKey('embedding'){parameters}).buildMixedIndex('x')"
        ))
    };
    check(
        &graph,
        &[
            (DECLARE, "3"),
            (&format!("{QUERY}.limit(2).vertexStream().collect {{ it.getElement().id() }}"), "3 | 2"),
            (&format!("q = {QUERY}; q.offset(2); q.vertexStream().toList().size()"), "1"),
            ("graph.indexQuery('memoryVectors', 'v.kind:fact')", "error: call `yanus.search`"),
            (&manage("m.addIndexKey(i, m.getPropertyKey('note'), Mapping.TEXT.asParameter()); m.commit(); i.isMixedIndex()"), "true"),
            ("g.call('yanus.search', [index: 'memoryVectors', key: 'note', text: 'A2', k: 5]).select('element').id()", "2"),
            ("g.V().has('note', Text.textContains('a3')).id()", "3"),
            (&build(""), "error: needs the custom parameter dimension"),
            (&build(", Parameter.of('dimension', 2), Parameter.of('distance', 'far')"), "error: unknown distance 'far'"),
        ],
    )
    .await;
}

#[tokio::test]
async fn the_backends_settings_give_the_distance() {
    let backend = IndexBackend { engine: Some("absent".into()), distance: Distance::InnerProduct };
    let options = GraphOptions { index_backends: [("vec".into(), backend)].into(), ..GraphOptions::default() };
    let graph = Graph::open(EmbeddedBackend::in_memory().await.unwrap(), options).await.unwrap();
    check(&graph, &[(DECLARE, "3"), (&format!("{QUERY}.vertexStream().next().getScore()"), "3.0")]).await;
    let mappings = graph.schema().await.unwrap().indexes.remove(0).mappings;
    assert_eq!(mappings, [Mapping::vector(2, Distance::InnerProduct), Mapping::Scalar]);
}
