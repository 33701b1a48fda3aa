//! The variables and the open transaction that scripts share.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use yanus_graph::{Backoff, BuildProgress, Graph, GraphError, Transaction};
use yanus_gremlin::{GremlinError, Options, Results};
use yanus_gremlin_lang::{Arg, Bytecode, Parameters};

use crate::error::fault;
use crate::object::Object;
use crate::run::{Interpreter, first_unrolled};
use crate::syntax::{ends_with_next, whole_traversal};
use crate::{Result, Script, ScriptError};

/// Runs scripts and bytecode on one graph. Dropping it rolls back.
///
/// A transaction opens with the first traversal after a commit or a rollback. A request may be cancelled at any point:
/// if that leaves a write half made, the transaction can only be rolled back.
pub struct Session {
    pub(crate) graph: Graph,
    pub(crate) is_read_only: bool,
    /// The names that stand for the graph's traversal source.
    pub(crate) source_names: Vec<String>,
    /// Each with about how many bytes it holds.
    pub(crate) variables: HashMap<String, (Object, usize)>,
    pub(crate) transaction: Option<Transaction>,
    /// How many management transactions have changes that were neither committed nor rolled back.
    pub(crate) unfinished_drafts: usize,
    /// Those that this session has built, and so need no reindexing.
    pub(crate) built_indexes: HashSet<String>,
    pub(crate) has_written: bool,
    pub(crate) has_committed: bool,
    pub(crate) progress: Arc<dyn Fn(BuildProgress<'_>) + Send + Sync>,
    pub(crate) print: Arc<dyn Fn(&str) + Send + Sync>,
    /// Nothing is going to write, so a snapshot will do.
    only_reads: bool,
    half_written: bool,
}

impl Session {
    pub fn new(graph: Graph) -> Self {
        Self {
            graph,
            is_read_only: false,
            source_names: vec!["g".into()],
            variables: HashMap::default(),
            transaction: None,
            unfinished_drafts: 0,
            built_indexes: HashSet::default(),
            has_written: false,
            has_committed: false,
            progress: Arc::new(|_| {}),
            print: Arc::new(|_| {}),
            only_reads: false,
            half_written: false,
        }
    }

    /// Refuses every write, and all management.
    #[must_use]
    pub fn read_only(self, is_read_only: bool) -> Self {
        Self { is_read_only, ..self }
    }

    /// Is told how far the index builds are that scripts wait for.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(BuildProgress<'_>) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Gets the lines that scripts print, which are otherwise dropped.
    #[must_use]
    pub fn with_printer(self, print: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { print: Arc::new(print), ..self }
    }

    /// Lets scripts call the traversal source by this name, as well as `g`.
    pub fn name_source(&mut self, name: &str) {
        if !self.source_names.iter().any(|own| own == name) {
            self.source_names.push(name.into());
        }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Runs a script as a request of its own, which sees none of this session's variables or writes.
    ///
    /// It commits if it succeeds, and is run again if it conflicts. One that is a single traversal is streamed.
    pub async fn eval_once(&self, text: &str, bindings: &Parameters, options: &Options) -> Result<Results> {
        if let Some(bytecode) = whole_traversal(text, bindings) {
            let results = self.run_once(&bytecode, options).await?;
            return if ends_with_next(text) { first_unrolled(results).await } else { Ok(results) };
        }
        let (script, mut backoff) = (Script::parse(text)?, Backoff::new());
        loop {
            let mut session = Self {
                is_read_only: self.is_read_only,
                source_names: self.source_names.clone(),
                progress: self.progress.clone(),
                print: self.print.clone(),
                only_reads: !script.may_write(),
                ..Self::new(self.graph.clone())
            };
            let outcome = session.attempt(&script, bindings, options).await;
            let has_committed = session.has_committed;
            drop(session);
            match outcome {
                Err(error) if has_committed && error.is_retryable() => {
                    return Err(ScriptError::PartlyCommitted(Box::new(error)));
                }
                Err(ScriptError::Run { cause: GremlinError::Graph(cause), .. })
                    if cause.wait_to_retry(&mut backoff).await => {}
                outcome => return outcome,
            }
        }
    }

    /// Runs bytecode as a request of its own.
    pub async fn run_once(&self, bytecode: &Bytecode, options: &Options) -> Result<Results> {
        self.check_allowed(bytecode)?;
        Ok(yanus_gremlin::submit(&self.graph, bytecode, options).await?)
    }

    async fn attempt(&mut self, script: &Script<'_>, bindings: &Parameters, options: &Options) -> Result<Results> {
        let results = self.interpret(script, bindings, options).await?;
        if self.unfinished_drafts > 0 {
            return Err(fault(
                "the script ended without a commit() of its changes to the schema, so they were not made",
            ));
        }
        self.commit().await?;
        Ok(results)
    }

    /// Runs a script in this session's transaction, which only the script commits. Its variables and `bindings` stay.
    pub async fn eval(&mut self, text: &str, bindings: &Parameters, options: &Options) -> Result<Results> {
        // Gremlin's own parser knows a few literals that scripts lack, but it knows no variables.
        if !self.variables.keys().any(|name| text.contains(name))
            && let Some(bytecode) = whole_traversal(text, bindings)
        {
            self.bind(bindings)?;
            let results = self.traverse(&bytecode, options).await?;
            return if ends_with_next(text) { first_unrolled(results).await } else { Ok(results) };
        }
        self.interpret(&Script::parse(text)?, bindings, options).await
    }

    /// As [`Self::eval`], and then commits, or rolls back if the script failed.
    pub async fn eval_and_commit(&mut self, text: &str, bindings: &Parameters, options: &Options) -> Result<Results> {
        let results = self.eval(text, bindings, options).await.inspect_err(|_| self.rollback())?;
        self.commit().await?;
        Ok(results)
    }

    async fn interpret(&mut self, script: &Script<'_>, bindings: &Parameters, options: &Options) -> Result<Results> {
        self.bind(bindings)?;
        Interpreter::new(self, script.text, options).run(&script.statements).await
    }

    fn bind(&mut self, bindings: &Parameters) -> Result<()> {
        for (name, value) in bindings {
            let object = Object::Value(value.clone());
            let bytes = object.bytes()?;
            self.variables.insert(name.clone(), (object, bytes));
        }
        Ok(())
    }

    /// Runs bytecode in this session's transaction. That of `g.tx().commit()` or `rollback()` ends it.
    pub async fn run(&mut self, bytecode: &Bytecode, options: &Options) -> Result<Results> {
        let Some(call) = bytecode.sources.iter().find(|source| source.name == "tx") else {
            return self.traverse(bytecode, options).await;
        };
        match call.args.as_slice() {
            [action] if *action == Arg::from("commit") => self.commit().await?,
            [action] if *action == Arg::from("rollback") => self.rollback(),
            [action] if *action == Arg::from("begin") => {}
            _ => return Err(GremlinError::Invalid("tx takes begin, commit or rollback".into()).into()),
        }
        Ok(Results::of([]))
    }

    pub(crate) async fn traverse(&mut self, bytecode: &Bytecode, options: &Options) -> Result<Results> {
        self.check_allowed(bytecode)?;
        if self.half_written {
            return Err(aborted());
        }
        let transaction = match self.transaction.take() {
            Some(open) => open,
            None if self.is_read_only || self.only_reads => self.graph.read().await?,
            None => self.graph.write().await?,
        };
        let transaction = self.transaction.insert(transaction);
        let pending_before = transaction.pending_bytes();
        self.half_written = yanus_gremlin::writes(bytecode);
        self.has_written |= self.half_written;
        let outcome = yanus_gremlin::run(transaction, bytecode, options).await;
        self.half_written &= outcome.is_err() && transaction.pending_bytes() != pending_before;
        if outcome.as_ref().is_err_and(GremlinError::is_retryable) {
            // The store has given the transaction up, and a commit must not seem to keep its earlier writes.
            self.half_written = self.transaction.take().is_some_and(|lost| lost.pending_bytes() > 0);
        }
        Ok(outcome?)
    }

    fn check_allowed(&self, bytecode: &Bytecode) -> Result<()> {
        if self.is_read_only && yanus_gremlin::writes(bytecode) { Err(ScriptError::ReadOnly) } else { Ok(()) }
    }

    pub fn in_transaction(&self) -> bool {
        self.transaction.is_some() || self.half_written
    }

    pub(crate) fn has_pending_writes(&self) -> bool {
        self.half_written || self.transaction.as_ref().is_some_and(|open| open.pending_bytes() > 0)
    }

    /// Ends the transaction, whether or not it succeeds.
    pub async fn commit(&mut self) -> Result<()> {
        let transaction = self.transaction.take();
        if std::mem::take(&mut self.half_written) {
            return Err(aborted());
        }
        if let Some(transaction) = transaction {
            let has_writes = transaction.pending_bytes() > 0;
            transaction.commit().await?;
            self.has_committed |= has_writes;
        }
        Ok(())
    }

    pub fn rollback(&mut self) {
        (self.transaction, self.half_written) = (None, false);
    }
}

fn aborted() -> ScriptError {
    GraphError::Invalid("a write in this transaction failed part way, so it can only be rolled back".into()).into()
}
