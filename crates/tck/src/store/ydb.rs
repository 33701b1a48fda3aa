//! The factory for the YDB backend, on a real server or on the double.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use async_trait::async_trait;
use yanus_kv_spi::Backend;
use yanus_ydb_backend::{Auth, ReadMode, YdbBackend, YdbOptions};
use yanus_ydb_double::Double;

use super::{BATCH_LOADING, BackendFactory, Storage};

/// Gives each case a directory of its own, and drops its tables afterwards.
pub struct Ydb {
    options: YdbOptions,
    double: Option<Double>,
}

struct Directory(YdbOptions);

impl Ydb {
    pub fn on_double() -> Result<Self> {
        let double = Double::start(Default::default()).context("starting the double")?;
        let options = YdbOptions::new(double.endpoint().parse().map_err(anyhow::Error::msg)?);
        Ok(Self { options, double: Some(double) })
    }

    /// The server that `YDB_ENDPOINT` and `YDB_DATABASE` name, or the double if neither is set. Credentials come from
    /// the variables of [`Auth::from_variables`], and an authority from `YDB_SSL_ROOT_CERTIFICATES_FILE`.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let (endpoint, database) = match (variable("YDB_ENDPOINT"), variable("YDB_DATABASE")) {
            (Some(endpoint), Some(database)) => (endpoint, database),
            (None, None) => return Self::on_double(),
            _ => bail!("set both YDB_ENDPOINT and YDB_DATABASE to use a server, or neither to use the double"),
        };
        let options = YdbOptions {
            database,
            ca_file: variable("YDB_SSL_ROOT_CERTIFICATES_FILE").map(Into::into),
            auth: Auth::from_variables(variable).unwrap_or(Auth::Anonymous),
            ..YdbOptions::new(endpoint.parse().map_err(|problem| anyhow!("YDB_ENDPOINT {problem}"))?)
        };
        Ok(Self { options, double: None })
    }

    /// Says what the results are results of.
    pub fn describe(&self) -> String {
        match self.double {
            Some(_) => {
                "YDB_ENDPOINT and YDB_DATABASE are not set, so the YDB backend runs on the test double, not on YDB."
                    .into()
            }
            None => format!("The YDB backend runs on {} at {}.", self.options.database, self.options.endpoint),
        }
    }
}

#[async_trait]
impl BackendFactory for Ydb {
    fn name(&self) -> String {
        if self.double.is_some() { "ydb (double)" } else { "ydb" }.to_owned()
    }

    fn modes(&self) -> Vec<&'static str> {
        let asked_for = ReadMode::ALL.into_iter().filter(|&mode| mode != ReadMode::Auto);
        asked_for.map(ReadMode::name).chain([BATCH_LOADING]).collect()
    }

    async fn create(&self) -> Result<Box<dyn Storage>> {
        let directory = format!("yanus-tck-{:016x}", fastrand::u64(..));
        Ok(Box::new(Directory(YdbOptions { directory, ..self.options.clone() })))
    }
}

#[async_trait]
impl Storage for Directory {
    async fn open(&self, mode: Option<&str>) -> Result<Arc<dyn Backend>> {
        let read_mode = ReadMode::ALL.into_iter().find(|known| Some(known.name()) == mode).unwrap_or(ReadMode::Auto);
        let batch_loading = mode == Some(BATCH_LOADING);
        Ok(YdbBackend::open(YdbOptions { read_mode, batch_loading, ..self.0.clone() }).await?)
    }

    async fn clear(&self) -> Result<()> {
        Ok(YdbBackend::open(self.0.clone()).await?.destroy().await?)
    }
}
