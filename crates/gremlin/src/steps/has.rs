//! `has()` and its kin.

use std::borrow::Cow;

use yanus_graph::Transaction;
use yanus_graph::schema::DataType;
use yanus_graph_codec::{T, Token, VertexNumber};
use yanus_gremlin_lang::Arg;

use super::filter::Condition;
use super::prelude::*;
use crate::exec::keep_where;
use crate::plan::Lookahead;
use crate::predicate::Predicate;

pub(crate) struct Has {
    pub(crate) tests: Vec<Test>,
}

#[derive(Clone)]
pub(crate) struct Test {
    pub(crate) subject: Subject,
    /// `None` holds for any value.
    predicate: Option<Predicate>,
}

#[derive(Clone)]
pub(crate) enum Subject {
    /// Passes if any value of the key does.
    Key(SmolStr),
    MissingKey(SmolStr),
    Token(T),
    /// The id as text, which is what a predicate on strings tests.
    IdText,
    /// Passes if all the tests of some alternative do.
    AnyOf(Vec<Vec<Test>>),
}

impl Has {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        // No property has the empty key, so a null key stands for it.
        let key =
            |arg: &Arg| if matches!(arg, Arg::Value(Value::Null)) { Ok(SmolStr::default()) } else { call.string(arg) };
        let keyed = |name, test| {
            Ok::<_, GremlinError>(Test { subject: Subject::Key(key(name)?), predicate: Some(call.predicate(test)?) })
        };
        let any_of = |token| {
            let predicate = match call.args {
                [] => return Err(call.takes("values or a predicate")),
                [predicate @ Arg::Predicate(_)] => call.predicate(predicate)?,
                _ if token == T::Id => Predicate::within(call.flattened()?.into_iter().map(own_id).collect()),
                [value] => call.predicate(value)?,
                _ => Predicate::within(call.values()?),
            };
            Ok(vec![Test::token(token, predicate)])
        };
        let tests = match (call.name, call.args) {
            ("hasLabel", _) => any_of(T::Label)?,
            ("hasId", _) => any_of(T::Id)?,
            ("hasKey", _) => any_of(T::Key)?,
            ("hasValue", _) => any_of(T::Value)?,
            ("hasNot", [name]) => vec![Test { subject: Subject::MissingKey(key(name)?), predicate: None }],
            ("has", [name]) => vec![Test { subject: Subject::Key(key(name)?), predicate: None }],
            ("has", [Arg::Value(Value::Token(Token::T(token))), test]) => {
                vec![Test::token(*token, call.predicate(test)?)]
            }
            ("has", [name, test]) => vec![keyed(name, test)?],
            ("has", [label, name, test]) => vec![Test::token(T::Label, call.predicate(label)?), keyed(name, test)?],
            _ => return Err(call.takes("a key, a key and a value, or a label, a key and a value")),
        };
        Ok(Self { tests })
    }
}

/// Whether the call compiles to a [`Has`].
pub(crate) fn is_plain_test(call: &yanus_gremlin_lang::Instruction) -> bool {
    call.name.starts_with("has") && !call.args.iter().any(|arg| matches!(arg, Arg::Traversal(_)))
}

fn own_id(value: Value) -> Value {
    match value {
        Value::Vertex(vertex) => vertex.id.clone(),
        Value::Edge(edge) => edge.id.clone(),
        id => id,
    }
}

impl Test {
    fn token(token: T, predicate: Predicate) -> Self {
        let on_text = token == T::Id && {
            let operands = predicate.operands().concat();
            operands.iter().any(|id| id.as_str().is_some())
                && operands.iter().all(|id| id.as_str().is_some() || id.is_null())
        };
        Self { subject: if on_text { Subject::IdText } else { Subject::Token(token) }, predicate: Some(predicate) }
    }

    pub(crate) fn has_key(key: SmolStr) -> Self {
        Self { subject: Subject::Key(key), predicate: None }
    }

    /// The tests that a condition comes to, if it is made of `has()`, `and()` and `or()` alone.
    pub(crate) fn all_of(condition: &Condition) -> Option<Vec<Self>> {
        let each = |parts: &[Condition]| parts.iter().map(Self::all_of).collect::<Option<Vec<_>>>();
        match condition {
            Condition::Reaches { plan, start: None, end: None } => {
                plan.stages.iter().map(Self::of_stage).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
            Condition::And(parts) => each(parts).map(|all| all.concat()),
            Condition::Or(parts) => Some(vec![Self { subject: Subject::AnyOf(each(parts)?), predicate: None }]),
            _ => None,
        }
    }

    /// Likewise for a step.
    pub(crate) fn of_stage(stage: &crate::plan::Stage) -> Option<Vec<Self>> {
        let nested = || Self::all_of(&stage.get::<super::filter::Filter>()?.0);
        stage.get::<Has>().map(|has| has.tests.clone()).or_else(nested)
    }

    /// The predicate, with its operands converted as the values of a declared key are.
    pub(crate) fn predicate(&self, txn: &Transaction) -> Option<Cow<'_, Predicate>> {
        let predicate = self.predicate.as_ref()?;
        let data_type = if let Subject::Key(key) = &self.subject { txn.data_type(key) } else { None };
        Some(match data_type.filter(|&data_type| data_type != DataType::Any) {
            Some(data_type) => {
                Cow::Owned(predicate.converted(&|value| data_type.convert(value).unwrap_or_else(|| value.clone())))
            }
            None => Cow::Borrowed(predicate),
        })
    }

    pub(crate) fn alternatives(&self) -> Option<&[Value]> {
        self.predicate.as_ref()?.alternatives()
    }

    /// For a test that is not on a key.
    pub(crate) fn holds(&self, value: &Value) -> bool {
        self.predicate.as_ref().is_none_or(|predicate| predicate.test(value))
    }

    /// Whether each of `values`, all elements or properties, passes.
    pub(crate) async fn passes(&self, run: &mut Run<'_>, values: &[&Value]) -> Result<Vec<bool>> {
        match &self.subject {
            Subject::Key(key) | Subject::MissingKey(key) => {
                let wants_missing = matches!(self.subject, Subject::MissingKey(_));
                let (predicate, mut passed) = (self.predicate(run.txn), vec![wants_missing; values.len()]);
                let visit = |index: usize, found: &[Value]| {
                    passed[index] = any_holds(predicate.as_deref(), found) != wants_missing
                };
                run.visit_values(values.iter().copied(), key, visit).await?;
                Ok(passed)
            }
            Subject::Token(token) => Ok(run
                .tokens(values, *token)
                .await?
                .iter()
                .map(|found| found.as_ref().is_some_and(|found| self.holds(found)))
                .collect()),
            Subject::AnyOf(alternatives) => {
                let mut passed = vec![false; values.len()];
                for tests in alternatives {
                    let mut open: Vec<usize> = (0..values.len()).filter(|&index| !passed[index]).collect();
                    for test in tests {
                        let tested: Vec<&Value> = open.iter().map(|&index| values[index]).collect();
                        keep_where(&mut open, Box::pin(test.passes(run, &tested)).await?);
                    }
                    open.into_iter().for_each(|index| passed[index] = true);
                }
                Ok(passed)
            }
            Subject::IdText => {
                let ids = run.tokens(values, T::Id).await?;
                Ok(ids.into_iter().map(|id| id.is_some_and(|id| self.holds(&id.to_string().into()))).collect())
            }
        }
    }

    /// The same test on bare vertices, which is the inner loop of a scan.
    pub(crate) async fn keep_vertices(&self, run: &mut Run<'_>, vertices: &mut Vec<VertexNumber>) -> Result<()> {
        let (Subject::Key(key), false) =
            (&self.subject, matches!(&self.subject, Subject::Key(key) if key.starts_with('~')))
        else {
            let values: Vec<_> = vertices.iter().copied().map(Value::VertexRef).collect();
            keep_where(vertices, Box::pin(self.passes(run, &values.iter().collect::<Vec<_>>())).await?);
            return Ok(());
        };
        let (predicate, mut kept, mut count) = (self.predicate(run.txn), vertices.clone(), 0);
        let predicate = predicate.as_deref();
        if let Some(key) = run.key_id(key).await? {
            // Writes every vertex and counts only those that pass, so that the outcome is not a branch to predict.
            let visit = |index: usize, found: &[Value]| {
                kept[count] = vertices[index];
                count += usize::from(any_holds(predicate, found));
            };
            run.txn.vertex_values(vertices, key, visit).await?;
        }
        kept.truncate(count);
        *vertices = kept;
        Ok(())
    }
}

#[inline]
fn any_holds(predicate: Option<&Predicate>, values: &[Value]) -> bool {
    match (predicate, values) {
        (Some(predicate), [only]) => predicate.test(only),
        (Some(predicate), _) => values.iter().any(|value| predicate.test(value)),
        (None, _) => !values.is_empty(),
    }
}

impl Step for Has {
    transform!(Traits::FILTER);

    fn reads(&self, lookahead: &mut Lookahead) {
        lookahead.add_keys(self.tests.iter().filter_map(|test| match &test.subject {
            Subject::Key(key) | Subject::MissingKey(key) => Some(key.clone()),
            Subject::Token(_) | Subject::IdText | Subject::AnyOf(_) => None,
        }));
    }
}

#[async_trait]
impl Transform for Has {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        use Value::{Edge, EdgeRef, Property, Vertex, VertexProperty, VertexPropertyRef, VertexRef};
        let testable = |value: &Value| {
            matches!(
                value,
                VertexRef(_)
                    | EdgeRef(_)
                    | VertexPropertyRef(_)
                    | Vertex(_)
                    | Edge(_)
                    | VertexProperty(_)
                    | Property(_)
            )
        };
        if let Some(row) = batch.iter().find(|row| !testable(&row.value)) {
            let found = row.value.type_name();
            return Err(GremlinError::Evaluation(format!(
                "Traverser to has() must be of type Property or Element, not {found}"
            )));
        }
        for test in &self.tests {
            let passed = test.passes(run, &batch.iter().map(|row| &row.value).collect::<Vec<_>>()).await?;
            keep_where(batch, passed);
        }
        Ok(())
    }
}
