//! JanusGraph's other keys. One that only tunes is ignored with a notice. One that asks for a guarantee, or says where
//! the data is, is refused with advice, since ignoring it would mislead. Anything else is taken for a misspelling.

use super::keys;

enum Rule {
    Ignored(&'static str),
    Refused(&'static str),
    /// These values say what Yanus does anyway. Others are refused.
    Only(&'static [&'static str], &'static str),
}

use Rule::*;

/// Keys are separated by spaces. One that ends in a dot stands for its whole section.
const RULES: &[(&str, Rule)] = &[
    (
        "gremlin.graph",
        Only(
            &["org.janusgraph.core.JanusGraphFactory"],
            "a settings file describes one graph; give `yanus serve` a --graph option for each further one",
        ),
    ),
    ("storage.read-only", Only(&["false"], "Yanus has no read-only mode; restrict the database user instead")),
    (
        "schema.init.drop-before-startup",
        Only(&["false"], "opening a graph never deletes it; use storage.backend=inmemory"),
    ),
    (
        "schema.init.json.indices-activation schema.init.json.await-index-status-timeout \
         schema.init.json.force-close-other-instances",
        Ignored("a new index is always built and enabled, and waits for no other server"),
    ),
    ("storage.hostname storage.port", Refused("set storage.ydb.endpoint, as in grpc://HOST:PORT")),
    (
        "storage.username storage.password",
        Refused("set storage.ydb.auth-mode=static with storage.ydb.auth-username and storage.ydb.auth-password"),
    ),
    ("storage.conf-file include includeoptional", Refused("put all settings in one file")),
    ("ids.store-name", Only(&["janusgraph_ids"], "the table names are fixed")),
    (
        "cache.db-cache cache.db-cache-clean-wait cache.db-cache-size cache.db-cache-time cache.tx-cache-size \
         cache.tx-dirty-size",
        Ignored("Yanus's own cache never gives stale data, and cache.size sets its size"),
    ),
    ("graph.set-vertex-id graph.allow-custom-vid-types", Ignored("supplied ids always work beside generated ones")),
    (
        "graph.allow-stale-config graph.allow-upgrade graph.assign-timestamp graph.replace-instance-if-exists \
         graph.storage-version graph.timestamps graph.unique-instance-id graph.unique-instance-id-suffix \
         graph.use-hostname-for-unique-instance-id",
        Ignored("servers are stateless, and keep no settings or instance names in the graph"),
    ),
    ("graph.script-eval.", Ignored("scripts are always parsed as Gremlin, and never run as Groovy")),
    ("ids.", Ignored("Yanus sizes and reserves its id blocks by itself")),
    ("cluster.", Ignored("keys are spread by a hash; see storage.ydb.presplit-partitions")),
    ("index.", Ignored("indexes live in the graph's own store")),
    (
        "query.fast-property query.hard-max-limit query.ignore-unknown-index-key query.index-select-strategy \
         query.index-select-threshold query.optimizer-backend-access query.smart-limit query.batch.limited \
         query.batch.has-step-mode query.batch.label-step-mode query.batch.properties-mode query.batch.drop-step-mode \
         query.batch.repeat-step-mode query.batch-property-prefetch query.limit-batch-size",
        Ignored("Yanus plans and batches queries its own way"),
    ),
    ("storage.page-size", Ignored("see storage.ydb.scan-page-size")),
    ("storage.read-time storage.write-time storage.setup-wait", Ignored("see storage.ydb.request-timeout")),
    ("storage.transactions storage.lock.", Ignored("transactions are always on, and need no lock service")),
    (
        "storage.berkeleyje. storage.cb. storage.cql. storage.hbase. storage.scylla. storage.cassandra.",
        Ignored("it is for a backend that Yanus does not have"),
    ),
    (
        "storage.buffer-size storage.drop-on-clear storage.num-mutations-parallel-threshold storage.keys-size \
         storage.parallel-backend-ops storage.parallel-backend-executor-service. storage.meta. schema.logging \
         attributes. computer. job. log. metrics. tx.",
        Ignored("it tunes a part of JanusGraph that Yanus does not have"),
    ),
    #[cfg(not(feature = "ydb"))]
    ("storage.ydb. storage.batch-loading storage.connection-timeout", Ignored("this build has no YDB backend")),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    RULES.iter().flat_map(|(keys, _)| keys.split(' ')).filter(|key| !key.ends_with('.'))
}

/// For a key that is not honoured: why it is ignored, if that needs saying, or why it is refused.
pub fn judge(key: &str, value: &str) -> Result<Option<&'static str>, String> {
    let covers = |known: &str| known == key || known.ends_with('.') && key.starts_with(known);
    match RULES.iter().find(|(keys, _)| keys.split(' ').any(covers)).map(|(_, rule)| rule) {
        Some(Ignored(reason)) => Ok(Some(reason)),
        Some(Refused(advice)) => Err(format!("{key} is not supported: {advice}")),
        Some(Only(values, _)) if values.iter().any(|known| known.eq_ignore_ascii_case(value)) => Ok(None),
        Some(Only(values, advice)) => {
            Err(format!("{key} can only be {}, not {value:?}: {advice}", values.join(" or ")))
        }
        None => Err(unknown(key)),
    }
}

/// A password that slipped onto a line of its own arrives as a key, so only what looks like a key is repeated.
fn unknown(key: &str) -> String {
    const LONGEST_KEY: usize = 80;
    let lowercase: String = key.to_lowercase().chars().take(LONGEST_KEY).collect();
    let distance = |known: &str| match known.strip_suffix(&lowercase) {
        Some(section) if section.ends_with('.') => 0,
        _ => strsim::damerau_levenshtein(known, &lowercase),
    };
    let nearest = keys::names().min_by_key(|known| distance(known));
    let in_known_section = |known: &str| known.split('.').next() == lowercase.split('.').next();
    match nearest.filter(|known| distance(known) <= (known.len() / 5).clamp(1, 5)) {
        Some(known) => format!("{key} is not a setting; did you mean {known}?"),
        None if key.len() <= LONGEST_KEY && keys::names().any(in_known_section) => {
            format!("{key} is not a setting; docs/settings.md lists them all")
        }
        None => "this is not a setting; expected KEY=VALUE, as in storage.backend=embedded".into(),
    }
}
