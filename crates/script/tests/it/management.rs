//! JanusGraph's management scripts. Each runs twice, as deployments run them.

use std::time::Duration;

use yanus_graph::schema::{
    DataType, EdgeLabel, Index, IndexOn, IndexStatus, Multiplicity, PropertyKey, Schema, VertexLabel,
};
use yanus_graph_codec::{Cardinality, Direction};
use yanus_script::Session;

use crate::{check, graph, once, within};

pub const GUARDED: &str = r#"
import org.janusgraph.core.schema.*
import static org.janusgraph.core.Multiplicity.*

graph.getOpenTransactions().forEach { tx -> tx.rollback() }
JanusGraphManagement mgmt = graph.openManagement();
mgmt.getOpenInstances().each { if (!it.contains('(current)')) mgmt.forceCloseInstance(it) }

[email: String.class, at: java.util.Date.class, embedding: float[].class].each { name, type ->
    if (!mgmt.containsPropertyKey(name)) mgmt.makePropertyKey(name).dataType(type).make()
}
def tags = mgmt.getPropertyKey("tags") ?: mgmt.makePropertyKey("tags").dataType(String)
    .cardinality(org.janusgraph.core.Cardinality.SET).make()
if (mgmt.getVertexLabel('user') == null) {
    VertexLabel user = mgmt.makeVertexLabel('user').make()
    visit = mgmt.makeVertexLabel('visit').setStatic().make()
    mgmt.setTTL(visit, Duration.ofDays(7))
    made = mgmt.makeEdgeLabel('made').multiplicity(ONE2MANY).make()
    mgmt.addProperties(user, mgmt.getPropertyKey('email'), tags)
    mgmt.addConnection(made, user, visit)
}
for (key in ['email']) {
    String name = 'by' + key.capitalize()
    if (mgmt.containsGraphIndex(name)) { println name + ' is there' } else {
        builder = mgmt.buildIndex(name, Vertex.class).addKey(mgmt.getPropertyKey(key))
        builder.indexOnly(mgmt.getVertexLabel('user')).unique()
        mgmt.setConsistency(builder.buildCompositeIndex(), ConsistencyModifier.LOCK)
    }
}
made = mgmt.getEdgeLabel('made')
if (!mgmt.containsRelationIndex(made, 'madeByTime')) {
    mgmt.buildEdgeIndex(made, 'madeByTime', Direction.OUT, Order.desc, mgmt.getPropertyKey('at'))
    mgmt.buildPropertyIndex(tags, 'tagsByTime', mgmt.getPropertyKey('at'))
}
mgmt.commit()
"#;

#[tokio::test]
async fn a_guarded_script_declares_its_schema() {
    let enabled = |index| Index { status: IndexStatus::Enabled, ..index };
    let expected = Schema {
        keys: vec![
            PropertyKey::new("email", DataType::String),
            PropertyKey::new("at", DataType::Date),
            PropertyKey::new("embedding", DataType::FloatArray),
            PropertyKey::new("tags", DataType::String).cardinality(Cardinality::Set),
        ],
        vertex_labels: vec![
            VertexLabel { properties: vec!["email".into(), "tags".into()], ..VertexLabel::new("user") },
            VertexLabel::new("visit").set_static().ttl(Duration::from_secs(7 * 86_400)),
        ],
        edge_labels: vec![EdgeLabel {
            connections: vec![("user".into(), "visit".into())],
            ..EdgeLabel::new("made").multiplicity(Multiplicity::OneToMany)
        }],
        indexes: vec![
            enabled(Index::new("byEmail", IndexOn::Vertices { label: Some("user".into()) }, ["email"]).unique()),
            enabled(Index::new(
                "madeByTime",
                IndexOn::EdgesOfVertex { label: "made".into(), direction: Direction::Out },
                ["at"],
            )),
            enabled(Index::new("tagsByTime", IndexOn::PropertiesOfVertex { key: "tags".into() }, ["at"])),
        ],
    };
    let graph = graph().await;
    for _ in 0..2 {
        assert_eq!(once(&graph, GUARDED).await, "null");
        assert_eq!(graph.schema().await.unwrap(), expected);
    }
    let m = |script: &str| format!("m = graph.openManagement(); {script}");
    let cases = [
        (
            &*m("m.getRelationTypes(PropertyKey.class).collect { it.name() + ':' + it.dataType() }"),
            "email:String | at:Date | embedding:float[] | tags:String",
        ),
        (
            &m("m.getGraphIndexes(Vertex.class).collect { [it.name(), it.isUnique(), it.getFieldKeys()] }"),
            "[byEmail, true, [email]]",
        ),
        (
            &m(
                "m.getPropertyKey('tags').cardinality() == Cardinality.SET && m.getEdgeLabel('made').multiplicity() == ONE2MANY",
            ),
            "true",
        ),
        (
            &m(
                "[m.getTTL(m.getVertexLabel('visit')) == Duration.ofHours(168), m.getGraphIndex('madeByTime'), m.get('schema.default')]",
            ),
            "true | null | default",
        ),
        ("[1, 2].each { graph.addVertex(label, 'user', 'email', 'a@b') }", "error: unique index byEmail"),
    ];
    check(&graph, &cases).await;
    let printed = once(&graph, "graph.openManagement().printSchema()").await;
    assert!(printed.contains("\ntags              | SET         | java.lang.String |\n"), "{printed}");
    assert!(printed.contains("byEmail    | vertices labelled user     | true   | email | ENABLED"), "{printed}");
}

#[tokio::test]
async fn an_index_on_old_data_goes_through_its_whole_life() {
    let graph = graph().await;
    once(&graph, "for (i in 1..50) graph.addVertex('n', i)").await;
    let mut session = Session::new(graph.clone());
    let update = |action: &str| {
        format!(
            "mgmt = graph.openManagement(); mgmt.updateIndex(mgmt.getGraphIndex('byN'), SchemaAction.{action}).get(); mgmt.commit()"
        )
    };
    let wait = |status: &str| {
        format!(
            "r = ManagementSystem.awaitGraphIndexStatus(graph, 'byN'){status}.timeout(10, java.time.temporal.ChronoUnit.MINUTES).call(); [r.getSucceeded(), r.getActualStatus()]"
        )
    };
    let steps = [
        ("g.V().count()".into(), "50"),
        ("mgmt = graph.openManagement()".into(), "ManagementSystem"),
        ("mgmt.buildIndex('byN', Vertex.class).addKey(mgmt.getPropertyKey('n')).buildCompositeIndex()".into(), "byN"),
        ("mgmt.commit()".into(), "null"),
        (update("REGISTER_INDEX"), "null"),
        (wait(""), "true | ENABLED"),
        (update("REINDEX"), "null"),
        (wait(".status(SchemaStatus.ENABLED)"), "true | ENABLED"),
        (wait(".status(SchemaStatus.DISABLED)"), "false | ENABLED"),
        ("mgmt.awaitGraphIndexStatus(graph, 'byN').call().succeeded".into(), "true"),
        (update("DISABLE_INDEX"), "null"),
        (wait(".status(SchemaStatus.ENABLED)"), "false | DISABLED"),
        (update("ENABLE_INDEX"), "null"),
        (wait(".status(ENABLED, REGISTERED)"), "true | ENABLED"),
        (update("DISCARD_INDEX"), "null"),
        (update("MARK_DISCARDED"), "null"),
        (wait(".status(DISCARDED)"), "true | DISABLED"),
        (update("REINDEX"), "null"),
        (wait(""), "true | ENABLED"),
        (update("DROP_INDEX"), "null"),
        ("graph.openManagement().containsGraphIndex('byN')".into(), "false"),
    ];
    for (script, expected) in steps.iter().chain(&steps) {
        assert_eq!(within(&mut session, script).await, *expected, "{script}");
    }
}

#[tokio::test]
async fn a_script_may_declare_load_and_rename() {
    let load = "m = graph.openManagement()
        if (m.containsPropertyKey('years')) { m.rollback(); return 'there' }
        k = m.makePropertyKey('age').dataType(Long.class).make()
        m.changeName(k, 'years')
        m.changeName(m.buildIndex('a', Vertex).addKey(k).buildCompositeIndex(), 'byYears')
        m.commit()
        graph.addVertex('years', '7').value('years') + 1";
    let graph = graph().await;
    check(&graph, &[(load, "8"), (load, "there"), ("g.V().count()", "1")]).await;
    let index = graph.schema().await.unwrap().indexes.remove(0);
    assert_eq!((&*index.name, index.keys), ("byYears", vec!["years".into()]));
}

#[tokio::test]
async fn a_faulty_script_changes_nothing() {
    let m = |script: &str| {
        format!("m = graph.openManagement(); k = m.makePropertyKey('k').dataType(String.class).make()\n{script}")
    };
    let cases = [
        (&*m(""), "error: without a commit()"),
        (&m("m.rollback()"), "null"),
        (&m("m.rollback(); m.commit()"), "error: has ended"),
        (&m("m.makePropertyKey('j').make()"), "error: needs a `dataType`"),
        (&m("m.makePropertyKey('j').dataType(Strnig.class)"), "error: did you mean `String`?"),
        (
            &m("m.buildIndex('i', Vertex.class).addKey(m.getPropertyKey('typo'))"),
            "error: expected PropertyKey, found null (line 2, column 33)",
        ),
        (&m("m.makePropertyKey('k').dataType(Long.class).make(); m.commit()"), "error: already declared"),
        (&m("graph.addVertex(); m.commit()"), "error: commit or roll it back before the schema changes"),
        (&m("m.set('query.force-index', true)"), "error: edit the .properties file"),
    ];
    let graph = graph().await;
    check(&graph, &cases).await;
    assert_eq!(graph.schema().await.unwrap(), Schema::default());
}
