//! The keys that have an effect, other than YDB's.

use super::values::{Parsed, Text};
use super::{BackendKind, Settings, janusgraph, schema};

pub type Key = (&'static str, fn(&mut Settings, Text) -> Parsed<()>);

const KEYS: &[Key] = &[
    ("storage.backend", |settings, value| backend(value).map(|kind| settings.backend = Some(kind))),
    ("storage.directory", |settings, value| value.path().map(|path| settings.directory = Some(path))),
    ("storage.root", |settings, value| value.path().map(|path| settings.root = Some(path))),
    ("graph.graphname", |settings, value| value.nonempty().map(|name| settings.graph_name = Some(name))),
    ("cache.size", |settings, value| value.size().map(|bytes| settings.cache_bytes = Some(bytes))),
    ("query.batch.enabled", batching),
    // Its name before JanusGraph 1.0.
    ("query.batch", batching),
    ("query.batch.limited-size", |settings, value| {
        value.count(1..=i32::MAX as usize).map(|size| settings.batch_size = Some(size))
    }),
];

pub fn honoured() -> impl Iterator<Item = &'static Key> {
    let keys = KEYS.iter().chain(schema::KEYS);
    #[cfg(feature = "ydb")]
    let keys = keys.chain(super::ydb::KEYS);
    keys
}

/// Every key that is known by its full name.
pub fn names() -> impl Iterator<Item = &'static str> {
    honoured().map(|(name, _)| *name).chain(janusgraph::names())
}

/// Why an honoured key that was set has no effect beside the others.
pub fn why_idle(settings: &Settings, key: &str) -> Option<&'static str> {
    match key {
        "storage.directory" | "storage.root" if settings.backend != Some(BackendKind::Embedded) => {
            Some("it is for storage.backend=embedded")
        }
        "storage.root" if settings.directory.is_some() => Some("storage.directory is set"),
        "query.batch.limited-size" if settings.unbatched => Some("query.batch.enabled is false"),
        _ if key.starts_with("schema.") => schema::why_idle(&settings.schema, key),
        #[cfg(feature = "ydb")]
        _ => super::ydb::why_idle(settings, key),
        #[cfg(not(feature = "ydb"))]
        _ => None,
    }
}

fn batching(settings: &mut Settings, value: Text) -> Parsed<()> {
    value.boolean().map(|enabled| settings.unbatched = !enabled)
}

fn backend(value: Text) -> Parsed<BackendKind> {
    use BackendKind::*;
    match value.text {
        "org.janusgraph.diskstorage.ydb.YdbStoreManager" => Ok(Ydb),
        "org.janusgraph.diskstorage.inmemory.InMemoryStoreManager" => Ok(InMemory),
        _ => value.one_of(&[("embedded", Embedded), ("inmemory", InMemory), ("ydb", Ydb)]).map_err(|problem| {
            format!("{problem}. A graph in another store moves over as GraphSON or GraphML, through `yanus load`")
        }),
    }
}
