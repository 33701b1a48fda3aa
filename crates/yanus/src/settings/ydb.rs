//! The keys of the YDB backend.

use yanus_ydb_backend::{
    Auth, Endpoint, MAX_PRESPLIT_PARTITIONS, ReadMode, Secret, YdbOptions, check_database, check_directory,
};

use super::keys::Key;
use super::source::Origin;
use super::values::{Parsed, Text};
use super::{BackendKind, Settings, SettingsError};

const DEFAULT_ENDPOINT: &str = "grpc://localhost:2136";

#[derive(Clone, Debug)]
pub struct YdbSettings {
    options: YdbOptions,
    auth_mode: AuthMode,
    token: Option<Secret>,
    username: Option<String>,
    password: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum AuthMode {
    Anonymous,
    Token,
    Static,
    Environ,
}

impl Default for YdbSettings {
    fn default() -> Self {
        let options = YdbOptions::new(DEFAULT_ENDPOINT.parse().expect("the default endpoint is well formed"));
        Self { options, auth_mode: AuthMode::Anonymous, token: None, username: None, password: None }
    }
}

/// A key whose value goes straight into a field.
macro_rules! key {
    ($name:literal, $($field:ident).+, $parse:expr) => {
        ($name, |settings, value| {
            let parse: fn(Text) -> Parsed<_> = $parse;
            parse(value).map(|parsed| settings.ydb.$($field).+ = parsed)
        })
    };
}

pub const KEYS: &[Key] = &[
    key!("storage.ydb.endpoint", options.endpoint, |value| value.text.parse::<Endpoint>()),
    key!("storage.ydb.ca-file", options.ca_file, |value| value.path().map(Some)),
    key!("storage.ydb.discovery", options.discovery, |value| value.boolean()),
    key!("storage.ydb.database", options.database, |value| checked(value, check_database)),
    key!("storage.ydb.directory", options.directory, |value| checked(value, check_directory)),
    key!("storage.ydb.read-tx-mode", options.read_mode, |value| value.one_of(&ReadMode::ALL.map(|m| (m.name(), m)))),
    key!("storage.ydb.auth-mode", auth_mode, auth_mode),
    key!("storage.ydb.auth-token", token, |value| value.nonempty().map(|token| Some(token.into()))),
    key!("storage.ydb.auth-username", username, |value| value.nonempty().map(Some)),
    key!("storage.ydb.auth-password", password, |value| Ok(Some(value.text.into()))),
    key!("storage.ydb.session-pool-max", options.session_pool_max, |value| value.count(1..=100_000)),
    key!("storage.ydb.session-acquire-timeout", options.session_acquire_timeout, |value| value.duration()),
    key!("storage.ydb.request-timeout", options.request_timeout, |value| value.duration()),
    key!("storage.ydb.scan-page-size", options.scan_page_size, |value| value.count(1..=i32::MAX as usize)),
    key!("storage.ydb.slice-batch-size", options.slice_batch_size, |value| value.count(1..=i32::MAX as usize)),
    key!("storage.ydb.auto-partitioning", options.auto_partitioning, |value| value.boolean()),
    key!("storage.ydb.presplit-partitions", options.presplit_partitions, |value| value
        .count(0..=MAX_PRESPLIT_PARTITIONS)),
    key!("storage.batch-loading", options.batch_loading, |value| value.boolean()),
    key!("storage.connection-timeout", options.connection_timeout, |value| value.duration()),
];

fn auth_mode(value: Text) -> Parsed<AuthMode> {
    use AuthMode::*;
    value.one_of(&[("anonymous", Anonymous), ("token", Token), ("static", Static), ("environ", Environ)])
}

fn checked(value: Text, check: fn(&str) -> Parsed<()>) -> Parsed<String> {
    check(value.text).map_err(|problem| format!("{problem}, not {:?}", value.text))?;
    Ok(value.text.to_owned())
}

pub fn why_idle(settings: &Settings, key: &str) -> Option<&'static str> {
    let auth_mode = settings.ydb.auth_mode;
    match key {
        _ if KEYS.iter().all(|(name, _)| *name != key) => None,
        _ if settings.backend != Some(BackendKind::Ydb) => Some("it is for storage.backend=ydb"),
        "storage.ydb.auth-token" if auth_mode != AuthMode::Token => Some("it is for storage.ydb.auth-mode=token"),
        "storage.ydb.auth-username" | "storage.ydb.auth-password" if auth_mode != AuthMode::Static => {
            Some("it is for storage.ydb.auth-mode=static")
        }
        _ => None,
    }
}

impl Settings {
    /// The options that the YDB backend is opened with, once fallbacks and credentials are worked out.
    pub fn ydb_options(&self) -> Result<YdbOptions, SettingsError> {
        let mut settings = self.clone();
        for (key, name) in [("storage.ydb.endpoint", "YDB_ENDPOINT"), ("storage.ydb.database", "YDB_DATABASE")] {
            if let Some(value) = self.environment.get(name).filter(|_| !self.origins.contains_key(key)) {
                settings.apply(key, value, Origin::Variable(name.into()))?;
            }
        }
        let YdbSettings { mut options, auth_mode, token, username, password } = settings.ydb;
        if let Some(name) = self.graph_name.as_ref().filter(|_| !self.origins.contains_key("storage.ydb.directory")) {
            check_directory(name).map_err(|problem| {
                self.refuse("graph.graphname", &format!("names the YDB directory, which {problem}"))
            })?;
            options.directory = name.clone();
        }
        let auth = match auth_mode {
            AuthMode::Anonymous => Ok(Auth::Anonymous),
            AuthMode::Token => token.map(Auth::Token).ok_or("needs storage.ydb.auth-token".into()),
            AuthMode::Static => (username
                .map(|username| Auth::Static { username, password: password.unwrap_or("".into()) }))
            .ok_or("needs storage.ydb.auth-username".into()),
            AuthMode::Environ => Auth::from_variables(|name| self.environment.get(name).map(str::to_owned)),
        };
        options.auth = auth.map_err(|problem| self.refuse("storage.ydb.auth-mode", &problem))?;
        Ok(options)
    }
}
