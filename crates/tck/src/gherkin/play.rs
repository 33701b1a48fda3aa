//! One scenario, step by step, on one graph.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use yanus_graph::Graph;
use yanus_graph_codec::Value;
use yanus_gremlin::{GremlinError, Options, submit};
use yanus_gremlin_lang::{Bytecode, Instruction, Parameters, parse};

use super::feature::{Expectation, Scenario, Step};
use super::notation::Elements;
use super::{Outcome, check, toy};

/// `elements` lists the graph, if that is known not to change.
pub async fn play(scenario: &Scenario, graph: Graph, elements: Option<Arc<Elements>>, options: Options) -> Outcome {
    let (parameters, side_effects) = Default::default();
    let mut play = Play { graph, elements, options, parameters, side_effects, query: "", answer: None };
    for step in &scenario.steps {
        if let Err(error) = play.step(step).await {
            return Outcome::Failed(format!("{error:#}"));
        }
    }
    Outcome::Passed
}

struct Play<'a> {
    graph: Graph,
    elements: Option<Arc<Elements>>,
    options: Options,
    parameters: Parameters,
    side_effects: Vec<Instruction>,
    query: &'a str,
    /// What the query gave, or the message of its error.
    answer: Option<Result<Value, String>>,
}

impl<'a> Play<'a> {
    async fn step(&mut self, step: &'a Step) -> Result<()> {
        match step {
            Step::Graph(_) | Step::Placeholder => {}
            Step::Initializer(query) => drop(self.all(query).await.context("in the initializer")?),
            Step::Parameter { name, notation } => {
                let value = self.elements_for(notation).await?.value(notation)?;
                self.parameters.insert(name.clone(), value);
            }
            Step::SideEffect { name, notation } => {
                let value = self.elements_for(notation).await?.value(notation)?;
                self.side_effects.push(Instruction::new("withSideEffect", vec![name.into(), value.into()]));
            }
            Step::Traversal(query) => self.query = query,
            Step::IterateToList => self.answer = Some(raised(self.all(self.query).await.map(Value::from))?),
            Step::IterateNext => self.answer = Some(raised(self.first(self.query).await)?),
            Step::Expect(expectation) => {
                let elements = match expectation {
                    Expectation::Unordered(rows)
                    | Expectation::Ordered(rows)
                    | Expectation::Among(rows)
                    | Expectation::Subgraph { rows, .. } => self.elements_for(&rows.concat()).await?,
                    Expectation::Tree(drawing) => self.elements_for(drawing).await?,
                    Expectation::Count(_) => Arc::default(),
                };
                self.refuse_unexpected_error()?;
                let Some(Ok(answer)) = &self.answer else { bail!("the scenario expects a result before it has one") };
                check::result(expectation, answer, &elements)?;
            }
            Step::ExpectError(expected) => match self.answer.take().context("the traversal was not iterated")? {
                Ok(answer) => {
                    let text = expected.as_ref().map_or("", |expected| &expected.text);
                    bail!("expected: an error \"{text}\"\n     got: {}", check::shown(&check::unrolled(&answer)));
                }
                Err(message) => expected.iter().try_for_each(|expected| check::message(expected, &message))?,
            },
            Step::ExpectGraphCount { count, query } => {
                self.refuse_unexpected_error()?;
                let got = self.all(query).await.with_context(|| format!("in {query}"))?.len();
                if got != *count {
                    bail!("expected: {count} of {query}\n     got: {got}");
                }
            }
        }
        Ok(())
    }

    fn refuse_unexpected_error(&self) -> Result<()> {
        match &self.answer {
            Some(Err(message)) => Err(anyhow!("   error: {message}")),
            _ => Ok(()),
        }
    }

    async fn elements_for(&self, notation: &str) -> Result<Arc<Elements>> {
        Ok(match &self.elements {
            Some(elements) => elements.clone(),
            None if Elements::are_needed_for(notation) => Arc::new(toy::elements(&self.graph).await?),
            None => Arc::default(),
        })
    }

    fn bytecode(&self, query: &str) -> Result<Bytecode> {
        let mut bytecode = parse(query, &self.parameters)?;
        bytecode.sources.splice(..0, self.side_effects.iter().cloned());
        Ok(bytecode)
    }

    async fn all(&self, query: &str) -> Result<Vec<Value>> {
        let bytecode = self.bytecode(query)?;
        Ok(submit(&self.graph, &bytecode, &self.options).await?.to_vec().await?)
    }

    async fn first(&self, query: &str) -> Result<Value> {
        let bytecode = self.bytecode(query)?;
        let mut results = submit(&self.graph, &bytecode, &self.options).await?;
        while let Some(batch) = results.next_batch().await? {
            if let Some((value, _bulk)) = batch.into_iter().next() {
                return Ok(value);
            }
        }
        bail!("next() found no result")
    }
}

/// Sets apart the errors that a scenario may expect. A missing step, a timeout or a syntax error is never one.
fn raised(outcome: Result<Value>) -> Result<Result<Value, String>> {
    match outcome {
        Ok(answer) => Ok(Ok(answer)),
        Err(error) => match error.downcast_ref() {
            None | Some(GremlinError::Unsupported(_) | GremlinError::Timeout(_) | GremlinError::Memory(_)) => {
                Err(error)
            }
            Some(raised) => Ok(Err(raised.to_string())),
        },
    }
}
