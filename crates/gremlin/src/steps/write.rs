//! `addV`, `addE`, `property` and `drop`. The scheduler hands all but `drop` one traverser at a time.

use yanus_graph::{DEFAULT_VERTEX_LABEL, NewProperty};
use yanus_graph_codec::{Cardinality, Id, T, Token, VertexNumber};
use yanus_gremlin_lang::Arg;

use super::prelude::*;
use super::scan::id_of;
use super::select::{Label, select_label};
use crate::plan::Lookahead;

/// Keys and values, each of which may be a traversal.
#[derive(Default)]
struct Pairs(Vec<[By; 2]>);

/// Evaluated [`Pairs`], with the tokens set apart.
#[derive(Default)]
struct Given {
    id: Option<Id>,
    label: Option<SmolStr>,
    properties: Vec<(SmolStr, Value)>,
}

impl Pairs {
    fn plans(&mut self) -> Vec<&mut Plan> {
        By::plans(self.0.iter_mut().flatten())
    }

    async fn evaluate(&self, run: &mut Run<'_>, scope: &Scope, row: &Traverser) -> Result<Given> {
        let mut given = Given::default();
        for [key, value] in &self.0 {
            let (key, value) = (key.required(run, scope, row).await?, value.required(run, scope, row).await?);
            let twice = match (key, value) {
                (Value::Token(Token::T(T::Id)), id) => given.id.replace(new_id(&id)?).map(|_| T::Id),
                (Value::Token(Token::T(T::Label)), label) => {
                    given.label.replace(text(label, "a label")?).map(|_| T::Label)
                }
                (key, value) => {
                    given.properties.push((text(key, "a property key")?, value));
                    None
                }
            };
            if let Some(token) = twice {
                return Err(GremlinError::Evaluation(format!(
                    "T.{} has already been set and cannot be overridden",
                    token.name()
                )));
            }
        }
        Ok(given)
    }
}

impl Given {
    fn borrowed(&self) -> Vec<(&str, Value)> {
        self.properties.iter().map(|(key, value)| (key.as_str(), value.clone())).collect()
    }
}

pub(super) fn new_id(id: &Value) -> Result<Id> {
    let unfit = || GremlinError::Evaluation(format!("an id is an integer, a string or a UUID, not {}", id.type_name()));
    Id::from_value(id).ok_or_else(unfit)
}

fn text(value: Value, what: &str) -> Result<SmolStr> {
    match value {
        Value::String(text) => Ok(text),
        other => Err(GremlinError::Evaluation(format!("{what} must be a string, not {}", other.type_name()))),
    }
}

/// The pairs of a new element, starting with the label in `call` if it has one.
fn labelled(call: Call<'_>, compiler: &mut Compiler) -> Result<Pairs> {
    Ok(Pairs(match call.args {
        [] | [Arg::Value(Value::Null)] => Vec::new(),
        [label] => vec![[By::Constant(T::Label.into()), By::operand(call, label, compiler)?]],
        _ => return Err(call.takes("a label")),
    }))
}

pub(crate) struct AddVertex(Pairs);

impl AddVertex {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        labelled(call, compiler).map(Self)
    }
}

impl Step for AddVertex {
    transform!(Traits::WRITES);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.0.plans()
    }
}

#[async_trait]
impl Transform for AddVertex {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        for row in batch {
            let Given { id, label, properties } = self.0.evaluate(run, scope, row).await?;
            let vertex = run.txn.add_vertex(label.as_deref().unwrap_or(DEFAULT_VERTEX_LABEL), id).await?;
            for (key, value) in properties {
                // An undeclared key that is given twice to a new vertex keeps both values.
                let cardinality = run.txn.default_cardinality(&key).unwrap_or(Cardinality::List);
                let property = NewProperty { cardinality, ..NewProperty::single(&key, value) };
                run.txn.set_vertex_property(vertex, property).await?;
            }
            row.move_to(Value::VertexRef(vertex), run.paths);
        }
        Ok(())
    }
}

pub(crate) struct AddEdge {
    pairs: Pairs,
    /// An end that is not given is the traverser's vertex.
    from: By,
    to: By,
}

impl AddEdge {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let pairs = labelled(call, compiler)?;
        if pairs.0.is_empty() {
            return Err(call.takes("a label"));
        }
        Ok(Self { pairs, from: By::Identity, to: By::Identity })
    }

    async fn end(
        end: &By,
        name: &str,
        label: &str,
        run: &mut Run<'_>,
        scope: &Scope,
        row: &Traverser,
    ) -> Result<VertexNumber> {
        let found = match end.evaluate(run, scope, std::slice::from_ref(row)).await?.pop().flatten() {
            Some(Value::VertexRef(vertex)) => Some(vertex),
            Some(id) => run.txn.find_vertices(id_of(&id).as_slice()).await?.pop().flatten(),
            None => None,
        };
        found.ok_or_else(|| {
            let fault = "must resolve to a Vertex or the ID of a Vertex present in the graph";
            GremlinError::Evaluation(format!("The value given to addE({label}).{name}() {fault}"))
        })
    }
}

impl Step for AddEdge {
    transform!(Traits::WRITES);

    fn children(&mut self) -> Vec<&mut Plan> {
        let mut plans = self.pairs.plans();
        plans.extend(By::plans([&mut self.from, &mut self.to]));
        plans
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        let end = match call.name {
            "from" => &mut self.from,
            "to" => &mut self.to,
            _ => return Err(call.misplaced()),
        };
        *end = match call.args {
            [Arg::Value(label @ Value::String(_))] => By::Plan(select_label(label.clone(), compiler)),
            [vertex] => By::operand(call, vertex, compiler)?,
            _ => return Err(call.takes("a label, a vertex or a traversal")),
        };
        Ok(())
    }

    fn reads(&self, lookahead: &mut Lookahead) {
        lookahead.add_keys([]);
    }
}

#[async_trait]
impl Transform for AddEdge {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        for row in batch {
            let given = self.pairs.evaluate(run, scope, row).await?;
            let label = given.label.as_deref().unwrap_or_default();
            let to = Self::end(&self.to, "to", label, run, scope, row).await?;
            let from = Self::end(&self.from, "from", label, run, scope, row).await?;
            let edge = run.txn.add_edge(from, label, to, given.id.clone(), &given.borrowed()).await?;
            row.move_to(Value::EdgeRef(edge), run.paths);
        }
        Ok(())
    }
}

/// Compiles `property()`. Right after `addV` or `addE` it mostly becomes part of that step, as in TinkerPop: that is
/// how an id gets there, and a traversal in it then starts from the traverser before the new element.
pub(crate) fn add_property(plan: &mut Plan, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
    let (cardinality, rest) =
        call.leading(|token| if let Token::Cardinality(cardinality) = token { Some(cardinality) } else { None });
    let mut add = |cardinality, args: &[Arg]| add_one_property(plan, cardinality, Call { args, ..call }, compiler);
    match rest.args {
        [Arg::Value(Value::Null)] => Ok(()),
        [Arg::Value(Value::Map(map))] => map
            .iter()
            .try_for_each(|(key, value)| add(cardinality, &[Arg::Value(key.clone()), Arg::Value(value.clone())])),
        [Arg::Map(entries)] => entries.iter().try_for_each(|(key, value)| {
            let (own, inner) = cardinality_value(value).unzip();
            add(own.or(cardinality), &[Arg::Value(key.clone()), inner.unwrap_or(value).clone()])
        }),
        args => add(cardinality, args),
    }
}

/// Reads `Cardinality.list(x)` and its kin.
pub(super) fn cardinality_value(arg: &Arg) -> Option<(Cardinality, &Arg)> {
    let Arg::Traversal(traversal) = arg else { return None };
    let source = traversal.sources.first().filter(|source| source.name == "CardinalityValueTraversal")?;
    let [Arg::Value(name), value] = source.args.as_slice() else { return None };
    let is_named =
        |cardinality: &&Cardinality| name.as_str() == Some(cardinality.name()) || *name == Value::from(**cardinality);
    Some((*Cardinality::ALL.iter().find(is_named)?, value))
}

fn add_one_property(
    plan: &mut Plan,
    cardinality: Option<Cardinality>,
    call: Call<'_>,
    compiler: &mut Compiler,
) -> Result<()> {
    let (pairs @ [_, ..], []) = call.args.as_chunks::<2>() else {
        return Err(call.takes("a key and a value, and then pairs of them"));
    };
    let compile =
        |[key, value]: &[Arg; 2]| Ok([By::operand(call, key, compiler)?, By::operand(call, value, compiler)?]);
    let mut meta: Vec<[By; 2]> = pairs.iter().map(compile).collect::<Result<_>>()?;
    let mut pair = meta.remove(0);
    if let (By::Constant(Value::Token(Token::T(T::Id))), Some(key)) = (&pair[0], compiler.id_key()) {
        pair[0] = By::Constant(key.into());
    }
    if !matches!(pair[0], By::Constant(Value::Token(_))) {
        meta.extend(compiler.property_partition().map(|(key, value)| [key.into(), value].map(By::Constant)));
    }

    let maker =
        plan.stages.iter_mut().rfind(|stage| stage.get::<SetProperty>().is_none() && stage.get::<Label>().is_none());
    if let Some(stage) = maker {
        let is_plain_key = matches!(pair[0], By::Constant(Value::String(_)));
        let pairs = if stage.get::<AddEdge>().is_some() {
            if cardinality.is_some_and(|cardinality| cardinality != Cardinality::Single) {
                return Err(GremlinError::Invalid(
                    "Multi-property cardinality can only be set for a Vertex, not in addE()".into(),
                ));
            }
            stage.get_mut::<AddEdge>().map(|add| &mut add.pairs)
        } else {
            stage
                .get_mut::<AddVertex>()
                .filter(|_| meta.is_empty() && !(is_plain_key && cardinality.is_some()))
                .map(|add| &mut add.0)
        };
        if let Some(pairs) = pairs {
            pairs.0.push(pair);
            stage.refresh_traits();
            return Ok(());
        }
    }
    plan.push(SetProperty { cardinality, pair, meta: Pairs(meta) });
    Ok(())
}

pub(crate) struct SetProperty {
    cardinality: Option<Cardinality>,
    pair: [By; 2],
    meta: Pairs,
}

impl SetProperty {
    pub(crate) fn constant(key: SmolStr, value: Value) -> Self {
        Self { cardinality: None, pair: [key.into(), value].map(By::Constant), meta: Pairs::default() }
    }
}

impl Step for SetProperty {
    transform!(Traits::WRITES | Traits::KEEPS_VALUE);

    fn children(&mut self) -> Vec<&mut Plan> {
        let mut plans = self.meta.plans();
        plans.extend(By::plans(&mut self.pair));
        plans
    }

    fn reads(&self, lookahead: &mut Lookahead) {
        lookahead.changes = true;
        lookahead.add_keys(if let By::Constant(Value::String(key)) = &self.pair[0] { Some(key.clone()) } else { None });
    }
}

#[async_trait]
impl Transform for SetProperty {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        for row in batch {
            let key = match self.pair[0].required(run, scope, row).await? {
                Value::Token(Token::T(token)) => {
                    return Err(GremlinError::Evaluation(format!(
                        "T.{} is immutable on existing elements",
                        token.name()
                    )));
                }
                key => text(key, "a property key")?,
            };
            let value = self.pair[1].required(run, scope, row).await?;
            match (&row.value, self.cardinality) {
                (Value::VertexRef(vertex), cardinality) => {
                    let meta = self.meta.evaluate(run, scope, row).await?;
                    let cardinality = cardinality.or(run.txn.default_cardinality(&key)).unwrap_or(Cardinality::Single);
                    let property =
                        NewProperty { cardinality, key: &key, value, id: meta.id.clone(), meta: meta.borrowed() };
                    run.txn.set_vertex_property(*vertex, property).await?;
                }
                (Value::EdgeRef(_) | Value::VertexPropertyRef(_), Some(_)) => {
                    return Err(GremlinError::Evaluation(format!(
                        "Property cardinality can only be set for a Vertex, not for key: {key}"
                    )));
                }
                (owner, _) => set_field(run, "property", owner, &key, value).await?,
            }
        }
        Ok(())
    }
}

/// Sets, or with null removes, a property of an edge or of a vertex property.
async fn set_field(run: &mut Run<'_>, step: &str, owner: &Value, key: &str, value: Value) -> Result<()> {
    match owner {
        Value::EdgeRef(edge) => Ok(run.txn.set_edge_property(edge.number(), key, value).await?),
        Value::VertexPropertyRef(property) => Ok(run.txn.set_meta_property(property, key, value).await?),
        other => Err(GremlinError::wrong_type(step, "an element of this graph", other)),
    }
}

/// Under `ElementIdStrategy`, sets the id key of a new element to a random UUID, unless it has a value.
pub(crate) struct EnsureId(pub(crate) SmolStr);

impl Step for EnsureId {
    transform!(Traits::WRITES | Traits::KEEPS_VALUE);
}

#[async_trait]
impl Transform for EnsureId {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let ids = By::Key(self.0.clone()).evaluate(run, scope, batch).await?;
        for (row, _) in batch.iter().zip(ids).filter(|(_, id)| id.is_none()) {
            let id = Value::from(uuid::Uuid::new_v4().to_string());
            match &row.value {
                Value::VertexRef(vertex) => {
                    run.txn.set_vertex_property(*vertex, NewProperty::single(&self.0, id)).await?
                }
                edge => set_field(run, "addE", edge, &self.0, id).await?,
            }
        }
        Ok(())
    }
}

pub(crate) struct DropStep;

impl Step for DropStep {
    transform!(Traits::WRITES | Traits::BLIND);
}

#[async_trait]
impl Transform for DropStep {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let (mut vertices, mut edges) = (Vec::new(), Vec::new());
        for row in std::mem::take(batch) {
            match &row.value {
                Value::VertexRef(vertex) => vertices.push(*vertex),
                Value::EdgeRef(edge) => edges.push(edge.number()),
                Value::VertexPropertyRef(property) => run.txn.drop_vertex_property(property).await?,
                Value::Property(property) => {
                    set_field(run, "drop", &property.owner, &property.key, Value::Null).await?
                }
                // An argument that the graph does not have.
                Value::Vertex(_) | Value::Edge(_) => {}
                other => return Err(GremlinError::wrong_type("drop", "an element or a property", other)),
            }
        }
        run.txn.drop_edges(&edges).await?;
        if !vertices.is_empty() {
            run.txn.drop_vertices(&vertices).await?;
        }
        Ok(())
    }
}
