//! JanusGraph's management API. Its calls gather [`SchemaChange`](yanus_graph::schema::SchemaChange)s in a draft, which
//! `commit()` applies at once.

mod draft;
mod handle;
mod maker;
pub(crate) mod mixed;
mod print;
mod status;
mod system;

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use yanus_graph::schema::SchemaChange;

use self::draft::{Draft, SharedDraft};
use self::handle::Handle;
use self::maker::Maker;
pub(crate) use self::status::watcher;
use self::status::{Report, Watcher};
use crate::error::fault;
use crate::object::{NULL, Object};
use crate::run::Interpreter;
use crate::{Result, SchemaFile, ScriptError};

#[derive(Clone)]
pub(crate) enum Managed {
    /// What `openManagement()` gives.
    System(SharedDraft),
    /// Shared, since a call changes the builder that it is made on.
    Maker(SharedDraft, Arc<Mutex<Maker>>),
    Handle(Handle),
    /// What `updateIndex` gives. It names an index that is yet to be built, which no script sees.
    Job(Option<String>),
    Watcher(Arc<Mutex<Watcher>>),
    Report(Arc<Report>),
}

impl Managed {
    pub fn name(&self) -> Option<String> {
        if let Self::Handle(handle) = self { Some(handle.name()) } else { None }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::System(_) => "ManagementSystem",
            Self::Maker(_, maker) => maker.lock().kind(),
            Self::Handle(handle) => handle.class(),
            Self::Job(_) => "ScanJobFuture",
            Self::Watcher(_) => "IndexStatusWatcher",
            Self::Report(_) => "IndexStatusReport",
        }
    }
}

impl fmt::Display for Managed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Handle(handle) => handle.name().fmt(f),
            Self::Report(report) => report.fmt(f),
            _ => self.kind().fmt(f),
        }
    }
}

impl From<Managed> for Object {
    fn from(managed: Managed) -> Self {
        Self::Managed(managed)
    }
}

impl Interpreter<'_> {
    pub(crate) async fn open_management(&mut self) -> Result<Object> {
        self.check_may_manage()?;
        Ok(Managed::System(Arc::new(Mutex::new(Draft::of(&self.session.graph).await?))).into())
    }

    /// The static method of `JsonSchemaInitStrategy` that reads no file.
    pub(crate) async fn apply_json(&mut self, name: &str, args: &[Object]) -> Result<Option<Object>> {
        self.check_may_manage()?;
        let ("initializeSchemaFromString", [Object::Graph, json]) = (name, args) else { return Ok(None) };
        let file = SchemaFile::parse(json.text()?).map_err(|error| fault(format!("in the schema: {error}")))?;
        self.change_schema(file.changes(&self.session.graph)).await?;
        Ok(Some(NULL))
    }

    fn check_may_manage(&self) -> Result<()> {
        if self.session.is_read_only { Err(ScriptError::ReadOnly) } else { Ok(()) }
    }

    pub(crate) async fn on_managed(
        &mut self,
        managed: &Managed,
        name: &str,
        args: &[Object],
    ) -> Result<Option<Object>> {
        self.check_may_manage()?;
        match (managed, name, args) {
            (Managed::System(draft), "commit", []) => self.commit_draft(draft).await.map(|()| Some(NULL)),
            (Managed::System(draft), "rollback", []) => {
                self.close(draft);
                Ok(Some(NULL))
            }
            (Managed::System(draft), "isOpen", []) => Ok(Some(draft.lock().is_open.into())),
            (Managed::System(_), "awaitGraphIndexStatus" | "awaitRelationIndexStatus", _) => watcher(name, args),
            (Managed::System(_), "get" | "set", _) => system::setting(self.session.graph.options(), name, args),
            (Managed::System(draft), ..) => match self.edit(draft, || system::call(draft, name, args))? {
                Some(Object::Managed(Managed::Job(Some(index)))) => {
                    self.change_schema(vec![SchemaChange::Reindex(index)]).await?;
                    Ok(Some(Managed::Job(None).into()))
                }
                found => Ok(found),
            },
            (Managed::Maker(draft, maker), ..) => self.edit(draft, || maker::call(draft, maker, name, args)),
            (Managed::Handle(handle), ..) => handle.call(name, args),
            (Managed::Job(_), "get", []) => Ok(Some(NULL)),
            (Managed::Job(_), "isDone", []) => Ok(Some(true.into())),
            (Managed::Job(_), ..) => Ok(None),
            (Managed::Watcher(watcher), ..) => self.on_watcher(watcher, name, args).await,
            (Managed::Report(report), ..) => Ok(report.call(name).filter(|_| args.is_empty())),
        }
    }

    fn edit<T>(&mut self, draft: &SharedDraft, work: impl FnOnce() -> Result<T>) -> Result<T> {
        draft.lock().check_open()?;
        let was_empty = draft.lock().changes.is_empty();
        let outcome = work();
        self.session.unfinished_drafts += usize::from(was_empty && !draft.lock().changes.is_empty());
        outcome
    }

    fn close(&mut self, draft: &SharedDraft) -> Vec<SchemaChange> {
        let mut draft = draft.lock();
        draft.is_open = false;
        self.session.unfinished_drafts -= usize::from(!draft.changes.is_empty());
        std::mem::take(&mut draft.changes)
    }

    async fn commit_draft(&mut self, draft: &SharedDraft) -> Result<()> {
        draft.lock().check_open()?;
        if !draft.lock().changes.is_empty() {
            self.end_transaction()?;
        }
        let changes = self.close(draft);
        self.change_schema(changes).await?;
        let schema = self.session.graph.schema().await?;
        draft.lock().schema = schema;
        Ok(())
    }

    /// A change of the schema aborts every older writer, so the script's own must not be one.
    fn end_transaction(&mut self) -> Result<()> {
        if self.session.has_pending_writes() {
            return Err(fault("the graph's transaction has writes; commit or roll it back before the schema changes"));
        }
        self.session.rollback();
        Ok(())
    }

    async fn change_schema(&mut self, mut changes: Vec<SchemaChange>) -> Result<()> {
        // Scripts reindex what they have just added, since JanusGraph leaves that to them.
        let needs_build = |change: &SchemaChange| matches!(change, SchemaChange::Reindex(name) if !self.session.built_indexes.contains(name));
        for change in changes.iter_mut().filter(|change| !needs_build(change)) {
            if let SchemaChange::Reindex(name) = change {
                *change = SchemaChange::EnableIndex(std::mem::take(name));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        self.end_transaction()?;
        let (started, progress) = (Instant::now(), self.session.progress.clone());
        self.session.graph.change_schema_with_progress(&changes, move |done| progress(done)).await?;
        self.excuse(started.elapsed());
        self.session.has_committed = true;
        self.session.built_indexes.extend(changes.into_iter().filter_map(|change| match change {
            SchemaChange::AddIndex(index) => Some(index.name),
            SchemaChange::Reindex(name) => Some(name),
            _ => None,
        }));
        Ok(())
    }
}
