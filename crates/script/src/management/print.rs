//! The tables of `printSchema()` and its parts.

use yanus_graph::NameKind;
use yanus_graph::schema::IndexOn;

use super::draft::Draft;
use super::status;
use crate::{SchemaFile, java};

/// `None` if the method prints nothing.
pub(super) fn section(draft: &Draft, method: &str) -> Option<String> {
    let tables: &[fn(&Draft) -> String] = match method {
        "printSchema" => &[vertex_labels, edge_labels, keys, indexes],
        "printVertexLabels" => &[vertex_labels],
        "printEdgeLabels" => &[edge_labels],
        "printPropertyKeys" => &[keys],
        "printIndexes" => &[indexes],
        "printJson" => &[|draft| SchemaFile::write(&draft.schema)],
        _ => return None,
    };
    Some(tables.iter().map(|table| table(draft)).collect::<Vec<_>>().join("\n"))
}

fn vertex_labels(draft: &Draft) -> String {
    let kind = NameKind::VertexLabel;
    let row = |name: &str| [name.into(), draft.vertex_label(name).is_static.to_string(), ttl(draft, kind, name)];
    table(["Vertex Label Name", "Static", "TTL"], draft.names(kind).map(row))
}

fn edge_labels(draft: &Draft) -> String {
    let row = |name: &str| {
        let label = draft.edge_label(name);
        let multiplicity = java::name_of(java::MULTIPLICITIES, label.multiplicity);
        [label.name, label.unidirected.to_string(), multiplicity.into(), ttl(draft, NameKind::EdgeLabel, name)]
    };
    table(["Edge Label Name", "Unidirected", "Multiplicity", "TTL"], draft.names(NameKind::EdgeLabel).map(row))
}

fn keys(draft: &Draft) -> String {
    let row = |name: &str| {
        let key = draft.key(name);
        let (cardinality, class) =
            (java::name_of(java::CARDINALITIES, key.cardinality), java::name_of(java::CLASSES, key.data_type));
        [key.name, cardinality.into(), class.into(), ttl(draft, NameKind::Key, name)]
    };
    table(["Property Key Name", "Cardinality", "Data Type", "TTL"], draft.names(NameKind::Key).map(row))
}

fn indexes(draft: &Draft) -> String {
    let rows = draft.schema.indexes.iter().map(|index| {
        let only =
            |label: &Option<String>| label.as_ref().map(|label| format!(" labelled {label}")).unwrap_or_default();
        let on = match &index.on {
            IndexOn::Vertices { label } => format!("vertices{}", only(label)),
            IndexOn::Edges { label } => format!("edges{}", only(label)),
            IndexOn::EdgesOfVertex { label, direction } => format!("a vertex's {label} edges, {}", direction.name()),
            IndexOn::PropertiesOfVertex { key } => format!("a vertex's values of {key}"),
        };
        let fields = index.fields().map(|(key, mapping)| format!("{key} ({})", mapping.name()));
        let keys = if index.is_mixed() { fields.collect() } else { index.keys.clone() };
        [index.name.clone(), on, index.unique.to_string(), keys.join(", "), status::name(index.status).into()]
    });
    table(["Index Name", "On", "Unique", "Keys", "Status"], rows)
}

fn ttl(draft: &Draft, kind: NameKind, name: &str) -> String {
    draft.ttl(kind, name).map(|ttl| format!("{ttl:?}")).unwrap_or_default()
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    /// A longer name pushes its own row aside.
    const WIDEST: usize = 60;
    let mut rows: Vec<_> = [header.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count().min(WIDEST)).max().unwrap_or(0));
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        format!("{}\n", cells.join(" | ").trim_end())
    };
    rows.iter().map(line).collect()
}
