//! `has()` and its kin.

use yanus_graph_codec::{T, Token, VertexNumber};
use yanus_gremlin_lang::Arg;

use super::prelude::*;
use crate::exec::keep_where;
use crate::plan::Lookahead;
use crate::predicate::Predicate;

pub(crate) struct Has {
    pub(crate) tests: Vec<Test>,
}

pub(crate) struct Test {
    pub(crate) subject: Subject,
    /// `None` holds for any value.
    predicate: Option<Predicate>,
}

pub(crate) enum Subject {
    /// Passes if any value of the key does.
    Key(SmolStr),
    MissingKey(SmolStr),
    Token(T),
    /// The id as text, which is what a predicate on strings tests.
    IdText,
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

    pub(crate) fn label(label: SmolStr) -> Self {
        Self::token(T::Label, Predicate::Equal(label.into()))
    }

    pub(crate) fn alternatives(&self) -> Option<&[Value]> {
        self.predicate.as_ref()?.alternatives()
    }

    #[inline]
    fn holds(&self, value: &Value) -> bool {
        self.predicate.as_ref().is_none_or(|predicate| predicate.test(value))
    }

    /// Whether each of `values`, all elements or properties, passes.
    pub(crate) async fn passes(&self, run: &mut Run<'_>, values: &[&Value]) -> Result<Vec<bool>> {
        match &self.subject {
            Subject::Key(key) | Subject::MissingKey(key) => {
                let wants_missing = matches!(self.subject, Subject::MissingKey(_));
                let mut passed = vec![wants_missing; values.len()];
                let visit = |index: usize, found: &[Value]| {
                    passed[index] = found.iter().any(|value| self.holds(value)) != wants_missing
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
            Subject::IdText => {
                let ids = run.tokens(values, T::Id).await?;
                Ok(ids.into_iter().map(|id| id.is_some_and(|id| self.holds(&id.to_string().into()))).collect())
            }
        }
    }

    /// The same test on bare vertices, which is the inner loop of a scan.
    pub(crate) async fn keep_vertices(&self, run: &mut Run<'_>, vertices: &mut Vec<VertexNumber>) -> Result<()> {
        let Subject::Key(key) = &self.subject else {
            let values: Vec<_> = vertices.iter().copied().map(Value::VertexRef).collect();
            keep_where(vertices, Box::pin(self.passes(run, &values.iter().collect::<Vec<_>>())).await?);
            return Ok(());
        };
        let (mut kept, mut count) = (vertices.clone(), 0);
        if let Some(key) = run.key_id(key).await? {
            // Writes every vertex and counts only those that pass, so that the outcome is not a branch to predict.
            let visit = |index: usize, found: &[Value]| {
                kept[count] = vertices[index];
                count += usize::from(if let [only] = found {
                    self.holds(only)
                } else {
                    found.iter().any(|value| self.holds(value))
                });
            };
            run.txn.vertex_values(vertices, key, visit).await?;
        }
        kept.truncate(count);
        *vertices = kept;
        Ok(())
    }
}

impl Step for Has {
    transform!(Traits::FILTER);

    fn reads(&self, lookahead: &mut Lookahead) {
        lookahead.add_keys(self.tests.iter().filter_map(|test| match &test.subject {
            Subject::Key(key) | Subject::MissingKey(key) => Some(key.clone()),
            Subject::Token(_) | Subject::IdText => None,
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
