//! JanusGraph's names for the parts of a schema, as scripts and schema files spell them.

use yanus_graph::schema::{DataType, Multiplicity};
use yanus_graph_codec::Cardinality;

/// Each type's class, with its package.
pub(crate) const CLASSES: &[(&str, DataType)] = &[
    ("java.lang.Object", DataType::Any),
    ("java.lang.String", DataType::String),
    ("java.lang.Character", DataType::Char),
    ("java.lang.Boolean", DataType::Bool),
    ("java.lang.Byte", DataType::Byte),
    ("java.lang.Short", DataType::Short),
    ("java.lang.Integer", DataType::Int),
    ("java.lang.Long", DataType::Long),
    ("java.lang.Float", DataType::Float),
    ("java.lang.Double", DataType::Double),
    ("java.util.Date", DataType::Date),
    ("java.time.Instant", DataType::Instant),
    ("java.time.OffsetDateTime", DataType::DateTime),
    ("java.util.UUID", DataType::Uuid),
    ("org.janusgraph.core.attribute.Geoshape", DataType::Geoshape),
    ("byte[]", DataType::Bytes),
    ("boolean[]", DataType::BoolArray),
    ("short[]", DataType::ShortArray),
    ("int[]", DataType::IntArray),
    ("long[]", DataType::LongArray),
    ("float[]", DataType::FloatArray),
    ("double[]", DataType::DoubleArray),
    ("char[]", DataType::CharArray),
    ("java.lang.String[]", DataType::StringArray),
];

pub(crate) const CARDINALITIES: &[(&str, Cardinality)] =
    &[("SINGLE", Cardinality::Single), ("LIST", Cardinality::List), ("SET", Cardinality::Set)];

pub(crate) const MULTIPLICITIES: &[(&str, Multiplicity)] = &[
    ("MULTI", Multiplicity::Multi),
    ("SIMPLE", Multiplicity::Simple),
    ("MANY2ONE", Multiplicity::ManyToOne),
    ("ONE2MANY", Multiplicity::OneToMany),
    ("ONE2ONE", Multiplicity::OneToOne),
];

/// The enums that have no type of their own here.
pub(crate) const ENUMS: &[(&str, &[&str])] = &[
    ("ConsistencyModifier", CONSISTENCIES),
    ("Mapping", &["DEFAULT", "TEXT", "STRING", "TEXTSTRING", "PREFIX_TREE", "BKD"]),
    (
        "SchemaAction",
        &[
            "REGISTER_INDEX",
            "REINDEX",
            "ENABLE_INDEX",
            "DISABLE_INDEX",
            "DISCARD_INDEX",
            "MARK_DISCARDED",
            "DROP_INDEX",
            "REMOVE_INDEX",
        ],
    ),
    ("SchemaStatus", &["INSTALLED", "REGISTERED", "ENABLED", "DISABLED", "DISCARDED"]),
    ("ChronoUnit", &["MILLIS", "SECONDS", "MINUTES", "HOURS", "DAYS"]),
];

pub(crate) const CONSISTENCIES: &[&str] = &["DEFAULT", "LOCK", "FORK"];

pub(crate) fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(own, _)| *own == name).map(|&(_, value)| value)
}

pub(crate) fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, own)| *own == value).map_or("", |&(name, _)| name)
}

pub(crate) fn without_package(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// The type of a class, named with or without its package.
pub(crate) fn data_type(class: &str) -> Option<DataType> {
    CLASSES.iter().find(|(own, _)| *own == class || without_package(own) == class).map(|&(_, data_type)| data_type)
}
