//! `values`, `properties`, and the steps that turn an element into a map.

use std::sync::Arc;

use yanus_graph_codec::{Direction, Map, T};
use yanus_gremlin_lang::Arg;

use super::filter::Condition;
use super::map::Function;
use super::prelude::*;
use crate::exec::{OwnedProperty, PropertyForm, keep_where, replace_values};
use crate::plan::Lookahead;

pub(crate) struct Properties {
    keys: Option<Vec<SmolStr>>,
    form: PropertyForm,
}

impl Properties {
    pub(crate) fn compile(form: PropertyForm, call: Call<'_>) -> Result<Self> {
        Ok(Self { keys: call.names()?, form })
    }
}

impl Step for Properties {
    transform!(Traits::PER_TRAVERSER);

    fn reads(&self, lookahead: &mut Lookahead) {
        lookahead.add_keys(self.keys.iter().flatten().cloned());
    }
}

#[async_trait]
impl Transform for Properties {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let (paths, mut out) = (run.paths, Batch::with_capacity(batch.len()));
        let values = batch.iter().map(|row| &row.value);
        if let (Some([key]), PropertyForm::Value) = (self.keys.as_deref(), self.form)
            && values.clone().all(|value| matches!(value, Value::VertexRef(_)))
        {
            // The commonest case needs neither names nor sorting.
            let spread = |index: usize, found: &[Value]| {
                out.extend(found.iter().map(|value| batch[index].split(value.clone(), paths)))
            };
            run.visit_values(values, key, spread).await?;
        } else {
            let step = if self.form == PropertyForm::Value { "values" } else { "properties" };
            let found =
                Box::pin(run.properties(step, &values.collect::<Vec<_>>(), self.keys.as_deref(), self.form)).await?;
            out.extend(found.into_iter().map(|property| batch[property.index].split(property.value, paths)));
        }
        *batch = out;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Values,
    Properties,
    Element,
}

/// The bits of `WithOptions`, and the token that each adds.
const TOKEN_BITS: [(i64, T); 4] = [(1, T::Id), (2, T::Label), (4, T::Key), (8, T::Value)];
const ALL_TOKENS: i64 = 15;
const TOKENS_OPTION: &str = "~tinkerpop.valueMap.tokens";

pub(crate) struct PropertyMap {
    shape: Shape,
    keys: Option<Vec<SmolStr>>,
    tokens: i64,
    by: Option<By>,
    /// What a strategy asks of each property.
    visible: Option<Condition>,
}

impl PropertyMap {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let (shape, with_tokens, args) = match (call.name, call.args) {
            ("valueMap", [Arg::Value(Value::Bool(with_tokens)), keys @ ..]) => (Shape::Values, *with_tokens, keys),
            ("valueMap", keys) => (Shape::Values, false, keys),
            ("propertyMap", keys) => (Shape::Properties, false, keys),
            (_, keys) => (Shape::Element, true, keys),
        };
        Ok(Self {
            shape,
            keys: Call { args, ..call }.names()?,
            tokens: if with_tokens { ALL_TOKENS } else { 0 },
            by: None,
            visible: compiler.property_visibility()?,
        })
    }

    async fn add_tokens(&self, run: &mut Run<'_>, values: &[&Value], maps: &mut [Map]) -> Result<()> {
        for (_, token) in TOKEN_BITS.into_iter().filter(|(bit, _)| self.tokens & bit != 0) {
            let found = run.tokens(values, token).await?;
            for ((map, value), found) in maps.iter_mut().zip(values).zip(found) {
                // A vertex property shows its key instead.
                let hidden = token == T::Label && matches!(value, Value::VertexPropertyRef(_));
                map.extend(found.filter(|_| !hidden).map(|found| (token.into(), found)));
            }
        }
        Ok(())
    }

    /// Adds the id and label of both ends of each edge.
    async fn add_ends(run: &mut Run<'_>, values: &[&Value], maps: &mut [Map]) -> Result<()> {
        let mut places = Vec::new();
        let mut ends = Vec::new();
        for (index, value) in values.iter().enumerate() {
            if let Value::EdgeRef(edge) = value {
                places.extend([(index, Direction::In), (index, Direction::Out)]);
                ends.extend([edge.in_vertex(), edge.out_vertex()].map(Value::VertexRef));
            }
        }
        run.txn.detach(&mut ends, yanus_graph::Detail::IdAndLabel).await?;
        let ends: Vec<&Value> = ends.iter().collect();
        let (ids, labels) = (run.required_tokens(&ends, T::Id).await?, run.required_tokens(&ends, T::Label).await?);
        for ((index, direction), (id, label)) in places.into_iter().zip(ids.into_iter().zip(labels)) {
            maps[index].insert(direction.into(), Value::map([(T::Id, id), (T::Label, label)]));
        }
        Ok(())
    }

    async fn expect_reads(&self, run: &mut Run<'_>, values: &[&Value]) -> Result<()> {
        let mut lookahead = Lookahead::default();
        match &self.keys {
            Some(keys) => lookahead.add_keys(keys.iter().cloned()),
            None => lookahead.all_keys = true,
        }
        lookahead.fetch(run, values).await
    }
}

impl Step for PropertyMap {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.by).into_iter().chain(self.visible.iter_mut().flat_map(Condition::plans)).collect()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        match (self.shape, call.name, call.args) {
            (Shape::Element, ..) => return Err(call.misplaced()),
            (_, "with", [Arg::Value(option), choices @ ..]) if option.as_str() == Some(TOKENS_OPTION) => {
                self.tokens = match choices {
                    _ if self.shape == Shape::Properties => 0,
                    [] | [Arg::Value(Value::Bool(true))] => ALL_TOKENS,
                    [Arg::Value(Value::Bool(false))] => 0,
                    _ => self.tokens | Call { args: choices, ..call }.integers::<1>()?[0],
                };
            }
            _ => By::set_once(&mut self.by, "valueMap()/propertyMap()", call, compiler)?,
        }
        Ok(())
    }
}

#[async_trait]
impl Transform for PropertyMap {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let values: Vec<&Value> = batch.iter().map(|row| &row.value).collect();
        if self.tokens != 0 && run.txn.is_remote() {
            Box::pin(self.expect_reads(run, &values)).await?;
        }
        let (step, form) = match self.shape {
            Shape::Values => ("valueMap", PropertyForm::Value),
            Shape::Properties => ("propertyMap", PropertyForm::Property),
            Shape::Element => ("elementMap", PropertyForm::Value),
        };
        let read_as = if self.visible.is_some() { PropertyForm::Property } else { form };
        let mut properties = run.properties(step, &values, self.keys.as_deref(), read_as).await?;
        if let Some(visible) = &self.visible {
            Box::pin(keep_visible(run, scope, visible, &mut properties, form)).await?;
        }
        let capacity = properties.len().div_ceil(batch.len()) + if self.tokens == 0 { 0 } else { 2 };
        let mut maps: Vec<Map> =
            batch.iter().map(|_| Map::with_capacity_and_hasher(capacity, Default::default())).collect();
        if self.tokens != 0 {
            Box::pin(self.add_tokens(run, &values, &mut maps)).await?;
        }
        if self.shape == Shape::Element && values.iter().any(|value| matches!(value, Value::EdgeRef(_))) {
            Box::pin(Self::add_ends(run, &values, &mut maps)).await?;
        }
        for OwnedProperty { index, key, value } in properties {
            if self.shape == Shape::Element || !matches!(values[index], Value::VertexRef(_)) {
                maps[index].insert(key.into(), value);
            } else if let Value::List(list) =
                maps[index].entry(key.into()).or_insert_with(|| Value::List(Arc::default()))
            {
                Arc::make_mut(list).push(value);
            }
        }
        if let Some(by) = &self.by {
            let all = maps.iter().flat_map(Map::values).cloned().collect();
            let mut results = Box::pin(by.evaluate_values(run, scope, all)).await?.into_iter();
            for map in &mut maps {
                map.retain(|_, value| {
                    results.next().flatten().filter(|result| !result.is_null()).map(|result| *value = result).is_some()
                });
            }
        }
        replace_values(batch, maps.into_iter().map(|map| Some(map.into())), run.paths);
        Ok(())
    }
}

/// Takes whole properties, and leaves those that pass in the wanted form.
async fn keep_visible(
    run: &mut Run<'_>,
    scope: &Scope,
    visible: &Condition,
    properties: &mut Vec<OwnedProperty>,
    form: PropertyForm,
) -> Result<()> {
    let rows: Batch =
        properties.iter().map(|property| Traverser::fresh(property.value.clone(), 0, run.paths)).collect();
    if form == PropertyForm::Value {
        let values = run.required_tokens(&rows.iter().map(|row| &row.value).collect::<Vec<_>>(), T::Value).await?;
        properties.iter_mut().zip(values).for_each(|(property, value)| property.value = value);
    }
    keep_where(properties, visible.test(run, scope, &rows).await?);
    Ok(())
}

/// `element()`: what a property belongs to.
pub(crate) fn owner() -> Function {
    Function::new(|value| match value {
        Value::VertexPropertyRef(property) => Ok(Some(Value::VertexRef(property.vertex))),
        Value::Property(property) if !property.owner.is_null() => Ok(Some(property.owner.clone())),
        other => Err(GremlinError::wrong_type("element", "a property of this graph", other)),
    })
}
