//! `mergeV` and `mergeE`: the elements that fit a map, or else a new one made from it.
//!
//! Each traverser's search is a small plan of its own, so it uses whatever a `V().has(..)` would.

use std::sync::Arc;

use yanus_graph::{DEFAULT_VERTEX_LABEL, NameKind, NewProperty};
use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{self as codec, Cardinality, Direction, LabelId, Map, T, Token, VertexNumber};
use yanus_gremlin_lang::Arg;

use super::expand::{Expand, Target};
use super::has::Has;
use super::prelude::*;
use super::scan::{Scan, id_of};
use super::write::{cardinality_value, new_id};
use crate::Rewrites;
use crate::exec::Pipeline;

const DEFAULT_EDGE_LABEL: &str = "edge";
/// Each end of an edge, and the token that says to take it from an option.
const ENDS: [(Direction, codec::Merge); 2] = [(Direction::Out, codec::Merge::OutV), (Direction::In, codec::Merge::InV)];

pub(crate) struct Merge {
    kind: ElementKind,
    search: Source,
    on_create: Option<Source>,
    on_match: Option<Source>,
    /// In the order of [`ENDS`].
    ends: [Option<By>; 2],
    /// A key and value that every map gets.
    pub(crate) partition: Option<(SmolStr, Value)>,
    rewrites: Rewrites,
}

/// Where a map comes from, and how its values are set.
#[derive(Default)]
struct Source {
    map: By,
    cardinality: Option<Cardinality>,
    own_cardinalities: Vec<(Value, Cardinality)>,
}

impl Source {
    fn compile(call: Call<'_>, arg: &Arg, compiler: &mut Compiler) -> Result<Self> {
        let Arg::Map(entries) = arg else {
            return Ok(Self { map: By::operand(call, arg, compiler)?, ..Self::default() });
        };
        let (mut map, mut own_cardinalities) = (Map::default(), Vec::new());
        for (key, value) in entries {
            let (cardinality, inner) = cardinality_value(value).unzip();
            own_cardinalities.extend(cardinality.map(|cardinality| (key.clone(), cardinality)));
            map.insert(key.clone(), call.value(inner.unwrap_or(value))?.clone());
        }
        Ok(Self { map: By::Constant(map.into()), cardinality: None, own_cardinalities })
    }

    fn constant(&self) -> Option<&Map> {
        if let By::Constant(Value::Map(map)) = &self.map { Some(map) } else { None }
    }

    fn cardinality(&self, key: &Value) -> Option<Cardinality> {
        let own = self.own_cardinalities.iter().find(|(own, _)| own == key).map(|&(_, cardinality)| cardinality);
        own.or(self.cardinality)
    }
}

impl Merge {
    pub(crate) fn compile(kind: ElementKind, call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let search = match call.args {
            [] => Source::default(),
            [map] => Source::compile(call, map, compiler)?,
            _ => return Err(call.takes("a map or a traversal")),
        };
        let (ends, rewrites) = ([None, None], compiler.rewrites);
        let merge = Self { kind, search, on_create: None, on_match: None, ends, partition: None, rewrites };
        merge.check_constants().map(|()| merge)
    }

    fn name(&self) -> &'static str {
        if self.kind == ElementKind::Vertex { "mergeV" } else { "mergeE" }
    }

    fn check_constants(&self) -> Result<()> {
        let [search, create, update] =
            [Some(&self.search), self.on_create.as_ref(), self.on_match.as_ref()].map(|source| source?.constant());
        let checked = search.iter().chain(&create).try_for_each(|map| self.check(map));
        checked
            .and_then(|()| search.zip(create).map_or(Ok(()), |(search, create)| check_no_overrides(search, create)))
            .and_then(|()| update.map_or(Ok(()), check_update))
            .map_err(|error| GremlinError::Invalid(error.to_string()))
    }

    /// Checks a map that describes an element.
    fn check(&self, map: &Map) -> Result<()> {
        let name = self.name();
        map.iter().try_for_each(|(key, value)| {
            let fault = match (key, value) {
                (Value::String(key), _) => return Ok(NameKind::Key.check(key)?),
                (Value::Token(_), Value::Null) => format!("{name}() does not allow null Map values - check: {key}"),
                (Value::Token(Token::T(T::Id)), _) => return Ok(()),
                (Value::Token(Token::T(T::Label)), Value::String(label)) => {
                    return Ok(NameKind::VertexLabel.check(label)?);
                }
                (Value::Token(Token::T(T::Label)), other) => {
                    format!("{name}() expects the label to be a String, not {}", other.type_name())
                }
                _ => match ENDS.iter().find(|(end, _)| self.kind == ElementKind::Edge && *key == (*end).into()) {
                    Some((_, own)) if matches!(value, Value::Token(Token::Merge(token)) if token != own) => {
                        format!("Only Merge.{} may stand for Direction.{key}, not {value}", own.name())
                    }
                    Some(_) => return Ok(()),
                    None => format!("{name}() cannot take {key} as a key of its map"),
                },
            };
            Err(GremlinError::Evaluation(fault))
        })
    }

    /// The map for one traverser. Null counts as an empty one.
    async fn map(&self, source: &Source, run: &mut Run<'_>, scope: &Scope, row: &Traverser) -> Result<Map> {
        let mut map = match source.map.required(run, scope, row).await? {
            Value::Map(map) => Arc::unwrap_or_clone(map),
            Value::Null => Map::default(),
            other => return Err(GremlinError::wrong_type(self.name(), "a map", &other)),
        };
        map.extend(self.partition.clone().map(|(key, value)| (key.into(), value)));
        Ok(map)
    }

    /// The results for one traverser.
    async fn merge(&self, run: &mut Run<'_>, scope: &Scope, row: &Traverser) -> Result<Vec<Value>> {
        let mut map = self.map(&self.search, run, scope, row).await?;
        self.check(&map)?;
        let mut ends = [None, None];
        self.resolve_ends(run, scope, row, &map, &mut ends).await?;
        let found = match self.kind {
            ElementKind::Vertex => self.scan(ElementKind::Vertex, run, &map).await?,
            ElementKind::Edge => self.find_edges(run, &map, &ends).await?,
        };
        if let Some(source) = &self.on_match {
            for element in &found {
                let mut at_element = row.clone();
                at_element.value = element.clone();
                let update = self.map(source, run, scope, &at_element).await?;
                check_update(&update)?;
                set_properties(run, element, &update, source).await?;
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
        if let Some(source) = &self.on_create {
            let more = self.map(source, run, scope, row).await?;
            self.check(&more)?;
            check_no_overrides(&map, &more)?;
            self.resolve_ends(run, scope, row, &more, &mut ends).await?;
            map.extend(more);
        }
        Ok(vec![self.create(run, &map, ends).await?])
    }

    /// Fills in the ends that `map` names.
    async fn resolve_ends(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        row: &Traverser,
        map: &Map,
        ends: &mut [Option<End>; 2],
    ) -> Result<()> {
        for (((direction, token), option), end) in ENDS.into_iter().zip(&self.ends).zip(ends) {
            let Some(mut given) = map.get(&Value::from(direction)).filter(|_| end.is_none()).cloned() else { continue };
            if given == token.into() {
                let fault = |fault: &str| GremlinError::Evaluation(format!("option({}) {fault}", token.name()));
                let option = option.as_ref().ok_or_else(|| fault("must be specified if the map refers to it"))?;
                given = option.required(run, scope, row).await?;
                if let Value::Map(search) = &given {
                    let found = self.scan(ElementKind::Vertex, run, search).await?.into_iter().next();
                    given = found.ok_or_else(|| fault("of mergeE() matches no vertex"))?;
                }
            }
            *end = Some(match given {
                Value::VertexRef(vertex) => Ok(vertex),
                id => run.txn.find_vertices(id_of(&id).as_slice()).await?.pop().flatten().ok_or(id),
            });
        }
        Ok(())
    }

    /// The elements that have the map's id, label and properties.
    async fn scan(&self, kind: ElementKind, run: &mut Run<'_>, map: &Map) -> Result<Vec<Value>> {
        let id = map.get(&Value::from(T::Id)).cloned().map(Arg::Value);
        let mut scan = Scan::compile(kind, Call { name: self.name(), args: id.as_slice() })?;
        for has in filters(map) {
            has?.tests.into_iter().for_each(|test| scan.add_filter(test, self.rewrites));
        }
        results(run, &Plan::of(scan), vec![Value::Null]).await
    }

    async fn find_edges(&self, run: &mut Run<'_>, map: &Map, ends: &[Option<End>; 2]) -> Result<Vec<Value>> {
        let (from, to) = match ends.clone().map(Option::transpose) {
            [Ok(from), Ok(to)] => (from, to),
            _ => return Ok(Vec::new()),
        };
        let near = from.map(|from| (from, Direction::Out)).or(to.map(|to| (to, Direction::In)));
        let mut edges = match near.filter(|_| !map.contains_key(&Value::from(T::Id))) {
            None => self.scan(ElementKind::Edge, run, map).await?,
            Some((vertex, direction)) => {
                let mut plan = Plan::default();
                let starts = if let (Some(from), Some(label), Some(to)) = (from, label(map), to) {
                    let Some(label) = run.txn.name_id(NameKind::EdgeLabel, label).await? else { return Ok(Vec::new()) };
                    run.txn.edges_between(from, LabelId(label), to).await?.into_iter().map(Value::EdgeRef).collect()
                } else {
                    let label = label(map).map(|label| Arg::Value(label.into()));
                    plan.push(Expand::compile(
                        direction,
                        Target::Edge,
                        Call { name: "mergeE", args: label.as_slice() },
                    )?);
                    vec![Value::VertexRef(vertex)]
                };
                filters(map).try_for_each(|has| has.map(|has| plan.push(has)))?;
                results(run, &plan, starts).await?
            }
        };
        edges.retain(|edge| {
            matches!(edge, Value::EdgeRef(edge)
                if from.is_none_or(|from| from == edge.out_vertex()) && to.is_none_or(|to| to == edge.in_vertex()))
        });
        Ok(edges)
    }

    async fn create(&self, run: &mut Run<'_>, map: &Map, [from, to]: [Option<End>; 2]) -> Result<Value> {
        let id = map.get(&Value::from(T::Id)).map(new_id).transpose()?;
        if self.kind == ElementKind::Vertex {
            let vertex = Value::VertexRef(run.txn.add_vertex(label(map).unwrap_or(DEFAULT_VERTEX_LABEL), id).await?);
            set_properties(run, &vertex, map, self.on_create.as_ref().unwrap_or(&self.search)).await?;
            return Ok(vertex);
        }
        let unspecified =
            |end| GremlinError::Evaluation(format!("{end} Vertex not specified in onCreate - edge cannot be created"));
        let unknown = |id| GremlinError::Evaluation(format!("Vertex id could not be resolved from mergeE: {id}"));
        let (from, to) = (from.ok_or_else(|| unspecified("Out"))?, to.ok_or_else(|| unspecified("In"))?);
        let (from, to) = (from.map_err(unknown)?, to.map_err(unknown)?);
        let properties: Vec<_> = map.iter().filter_map(|(key, value)| Some((key.as_str()?, value.clone()))).collect();
        Ok(Value::EdgeRef(run.txn.add_edge(from, label(map).unwrap_or(DEFAULT_EDGE_LABEL), to, id, &properties).await?))
    }
}

/// An end of an edge, or the id that no vertex has.
type End = std::result::Result<VertexNumber, Value>;

fn label(map: &Map) -> Option<&str> {
    map.get(&Value::from(T::Label))?.as_str()
}

/// A `has()` for the label and for each property.
fn filters(map: &Map) -> impl Iterator<Item = Result<Has>> {
    let label = map.get_key_value(&Value::from(T::Label));
    let tested = label.into_iter().chain(map.iter().filter(|(key, _)| key.as_str().is_some()));
    tested.map(|(key, value)| Has::compile(Call { name: "has", args: &[key, value].map(Value::clone).map(Arg::Value) }))
}

async fn results(run: &mut Run<'_>, plan: &Plan, starts: Vec<Value>) -> Result<Vec<Value>> {
    let starts = starts.into_iter().map(Traverser::new).collect();
    let (mut pipeline, mut found) = (Pipeline::new(run, &plan.stages, Scope::root(), starts, false), Vec::new());
    while let Some(batch) = pipeline.next(run).await? {
        found.extend(batch.into_iter().map(|row| row.value));
        run.budget.allows(found.len() * size_of::<Traverser>())?;
    }
    Ok(found)
}

async fn set_properties(run: &mut Run<'_>, element: &Value, map: &Map, source: &Source) -> Result<()> {
    for (key, value) in map {
        match (element, key.as_str()) {
            (Value::VertexRef(vertex), Some(name)) => {
                let property = NewProperty {
                    cardinality: source
                        .cardinality(key)
                        .or(run.txn.default_cardinality(name))
                        .unwrap_or(Cardinality::Single),
                    ..NewProperty::single(name, value.clone())
                };
                run.txn.set_vertex_property(*vertex, property).await?;
            }
            (Value::EdgeRef(edge), Some(name)) => run.txn.set_edge_property(edge.number(), name, value.clone()).await?,
            _ => {}
        }
    }
    Ok(())
}

fn check_update(map: &Map) -> Result<()> {
    map.keys().try_for_each(|key| match key {
        Value::String(key) => Ok(NameKind::Key.check(key)?),
        _ => {
            Err(GremlinError::Evaluation(format!("option(onMatch) expects keys in Map to be of String - check: {key}")))
        }
    })
}

fn check_no_overrides(search: &Map, create: &Map) -> Result<()> {
    match create.iter().find(|(key, value)| search.get(*key).is_some_and(|searched| searched != *value)) {
        None => Ok(()),
        Some((key, _)) => Err(GremlinError::Evaluation(format!(
            "option(onCreate) cannot override values from merge() argument: {key}"
        ))),
    }
}

impl Step for Merge {
    transform!(Traits::WRITES);

    fn children(&mut self) -> Vec<&mut Plan> {
        let sources = [Some(&mut self.search), self.on_create.as_mut(), self.on_match.as_mut()].into_iter().flatten();
        By::plans(sources.map(|source| &mut source.map).chain(self.ends.iter_mut().flatten()))
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        if call.name != "option" {
            return Err(call.misplaced());
        }
        let (token, rest) = call.leading(|token| if let Token::Merge(token) = token { Some(token) } else { None });
        let source = match (rest.args, self.kind) {
            ([map], _) => Source::compile(call, map, compiler)?,
            ([map, Arg::Value(Value::Token(Token::Cardinality(cardinality)))], ElementKind::Vertex) => {
                Source { cardinality: Some(*cardinality), ..Source::compile(call, map, compiler)? }
            }
            _ => return Err(call.takes("a Merge token and a map or a traversal, and after mergeV() a cardinality")),
        };
        match (token, self.kind) {
            (Some(codec::Merge::OnCreate), _) => self.on_create = Some(source),
            (Some(codec::Merge::OnMatch), _) => self.on_match = Some(source),
            (Some(codec::Merge::OutV), ElementKind::Edge) => self.ends[0] = Some(source.map),
            (Some(codec::Merge::InV), ElementKind::Edge) => self.ends[1] = Some(source.map),
            _ => return Err(call.takes("onCreate or onMatch here, or after mergeE() also outV or inV")),
        }
        self.check_constants()
    }
}

#[async_trait]
impl Transform for Merge {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let mut out = Batch::new();
        for row in batch.iter() {
            let elements = self.merge(run, scope, row).await?;
            out.extend(elements.into_iter().map(|element| row.split(element, run.paths)));
        }
        *batch = out;
        Ok(())
    }
}
