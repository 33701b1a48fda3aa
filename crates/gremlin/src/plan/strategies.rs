//! What `withStrategies` asks for. The verification strategies are checked here; the others steer compilation.

use std::sync::Arc;

use indexmap::IndexMap;
use smol_str::SmolStr;
use yanus_graph_codec::{Token, Value};
use yanus_gremlin_lang::{Arg, Bytecode, Instruction};

use super::{Call, writes};
use crate::exec::Dice;
use crate::{GremlinError, Result};

/// These change no answer here: TinkerPop's own optimizations, checks that are always made, and what only concerns a
/// graph computer.
const WITHOUT_EFFECT: &str = "AdjacentToIncident ByModulatorOptimization Count EarlyLimit FilterRanking \
    GValueReduction IdentityRemoval IncidentToAdjacent InlineFilter LazyBarrier MatchAlgorithm MatchPredicate \
    OrderLimit PathProcessor PathRetraction RepeatUnroll Options Profile Connective StandardVerification \
    LambdaRestriction VertexProgramRestriction ComputerFinalization ComputerVerification GraphFilter \
    MessagePassingReduction";

#[derive(Default)]
pub(crate) struct Strategies {
    pub(crate) dice: Dice,
    pub(super) subgraph: Option<Arc<Subgraph>>,
    pub(super) partition: Option<Arc<Partition>>,
    /// The property that stands in for each element's id.
    pub(super) id_key: Option<SmolStr>,
    /// A `by()` with no value gives null, except for these keys.
    pub(super) productive: Option<Vec<Value>>,
    /// A bare `and()` or `or()` is a step of its own, and joins nothing.
    pub(crate) ignores_infix: bool,
    /// Elements in results have only their id and label.
    pub(super) references_only: bool,
    /// The length, as text, of what says which elements are visible.
    pub(super) criteria_length: usize,
}

pub(super) struct Subgraph {
    pub(super) vertices: Option<Bytecode>,
    pub(super) edges: Option<Bytecode>,
    pub(super) vertex_properties: Option<Bytecode>,
    pub(super) checks_adjacent: bool,
}

pub(super) struct Partition {
    pub(super) key: SmolStr,
    pub(super) write: Value,
    pub(super) read: Vec<Value>,
    pub(super) includes_properties: bool,
}

pub(super) struct Settings<'a> {
    pub(super) name: SmolStr,
    pub(super) all: &'a [(SmolStr, Arg)],
}

impl Settings<'_> {
    /// A null counts as not set.
    fn get<T>(&self, key: &str, expected: &str, read: impl FnOnce(&Arg) -> Option<T>) -> Result<Option<T>> {
        let found = self.all.iter().rfind(|(own, arg)| own == key && *arg != Arg::Value(Value::Null));
        found.map(|(_, arg)| read(arg).ok_or_else(|| self.needs(key, expected))).transpose()
    }

    fn needs(&self, key: &str, expected: &str) -> GremlinError {
        GremlinError::Invalid(format!("{} takes {expected} as {key}", self.name))
    }

    /// A misspelt setting would otherwise show what it was meant to hide.
    fn only(&self, known: &[&str]) -> Result<()> {
        match self.all.iter().find(|(key, _)| key != "strategy" && !known.contains(&key.as_str())) {
            None => Ok(()),
            Some((key, _)) => {
                Err(GremlinError::Invalid(format!("{} has no setting {key}, only {}", self.name, known.join(", "))))
            }
        }
    }

    fn value<T>(&self, key: &str, expected: &str, read: impl FnOnce(&Value) -> Option<T>) -> Result<Option<T>> {
        self.get(key, expected, |arg| if let Arg::Value(value) = arg { read(value) } else { None })
    }

    fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.value(key, "a boolean", Value::as_bool)
    }

    fn text(&self, key: &str) -> Result<Option<SmolStr>> {
        self.value(key, "a string", |value| value.as_str().filter(|text| !text.is_empty()).map(SmolStr::from))
    }

    fn list(&self, key: &str) -> Result<Option<Vec<Value>>> {
        self.value(key, "a list", |value| Some(crate::steps::collections::items(value).into_owned()))
    }

    fn traversal(&self, key: &str) -> Result<Option<Bytecode>> {
        let criterion = self.get(key, "a traversal", |arg| {
            if let Arg::Traversal(criterion) = arg { Some(criterion.clone()) } else { None }
        })?;
        if criterion.as_ref().is_some_and(writes) {
            Err(self.needs(key, "a traversal that only reads"))
        } else {
            Ok(criterion)
        }
    }

    /// Logs or raises the first fault that `find` sees in a call.
    fn verify(&self, bytecode: &Bytecode, find: &dyn Fn(Call<'_>) -> Option<String>) -> Result<()> {
        let Some(fault) = first_fault(&bytecode.steps, find) else { return Ok(()) };
        if self.flag("logWarning")? == Some(true) {
            tracing::warn!("{fault}");
        }
        if self.flag("throwException")? == Some(true) { Err(GremlinError::Invalid(fault)) } else { Ok(()) }
    }
}

impl Strategies {
    /// `named` has each strategy's settings, or `None` for one that was taken away.
    pub(super) fn adopt(&mut self, named: &IndexMap<SmolStr, Option<Settings<'_>>>, bytecode: &Bytecode) -> Result<()> {
        let is_on = |name: &str| named.get(name).map(Option::is_some);
        self.ignores_infix = is_on("ConnectiveStrategy") == Some(false);
        for settings in named.values().flatten() {
            match settings.name.strip_suffix("Strategy").unwrap_or(&settings.name) {
                "Subgraph" => self.subgraph = Some(Arc::new(self.read_subgraph(settings)?)),
                "Partition" => self.partition = Some(Arc::new(self.read_partition(settings)?)),
                "Seed" => {
                    let seed = settings.value("seed", "an integer", |seed| seed.to_string().parse().ok())?;
                    self.dice.seed = Some(seed.ok_or_else(|| settings.needs("seed", "an integer"))?);
                }
                "ProductiveBy" => self.productive = Some(settings.list("productiveKeys")?.unwrap_or_default()),
                "ElementId" => self.id_key = Some(settings.text("idPropertyKey")?.unwrap_or("__id".into())),
                "ReferenceElement" => self.references_only = true,
                "HaltedTraverser" => {
                    let factory = settings.text("haltedTraverserFactory")?;
                    self.references_only |= factory.is_some_and(|factory| factory.ends_with("ReferenceFactory"));
                }
                "ReadOnly" if writes(bytecode) => {
                    let fault = "The provided traversal has a mutating step and thus is not read only";
                    return Err(GremlinError::Invalid(fault.into()));
                }
                "ReadOnly" => {}
                "EdgeLabelVerification" => settings.verify(bytecode, &hop_without_label)?,
                "ReservedKeysVerification" => {
                    let reserved = settings.list("keys")?.unwrap_or_else(|| vec!["id".into(), "label".into()]);
                    settings.verify(bytecode, &|call| sets_reserved_key(call, &reserved))?;
                }
                "VertexProgram" if is_on("VertexProgramRestrictionStrategy") == Some(true) => {
                    let fault = "The TraversalSource does not allow the use of a GraphComputer";
                    return Err(GremlinError::Invalid(fault.into()));
                }
                name if WITHOUT_EFFECT.split_whitespace().any(|known| known == name) => {}
                _ => return Err(GremlinError::Unsupported(settings.name.to_string())),
            }
        }
        Ok(())
    }

    fn read_subgraph(&mut self, settings: &Settings<'_>) -> Result<Subgraph> {
        settings.only(&["vertices", "edges", "vertexProperties", "checkAdjacentVertices"])?;
        self.note_length(settings);
        Ok(Subgraph {
            vertices: settings.traversal("vertices")?,
            edges: settings.traversal("edges")?,
            vertex_properties: settings.traversal("vertexProperties")?,
            checks_adjacent: settings.flag("checkAdjacentVertices")?.unwrap_or(true),
        })
    }

    fn read_partition(&mut self, settings: &Settings<'_>) -> Result<Partition> {
        settings.only(&["partitionKey", "writePartition", "readPartitions", "includeMetaProperties"])?;
        self.note_length(settings);
        Ok(Partition {
            key: settings.text("partitionKey")?.ok_or_else(|| settings.needs("partitionKey", "a string"))?,
            write: settings.value("writePartition", "a value", |value| Some(value.clone()))?.unwrap_or_default(),
            read: settings.list("readPartitions")?.unwrap_or_default(),
            includes_properties: settings.flag("includeMetaProperties")?.unwrap_or(false),
        })
    }

    fn note_length(&mut self, settings: &Settings<'_>) {
        self.criteria_length += settings.all.iter().map(|(_, arg)| arg.to_string().len()).sum::<usize>();
    }
}

fn first_fault(calls: &[Instruction], find: &dyn Fn(Call<'_>) -> Option<String>) -> Option<String> {
    let within = |arg: &Arg| if let Arg::Traversal(child) = arg { first_fault(&child.steps, find) } else { None };
    calls.iter().find_map(|call| find(call.into()).or_else(|| call.args.iter().find_map(within)))
}

fn hop_without_label(call: Call<'_>) -> Option<String> {
    let lacks_label = matches!(
        (call.name, call.args),
        ("out" | "in" | "both" | "outE" | "inE" | "bothE", [])
            | ("to" | "toE", [Arg::Value(Value::Token(Token::Direction(_)))])
    );
    let fault = "The provided traversal contains a vertex step without any specified edge label";
    lacks_label.then(|| format!("{fault}: {}()", call.name))
}

fn sets_reserved_key(call: Call<'_>, reserved: &[Value]) -> Option<String> {
    let (_, rest) = call.leading(|token| matches!(token, Token::Cardinality(_)).then_some(()));
    let keys: Vec<&Value> = match (call.name, rest.args) {
        ("property", [Arg::Value(Value::Map(map))]) => map.keys().collect(),
        ("property", [Arg::Map(entries)]) => entries.iter().map(|(key, _)| key).collect(),
        ("property", pairs) => pairs.iter().step_by(2).filter_map(|key| call.value(key).ok()).collect(),
        _ => return None,
    };
    let key = keys.into_iter().find(|key| reserved.contains(key))?;
    Some(format!("The provided traversal contains a step that is setting a property key to a reserved word: {key}"))
}
