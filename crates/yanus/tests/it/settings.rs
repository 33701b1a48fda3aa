//! Settings files, their overrides, and what is said about keys that cannot be honoured.

use std::path::PathBuf;

use tempfile::TempDir;
use yanus::{Graph, Settings};

/// A settings file in a folder of its own.
pub struct File {
    folder: TempDir,
    pub path: PathBuf,
}

impl File {
    pub fn new(content: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("graph.properties");
        std::fs::write(&path, content).unwrap();
        Self { folder, path }
    }

    /// Sees these variables and none of the process's.
    pub fn read(&self, variables: &[(&str, &str)]) -> Result<Settings, String> {
        Settings::from_file_and_variables(&self.path, variables.iter().copied()).map_err(|error| error.to_string())
    }
}

pub fn refusal(content: &str) -> String {
    File::new(content).read(&[]).unwrap_err()
}

async fn batch_size(settings: &Settings) -> usize {
    Graph::open_with(settings).await.unwrap().options().batch_size
}

#[tokio::test]
async fn a_relative_directory_is_beside_the_file() {
    for (keys, directory) in
        [("storage.directory=db/one", "db/one"), ("storage.root=db\ngraph.graphname=two", "db/two")]
    {
        let file = File::new(format!("storage.backend=embedded\n{keys}"));
        let settings = file.read(&[]).unwrap();
        assert_eq!(settings.notices(), [""; 0]);
        let graph = Graph::open_with(&settings).await.unwrap();
        graph.query("g.addV()").await.unwrap();
        graph.close().await.unwrap();
        let graph = Graph::open(file.folder.path().join(directory)).await.unwrap();
        assert_eq!(graph.list::<i64>("g.V().count()").await.unwrap(), [1]);
    }
}

#[tokio::test]
async fn what_is_missing_is_named_on_opening() {
    for (content, missing) in
        [("", "storage.backend must be set"), ("storage.backend=embedded", "needs storage.directory")]
    {
        let error = Graph::open_with(&File::new(content).read(&[]).unwrap()).await.err().unwrap().to_string();
        assert!(error.contains(missing), "{error}");
    }
}

#[tokio::test]
async fn files_are_read_as_editors_and_people_write_them() {
    let plain = "storage.backend=inmemory\nquery.batch.limited-size=17\n";
    let utf16: Vec<u8> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")).into_bytes(),
        utf16,
        b"# caf\xe9\n! note\n\n  storage.backend : InMemory  \nquery.batch.limited-size\t1\\\n    7".to_vec(),
    ];
    for content in forms {
        assert_eq!(batch_size(&File::new(content).read(&[]).unwrap()).await, 17);
    }
}

#[tokio::test]
async fn each_source_overrides_those_before_it() {
    let file = File::new("storage.backend=inmemory\nquery.batch.limited-size=${env:TENS}1");
    let variables =
        [("TENS", "1"), ("janusgraph.query.batch.limited-size", "12"), ("YANUS_QUERY_BATCH_LIMITED_SIZE", "13")];
    for count in 1..=3 {
        let unrelated = [("YANUS_LOG", "debug")];
        assert_eq!(batch_size(&file.read(&[&variables[..count], &unrelated].concat()).unwrap()).await, 10 + count);
    }
    let mut settings = file.read(&variables).unwrap();
    assert_eq!(batch_size(settings.set("query.batch.limited-size", "14").unwrap()).await, 14);
    assert!(settings.set("query.batch.limited-size", "0").is_err());
    assert_eq!(batch_size(&settings).await, 14);
    assert_eq!(batch_size(settings.set("query.batch.enabled", "FALSE").unwrap()).await, 1);
}

#[test]
fn an_error_names_its_place_and_its_cause() {
    for (line, cause) in [
        ("query.batch.enabled=yes", r#"query.batch.enabled must be one of true, false, not "yes""#),
        ("cache.size=0.3", r#"cache.size must be a size such as 512 MiB, not "0.3""#),
        ("storage.directory=", "storage.directory must not be empty"),
        ("storage.directory=${env:NOWHERE}", "the environment variable NOWHERE is not set"),
        (r"storage.directory=C:\users", r"write \\ for a backslash"),
        ("storage.backend=berkeleyje", "one of embedded, inmemory, ydb"),
        ("storage.backnd=ydb", "did you mean storage.backend?"),
        ("Storage.Backend=ydb", "did you mean storage.backend?"),
        ("backend=ydb", "did you mean storage.backend?"),
        ("cache.db-cahce=true", "did you mean cache.db-cache?"),
        ("storage.colour=red", "storage.colour is not a setting"),
        ("storage.hostname=db", "set storage.ydb.endpoint"),
        ("storage.read-only=true", "storage.read-only can only be false"),
        ("schema.default=all", "schema.default must be one of default, tp3, none"),
    ] {
        let error = refusal(&format!("# first\n{line}"));
        assert!(error.contains("graph.properties, line 2: ") && error.contains(cause), "{error}");
    }
    let error = File::new("").read(&[("YANUS_STORAGE_BAKEND", "ydb")]).unwrap_err();
    assert!(
        error.starts_with("environment variable YANUS_STORAGE_BAKEND") && error.contains("storage.backend?"),
        "{error}"
    );
    assert!(File::new(b"graph.graphname=caf\xe9").read(&[]).unwrap_err().contains("not UTF-8"));
    assert!(refusal(&"#\n".repeat(1 << 20)).contains("larger than 1 MiB"));
    assert!(Settings::from_file("no-such.properties").unwrap_err().to_string().contains("no-such.properties"));
}

#[test]
fn keys_without_effect_get_a_notice_each() {
    let lines = [
        ("gremlin.graph=org.janusgraph.core.JanusGraphFactory", None),
        ("storage.backend=embedded", None),
        ("storage.read-only=false", None),
        ("cache.db-cache=true", Some("cache.db-cache is ignored")),
        ("index.search.backend=elasticsearch", Some("index.search.backend is elasticsearch, for which the built-in")),
        ("index.search.hostname=db1", Some("index.search.hostname is ignored")),
        ("index.vec.ydb.vector-distance=euclidean", None),
        ("storage.backend=inmemory", Some("storage.backend is set again, so line 2 is ignored")),
        ("storage.directory=data", Some("storage.directory is ignored")),
        ("storage.ydb.database=/local", Some("storage.ydb.database is ignored")),
    ];
    let notices = File::new(lines.map(|(line, _)| line).join("\n")).read(&[]).unwrap().notices();
    let expected: Vec<String> =
        (1..).zip(lines).filter_map(|(at, (_, notice))| Some(format!("line {at}: {}", notice?))).collect();
    assert_eq!(notices.len(), expected.len(), "{notices:?}");
    assert!(expected.iter().all(|part| notices.iter().any(|notice| notice.contains(part))), "{notices:?}");
}

#[test]
fn a_secret_is_not_repeated_wherever_it_lands() {
    for line in ["storage.password=hunter2", "storage.ydb-auth-pasword=hunter2", "storage.ydb.auth-password\nhunter2"] {
        let error = refusal(line);
        assert!(!error.contains("hunter2"), "{error}");
    }
    let file = File::new("storage.ydb.auth-token=hunter2\nstorage.ydb.auth-password=hunter2\nindex.a.password=hunter2");
    let settings = file.read(&[("YDB_PASSWORD", "hunter2")]).unwrap();
    assert!(!format!("{settings:?} {:?}", settings.notices()).contains("hunter2"));
}
