//! `yanus load`.

use std::io::{BufRead, BufReader};

use crate::cli::{Running, Shell, assert_says};

const COUNTS: &str = "g.union(V().count(), E().count(), V().bothE().count())";
const SAMPLE_COUNTS: &str = "38\n60\n120\n";

#[test]
fn the_sample_loads_once_and_is_the_same_as_its_files() {
    let shell = Shell::new();
    assert_says(&shell.succeed(&["load", "--sample"]).1, "Loaded 38 vertices and 60 edges");
    assert_eq!(shell.succeed(&["load", "--sample"]).1, "The sample is already loaded\n");
    assert_eq!(shell.query("table", COUNTS), SAMPLE_COUNTS);

    let from_files = Shell::new();
    from_files.succeed(&["load", concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples")]);
    let everything = "g.union(V(), E())";
    assert_eq!(from_files.query("json", everything), shell.query("json", everything));
}

#[test]
fn each_file_has_its_own_kind_of_id_and_edges_find_both() {
    let shell = Shell::new();
    shell.write("numbers.csv", "~id\n7\n8\n");
    shell.write("codes.csv", "~id\n007\n9\n");
    shell.write("edges.csv", "~from,~to\n7,9\n8,007\n");
    shell.write("later.csv", "~from;~to\r\n9;8\r\n");
    shell.succeed(&["load", "edges.csv", "numbers.csv", "codes.csv"]);
    shell.succeed(&["load", "later.csv"]);
    let ends = shell.query("json", "g.E().map(bothV().id().fold())");
    assert_eq!(ends, "[7,\"9\"]\n[8,\"007\"]\n[\"9\",8]\n");
}

#[test]
fn bad_input_is_named_and_leaves_the_graph_as_it_was() {
    let shell = Shell::with_sample();
    shell.write("good.csv", "~id,~label\neris,dwarfPlanet\n");
    let cases = [
        ("~id,n:Int\na,1\nb,many\n", "bad.csv: line 3, column \"n:Int\": \"many\" is not a number"),
        ("~id\na\neris\n", "bad.csv: line 3: the vertex id \"eris\" is already used in good.csv on line 2"),
        ("~id\nmars\n", "bad.csv: line 2: the vertex id \"mars\" is already in the graph"),
        ("~from,~to\neris,sun\neris,sol\n", "bad.csv: line 3: the edge leads to vertex \"sol\""),
    ];
    for (text, expected) in cases {
        shell.write("bad.csv", text);
        assert_says(&shell.fail(&["load", "good.csv", "bad.csv"]), expected);
        assert_eq!(shell.query("table", COUNTS), SAMPLE_COUNTS);
    }
}

#[test]
fn a_wrong_path_makes_no_graph() {
    let shell = Shell::new();
    assert_says(&shell.fail(&["load", "missing.csv"]), "missing.csv: ");
    assert_says(&shell.fail(&["load", "."]), "no .csv file");
    assert!(!shell.path("yanus-data").exists());
}

#[cfg(unix)]
#[test]
fn a_pipe_can_be_loaded() {
    let shell = Shell::new();
    shell.start(&["load", "/dev/stdin"]).given("~id\n1\n2\n").succeed();
    assert_eq!(shell.query("json", "g.V().id()"), "1\n2\n");
}

/// Interrupts a load after its first write, and returns what the next command says. The load must leave no trace, and
/// then succeed when it is run again.
fn interrupt_a_load(interrupt: impl Fn(&mut Running)) -> String {
    let load = ["load", "--memory", "1MiB", "--log", "debug", "rocks.csv", "orbits.csv"];
    let rows = |row: fn(u32) -> String| (0..5000).map(row).collect::<String>();
    // On a busy machine the load may end before the interruption arrives.
    for _ in 0..10 {
        let shell = Shell::with_sample();
        shell.write("rocks.csv", &format!("~id,n:Int\n{}", rows(|n| format!("{n},{n}\n"))));
        shell.write("orbits.csv", &format!("~from,~to\n{}", rows(|n| format!("{n},sun\n"))));
        let mut running = shell.start(&load);
        let mut log = BufReader::new(running.child().stderr.take().unwrap()).lines();
        assert!(log.any(|line| line.unwrap().contains("wrote a batch")));
        interrupt(&mut running);
        log.for_each(drop);
        let code = running.finish().0;

        let (counts, said) = shell.succeed(&["query", COUNTS]);
        let whole = "5038\n5060\n10120\n";
        if counts != whole {
            assert!(counts == SAMPLE_COUNTS && code != Some(0), "{counts} {code:?}");
            shell.succeed(&load);
            assert_eq!(shell.query("table", COUNTS), whole);
            return said;
        }
    }
    panic!("the load was never interrupted");
}

#[test]
fn a_killed_load_is_undone_by_the_next_command() {
    assert_says(&interrupt_a_load(|load| load.child().kill().unwrap()), "undoing a load that was interrupted");
}

#[cfg(unix)]
#[test]
fn a_load_that_is_asked_to_stop_undoes_itself() {
    assert_eq!(interrupt_a_load(|load| load.signal("INT")), "");
}
