//! `yanus.nearest` and `yanus.search`: the best hits in one field of a mixed index.
//!
//! The filter, and what the strategies hide, apply before the hits are chosen. Where a property index finds few enough
//! candidates for them, the search is confined to those. Otherwise it asks about each element that it considers.

use std::sync::Arc;

use yanus_graph::schema::Mapping;
use yanus_graph::{Hit, LiveIndex, Search, SearchFilter, Searcher, Transaction, as_vector};
use yanus_graph_codec::layout::ElementKind;
use yanus_gremlin_lang::Instruction;

use super::parameters::{Filter, Parameters, count, text};
use crate::Rewrites;
use crate::exec::keep_where;
use crate::steps::filter::Condition;
use crate::steps::has::{Has, Test};
use crate::steps::prelude::*;
use crate::steps::source::{Source, elements};

const MOST_HITS: usize = 1_000_000;
/// Past this many, testing every candidate costs more than asking about those that rank high.
const MOST_CANDIDATES: usize = 4096;

pub(super) fn add_nearest(plan: &mut Plan, parameters: &mut Parameters, compiler: &mut Compiler) -> Result<()> {
    let vector = parameters.required("vector", "a list of numbers", |value| as_vector(&value))?;
    let min_score = parameters.optional("minScore", "a number", |value| value.as_f64())?;
    let exact = parameters.optional("exact", "true or false", |value| value.as_bool())?.unwrap_or(false);
    add(plan, parameters, compiler, Query::Vector { vector, min_score, exact })
}

pub(super) fn add_search(plan: &mut Plan, parameters: &mut Parameters, compiler: &mut Compiler) -> Result<()> {
    let text = parameters.required("text", "a string", text)?;
    add(plan, parameters, compiler, Query::Text(text))
}

fn add(plan: &mut Plan, parameters: &mut Parameters, compiler: &mut Compiler, query: Query) -> Result<()> {
    let index = parameters.required("index", "a string", text)?;
    let key = parameters.required("key", "a string", text)?;
    let expected = format!("a number from 0 to {MOST_HITS}");
    let in_range = |value| count(value).filter(|&count| count <= MOST_HITS);
    let k = parameters.required("k", &expected, in_range)?;
    let offset = parameters.optional("offset", &expected, in_range)?.unwrap_or(0);
    // An element is not found through a property that is hidden.
    let has_key = [Instruction::new("properties", vec![key.as_str().into()])];
    let shows_key =
        compiler.property_visibility()?.map(|_| Condition::compile(&has_key, false, compiler)).transpose()?;
    let filter = parameters.filter(shows_key, compiler)?;
    // Which of them the index is on is not known until it is looked up.
    let mut visible = |kind| {
        let condition = compiler.visibility(kind)?;
        let tests = condition.as_ref().and_then(Test::all_of).unwrap_or_default();
        Ok::<_, GremlinError>(Filter { condition, tests, ..Filter::default() })
    };
    let (vertices, edges) = (visible(ElementKind::Vertex)?, visible(ElementKind::Edge)?);
    plan.push(Rank { index, key, query, k, offset, filter, vertices, edges, rewrites: compiler.rewrites });
    Ok(())
}

enum Query {
    Vector { vector: Vec<f32>, min_score: Option<f64>, exact: bool },
    Text(String),
}

struct Rank {
    index: String,
    key: String,
    query: Query,
    k: usize,
    offset: usize,
    filter: Filter,
    /// What the strategies let be seen.
    vertices: Filter,
    edges: Filter,
    rewrites: Rewrites,
}

impl Rank {
    async fn field(&self, run: &mut Run<'_>) -> Result<Arc<LiveIndex>> {
        let (key, name) = (run.key_id(&self.key).await?, &self.index);
        let suits = |mapping: &Mapping| {
            matches!(
                (&self.query, mapping),
                (Query::Vector { .. }, Mapping::Vector(_)) | (Query::Text(_), Mapping::Text)
            )
        };
        let fields: Vec<_> = run.txn.live_indexes().iter().filter(|index| index.name == *name).cloned().collect();
        let fault = match fields.iter().find(|field| Some(field.keys[0]) == key && suits(&field.mapping)) {
            Some(field) if field.is_enabled() => return Ok(field.clone()),
            Some(_) => format!("the index {name} is still being built"),
            None if !fields.is_empty() => {
                let kind = if matches!(self.query, Query::Text(_)) { "text" } else { "vector" };
                format!("the index {name} has no {kind} field for the key {}", self.key)
            }
            None => format!("there is no enabled index named {name}"),
        };
        run.txn.confirm_schema().await?;
        Err(GremlinError::Invalid(fault))
    }

    /// The numbers of all the elements that pass, if an index can tell.
    async fn allowed(&self, sieve: &mut Sieve<'_, '_>, field: &LiveIndex) -> Result<Option<Vec<u64>>> {
        let mut tests: Vec<Test> = sieve.filters.iter().flat_map(|filter| filter.tests.clone()).collect();
        if tests.is_empty() {
            return Ok(None);
        }
        if let Some(label) = field.label {
            let label = [sieve.run.txn.name(label.0).await?.into()];
            tests.extend(Has::compile(Call { name: "hasLabel", args: &label })?.tests);
        }
        let mut source = Source::new(field.kind, None);
        tests.into_iter().for_each(|test| source.add_filter(test, self.rewrites));
        let Some(mut numbers) = source.few_candidates(sieve.run, MOST_CANDIDATES).await? else { return Ok(None) };
        let passed = sieve.keep(&numbers).await?;
        keep_where(&mut numbers, passed);
        Ok(Some(numbers))
    }

    async fn hits(&self, run: &mut Run<'_>, scope: &Scope) -> Result<Vec<Value>> {
        let field = self.field(run).await?;
        let filters = [if field.kind == ElementKind::Vertex { &self.vertices } else { &self.edges }, &self.filter];
        let mut sieve = Sieve { run, scope, kind: field.kind, filters };
        let allowed = self.allowed(&mut sieve, &field).await?;
        let filter = match &allowed {
            Some(allowed) => SearchFilter::Among(allowed),
            None if filters.iter().any(|filter| filter.condition.is_some()) => SearchFilter::Ask,
            None => SearchFilter::All,
        };
        let (k, offset) = (self.k, self.offset);
        let hits = match self.query {
            Query::Vector { ref vector, min_score, exact } => {
                field
                    .nearest(&mut sieve, &Search { offset, filter, min_score, exact, ..Search::new(vector, k) })
                    .await?
            }
            Query::Text(ref text) => {
                field.best_texts(&mut sieve, &Search { offset, filter, ..Search::new(text, k) }).await?
            }
        };
        let found = elements(run.txn, field.kind, &hits.iter().map(|hit| hit.document).collect::<Vec<_>>()).await?;
        let scored = |(element, hit): (Value, Hit)| Value::map([("element", element), ("score", hit.score.into())]);
        Ok(found.into_iter().zip(hits).map(scored).collect())
    }
}

struct Sieve<'a, 'r> {
    run: &'a mut Run<'r>,
    scope: &'a Scope,
    kind: ElementKind,
    /// The caller's own comes last, so that it never meets what is hidden.
    filters: [&'a Filter; 2],
}

#[async_trait]
impl Searcher for Sieve<'_, '_> {
    type Error = GremlinError;

    fn transaction(&mut self) -> &mut Transaction {
        self.run.txn
    }

    async fn keep(&mut self, numbers: &[u64]) -> Result<Vec<bool>> {
        self.run.worked(numbers.len()).await?;
        let all = elements(self.run.txn, self.kind, numbers).await?;
        let (mut open, mut kept): (Vec<usize>, _) = ((0..all.len()).collect(), vec![false; all.len()]);
        for filter in self.filters {
            let tested: Vec<Value> = open.iter().map(|&at| all[at].clone()).collect();
            keep_where(&mut open, filter.test(self.run, self.scope, tested.into_iter()).await?);
        }
        open.into_iter().for_each(|at| kept[at] = true);
        Ok(kept)
    }
}

impl Step for Rank {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn children(&mut self) -> Vec<&mut Plan> {
        [&mut self.filter, &mut self.vertices, &mut self.edges].into_iter().flat_map(Filter::plans).collect()
    }
}

#[async_trait]
impl Transform for Rank {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let hits = self.hits(run, scope).await?;
        run.budget.allows(batch.len().saturating_mul(hits.len()).saturating_mul(size_of::<Traverser>()))?;
        for row in std::mem::take(batch) {
            batch.extend(hits.iter().map(|hit| {
                let mut row = row.clone();
                row.move_to(hit.clone(), run.paths);
                row
            }));
        }
        Ok(())
    }
}
