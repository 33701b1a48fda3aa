//! Where a graph is stored and how it is queried, under JanusGraph's key names.
//!
//! Every value is checked as it is set, so an error can name its file and line. A later value replaces an earlier one:
//! the file comes first, then the environment, then [`Settings::set`].

mod index;
mod janusgraph;
mod keys;
mod open;
mod schema;
mod source;
mod values;
#[cfg(feature = "ydb")]
mod ydb;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use self::source::{Environment, Origin};

/// How to open a graph.
///
/// ```
/// let mut settings = yanus::Settings::embedded("data");
/// settings.set("cache.size", "2 GiB")?;
/// # Ok::<(), yanus::SettingsError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    backend: Option<BackendKind>,
    directory: Option<PathBuf>,
    root: Option<PathBuf>,
    graph_name: Option<String>,
    cache_bytes: Option<usize>,
    index_backends: BTreeMap<String, yanus_graph::schema::IndexBackend>,
    unbatched: bool,
    batch_size: Option<usize>,
    schema: schema::SchemaSettings,
    #[cfg(feature = "ydb")]
    ydb: ydb::YdbSettings,
    #[cfg_attr(not(feature = "ydb"), expect(dead_code, reason = "only YDB looks at variables on opening"))]
    environment: Environment,
    /// Where each honoured key got its value.
    origins: BTreeMap<&'static str, Origin>,
    notices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum BackendKind {
    Embedded,
    InMemory,
    Ydb,
}

/// A setting that cannot be used. The message says where it came from and what to do, and never holds a secret.
#[derive(Debug)]
pub struct SettingsError(String);

impl Settings {
    /// The embedded store in a directory, which is made if need be.
    pub fn embedded(directory: impl AsRef<Path>) -> Self {
        Self { directory: Some(directory.as_ref().to_owned()), ..Self::on(BackendKind::Embedded) }
    }

    /// A graph that is gone once it is closed.
    pub fn in_memory() -> Self {
        Self::on(BackendKind::InMemory)
    }

    /// Reads a `.properties` file, and then the overrides in this process's environment.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, SettingsError> {
        Self::read(path.as_ref(), Environment::of_process())
    }

    /// Like [`Settings::from_file`], with these variables in place of the process's.
    pub fn from_file_and_variables(
        path: impl AsRef<Path>,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self, SettingsError> {
        Self::read(path.as_ref(), variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// Sets one key, as a line of a file would. After an error the settings are as they were.
    pub fn set(&mut self, key: &str, value: &str) -> Result<&mut Self, SettingsError> {
        self.apply(key, value, Origin::Call)?;
        Ok(self)
    }

    /// What the user should be told: each key that has no effect, and why.
    pub fn notices(&self) -> Vec<String> {
        let idle = self.origins.iter().filter_map(|(key, origin)| {
            let reason = keys::why_idle(self, key)?;
            Some(origin.says(format_args!("{key} is ignored: {reason}")))
        });
        self.notices.iter().cloned().chain(idle).chain(self.index_notices()).collect()
    }

    fn on(backend: BackendKind) -> Self {
        Self { backend: Some(backend), environment: Environment::of_process(), ..Self::default() }
    }

    fn read(path: &Path, environment: Environment) -> Result<Self, SettingsError> {
        let entries = [source::read_file(path, &environment)?, environment.overrides()].concat();
        let mut settings = Self { environment, ..Self::default() };
        for (key, value, origin) in entries {
            settings.apply(&key, &value, origin)?;
        }
        Ok(settings)
    }

    fn apply(&mut self, key: &str, value: &str, origin: Origin) -> Result<(), SettingsError> {
        let (key, text) = (key.trim(), value.trim());
        if self.set_index(key, text, &origin).map_err(|problem| origin.refuses(problem))? {
            return Ok(());
        }
        let Some(&(key, assign)) = keys::honoured().find(|(name, _)| *name == key) else {
            let notice = janusgraph::judge(key, text).map_err(|problem| origin.refuses(problem))?;
            self.notices.extend(notice.map(|reason| origin.says(format_args!("{key} is ignored: {reason}"))));
            return Ok(());
        };
        let value = values::Text { text, folder: origin.folder() };
        assign(self, value).map_err(|problem| origin.refuses(format_args!("{key} {problem}")))?;
        if let (Some(Origin::Line(_, earlier)), Origin::Line(..)) = (self.origins.get(key), &origin) {
            self.notices.push(origin.says(format_args!("{key} is set again, so line {earlier} is ignored")));
        }
        self.origins.insert(key, origin);
        Ok(())
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for SettingsError {}
