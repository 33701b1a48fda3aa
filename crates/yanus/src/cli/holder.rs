//! The note by which a server says that it holds a directory, so that other commands can point to it.

use std::fs;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "server";

/// Removed when dropped. One that outlives a killed server is removed by the next command to open the directory.
pub struct Note(PathBuf);

impl Note {
    /// A server can do without its note, so a failure is only logged.
    pub fn leave(directory: &Path, url: &str, source: &str) -> Self {
        let text = format!("{url}\n{source}\n{}\n", std::process::id());
        if let Err(error) = fs::write(directory.join(FILE_NAME), text) {
            tracing::warn!(%error, "cannot note the server's address in {}", directory.display());
        }
        Self(directory.to_owned())
    }
}

impl Drop for Note {
    fn drop(&mut self) {
        clear(&self.0);
    }
}

pub fn clear(directory: &Path) {
    _ = fs::remove_file(directory.join(FILE_NAME));
}

/// Says which server holds a directory that is in use, and how to reach its graph.
pub fn describe(directory: &Path) -> Option<String> {
    let note = fs::read_to_string(directory.join(FILE_NAME)).ok()?;
    let [url, source, process] = note.lines().collect::<Vec<_>>()[..] else { return None };
    let source = if source == "g" { String::new() } else { format!(" --source {source}") };
    Some(format!(
        "{} is in use by the server at {url} (process {process}); stop it, or query it with --remote {url}{source}",
        directory.display()
    ))
}
