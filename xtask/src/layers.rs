//! `cargo xtask layers`: checks that each crate depends only on those below it.

use std::process::Command;

use anyhow::{Result, ensure};

/// Each crate without its prefix, and the others that it may name as dependencies.
const LAYERS: &[(&str, &[&str])] = &[
    ("kv-spi", &[]),
    ("coordination", &["kv-spi"]),
    ("embedded-backend", &["kv-spi"]),
    ("ydb-backend", &["kv-spi"]),
    ("ydb-double", &[]),
    ("graph-codec", &[]),
    ("index-vector", &["kv-spi", "graph-codec"]),
    ("graph", &["kv-spi", "coordination", "graph-codec", "index-vector"]),
    ("gremlin-lang", &["graph-codec"]),
    ("gremlin", &["graph", "graph-codec", "gremlin-lang"]),
    ("graph-io", &["graph-codec", "gremlin-lang"]),
    ("script", &["graph", "graph-codec", "gremlin", "gremlin-lang"]),
    ("server", &["graph", "graph-codec", "graph-io", "gremlin", "gremlin-lang", "script"]),
];

/// Checks that each crate depends only on those below it.
#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: &Options) -> Result<()> {
    for (name, allowed) in LAYERS {
        let arguments =
            ["tree", "--all-features", "--edges", "normal", "--depth", "1", "--prefix", "none", "--package"];
        let tree = Command::new(env!("CARGO")).args(arguments).arg(format!("yanus-{name}")).output()?;
        ensure!(tree.status.success(), "cargo tree failed: {}", String::from_utf8_lossy(&tree.stderr));
        let lines = String::from_utf8(tree.stdout)?;
        for used in lines.lines().skip(1).filter_map(|line| line.split(' ').next()?.strip_prefix("yanus-")) {
            ensure!(allowed.contains(&used), "{name} must not depend on {used}");
        }
    }
    println!("{} crates keep to their layers", LAYERS.len());
    Ok(())
}
