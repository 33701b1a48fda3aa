//! What a step asks of each traverser: a `by()` modulator, or an argument that may be a traversal.

use smol_str::SmolStr;
use yanus_graph_codec::{Column, GType, T, Token, Value};
use yanus_gremlin_lang::{Arg, Instruction};

use super::{Call, Compiler, Plan};
use crate::exec::{Run, Scope, Traverser};
use crate::predicate::Predicate;
use crate::steps::branch::Branch;
use crate::steps::collections::column_of;
use crate::steps::filter::Condition;
use crate::steps::map::Map;
use crate::{GremlinError, Result};

#[derive(Default)]
pub(crate) enum By {
    #[default]
    Identity,
    Key(SmolStr),
    Token(T),
    Column(Column),
    Constant(Value),
    /// Its first result.
    Plan(Plan),
    /// Null where the modulator has no value.
    OrNull(Box<By>),
}

impl By {
    /// From a `by()` call.
    pub(crate) fn modulator(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        if call.name != "by" {
            return Err(call.misplaced());
        }
        Ok(Self::from_args(call, compiler)?.productive(compiler))
    }

    /// As `ProductiveByStrategy` would have it.
    pub(crate) fn productive(self, compiler: &Compiler) -> Self {
        match (&compiler.strategies.productive, &self) {
            (Some(exempt), Self::Key(key)) if exempt.contains(&key.into()) => self,
            (Some(_), Self::Key(_) | Self::Plan(_)) => Self::OrNull(Box::new(self)),
            _ => self,
        }
    }

    /// The value of a key, unless a strategy hides it.
    pub(crate) fn key(key: SmolStr, compiler: &mut Compiler) -> Result<Self> {
        if compiler.property_visibility()?.is_none() {
            return Ok(Self::Key(key));
        }
        let visible = compiler.chain(&[Instruction::new("values", vec![key.clone().into()])], false)?;
        let is_vertex = Condition::Is(Predicate::TypeOf(GType::Vertex));
        Ok(Self::Plan(Plan::of(Branch::either(is_vertex, visible, Plan::of(Map(Self::Key(key)))))))
    }

    pub(crate) fn from_args(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        Ok(match call.args {
            [] => Self::Identity,
            [Arg::Value(Value::String(key))] => Self::key(key.clone(), compiler)?,
            [Arg::Value(Value::Token(Token::T(token)))] => Self::Token(*token),
            [Arg::Value(Value::Token(Token::Column(column)))] => Self::Column(*column),
            [Arg::Traversal(child)] => Self::Plan(compiler.child(child)?),
            _ => return Err(call.takes("a key, a token or a traversal")),
        })
    }

    /// For a step that takes one `by()` at most. `step` starts the error's sentence.
    pub(crate) fn set_once(slot: &mut Option<Self>, step: &str, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        match slot.replace(Self::modulator(call, compiler)?) {
            None => Ok(()),
            Some(_) => Err(GremlinError::Invalid(format!("{step} step can only have one by modulator"))),
        }
    }

    /// From an argument that is a value or a traversal.
    pub(crate) fn operand(call: Call<'_>, arg: &Arg, compiler: &mut Compiler) -> Result<Self> {
        match arg {
            Arg::Value(value) => Ok(Self::Constant(value.clone())),
            Arg::Traversal(child) => compiler.child(child).map(Self::Plan),
            _ => Err(call.takes("values or traversals")),
        }
    }

    /// The child traversals among some modulators.
    pub(crate) fn plans<'a>(all: impl IntoIterator<Item = &'a mut Self>) -> Vec<&'a mut Plan> {
        all.into_iter().filter_map(Self::plan).collect()
    }

    fn plan(&mut self) -> Option<&mut Plan> {
        match self {
            Self::Plan(plan) => Some(plan),
            Self::OrNull(inner) => inner.plan(),
            _ => None,
        }
    }

    /// The modulator, or the identity where none was given.
    pub(crate) fn or_identity(by: &Option<Self>) -> &Self {
        static IDENTITY: By = By::Identity;
        by.as_ref().unwrap_or(&IDENTITY)
    }

    /// The value for each traverser, or `None` where there is none.
    pub(crate) async fn evaluate(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        rows: &[Traverser],
    ) -> Result<Vec<Option<Value>>> {
        let values = rows.iter().map(|row| &row.value);
        match self {
            Self::Identity => Ok(values.cloned().map(Some).collect()),
            Self::Constant(value) => Ok(vec![Some(value.clone()); rows.len()]),
            Self::Column(column) => values.map(|value| column_of(value, *column).map(Some)).collect(),
            Self::Token(token) => {
                Ok(run.required_tokens(&values.collect::<Vec<_>>(), *token).await?.into_iter().map(Some).collect())
            }
            Self::Key(key) => single_values(run, rows, key).await,
            Self::Plan(plan) => Box::pin(run.first_results(scope, plan, rows)).await,
            Self::OrNull(inner) => {
                let found = Box::pin(inner.evaluate(run, scope, rows)).await?;
                Ok(found.into_iter().map(|value| Some(value.unwrap_or_default())).collect())
            }
        }
    }

    /// Applies the modulator to values that are not traversers, such as the items of a path.
    pub(crate) async fn evaluate_values(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        values: Vec<Value>,
    ) -> Result<Vec<Option<Value>>> {
        if matches!(self, Self::Identity) {
            return Ok(values.into_iter().map(Some).collect());
        }
        let rows: Vec<_> = values.into_iter().map(|value| Traverser::fresh(value, 0, run.paths)).collect();
        self.evaluate(run, scope, &rows).await
    }

    /// As [`Self::evaluate_values`], skipping the values that are not there.
    pub(crate) async fn evaluate_present(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        mut values: Vec<Option<Value>>,
    ) -> Result<Vec<Option<Value>>> {
        if !matches!(self, Self::Identity) {
            let present = values.iter().flatten().cloned().collect();
            let results = self.evaluate_values(run, scope, present).await?;
            values.iter_mut().filter(|value| value.is_some()).zip(results).for_each(|(value, result)| *value = result);
        }
        Ok(values)
    }

    /// The value for one traverser, which must have one.
    pub(crate) async fn required(&self, run: &mut Run<'_>, scope: &Scope, row: &Traverser) -> Result<Value> {
        if let Self::Constant(value) = self {
            return Ok(value.clone());
        }
        let value = Box::pin(self.evaluate(run, scope, std::slice::from_ref(row))).await?.pop().flatten();
        value.ok_or_else(GremlinError::no_value)
    }
}

async fn single_values(run: &mut Run<'_>, rows: &[Traverser], key: &SmolStr) -> Result<Vec<Option<Value>>> {
    let start = |row: &Traverser| match &row.value {
        Value::VertexRef(_) | Value::EdgeRef(_) | Value::VertexPropertyRef(_) => Ok(None),
        Value::Vertex(_) | Value::Edge(_) | Value::VertexProperty(_) => Ok(None),
        Value::Map(map) | Value::Tree(map) => {
            Ok(Some(map.get(&Value::String(key.clone())).cloned().unwrap_or_default()))
        }
        other => Err(GremlinError::Evaluation(format!(
            "The by(\"{key}\") modulator can only be applied to a traverser that is an Element or a Map, not {}",
            other.type_name()
        ))),
    };
    let (mut found, mut several) = (Vec::with_capacity(rows.len()), false);
    for row in rows {
        found.push(start(row)?);
    }
    run.visit_values(rows.iter().map(|row| &row.value), key, |index, values| {
        found[index] = values.first().cloned();
        several |= values.len() > 1;
    })
    .await?;
    if several {
        return Err(GremlinError::Evaluation(format!(
            "Multiple properties exist for the provided key, use Vertex.properties({key})"
        )));
    }
    Ok(found)
}

/// `by()` modulators that are used in rotation.
#[derive(Default)]
pub(crate) struct Ring(Vec<By>);

impl Ring {
    pub(crate) fn push(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.0.push(By::modulator(call, compiler)?);
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn at(&self, position: usize) -> &By {
        position.checked_rem(self.0.len()).map_or(By::or_identity(&None), |index| &self.0[index])
    }

    pub(crate) fn plans(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.0)
    }
}
