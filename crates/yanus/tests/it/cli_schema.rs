//! `yanus schema`, scripts in `yanus query`, and the schema's settings.

use crate::cli::{Shell, assert_says};

const JSON: &str = r#"{"propertyKeys": [{"key": "name", "className": "java.lang.String"}], "vertexLabels": [{"label": "comet"}],
    "compositeIndexes": [{"name": "byName", "typeClass": "Vertex", "unique": true, "keys": [{"propertyKey": "name"}]}]}"#;

const SCRIPT: &str = "m = graph.openManagement()\r
if (!m.containsGraphIndex('byRadius')) {\r
    m.buildIndex('byRadius', Vertex.class).addKey(m.getPropertyKey('radiusKm')).buildCompositeIndex()\r
    println 'indexing'\r
}\r
m.commit()\r\n";

#[test]
fn apply_takes_json_or_a_script_and_show_gives_it_back() {
    let shell = Shell::with_sample();
    shell.write("schema.json", &format!("\u{feff}{JSON}"));
    shell.write("schema.groovy", SCRIPT);
    for (file, printed) in [("schema.json", ""), ("schema.groovy", "indexing\n")] {
        assert_eq!(
            shell.succeed(&["schema", "apply", file]),
            (String::new(), format!("{printed}The schema was changed\n"))
        );
        assert_eq!(shell.succeed(&["schema", "apply", file]).1, "The schema is unchanged\n");
    }
    assert_says(&shell.fail(&["query", "graph.addVertex('name', 'Mars')"]), "unique index byName");

    let shown = shell.succeed(&["schema", "show"]).0;
    assert_says(&shown, "byRadius");
    shell.start(&["schema", "--data", "copy", "apply", "-"]).given(&shown).succeed();
    assert_eq!(shell.succeed(&["schema", "show", "--data", "copy"]).0, shown);
}

#[test]
fn apply_and_show_work_through_a_server() {
    let shell = Shell::with_sample();
    let mut server = shell.start(&["serve", "--listen", "127.0.0.1:0"]);
    let address = server.address();
    for text in [JSON, SCRIPT] {
        for said in ["The schema was changed\n", "The schema is unchanged\n"] {
            assert_eq!(shell.start(&["schema", "--remote", &address, "apply", "-"]).given(text).succeed().1, said);
        }
    }
    let shown = shell.succeed(&["schema", "--remote", &address, "show"]).0;
    assert_says(&shown, "byRadius");
    drop(server);
    assert_eq!(shell.succeed(&["schema", "show"]).0, shown);
}

#[test]
fn a_bad_file_makes_no_graph() {
    let shell = Shell::new();
    let files = [
        (&*JSON.replace("String", "Str"), "cannot apply bad: propertyKeys[0].className: expected one of"),
        ("m = graph.openManagement()\nwhile (true) {}", "line 2, column 1: `while`"),
        ("", "neither a JSON object nor a script"),
    ];
    for (text, cause) in files {
        shell.write("bad", text);
        assert_says(&shell.fail(&["schema", "apply", "bad"]), cause);
    }
    assert_says(&shell.fail(&["schema", "show"]), "there is no graph");
    assert!(!shell.path("yanus-data").exists());
}

#[test]
fn settings_declare_a_schema_and_enforce_it() {
    let shell = Shell::new();
    shell.write("schema.json", JSON);
    let lines = "storage.backend=embedded\nstorage.directory=data\nschema.default=none\nquery.force-index=true
        schema.init.strategy=json\nschema.init.json.file=schema.json";
    shell.write("graph.properties", lines);
    let query = |script| ["query", "--config", "graph.properties", script];
    shell.succeed(&query("['Halley', 'Encke'].each { graph.addVertex(label, 'comet', 'name', it) }"));
    assert_eq!(shell.succeed(&query("g.V().has('name', 'Encke').label()")), ("comet\n".into(), String::new()));
    assert_says(&shell.fail(&query("g.addV('asteroid')")), "asteroid");
    assert_says(&shell.fail(&query("g.V().values('name')")), "force-index");
    let constrained = [&query("g.addV('comet').property('name', 'Biela')")[..], &["--set", "schema.constraints=true"]];
    assert_says(&shell.fail(&constrained.concat()), "name");

    shell.write("schema.json", &JSON.replace("String", "Long"));
    assert_says(&shell.fail(&query("1")), "line 5: schema.init.strategy could not apply the schema");
}
