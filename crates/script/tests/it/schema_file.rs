//! JanusGraph's JSON schema file.

use std::time::Duration;

use yanus_graph::schema::{DataType, IndexStatus, Multiplicity, PropertyKey};
use yanus_gremlin::Options;
use yanus_gremlin_lang::Parameters;
use yanus_script::{SchemaFile, Session};

use crate::{graph, management, once};

const LIBRARY: &str = include_str!("library.json");

#[tokio::test]
async fn a_file_declares_what_it_says_and_can_be_applied_again() {
    let (graph, file) = (graph().await, SchemaFile::parse(LIBRARY).unwrap());
    for _ in 0..2 {
        graph.change_schema(&file.changes(&graph)).await.unwrap();
        let schema = graph.schema().await.unwrap();
        assert_eq!(schema.keys[2], PropertyKey::new("fällig", DataType::Date).ttl(Duration::from_millis(1500)));
        assert_eq!(schema.keys[3].data_type, DataType::FloatArray);
        assert_eq!(schema.edge_labels[0].multiplicity, Multiplicity::OneToMany);
        let indexes: Vec<_> =
            schema.indexes.iter().map(|it| (&*it.name, it.unique, it.status == IndexStatus::Enabled)).collect();
        assert_eq!(
            indexes,
            [("byCard", true, true), ("byDue", false, false), ("loans", false, true), ("tagsByCard", false, true)]
        );
    }
    assert!(file.notices(&graph).await.unwrap().is_empty());
    let misspelt = SchemaFile::parse(&LIBRARY.replace(r#""propertyKey": "card""#, r#""propertyKey": "crad""#)).unwrap();
    assert_eq!(
        misspelt.notices(&graph).await.unwrap(),
        ["the index byCard is on crad, which is neither declared nor in use"]
    );
}

#[tokio::test]
async fn what_is_written_gives_an_equal_schema() {
    let (from_file, from_script) = (graph().await, graph().await);
    from_file.change_schema(&SchemaFile::parse(LIBRARY).unwrap().changes(&from_file)).await.unwrap();
    once(&from_script, management::GUARDED).await;
    let with_mixed = graph().await;
    once(&with_mixed, crate::mixed::DECLARE).await;
    for original in [from_file, from_script, with_mixed] {
        let (copy, json) = (graph().await, once(&original, "graph.openManagement().printJson()").await);
        let (script, bindings) = (
            "JsonSchemaInitStrategy.initializeSchemaFromString(graph, json)",
            Parameters::from([("json".into(), json.into())]),
        );
        Session::new(copy.clone()).eval_once(script, &bindings, &Options::default()).await.unwrap();
        assert_eq!(copy.schema().await.unwrap(), original.schema().await.unwrap());
        assert!(!copy.schema().await.unwrap().indexes.is_empty());
    }
}

#[test]
fn an_error_names_the_entry_and_the_field() {
    let mixed = |parser| {
        format!(
            r#""mixedIndexes": [{{"name": "m", "typeClass": "Vertex", "indexBackend": "search", "keys": [{{"propertyKey": "card",
               "parameters": [{{"key": "mapping", "value": "org.janusgraph.core.schema.Mapping.TEXT", "parser": "{parser}"}}]}}]}}],
               "edgeLabels""#
        )
    };
    let cases = [
        ("java.util.Date", "java.util.Data", "propertyKeys[2].className: expected one of java.lang.Object"),
        ("ONE2MANY", "ONE", "edgeLabels[0].multiplicity: expected one of MULTI, SIMPLE"),
        ("1500", "-1", "propertyKeys[2].ttl: invalid value"),
        (r#""unique""#, r#""uniqe""#, "compositeIndexes[0].uniqe: unknown field"),
        (r#""key": "tags", "#, "", "propertyKeys[1]: missing field `key`"),
        (r#""label": "cites""#, r#""label": """#, "edgeLabels[1].label: Label can not be empty"),
        (r#"["card"]"#, "[]", "vertexCentricPropertyIndexes[0]: an index needs"),
        (r#""edgeLabels""#, r#""vertexLabels""#, "duplicate field `vertexLabels` at line 6"),
        (
            r#""edgeLabels""#,
            &mixed("long"),
            "mixedIndexes[0].keys[0].parameters[0].value: the parser `long` cannot read",
        ),
        (r#""edgeLabels""#, &mixed("string"), "mixedIndexes[0].keys[0]: the mapping org.janusgraph"),
        ("\n}", "\n} {}", "trailing characters"),
    ];
    for (right, wrong, expected) in cases {
        let error = SchemaFile::parse(&LIBRARY.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
