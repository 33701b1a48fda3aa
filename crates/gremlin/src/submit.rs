//! Runs a traversal, in a transaction of its own or in the caller's.

use std::time::Instant;

use async_stream::try_stream;
use futures::stream::{BoxStream, StreamExt, TryStreamExt};
use yanus_graph::{Backoff, Detail, Graph, GraphError, Traffic, Transaction};
use yanus_graph_codec::Value;
use yanus_gremlin_lang::Bytecode;

use crate::attach::attach;
use crate::exec::{Budget, Pipeline, Run, Scope, Traverser, unbulk};
use crate::plan::Query;
use crate::report::{Outline, Report, explanation, outline};
use crate::{GremlinError, Options, Result, writes};

/// Results, each with the number of times that it occurs.
type ResultBatch = Vec<(Value, u64)>;

/// Runs a traversal in a transaction of its own.
///
/// One that only reads is streamed from one snapshot. One that writes has committed when this returns, and was run
/// again if it conflicted.
pub async fn submit(graph: &Graph, bytecode: &Bytecode, options: &Options) -> Result<Results> {
    let (writes, mut backoff, started) = (writes(bytecode), Backoff::new(), Instant::now());
    let has_time = || options.timeout.is_none_or(|timeout| started.elapsed() < timeout);
    loop {
        let outcome = if writes { write(graph, bytecode, options).await } else { read(graph, bytecode, options).await };
        match outcome {
            Err(GremlinError::Graph(error)) if has_time() && error.wait_to_retry(&mut backoff).await => {}
            outcome => return outcome,
        }
    }
}

/// Runs a traversal to its end in `txn`, and does not commit. After an error, some of its writes may be pending.
pub async fn run(txn: &mut Transaction, bytecode: &Bytecode, options: &Options) -> Result<Results> {
    let query = prepare(txn, bytecode, options).await?;
    let mut execution = Execution::new(txn, &query, options);
    let (mut results, mut held) = (ResultBatch::new(), execution.run.budget.hold());
    while let Some(batch) = execution.next().await? {
        held.add_values(batch.iter().map(|(value, _)| value))?;
        results.extend(batch);
    }
    Ok(Results { ready: results, rest: None, memory_budget: options.memory_budget })
}

async fn write(graph: &Graph, bytecode: &Bytecode, options: &Options) -> Result<Results> {
    let mut txn = graph.write().await?;
    let results = run(&mut txn, bytecode, options).await?;
    txn.commit().await?;
    Ok(results)
}

async fn read(graph: &Graph, bytecode: &Bytecode, options: &Options) -> Result<Results> {
    let mut txn = graph.read().await?;
    let query = prepare(&mut txn, bytecode, options).await?;
    let (options, memory_budget) = (options.clone(), options.memory_budget);
    let mut rest = try_stream! {
        let mut execution = Execution::new(&mut txn, &query, &options);
        while let Some(batch) = execution.next().await? {
            let pause = execution.run.pause();
            yield batch;
            execution.run.resume(pause);
        }
    }
    .boxed();
    // Until the first batch is out, a failed attempt can be repeated unseen.
    let first = rest.try_next().await?;
    Ok(Results { rest: first.is_some().then_some(rest), ready: first.unwrap_or_default(), memory_budget })
}

async fn prepare(txn: &mut Transaction, bytecode: &Bytecode, options: &Options) -> Result<Query> {
    let mut query = Query::compile(&*attach(txn, bytecode).await?, options.rewrites)?;
    if let Some((_, outlines)) = &mut query.report {
        txn.confirm_schema().await?;
        *outlines = outline(txn, &mut query.plan).await?;
    }
    Ok(query)
}

struct Execution<'a> {
    run: Run<'a>,
    pipeline: Pipeline<'a>,
    detail: Detail,
    report: Option<&'a (Report, Vec<Outline>)>,
    done: bool,
}

impl<'a> Execution<'a> {
    fn new(txn: &'a mut Transaction, query: &'a Query, options: &Options) -> Self {
        let run = Run::new(txn, query, options);
        let pipeline = Pipeline::new(&run, &query.plan.stages, Scope::root(), vec![Traverser::seed()], false);
        let detail =
            if options.with_properties && !query.references_only { Detail::WithProperties } else { Detail::IdAndLabel };
        Self { run, pipeline, detail, report: query.report.as_ref(), done: false }
    }

    async fn next(&mut self) -> Result<Option<ResultBatch>> {
        let outcome = match self.report {
            _ if self.done => Ok(None),
            Some((report, outlines)) => {
                Box::pin(self.report(*report, outlines)).await.map(|report| Some(vec![(report, 1)]))
            }
            None => self.next_results().await,
        };
        if let Err(GremlinError::Invalid(_) | GremlinError::Graph(GraphError::Schema(_))) = outcome {
            self.run.txn.confirm_schema().await?;
        }
        outcome
    }

    async fn report(&mut self, report: Report, outlines: &[Outline]) -> Result<Value> {
        self.done = true;
        if report == Report::Explain {
            return Ok(explanation(outlines));
        }
        let (started, before) = (Instant::now(), self.run.txn.traffic());
        while self.next_results().await?.is_some() {}
        let after = self.run.txn.traffic();
        let traffic = Traffic { calls: after.calls - before.calls, cells: after.cells - before.cells };
        Ok(self.run.profile.take().unwrap_or_default().to_value(outlines, started.elapsed(), traffic))
    }

    async fn next_results(&mut self) -> Result<Option<ResultBatch>> {
        let Some(batch) = self.pipeline.next(&mut self.run).await? else { return Ok(None) };
        let (mut values, bulks): (Vec<Value>, Vec<u64>) = batch.into_iter().map(|row| (row.value, row.bulk)).unzip();
        self.run.txn.detach(&mut values, self.detail).await?;
        Ok(Some(values.into_iter().zip(bulks).collect()))
    }
}

/// The results of a traversal. Dropping them stops it and frees its snapshot.
pub struct Results {
    ready: ResultBatch,
    rest: Option<BoxStream<'static, Result<ResultBatch>>>,
    memory_budget: usize,
}

impl Results {
    /// Results that are already known.
    pub fn of(values: impl IntoIterator<Item = Value>) -> Self {
        Self { ready: values.into_iter().map(|value| (value, 1)).collect(), rest: None, memory_budget: usize::MAX }
    }

    /// The next results, each with the number of times that it occurs. A batch is never empty.
    pub async fn next_batch(&mut self) -> Result<Option<Vec<(Value, u64)>>> {
        if !self.ready.is_empty() {
            return Ok(Some(std::mem::take(&mut self.ready)));
        }
        match &mut self.rest {
            Some(rest) => rest.try_next().await,
            None => Ok(None),
        }
    }

    /// Every remaining result. They must fit the query's memory budget.
    pub async fn to_vec(mut self) -> Result<Vec<Value>> {
        let (mut values, mut held) = (Vec::new(), Budget::new(self.memory_budget).hold());
        while let Some(batch) = self.next_batch().await? {
            values.reserve(batch.len());
            batch.into_iter().try_for_each(|(value, bulk)| unbulk(&mut values, value, bulk, &mut held))?;
        }
        Ok(values)
    }
}
