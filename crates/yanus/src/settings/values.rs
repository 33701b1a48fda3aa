//! Reads a value as a type. Each error continues a sentence that begins with the key.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    /// What a relative path is relative to.
    pub folder: &'a Path,
}

impl Text<'_> {
    pub fn nonempty(self) -> Parsed<String> {
        if self.text.is_empty() { Err("must not be empty".into()) } else { Ok(self.text.to_owned()) }
    }

    pub fn path(self) -> Parsed<PathBuf> {
        Ok(self.folder.join(self.nonempty()?))
    }

    pub fn boolean(self) -> Parsed<bool> {
        self.one_of(&[("true", true), ("false", false)])
    }

    /// Case does not matter, nor does a dash in place of an underscore.
    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Parsed<T> {
        let text = self.text.replace('-', "_");
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        chosen.map(|(_, choice)| *choice).ok_or_else(|| self.expected(&format!("one of {}", names.join(", "))))
    }

    pub fn count(self, allowed: RangeInclusive<usize>) -> Parsed<usize> {
        let expected = || self.expected(&format!("a whole number from {} to {}", allowed.start(), allowed.end()));
        self.text.parse().ok().filter(|count| allowed.contains(count)).ok_or_else(expected)
    }

    pub fn size(self) -> Parsed<usize> {
        // A bare fraction is a share of the heap to JanusGraph, and would be no bytes at all here.
        let is_plain = self.text.parse::<u64>().is_ok() || self.text.ends_with(char::is_alphabetic);
        let size = self.text.parse::<bytesize::ByteSize>().ok().filter(|_| is_plain);
        size.and_then(|size| size.as_u64().try_into().ok()).ok_or_else(|| self.expected("a size such as 512 MiB"))
    }

    /// A bare number is milliseconds, as in JanusGraph.
    #[cfg(feature = "ydb")]
    pub fn duration(self) -> Parsed<std::time::Duration> {
        use std::time::Duration;
        let duration = self.text.parse().map(Duration::from_millis).or_else(|_| humantime::parse_duration(self.text));
        let allowed = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
        let expected = || self.expected("a time from 1 ms to 24 h, such as 10 s");
        duration.ok().filter(|duration| allowed.contains(duration)).ok_or_else(expected)
    }

    /// Repeats the value, so it is not for secrets.
    pub fn expected(self, what: &str) -> String {
        format!("must be {what}, not {:?}", self.text)
    }
}
