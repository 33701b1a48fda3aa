//! JanusGraph's JSON schema file, to schema changes and back.

mod form;

use std::time::Duration;

use yanus_graph::schema::{
    DataType, EdgeLabel, Index, IndexOn, IndexStatus, Mapping, PropertyKey, Schema, SchemaChange, VertexLabel,
};
use yanus_graph::{Graph, GraphError, NameKind};
use yanus_graph_codec::{Cardinality, Direction, Value};

use self::form::{Class, Elements, File, Named};
use crate::java;
use crate::management::mixed::{Field, MixedIndex};

/// What a schema file declares. To apply it is to make the first changes and then the second, all at once.
#[derive(Clone, Debug)]
pub struct SchemaFile {
    /// Keys and labels.
    pub elements: Vec<SchemaChange>,
    indexes: Vec<SchemaChange>,
    /// Each with whether it is disabled.
    mixed: Vec<(MixedIndex, bool)>,
}

/// It displays as the entry and field, such as `propertyKeys[2].className`, and what is wrong there.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{problem}", if place.is_empty() { String::new() } else { format!("{place}: ") })]
pub struct SchemaFileError {
    place: String,
    problem: String,
}

type Result<T> = std::result::Result<T, SchemaFileError>;

impl SchemaFile {
    pub fn parse(json: &str) -> Result<Self> {
        let mut input = serde_json::Deserializer::from_str(json);
        let file: File = serde_path_to_error::deserialize(&mut input).map_err(|error| SchemaFileError {
            place: error.path().to_string().trim_end_matches(['.', '?']).into(),
            problem: error.inner().to_string(),
        })?;
        input.end().map_err(|error| SchemaFileError { place: String::new(), problem: error.to_string() })?;
        Ok(Self { elements: elements(&file)?, mixed: mixed_indexes(&file)?, indexes: indexes(file)? })
    }

    pub fn changes(&self, graph: &Graph) -> Vec<SchemaChange> {
        [self.elements.clone(), self.indexes(graph)].concat()
    }

    /// The graph's settings give what a mixed index leaves open.
    pub fn indexes(&self, graph: &Graph) -> Vec<SchemaChange> {
        let mixed = self.mixed.iter().flat_map(|(index, disabled)| declaration(index.clone().index(graph), *disabled));
        self.indexes.iter().cloned().chain(mixed).collect()
    }

    /// A line for each indexed key that neither the file nor the graph knows, and so may be misspelt.
    pub async fn notices(&self, graph: &Graph) -> std::result::Result<Vec<String>, GraphError> {
        let mut known: foldhash::HashSet<_> = graph.names_in_use(NameKind::Key).await?.into_iter().collect();
        let mut notices = Vec::new();
        for change in self.changes(graph) {
            match change {
                SchemaChange::AddKey(key) => drop(known.insert(key.name)),
                SchemaChange::AddIndex(Index { name, keys, .. }) => {
                    let unknown = keys.iter().filter(|key| !known.contains(*key));
                    notices.extend(
                        unknown
                            .map(|key| format!("the index {name} is on {key}, which is neither declared nor in use")),
                    );
                }
                _ => {}
            }
        }
        Ok(notices)
    }

    /// The text of a file that declares `schema`.
    pub fn write(schema: &Schema) -> String {
        let mut file = File::default();
        let millis = |ttl: Option<Duration>| {
            ttl.map_or(0, |ttl| ttl.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
        };
        for VertexLabel { name: label, is_static, ttl, properties } in schema.vertex_labels.iter().cloned() {
            file.vertex_labels.push(form::VertexLabel {
                label,
                static_vertex: is_static,
                partition: false,
                ttl: millis(ttl),
                properties,
            });
        }
        for EdgeLabel { name, multiplicity, unidirected, ttl, properties, connections } in
            schema.edge_labels.iter().cloned()
        {
            file.edge_labels.push(form::EdgeLabel {
                label: name,
                multiplicity: Some(Named(multiplicity)),
                unidirected,
                ttl: millis(ttl),
                consistency: None,
                properties,
                connections: connections.into_iter().map(|(from, to)| form::Connection { from, to }).collect(),
            });
        }
        for PropertyKey { name: key, data_type, cardinality, ttl } in schema.keys.iter().cloned() {
            let (class_name, cardinality) = (Class(data_type), Some(Named(cardinality)));
            file.property_keys.push(form::PropertyKey {
                key,
                class_name,
                cardinality,
                ttl: millis(ttl),
                consistency: None,
            });
        }
        schema.indexes.iter().cloned().for_each(|index| write_index(&mut file, index));
        serde_json::to_string_pretty(&file).expect("every key is a string")
    }
}

fn write_index(file: &mut File, Index { name, on, keys, mappings, unique, status }: Index) {
    let disabled = status == IndexStatus::Disabled;
    let (type_class, index_only) = match on {
        IndexOn::Vertices { label } => (Elements::Vertices, label),
        IndexOn::Edges { label } => (Elements::Edges, label),
        IndexOn::EdgesOfVertex { label, direction } => {
            let direction = Some(Named(direction));
            let index = form::EdgeIndex {
                name,
                indexed_edge_label: label,
                property_keys: keys,
                direction,
                order: None,
                disabled,
            };
            return file.vertex_centric_edge_indexes.push(index);
        }
        IndexOn::PropertiesOfVertex { key } => {
            let index =
                form::PropertyIndex { name, indexed_property_key: key, property_keys: keys, order: None, disabled };
            return file.vertex_centric_property_indexes.push(index);
        }
    };
    if !mappings.is_empty() {
        let keys = keys.into_iter().zip(mappings).map(write_field).collect();
        let index = form::MixedIndex { name, type_class, keys, index_backend: "search".into(), index_only, disabled };
        return file.mixed_indexes.push(index);
    }
    file.composite_indexes.push(form::CompositeIndex {
        name,
        type_class,
        keys: keys.into_iter().map(|property_key| form::IndexKey { property_key, parameters: Vec::new() }).collect(),
        index_only,
        unique,
        consistency: None,
        inline_property_keys: Vec::new(),
        disabled,
    });
}

fn write_field((property_key, mapping): (String, Mapping)) -> form::IndexKey {
    let parameters = match mapping {
        Mapping::Scalar => vec![("mapping", "STRING".into())],
        Mapping::Text => vec![("mapping", "TEXT".into())],
        Mapping::Vector(own) => {
            vec![
                ("dimension", own.dimension.to_string()),
                ("distance", own.distance.name().into()),
                ("engine", own.engine),
            ]
        }
    };
    let parameter = |(key, value): (&str, String)| form::Parameter { key: key.into(), value, parser: None };
    form::IndexKey { property_key, parameters: parameters.into_iter().map(parameter).collect() }
}

fn elements(file: &File) -> Result<Vec<SchemaChange>> {
    let (mut changes, ttl) = (Vec::new(), |millis| (millis > 0).then(|| Duration::from_millis(millis)));
    let check = |kind: NameKind, name: &str, place: String| {
        kind.check(name).map_err(|error| SchemaFileError { place, problem: error.to_string() })
    };
    for (at, key) in file.property_keys.iter().cloned().enumerate() {
        check(NameKind::Key, &key.key, format!("propertyKeys[{at}].key"))?;
        let cardinality = key.cardinality.map_or(Cardinality::Single, |named| named.0);
        changes.push(PropertyKey { name: key.key, data_type: key.class_name.0, cardinality, ttl: ttl(key.ttl) }.into());
    }
    for (at, form::VertexLabel { label, static_vertex, ttl: millis, properties, .. }) in
        file.vertex_labels.iter().cloned().enumerate()
    {
        check(NameKind::VertexLabel, &label, format!("vertexLabels[{at}].label"))?;
        changes.push(VertexLabel { name: label, is_static: static_vertex, ttl: ttl(millis), properties }.into());
    }
    for (at, label) in file.edge_labels.iter().cloned().enumerate() {
        check(NameKind::EdgeLabel, &label.label, format!("edgeLabels[{at}].label"))?;
        changes.push(SchemaChange::AddEdgeLabel(EdgeLabel {
            name: label.label,
            multiplicity: label.multiplicity.map(|named| named.0).unwrap_or_default(),
            unidirected: label.unidirected,
            ttl: ttl(label.ttl),
            properties: label.properties,
            connections: label.connections.into_iter().map(|connection| (connection.from, connection.to)).collect(),
        }));
    }
    Ok(changes)
}

fn check_index(place: &str, name: &str, keys: usize) -> Result<()> {
    if name.is_empty() || keys == 0 {
        return Err(SchemaFileError {
            place: place.into(),
            problem: "an index needs a name and at least one key".into(),
        });
    }
    Ok(())
}

fn declaration(index: Index, disabled: bool) -> impl Iterator<Item = SchemaChange> {
    let disable = disabled.then(|| SchemaChange::DisableIndex(index.name.clone()));
    [index.into()].into_iter().chain(disable)
}

fn on(elements: Elements, label: Option<String>) -> IndexOn {
    match elements {
        Elements::Vertices => IndexOn::Vertices { label },
        Elements::Edges => IndexOn::Edges { label },
    }
}

fn indexes(file: File) -> Result<Vec<SchemaChange>> {
    let mut changes = Vec::new();
    let mut add = |place: String, index: Index, disabled: bool| {
        check_index(&place, &index.name, index.keys.len()).map(|()| changes.extend(declaration(index, disabled)))
    };
    for (at, entry) in file.composite_indexes.into_iter().enumerate() {
        let index = Index::new(
            entry.name,
            on(entry.type_class, entry.index_only),
            entry.keys.into_iter().map(|key| key.property_key),
        );
        add(format!("compositeIndexes[{at}]"), Index { unique: entry.unique, ..index }, entry.disabled)?;
    }
    for (at, entry) in file.vertex_centric_edge_indexes.into_iter().enumerate() {
        let direction = entry.direction.map_or(Direction::Both, |named| named.0);
        let on = IndexOn::EdgesOfVertex { label: entry.indexed_edge_label, direction };
        add(
            format!("vertexCentricEdgeIndexes[{at}]"),
            Index::new(entry.name, on, entry.property_keys),
            entry.disabled,
        )?;
    }
    for (at, entry) in file.vertex_centric_property_indexes.into_iter().enumerate() {
        let on = IndexOn::PropertiesOfVertex { key: entry.indexed_property_key };
        add(
            format!("vertexCentricPropertyIndexes[{at}]"),
            Index::new(entry.name, on, entry.property_keys),
            entry.disabled,
        )?;
    }
    Ok(changes)
}

fn mixed_indexes(file: &File) -> Result<Vec<(MixedIndex, bool)>> {
    let mut indexes = Vec::new();
    for (at, entry) in file.mixed_indexes.iter().cloned().enumerate() {
        let (place, mut fields) = (format!("mixedIndexes[{at}]"), Vec::new());
        check_index(&place, &entry.name, entry.keys.len())?;
        for (at, key) in entry.keys.into_iter().enumerate() {
            let place = format!("{place}.keys[{at}]");
            let declared = file.property_keys.iter().find(|own| own.key == key.property_key);
            let own = field(key, &place)?.declared(declared.map_or(DataType::Any, |key| key.class_name.0));
            fields.extend(own.map_err(|problem| SchemaFileError { place, problem })?);
        }
        let on = on(entry.type_class, entry.index_only);
        indexes.push((MixedIndex { name: entry.name, on, fields, backend: entry.index_backend }, entry.disabled));
    }
    Ok(indexes)
}

fn field(key: form::IndexKey, place: &str) -> Result<Field> {
    let parameters = key.parameters.into_iter().enumerate().map(|(at, form::Parameter { key, value, parser })| {
        let parser = parser.as_deref().map_or("string", java::without_package).trim_end_matches("JsonParameterParser");
        // The other parsers are named after the class that they read.
        let data_type =
            java::CLASSES.iter().find(|(class, _)| java::without_package(class).eq_ignore_ascii_case(parser));
        let parsed = match parser.eq_ignore_ascii_case("enum") {
            true => Some(java::without_package(&value).into()),
            false => data_type.and_then(|(_, data_type)| data_type.convert(&Value::from(&*value))),
        };
        let problem = || format!("the parser `{parser:.60}` cannot read `{value:.60}`");
        Ok((
            key,
            parsed.ok_or_else(|| SchemaFileError {
                place: format!("{place}.parameters[{at}].value"),
                problem: problem(),
            })?,
        ))
    });
    Ok(Field { key: key.property_key, parameters: parameters.collect::<Result<_>>()? })
}
