//! Runs the built binary in a directory of its own, as a user would.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

pub struct Shell(TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_sample() -> Self {
        let shell = Self::new();
        shell.succeed(&["load", "--sample"]);
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn start(&self, args: &[&str]) -> Running {
        let mut command = Command::new(env!("CARGO_BIN_EXE_yanus"));
        command.args(args).current_dir(&self.0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running(Some(command.spawn().unwrap()))
    }

    /// Standard output and standard error.
    pub fn succeed(&self, args: &[&str]) -> (String, String) {
        self.start(args).succeed()
    }

    /// Standard error.
    pub fn fail(&self, args: &[&str]) -> String {
        let (code, out, errors) = self.start(args).finish();
        assert!(matches!(code, Some(1 | 2)) && out.is_empty(), "{code:?}: {out}{errors}");
        errors
    }

    pub fn query(&self, format: &str, query: &str) -> String {
        self.succeed(&["query", "--format", format, query]).0
    }
}

/// Killed if a test ends without waiting for it.
pub struct Running(Option<Child>);

impl Running {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    /// Waits until a server says where it listens.
    pub fn address(&mut self) -> String {
        let line = BufReader::new(self.child().stdout.take().unwrap()).lines().next().unwrap().unwrap();
        line.strip_prefix("Listening on ws://").and_then(|rest| rest.strip_suffix("/gremlin")).unwrap().to_owned()
    }

    pub fn given(mut self, input: &str) -> Self {
        self.child().stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn signal(&mut self, name: &str) {
        let id = self.child().id().to_string();
        assert!(Command::new("sh").args(["-c", "kill -s $0 $1", name, &id]).status().unwrap().success());
    }

    pub fn finish(mut self) -> (Option<i32>, String, String) {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    pub fn succeed(self) -> (String, String) {
        let (code, out, errors) = self.finish();
        assert_eq!(code, Some(0), "{errors}");
        (out, errors)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.as_mut().map(|child| child.kill().and_then(|()| child.wait()));
    }
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in {text:?}");
}
