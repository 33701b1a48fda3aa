//! `yanus.compareAndSet`.

use yanus_graph::Element;

use super::parameters::Parameters;
use crate::steps::prelude::*;

pub(super) fn add(plan: &mut Plan, parameters: &mut Parameters, compiler: &mut Compiler) -> Result<()> {
    let (expect, mut changes) = (parameters.properties("expect")?, parameters.properties("set")?);
    for key in parameters.strings("remove")? {
        if changes.iter().any(|(set, _)| *set == key) {
            return Err(parameters.invalid("remove", &format!("free of {key}, which is also set")));
        }
        changes.push((key, Value::Null));
    }
    if compiler.property_visibility()?.is_some() {
        return Err(GremlinError::Unsupported("yanus.compareAndSet under a strategy that hides properties".into()));
    }
    plan.push(CompareAndSet { expect, changes });
    Ok(())
}

struct CompareAndSet {
    expect: Vec<(String, Value)>,
    changes: Vec<(String, Value)>,
}

impl Step for CompareAndSet {
    fn traits(&self) -> Traits {
        Traits::WRITES | Traits::REMEMBERS
    }

    fn start<'p>(&'p self, _: &Run<'_>, scope: &Scope) -> Runner<'p> {
        Runner::operator(Comparing { step: self, answered: vec![false; scope.parents] })
    }
}

struct Comparing<'p> {
    step: &'p CompareAndSet,
    /// A parent for which no element came gets false, as for one that is missing.
    answered: Vec<bool>,
}

fn borrowed(properties: &[(String, Value)]) -> Vec<(&str, Value)> {
    properties.iter().map(|(key, value)| (key.as_str(), value.clone())).collect()
}

#[async_trait]
impl Operator for Comparing<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let Event::Input(batch) = event else {
            let unanswered = self.answered.iter().map(|&answered| (!answered).then_some(false.into()));
            return Ok(crate::steps::reduce::one_for_each_parent(unanswered, run));
        };
        let (mut batch, expect, changes) =
            (std::mem::take(batch), borrowed(&self.step.expect), borrowed(&self.step.changes));
        for row in &mut batch {
            let applied = match &row.value {
                Value::VertexRef(vertex) => {
                    run.txn.compare_and_set(Element::Vertex(*vertex), &expect, &changes).await?
                }
                Value::EdgeRef(edge) => {
                    run.txn.compare_and_set(Element::Edge(edge.number()), &expect, &changes).await?
                }
                Value::Vertex(_) | Value::Edge(_) => false,
                other => return Err(GremlinError::wrong_type("yanus.compareAndSet", "a vertex or an edge", other)),
            };
            self.answered[row.parent as usize] = true;
            row.move_to(applied.into(), run.paths);
        }
        Ok(batch)
    }
}
