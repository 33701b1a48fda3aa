//! `yanus changes`. Each command is a process of its own, so positions here also outlive restarts.

use crate::cli::{Shell, assert_says};

/// Without the times.
fn changes(shell: &Shell, args: &[&str]) -> Vec<String> {
    let without_time = |line: &str| {
        let mut commit: serde_json::Map<String, serde_json::Value> = serde_json::from_str(line).unwrap();
        assert!(commit.shift_remove("time").unwrap().as_str().unwrap().ends_with('Z'));
        serde_json::to_string(&commit).unwrap()
    };
    shell.succeed(&[&["changes"], args].concat()).0.lines().map(without_time).collect()
}

#[test]
fn commits_are_printed_from_a_saved_position() {
    let shell = Shell::new();
    assert_says(&shell.succeed(&["changes", "--enable", "7d"]).1, "keeps each commit for 7days");
    shell.write("v.csv", "~id,~label\nmars,planet\n");
    shell.succeed(&["load", "v.csv"]);
    let first = [r#"{"position":0,"event":"started"}"#, r#"{"position":1,"event":"load","vertices":1,"edges":0}"#];
    assert_eq!(changes(&shell, &[]), first);

    shell.query("json", "g.V('mars').as('m').addE('near').to('m').property(T.id, 7)");
    shell.query("json", "g.E(7).property('km', 1).property('km', 2)");
    let edge = r#""element":"edge","id":7,"label":"near","outV":"mars","inV":"mars","action""#;
    let expected = [
        format!(r#"{{"position":2,"event":"transaction","changes":[{{{edge}:"added"}}]}}"#),
        format!(
            r#"{{"position":3,"event":"transaction","changes":[{{{edge}:"set","key":"km","new":1}},{{{edge}:"set","key":"km","old":1,"new":2}}]}}"#
        ),
    ];
    assert_eq!(changes(&shell, &["--from", "2"]), expected);
    assert!(changes(&shell, &["--from", "now"]).is_empty());

    shell.query("json", "g.V('mars').property('moons', 2).properties('moons').property('by', 'Hall')");
    assert_says(&changes(&shell, &["--from", "4"])[0], r#""metaOf":"moons","key":"by","new":"Hall""#);
    assert_says(&shell.fail(&["changes", "--from", "9"]), "ends before position 5");
}

#[test]
fn a_log_that_is_off_says_so() {
    let shell = Shell::new();
    assert_says(&shell.fail(&["changes"]), "there is no graph");
    shell.query("json", "g.addV()");
    assert_says(&shell.fail(&["changes"]), "--enable");
    assert_says(&shell.fail(&["changes", "--enable", "0s"]), "a retention above zero");
    shell.succeed(&["changes", "--enable", "1h"]);
    shell.succeed(&["changes", "--disable"]);
    assert_says(&shell.succeed(&["changes"]).1, "the change log is off");
    assert_says(&shell.fail(&["changes", "--from", "1", "--follow"]), "the change log is off");
}

#[cfg(unix)]
#[test]
fn following_prints_at_once_and_ends_on_a_signal() {
    use std::io::{BufRead, BufReader};
    let shell = Shell::new();
    shell.succeed(&["changes", "--enable", "1h"]);
    let mut follower = shell.start(&["changes", "--follow"]);
    let mut lines = BufReader::new(follower.child().stdout.take().unwrap()).lines();
    assert_says(&lines.next().unwrap().unwrap(), "started");
    follower.signal("TERM");
    follower.succeed();
}
