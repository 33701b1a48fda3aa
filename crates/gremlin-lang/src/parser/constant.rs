//! Enum constants and option names, with or without their class.

use yanus_graph_codec::{Direction, GType, Token, Value};

/// The options that are strings on the wire: their class, the start of the string, and the names that end it.
const OPTION_KEYS: &[(&str, &str, &[&str])] = &[
    ("WithOptions", "~tinkerpop.valueMap.", &["tokens"]),
    ("WithOptions", "~tinkerpop.index.", &["indexer"]),
    ("IO", "~tinkerpop.io.", &["reader", "writer"]),
    ("IO", "", &["graphml", "graphson", "gryo"]),
    ("ConnectedComponent", "gremlin.connectedComponentVertexProgram.", &["component"]),
    ("ConnectedComponent", "~tinkerpop.connectedComponent.", &["edges", "propertyName"]),
    ("PageRank", "~tinkerpop.pageRank.", &["edges", "propertyName", "times"]),
    ("PeerPressure", "~tinkerpop.peerPressure.", &["edges", "propertyName", "times"]),
    ("ShortestPath", "~tinkerpop.shortestPath.", &["distance", "edges", "includeEdges", "maxDistance", "target"]),
];

/// The members of `WithOptions` that are numbers.
const OPTION_VALUES: &[(&str, i32)] =
    &[("none", 0), ("ids", 1), ("labels", 2), ("keys", 4), ("values", 8), ("all", 15), ("list", 0), ("map", 1)];

/// A constant written without its class, such as `desc`.
pub fn bare(name: &str) -> Option<Value> {
    Token::all().find(|token| token.name() == name).map(Value::Token).or_else(|| direction_alias(name))
}

/// A type name, in either case. Only where a type is expected does `list` or `vertex` mean one.
pub fn type_name(name: &str) -> Option<Value> {
    GType::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(name)).map(|&kind| kind.into())
}

pub fn qualified(class: &str, name: &str) -> Option<Value> {
    let option_key = || {
        let (_, prefix, _) = OPTION_KEYS.iter().find(|(owner, _, names)| *owner == class && names.contains(&name))?;
        Some(Value::String(format!("{prefix}{name}").into()))
    };
    Token::find(class, name).map(Value::Token).or_else(option_key).or_else(|| match class {
        "Direction" => direction_alias(name),
        "GType" => type_name(name),
        "WithOptions" => OPTION_VALUES.iter().find(|(known, _)| *known == name).map(|&(_, value)| Value::Int(value)),
        _ => None,
    })
}

/// The constants of a class; none if there is no such class.
pub fn members(class: &str) -> impl Iterator<Item = &'static str> {
    let tokens = Token::all().filter(move |token| token.kind() == class).map(Token::name);
    let keys = OPTION_KEYS.iter().filter(move |(owner, ..)| *owner == class).flat_map(|(.., names)| *names).copied();
    let values = OPTION_VALUES.iter().filter(move |_| class == "WithOptions").map(|&(name, _)| name);
    tokens.chain(keys).chain(values)
}

pub fn classes() -> impl Iterator<Item = &'static str> {
    Token::all()
        .map(Token::kind)
        .chain(OPTION_KEYS.iter().map(|&(class, ..)| class))
        .chain(["P", "TextP", "Text", "__"])
}

fn direction_alias(name: &str) -> Option<Value> {
    match name {
        "from" => Some(Direction::Out.into()),
        "to" => Some(Direction::In.into()),
        _ => None,
    }
}
