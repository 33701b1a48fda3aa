//! What a script can name without defining it: the graph, classes, constants and functions.

use std::sync::Arc;

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use uuid::Uuid;
use yanus_graph_codec::{Cardinality, GeoPoint, Geoshape, Order, Token, Value, Vertex};
use yanus_gremlin_lang::syntax::{self, unknown};
use yanus_gremlin_lang::{Arg, Predicate, Strategy, parse_datetime};

use super::{Interpreter, values};
use crate::error::fault;
use crate::object::{Cursor, NULL, Object};
use crate::{Result, java, management};

/// Beside those of Gremlin, of data types and of enums.
const CLASSES: &[&str] = &[
    "Vertex",
    "Edge",
    "JanusGraphVertex",
    "JanusGraphEdge",
    "VertexProperty",
    "SackFunctions",
    "PropertyKey",
    "EdgeLabel",
    "RelationType",
    "Multiplicity",
    "ManagementSystem",
    "JsonSchemaInitStrategy",
    "Parameter",
    "ParameterType",
    "Duration",
    "System",
    "Arrays",
    "List",
    "YdbVectors",
];

fn classes() -> impl Iterator<Item = &'static str> {
    let types = java::CLASSES.iter().map(|(class, _)| java::without_package(class));
    CLASSES.iter().copied().chain(types).chain(java::ENUMS.iter().map(|&(class, _)| class)).chain(syntax::classes())
}

pub(super) fn class(name: &str) -> Result<Object> {
    match name {
        "JanusGraphFactory" | "ConfiguredGraphFactory" => Err(fault(format!(
            "`{name}` is not supported: `graph` is open already, and a server's graphs are named when it starts"
        ))),
        _ if name.ends_with("Strategy") || classes().any(|known| known == name) => Ok(Object::Class(name.into())),
        _ => Err(fault(unknown("class", name, classes()))),
    }
}

/// `class.name`, with no parentheses.
pub(super) fn member(class: &str, name: &str) -> Result<Object> {
    let constants = || janusgraph_constants().filter(|&(own, _)| own == class).map(|(_, name)| name);
    Ok(match (class, name) {
        (_, "class") => Object::Class(class.into()),
        ("VertexProperty", "Cardinality") | ("SackFunctions", "Barrier") => Object::Class(name.into()),
        // Their names before Gremlin 3.5.
        ("Order", "incr") => Order::Asc.into(),
        ("Order", "decr") => Order::Desc.into(),
        _ => {
            let own = || constants().find(|&known| known == name).map(constant);
            let unknown =
                || fault(unknown(&format!("{class} constant"), name, constants().chain(syntax::members(class))));
            syntax::qualified(class, name).map(Object::Value).or_else(own).ok_or_else(unknown)?
        }
    })
}

/// Each with its class.
fn janusgraph_constants() -> impl Iterator<Item = (&'static str, &'static str)> {
    let others = java::ENUMS.iter().flat_map(|&(class, names)| names.iter().map(move |&name| (class, name)));
    let cardinalities = java::CARDINALITIES.iter().map(|&(name, _)| ("Cardinality", name));
    others.chain(cardinalities).chain(java::MULTIPLICITIES.iter().map(|&(name, _)| ("Multiplicity", name)))
}

fn constant(name: &'static str) -> Object {
    java::find(java::CARDINALITIES, name).map_or(Object::Constant(name), Object::from)
}

impl Interpreter<'_> {
    pub(super) fn named(&self, name: &str) -> Result<Object> {
        if let Some(value) = self.variable(name) {
            return Ok(value.clone());
        }
        if self.session.source_names.iter().any(|source| source == name) {
            return Ok(Object::Source(Arc::default()));
        }
        let imported = || janusgraph_constants().find(|&(_, known)| known == name).map(|(_, name)| constant(name));
        // A class hides the `GType` of its name, as one of JanusGraph's constants does.
        let of_gremlin = || syntax::bare(name).filter(|_| java::data_type(name).is_none()).map(Object::Value);
        match imported().or_else(of_gremlin) {
            Some(constant) => Ok(constant),
            None if name == "graph" => Ok(Object::Graph),
            None if name == "__" || name.starts_with(char::is_uppercase) => class(name),
            None => {
                let variables = self.session.variables.keys().chain(&self.session.source_names).map(String::as_str);
                let known = variables
                    .chain(self.locals.iter().map(|(name, ..)| *name))
                    .chain(Token::all().map(|token| token.name()));
                Err(fault(unknown("variable or parameter", name, known.chain(["graph"]))))
            }
        }
    }

    pub(super) fn function(&self, name: &str, args: &[Object]) -> Result<Object> {
        let is_step = name == "not" && matches!(args, [Object::Traversal(_)]);
        let found = match (name, args) {
            ("println" | "print", [] | [_]) => {
                (self.session.print)(&args.first().map(Object::to_string).unwrap_or_default());
                Some(NULL)
            }
            _ if syntax::predicate(name).is_some() && !is_step => self.on_class("P", name, args)?,
            _ if syntax::step(name).is_some() => self.on_class("__", name, args)?,
            ("single" | "list" | "set", _) => self.on_class("Cardinality", name, args)?,
            ("awaitGraphIndexStatus" | "awaitRelationIndexStatus", _) => {
                self.on_class("ManagementSystem", name, args)?
            }
            ("UUID", []) => self.on_class(name, "randomUUID", args)?,
            ("UUID", _) => self.on_class(name, "fromString", args)?,
            ("datetime" | "DateTime", []) => Some(Value::DateTime(Utc::now().into()).into()),
            ("datetime" | "DateTime", [text]) => {
                let date = parse_datetime(text.text()?)
                    .ok_or_else(|| fault("expected a date such as '2024-05-17T09:30:00Z'"))?;
                Some(Value::DateTime(date).into())
            }
            ("Date", []) => Some(Value::Date(Utc::now().trunc_subsecs(3)).into()),
            ("Date", [millis]) => {
                DateTime::from_timestamp_millis(millis.integer()?).map(|date| Value::Date(date).into())
            }
            ("Vertex" | "ReferenceVertex", [id, label]) => {
                let vertex = Vertex { id: id.value()?, label: label.text()?.into(), properties: Vec::new() };
                Some(Value::Vertex(Arc::new(vertex)).into())
            }
            (_, [] | [_]) if name.ends_with("Strategy") => {
                let settings = args.first().map(|map| map.entries().ok_or_else(|| map.is_not("named settings")));
                let mut strategy = Strategy::new(name);
                for (setting, value) in settings.transpose()?.unwrap_or_default() {
                    strategy = strategy.with(setting.to_string(), value.argument()?);
                }
                Some(argument(strategy))
            }
            _ => None,
        };
        found.ok_or_else(|| fault(format!("there is no function `{name}` that takes these {} arguments", args.len())))
    }

    /// A static method.
    pub(super) fn on_class(&self, class: &str, name: &str, args: &[Object]) -> Result<Option<Object>> {
        let degrees = |number: &Object| number.value()?.as_f64().ok_or_else(|| number.is_not("a number"));
        Ok(match (class, name, args) {
            ("__", ..) => self.start_traversal(Cursor { is_child: true, ..Cursor::default() }, name, args)?,
            ("P", "typeOf", [given]) if given.text().is_err() => {
                let kind = syntax::type_name(java::without_package(&given.to_string()));
                Some(argument(Predicate::named("typeOf", vec![kind.ok_or_else(|| given.is_not("a GType"))?.into()])))
            }
            ("P" | "TextP" | "Text", ..) => {
                let Some(signature) = syntax::predicate(name) else { return Ok(None) };
                signature.check(args.len()).map_err(fault)?;
                let args = args.iter().map(Object::argument).collect::<Result<_>>()?;
                Some(argument(Predicate::named(signature.name, args)))
            }
            ("Cardinality", _, [value]) => {
                let (cardinality, value) =
                    (Cardinality::ALL.iter().find(|known| known.name() == name), value.argument()?);
                cardinality.map(|&cardinality| argument(Arg::with_cardinality(cardinality, value)))
            }
            (_, "instance" | "build", []) if class.ends_with("Strategy") => Some(argument(Strategy::new(class))),
            (_, "valueOf", [constant]) if janusgraph_constants().any(|(own, _)| own == class) => {
                Some(member(class, constant.text()?)?)
            }
            ("ManagementSystem", ..) => management::watcher(name, args)?,
            ("YdbVectors", "nearest", [key, vector]) => Some(super::index_query::nearest(key, vector)?),
            ("Parameter", "of", [key, value]) => Some(values::entry(&key.value()?, &value.result()).into()),
            ("ParameterType", "customParameterName", [key]) => Some(key.text()?.into()),
            ("Duration", _, [count]) => duration(name, count.integer()?).map(|time| Value::Duration(time).into()),
            ("UUID", "randomUUID", []) => Some(Value::Uuid(Uuid::new_v4()).into()),
            ("UUID", "fromString", [text]) => Some(
                Value::Uuid(text.text()?.parse().map_err(|_| fault("expected a UUID of 32 hexadecimal digits"))?)
                    .into(),
            ),
            ("System", "currentTimeMillis", []) => Some(Utc::now().timestamp_millis().into()),
            ("Instant", "now", []) => Some(Value::Instant(Utc::now()).into()),
            ("Geoshape", "point", [latitude, longitude]) => {
                let point = GeoPoint { latitude: degrees(latitude)?, longitude: degrees(longitude)? };
                if !(point.latitude.abs() <= 90.0 && point.longitude.abs() <= 180.0) {
                    return Err(fault("expected a latitude from -90 to 90, then a longitude from -180 to 180"));
                }
                Some(Value::Geoshape(Arc::new(Geoshape::Point(point))).into())
            }
            ("Arrays", "asList", _) | ("List", "of", _) => Some(Object::list(args.iter().cloned())),
            _ => None,
        })
    }
}

/// The methods that join predicates and that build strategies.
pub(super) fn on_argument(receiver: &Arg, name: &str, args: &[Object]) -> Result<Option<Object>> {
    let args = args.iter().map(Object::argument).collect::<Result<Vec<_>>>()?;
    let made = match (receiver.clone(), name, args.as_slice()) {
        (Arg::Predicate(own), "negate", []) => argument(own.negate()),
        (Arg::Predicate(own), "and", [Arg::Predicate(other)]) => argument(own.and(other.clone())),
        (Arg::Predicate(own), "or", [Arg::Predicate(other)]) => argument(own.or(other.clone())),
        (Arg::Strategy(own), "create", []) => argument(own),
        (Arg::Strategy(own), "readPartitions", _) => {
            let partitions = args.iter().flat_map(|arg| match arg {
                Arg::Value(value) => value.as_list().map_or_else(|| vec![value.clone()], |items| items.into_owned()),
                _ => Vec::new(),
            });
            argument(own.with(name, Value::list(partitions)))
        }
        (Arg::Strategy(own), _, [value]) => argument(own.with(name, value.clone())),
        _ => return Ok(None),
    };
    // A chain of these calls nests ever deeper.
    made.bytes()?;
    Ok(Some(made))
}

fn argument(arg: impl Into<Arg>) -> Object {
    Object::Argument(Arc::new(arg.into()))
}

fn duration(method: &str, count: i64) -> Option<TimeDelta> {
    match method {
        "ofMillis" => TimeDelta::try_milliseconds(count),
        "ofSeconds" => TimeDelta::try_seconds(count),
        "ofMinutes" => TimeDelta::try_minutes(count),
        "ofHours" => TimeDelta::try_hours(count),
        "ofDays" => TimeDelta::try_days(count),
        _ => None,
    }
}
