//! The `schema.*` keys: how undeclared names are treated, and the schema file that is applied on opening.

use std::path::PathBuf;

use yanus_graph::Graph;
use yanus_graph::schema::{SchemaChange, Undeclared};
use yanus_script::SchemaFile;

use super::keys::Key;
use super::{Settings, SettingsError};

#[derive(Clone, Debug, Default)]
pub struct SchemaSettings {
    pub undeclared: Undeclared,
    pub constraints: bool,
    pub force_index: bool,
    applies_json: bool,
    file: Option<PathBuf>,
    json: Option<String>,
    skips_elements: bool,
    skips_indexes: bool,
}

pub const KEYS: &[Key] = &[
    ("schema.default", |settings, value| {
        use Undeclared::*;
        let choices = [("default", Create), ("tp3", CreateList), ("none", Refuse), ("ignore_prop", IgnoreProperty)];
        value.one_of(&choices).map(|choice| settings.schema.undeclared = choice)
    }),
    ("schema.constraints", |settings, value| value.boolean().map(|on| settings.schema.constraints = on)),
    ("query.force-index", |settings, value| value.boolean().map(|on| settings.schema.force_index = on)),
    ("schema.init.strategy", |settings, value| {
        value.one_of(&[("none", false), ("json", true)]).map(|on| settings.schema.applies_json = on)
    }),
    (FILE, |settings, value| value.path().map(|path| settings.schema.file = Some(path))),
    (STRING, |settings, value| value.nonempty().map(|json| settings.schema.json = Some(json))),
    ("schema.init.json.skip-elements", |settings, value| value.boolean().map(|on| settings.schema.skips_elements = on)),
    ("schema.init.json.skip-indices", |settings, value| value.boolean().map(|on| settings.schema.skips_indexes = on)),
];

const FILE: &str = "schema.init.json.file";
const STRING: &str = "schema.init.json.string";

pub fn why_idle(settings: &SchemaSettings, key: &str) -> Option<&'static str> {
    match key {
        "schema.constraints"
            if settings.constraints && matches!(settings.undeclared, Undeclared::Create | Undeclared::CreateList) =>
        {
            Some("it needs schema.default=none or ignore-prop")
        }
        _ if key.starts_with("schema.init.json.") && !settings.applies_json => Some("schema.init.strategy is not json"),
        FILE if settings.json.is_some() => Some("schema.init.json.string is set"),
        _ => None,
    }
}

impl Settings {
    /// The file to apply once the graph is open.
    pub(super) fn initial_schema(&self) -> Result<Option<SchemaFile>, SettingsError> {
        let own = &self.schema;
        let (key, json) = match (&own.json, &own.file) {
            _ if !own.applies_json => return Ok(None),
            (Some(json), _) => (STRING, json.clone()),
            (None, Some(path)) => {
                let unreadable =
                    |error| self.refuse(FILE, &format!("names {}, which cannot be read: {error}", path.display()));
                (FILE, crate::script::read_text(path).map_err(unreadable)?)
            }
            (None, None) => return Err(self.refuse("schema.init.strategy", &format!("is json, which needs {FILE}"))),
        };
        SchemaFile::parse(&json).map(Some).map_err(|error| self.refuse(key, &format!("is no schema: {error}")))
    }

    pub(super) fn initial_changes(&self, file: SchemaFile, graph: &Graph) -> Vec<SchemaChange> {
        let (own, indexes) = (&self.schema, file.indexes(graph));
        let parts = [(own.skips_elements, file.elements), (own.skips_indexes, indexes)];
        parts.into_iter().filter(|(is_skipped, _)| !is_skipped).flat_map(|(_, changes)| changes).collect()
    }
}
