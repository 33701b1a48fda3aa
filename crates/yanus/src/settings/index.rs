//! The `index.[X].*` keys, where `X` is a name that scripts and schema files give as a mixed index's backend.

use yanus_graph::schema::VectorMapping;

use super::Settings;
use super::source::Origin;

const YDB_ENGINE: &str = "ydb";
const YDB_PROVIDER: &str = "org.janusgraph.diskstorage.ydb.index.YdbIndexProvider";

impl Settings {
    pub(super) fn index_notices(&self) -> impl Iterator<Item = String> {
        let idle = self.index_backends.iter().filter(|(_, backend)| backend.engine.is_some());
        idle.map(|(name, _)| format!("index.{name}.backend is YDB's vector index, for which the built-in one is used"))
    }

    /// Takes the key if it is one of these that has an effect.
    pub(super) fn set_index(&mut self, key: &str, value: &str, origin: &Origin) -> Result<bool, String> {
        let Some((name, setting)) = key.strip_prefix("index.").and_then(|rest| rest.split_once('.')) else {
            return Ok(false);
        };
        let mut backend = self.index_backends.get(name).cloned().unwrap_or_default();
        match (setting, value) {
            ("backend", VectorMapping::BUILT_IN) => backend.engine = None,
            ("backend", YDB_ENGINE | YDB_PROVIDER) => backend.engine = Some(YDB_ENGINE.into()),
            ("backend", "elasticsearch" | "lucene" | "solr") => {
                backend.engine = None;
                self.notices.push(origin.says(format_args!("{key} is {value}, for which the built-in index is used")));
            }
            ("backend", _) => return Err(format!("{key} must be yanus, ydb, elasticsearch, lucene or solr")),
            ("ydb.vector-distance", _) => {
                backend.distance = value.parse().map_err(|error| format!("{key} is an {error}"))?
            }
            _ => return Ok(false),
        }
        self.index_backends.insert(name.into(), backend);
        Ok(true)
    }
}
