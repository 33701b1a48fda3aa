//! An index's status in JanusGraph's terms, and waiting for one.
//!
//! A commit returns only when its indexes are built. An index has then been through the statuses that a script waits
//! for on the way, so such a wait succeeds at once, and its report says where the index is now.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use yanus_graph::schema::{IndexStatus, SchemaChange};

use super::Managed;
use crate::Result;
use crate::error::fault;
use crate::object::Object;
use crate::run::Interpreter;

#[derive(Clone)]
pub(crate) struct Watcher {
    index: String,
    wanted: Vec<&'static str>,
}

pub(crate) struct Report {
    watcher: Watcher,
    status: IndexStatus,
}

pub(super) fn name(status: IndexStatus) -> &'static str {
    match status {
        IndexStatus::Building => "REGISTERED",
        IndexStatus::Enabled => "ENABLED",
        IndexStatus::Disabled => "DISABLED",
    }
}

fn reached(status: IndexStatus) -> &'static [&'static str] {
    match status {
        IndexStatus::Building => &["INSTALLED", "REGISTERED"],
        IndexStatus::Enabled => &["INSTALLED", "REGISTERED", "ENABLED"],
        IndexStatus::Disabled => &["DISABLED", "DISCARDED"],
    }
}

/// The static methods of `ManagementSystem`.
pub(crate) fn watcher(method: &str, args: &[Object]) -> Result<Option<Object>> {
    let (("awaitGraphIndexStatus", [Object::Graph, index]) | ("awaitRelationIndexStatus", [Object::Graph, index, _])) =
        (method, args)
    else {
        return Ok(None);
    };
    let watcher = Watcher { index: index.text()?.into(), wanted: vec!["REGISTERED"] };
    Ok(Some(Managed::Watcher(Arc::new(Mutex::new(watcher))).into()))
}

impl Interpreter<'_> {
    pub(super) async fn on_watcher(
        &mut self,
        shared: &Arc<Mutex<Watcher>>,
        method: &str,
        args: &[Object],
    ) -> Result<Option<Object>> {
        match (method, args) {
            ("status", [_, ..]) => {
                let wanted = args.iter().map(|arg| {
                    if let Object::Constant(name) = arg { Ok(*name) } else { Err(arg.is_not("a SchemaStatus")) }
                });
                shared.lock().wanted = wanted.collect::<Result<_>>()?;
            }
            ("timeout" | "pollInterval", [_] | [_, _]) => {}
            ("call", []) => {
                let watcher = shared.lock().clone();
                let mut report = Report { status: self.status_of(&watcher.index).await?, watcher };
                // Another request began the build, and this one joins it.
                if report.status == IndexStatus::Building
                    && !report.succeeded()
                    && report.watcher.wanted.contains(&"ENABLED")
                {
                    self.change_schema(vec![SchemaChange::EnableIndex(report.watcher.index.clone())]).await?;
                    report.status = self.status_of(&report.watcher.index).await?;
                }
                return Ok(Some(Managed::Report(Arc::new(report)).into()));
            }
            _ => return Ok(None),
        }
        Ok(Some(Managed::Watcher(shared.clone()).into()))
    }

    async fn status_of(&mut self, name: &str) -> Result<IndexStatus> {
        let found = self.session.graph.schema().await?.indexes.into_iter().find(|index| index.name == name);
        found.map(|index| index.status).ok_or_else(|| fault(format!("no index named {name} has been committed")))
    }
}

impl Report {
    fn succeeded(&self) -> bool {
        self.watcher.wanted.iter().any(|wanted| reached(self.status).contains(wanted))
    }

    pub fn call(&self, method: &str) -> Option<Object> {
        match method {
            "getSucceeded" => Some(self.succeeded().into()),
            "getActualStatus" => Some(Object::Constant(name(self.status))),
            "getIndexName" => Some(self.watcher.index.as_str().into()),
            _ => None,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (success, index, wanted) = (self.succeeded(), &self.watcher.index, self.watcher.wanted.join(", "));
        let actual = name(self.status);
        write!(
            f,
            "IndexStatusReport[success={success}, indexName='{index}', targetStatus=[{wanted}], actualStatus={actual}]"
        )
    }
}
