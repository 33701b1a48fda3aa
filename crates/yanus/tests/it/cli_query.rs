//! `yanus query`, and the options that name a store.

use crate::cli::{Shell, assert_says};

#[test]
fn a_table_has_a_column_for_each_key() {
    let shell = Shell::with_sample();
    let table = |query| shell.query("table", query);
    assert_eq!(table("g.V('mars').in('orbits').values('name')"), "Phobos\nDeimos\n");
    let planets = "\
id      label   name    radiusKm  discovered
------  ------  ------  --------  ----------
earth   planet  Earth     6371.0
uranus  planet  Uranus   25362.0        1781
";
    assert_eq!(table("g.V('earth', 'uranus')"), planets);
    assert_eq!(table("g.V('earth', 'uranus').valueMap(true)"), planets);
    assert_eq!(table("g.inject([a:'火星', b:1], [a:'x', b:22])"), "a      b\n----  --\n火星   1\nx     22\n");
    assert!(table("g.V().groupCount().by('name')").starts_with("key              value\n"));
}

#[test]
fn a_table_escapes_what_a_terminal_would_act_on() {
    let shell = Shell::with_sample();
    assert_eq!(shell.query("table", r"g.inject(['k\t':'a\nb\u001b[2J'])"), "k\\t\n-------------\na\\nb\\u{1b}[2J\n");
}

#[test]
fn only_a_lone_text_keeps_its_lines() {
    let shell = Shell::with_sample();
    assert_eq!(shell.query("table", r"g.inject('a\n\nb\r')"), "a\n\nb\\r\n");
    assert_eq!(shell.query("table", r"g.inject('a\nb', 'c')"), "a\\nb\nc\n");
}

#[test]
fn json_is_one_value_on_each_line() {
    let shell = Shell::with_sample();
    let repeated = shell.query("json", "g.V('phobos', 'deimos').out().barrier().valueMap('name')");
    assert_eq!(repeated, "{\"name\":[\"Mars\"]}\n".repeat(2));
}

#[test]
fn csv_has_every_column_and_starts_no_formula() {
    let shell = Shell::with_sample();
    let csv = |query| shell.query("csv", query);
    assert_eq!(csv("g.inject([a:'x,y'], [b:-1.5d], ['=k':'@z', a:' +1'])"), "a,b,'=k\n\"x,y\",,\n,-1.5,\n' +1,,'@z\n");
    assert_eq!(csv("g.inject('-1', 'a;=b')"), "\"result\"\n\"'-1\"\n\"a;=b\"\n");
    assert_eq!(csv("g.V('nowhere')"), "");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let shell = Shell::with_sample();
    for format in ["table", "json", "csv"] {
        let mut running = shell.start(&["query", "--format", format, "-"]);
        drop(running.child().stdout.take());
        assert_eq!(running.given("g.V().V()").succeed().1, "");
    }
}

#[test]
fn only_a_write_makes_a_graph() {
    let shell = Shell::new();
    assert_says(&shell.fail(&["query", "g.V().count()"]), "there is no graph in yanus-data");
    assert_says(&shell.fail(&["query", "g.addV("]), "line 1, column 8");
    assert!(!shell.path("yanus-data").exists());
    shell.query("table", "g.addV('comet')");
    assert_eq!(shell.query("table", "g.V().label()"), "comet\n");
}

#[test]
fn settings_come_from_a_file_and_from_set() {
    let shell = Shell::with_sample();
    shell.write("graph.properties", "storage.backend=embedded\nstorage.directory=yanus-data\n");
    let count = ["query", "g.V().count()", "--config", "graph.properties"];
    assert_eq!(shell.succeed(&count), ("38\n".into(), String::new()));

    let (out, notices) = shell.succeed(&[&count[..], &["--set", "storage.backend=inmemory"]].concat());
    assert_eq!(out, "0\n");
    assert_says(&notices, "storage.directory is ignored");
    assert_says(&notices, "the graph is empty");
    assert_says(&shell.fail(&[&count[..], &["--set", "cache.sise=1MiB"]].concat()), "cache.size");
    assert_says(&shell.fail(&[&count[..], &["--data", "other"]].concat()), "cannot be used with");
}
