//! Filters on a value or by child traversals: `is`, `filter`, `not`, `and`, `or`, `where(traversal)` and `fail`.

use futures::future::BoxFuture;
use yanus_graph_codec::Token;
use yanus_gremlin_lang::{Arg, Bytecode, Instruction};

use super::prelude::*;
use crate::exec::{child_inputs, keep_where};
use crate::predicate::Predicate;

/// A test of traversers. Later parts of `And` and `Or` see only the traversers that are still undecided.
pub(crate) enum Condition {
    /// The traversal has a result. In `where()` it may start at one label, and have to end at another.
    Reaches {
        plan: Plan,
        start: Option<Value>,
        end: Option<Value>,
    },
    Is(Predicate),
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
}

fn is_marker(call: &Instruction, name: &str) -> bool {
    call.name == name && call.args.is_empty()
}

impl Condition {
    /// Whether the calls are joined by a bare `and()` or `or()`.
    pub(crate) fn is_infix(calls: &[Instruction]) -> bool {
        calls.iter().any(|call| is_marker(call, "or") || is_marker(call, "and"))
    }

    /// From a call whose arguments are the conditions. With `variables`, `as()` at either end refers to a label.
    pub(crate) fn from_call(call: Call<'_>, variables: bool, compiler: &mut Compiler) -> Result<Self> {
        let part = |arg: &Arg| match arg {
            Arg::Traversal(child) => Self::compile(&child.steps, variables, compiler),
            Arg::Predicate(_) => call.predicate(arg).map(Self::Is),
            _ => Err(call.takes("traversals")),
        };
        let mut parts: Vec<Self> = call.args.iter().map(part).collect::<Result<_>>()?;
        match (call.name, parts.len()) {
            ("and", _) => Ok(Self::And(parts)),
            ("or", _) => Ok(Self::Or(parts)),
            ("not", 1) => Ok(Self::Not(Box::new(parts.remove(0)))),
            (_, 1) => Ok(parts.remove(0)),
            _ => Err(call.takes("one traversal")),
        }
    }

    pub(crate) fn compile(mut calls: &[Instruction], variables: bool, compiler: &mut Compiler) -> Result<Self> {
        for (marker, join) in [("or", Self::Or as fn(Vec<Self>) -> Self), ("and", Self::And)] {
            if calls.iter().any(|call| is_marker(call, marker)) && !compiler.strategies.ignores_infix {
                let parts =
                    calls.split(|call| is_marker(call, marker)).map(|part| Self::compile(part, variables, compiler));
                return parts.collect::<Result<_>>().map(join);
            }
        }
        let (mut start, mut end) = (None, None);
        if variables {
            if let [first, rest @ ..] = calls
                && matches!(first.name.as_str(), "and" | "or" | "not")
            {
                return Ok(Self::And(vec![
                    Self::from_call(first.into(), true, compiler)?,
                    Self::compile(rest, true, compiler)?,
                ]));
            }
            let mut variable = |call: &Instruction| match Call::from(call).values()?.as_slice() {
                [label] => {
                    compiler.need_label(label);
                    Ok(label.clone())
                }
                _ => Err(GremlinError::Invalid("each end of a where()-traversal can only have one label".into())),
            };
            if let Some((first, rest)) = calls.split_first().filter(|(first, _)| first.name == "as") {
                (start, calls) = (Some(variable(first)?), rest);
            }
            if let Some((last, rest)) = calls.split_last().filter(|(last, _)| last.name == "as") {
                (end, calls) = (Some(variable(last)?), rest);
            }
        }
        Ok(Self::Reaches { plan: compiler.chain(calls, false)?, start, end })
    }

    pub(crate) fn plans(&mut self) -> Vec<&mut Plan> {
        match self {
            Self::Reaches { plan, .. } => vec![plan],
            Self::Is(_) => Vec::new(),
            Self::Not(inner) => inner.plans(),
            Self::And(parts) | Self::Or(parts) => parts.iter_mut().flat_map(Self::plans).collect(),
        }
    }

    pub(crate) fn test<'a>(
        &'a self,
        run: &'a mut Run<'_>,
        scope: &'a Scope,
        rows: &'a [Traverser],
    ) -> BoxFuture<'a, Result<Vec<bool>>> {
        Box::pin(async move {
            match self {
                Self::Reaches { plan, start, end } => {
                    let mut inputs = child_inputs(rows);
                    if let Some(start) = start {
                        let starts = run.required(rows, start).await?;
                        inputs.iter_mut().zip(starts).for_each(|(input, start)| input.move_to(start, run.paths));
                    }
                    let ends = match end {
                        Some(end) => Some(run.required(rows, end).await?),
                        None => None,
                    };
                    let accept =
                        |row: &Traverser| ends.as_ref().is_none_or(|ends| ends[row.parent as usize] == row.value);
                    let firsts = run.first_accepted(scope.child(rows.len()), plan, inputs, accept).await?;
                    Ok(firsts.iter().map(Option::is_some).collect())
                }
                Self::Is(predicate) => Ok(rows.iter().map(|row| predicate.test(&row.value)).collect()),
                Self::Not(inner) => Ok(inner.test(run, scope, rows).await?.into_iter().map(|passed| !passed).collect()),
                Self::And(parts) | Self::Or(parts) => {
                    let undecided = matches!(self, Self::And(_));
                    let mut outcomes = vec![undecided; rows.len()];
                    for part in parts {
                        let open: Vec<bool> = outcomes.iter().map(|&outcome| outcome == undecided).collect();
                        let passed = part.test_where(run, scope, rows, &open).await?;
                        (0..rows.len()).filter(|&index| open[index]).for_each(|index| outcomes[index] = passed[index]);
                    }
                    Ok(outcomes)
                }
            }
        })
    }

    /// Tests only the chosen rows. The others count as failed.
    pub(crate) async fn test_where(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        rows: &[Traverser],
        chosen: &[bool],
    ) -> Result<Vec<bool>> {
        if !chosen.contains(&true) {
            return Ok(chosen.to_vec());
        }
        if !chosen.contains(&false) {
            return self.test(run, scope, rows).await;
        }
        let subset: Batch =
            rows.iter().zip(chosen).filter(|&(_, &chosen)| chosen).map(|(row, _)| row.clone()).collect();
        let mut passed = self.test(run, scope, &subset).await?.into_iter();
        Ok(chosen.iter().map(|&chosen| chosen && passed.next() == Some(true)).collect())
    }
}

pub(crate) struct Filter(pub(crate) Condition);

impl Step for Filter {
    transform!(Traits::FILTER);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.0.plans()
    }
}

#[async_trait]
impl Transform for Filter {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let passed = self.0.test(run, scope, batch).await?;
        keep_where(batch, passed);
        Ok(())
    }
}

impl Filter {
    /// Gremlin 3.7's `has(key, traversal)`: the traversal has a result for the key's values.
    pub(crate) fn has_result(key: &Arg, test: &Bytecode, compiler: &mut Compiler) -> Result<Self> {
        let first = match key {
            Arg::Value(Value::Token(Token::T(token))) => Instruction::new(token.name(), Vec::new()),
            key => Instruction::new("values", vec![key.clone()]),
        };
        let calls = [first, Instruction::new("filter", vec![Arg::Traversal(test.clone())])];
        Condition::compile(&calls, false, compiler).map(Self)
    }

    pub(crate) fn is(call: Call<'_>) -> Result<Self> {
        match call.args {
            [test] => call.predicate(test).map(Condition::Is).map(Self),
            _ => Err(call.takes("a value or a predicate")),
        }
    }
}

pub(crate) struct Fail(SmolStr);

impl Fail {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        Ok(Self(call.optional_string()?.unwrap_or_else(|| "fail() step triggered".into())))
    }
}

impl Step for Fail {
    transform!(Traits::FILTER);
}

#[async_trait]
impl Transform for Fail {
    async fn apply(&self, _: &mut Run<'_>, _: &Scope, _: &mut Batch) -> Result<()> {
        Err(GremlinError::Failed(self.0.to_string()))
    }
}
