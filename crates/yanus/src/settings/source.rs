//! Where values come from: the lines of a file, and environment variables.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use java_properties::{LineContent, PropertiesIter};

use super::{SettingsError, keys};

/// Far above any real file, and low enough that naming a data file by mistake fails at once.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub type Entry = (String, String, Origin);

#[derive(Clone, Debug)]
pub enum Origin {
    Line(PathBuf, usize),
    Variable(String),
    Call,
}

impl Origin {
    pub fn says(&self, message: impl Display) -> String {
        match self {
            Self::Line(path, line) => format!("{}, line {line}: {message}", path.display()),
            Self::Variable(name) => format!("environment variable {name}: {message}"),
            Self::Call => message.to_string(),
        }
    }

    pub fn refuses(&self, problem: impl Display) -> SettingsError {
        SettingsError(self.says(problem))
    }

    /// What a relative path is relative to.
    pub fn folder(&self) -> &Path {
        match self {
            Self::Line(path, _) => path.parent().unwrap_or(Path::new("")),
            _ => Path::new(""),
        }
    }
}

pub fn read_file(path: &Path, environment: &Environment) -> Result<Vec<Entry>, SettingsError> {
    let unreadable =
        |cause: &dyn Display| SettingsError(format!("cannot read the settings file {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(&error))? as u64 > MAX_FILE_BYTES {
        return Err(unreadable(&"it is larger than 1 MiB"));
    }
    let mut entries = Vec::new();
    // The parser panics on a file that ends inside a character, and drops a last line that ends in a backslash.
    let text = encoding_rs::UTF_8.decode(&bytes).0 + "\n";
    for line in PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8) {
        let line = line.map_err(|error| match error.line_number() {
            Some(number) => Origin::Line(path.to_owned(), number)
                .refuses(r"\u must begin a character code; write \\ for a backslash"),
            None => unreadable(&error),
        })?;
        let origin = Origin::Line(path.to_owned(), line.line_number());
        if let LineContent::KVPair(key, value) = line.consume_content() {
            if value.contains(char::REPLACEMENT_CHARACTER) {
                return Err(origin.refuses("the value is not UTF-8; save the file in that encoding"));
            }
            entries.push((key, environment.expand(&value).map_err(|problem| origin.refuses(problem))?, origin));
        }
    }
    Ok(entries)
}

/// The variables as they were when the settings were made.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn of_process() -> Self {
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Variables named as in JanusGraph's container, `janusgraph.KEY`, and then ours, `YANUS_KEY`.
    pub fn overrides(&self) -> Vec<Entry> {
        let entries = |key_of: fn(&str) -> Option<String>| {
            let variables = self.0.iter();
            variables
                .filter_map(move |(name, value)| Some((key_of(name)?, value.clone(), Origin::Variable(name.clone()))))
        };
        entries(|name| name.strip_prefix("janusgraph.").map(str::to_owned)).chain(entries(key_of_variable)).collect()
    }

    /// Replaces each `${env:NAME}`.
    fn expand(&self, value: &str) -> Result<String, String> {
        let mut parts = value.split("${env:");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}').ok_or("${env: has no closing brace")?;
            let unset = || format!("the environment variable {name} is not set");
            expanded.extend([self.get(name).ok_or_else(unset)?, rest]);
        }
        Ok(expanded)
    }
}

/// Other `YANUS_` variables are not settings, so only the sections that have settings are claimed.
fn key_of_variable(name: &str) -> Option<String> {
    let dotted = name.strip_prefix("YANUS_")?.to_lowercase().replace('_', ".");
    let known = keys::names().find(|key| key.replace('-', ".") == dotted).map(str::to_owned);
    let claimed = ["storage.", "cache.", "query.", "graph."].iter().any(|section| dotted.starts_with(section));
    known.or(claimed.then_some(dotted))
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        Self(variables.into_iter().collect())
    }
}

/// Variables hold secrets.
impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Environment").finish_non_exhaustive()
    }
}
