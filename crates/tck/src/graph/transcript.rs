//! Reads the cases. In a file, `== name` begins one, `#` begins a comment, and indentation continues a line.
//!
//! | Line | Meaning |
//! |---|---|
//! | `SCRIPT` | Must succeed, in a transaction of its own |
//! | `SCRIPT => a, b` | Must give these results. `nothing` is none, `conflict` a failure worth retrying, `error: WORDS` one that says so |
//! | `TRAVERSAL => a via NAME` | `explain()` must also name this index, or with `no index` none |
//! | `NAME> SCRIPT` | Runs in that session. The session `far` is on a second server, where there can be one, and `reader` cannot write |
//! | `? SCRIPT => a` | Runs in the session `tx`, and again at the next `:settle` |
//! | `:settle` | Commits `tx` and asks again, then reopens the graph and asks once more |
//! | `:reopen SETTING..` | Opens the graph anew, with these settings only |
//! | `:keys name:Class[:CARDINALITY]..` | Declares keys |
//! | `:manage SCRIPT` | Runs between `m = graph.openManagement()` and `m.commit()`, and gives the script's result |
//! | `:wait SECONDS` | Moves the clock, which otherwise only a reopening does, by a second |
//! | `:race N SCRIPT` | N sessions run it, then commit at once. Gives how many succeed; the rest must conflict |
//! | `:record`, `:changes` | Switches the change log on; gives the changes of its next commit |

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub struct Transcript {
    pub file: String,
    pub name: String,
    pub lines: Vec<String>,
}

/// Every case, by file name and then as written.
pub fn transcripts() -> Result<Vec<Transcript>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases");
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let mut all: Vec<Transcript> = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(file) = name.strip_suffix(".txt") else { continue };
        let text = fs::read_to_string(&path)?.replace("\n    ", " ");
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.strip_prefix("== ") {
                Some(case) => all.push(Transcript { file: file.into(), name: case.into(), lines: Vec::new() }),
                None => {
                    let case = all.last_mut().filter(|case| case.file == file);
                    case.with_context(|| format!("{name} must begin with `== name`"))?.lines.push(line.into());
                }
            }
        }
    }
    Ok(all)
}
