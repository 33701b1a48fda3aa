//! Mixed indexes as scripts and schema files declare them, and the fields that their parameters come to.

use yanus_graph::Graph;
use yanus_graph::schema::{DataType, Distance, Index, IndexOn, Mapping, SchemaChange, VectorMapping};
use yanus_graph_codec::Value;

/// A checked declaration. What it leaves open comes from the settings of the graph that gets it.
#[derive(Clone, Debug)]
pub(crate) struct MixedIndex {
    pub name: String,
    /// Vertices or edges.
    pub on: IndexOn,
    pub fields: Vec<(String, Declared)>,
    /// The `X` of the settings `index.[X].*`.
    pub backend: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Declared {
    Scalar,
    Text,
    Vector { dimension: usize, distance: Option<Distance>, engine: Option<String> },
}

#[derive(Clone)]
pub(crate) struct Field {
    pub key: String,
    /// A mapping is `mapping` and a name such as `TEXT`. A custom parameter has the name that it was given.
    pub parameters: Vec<(String, Value)>,
}

/// What JanusGraph puts before the name of a custom parameter, and so what its schema files may have.
const CUSTOM_PREFIX: &str = "%`custom%`";

impl Field {
    /// The fields for a key of this type. Other parameters tune backends that Yanus does not have.
    pub fn declared(&self, data_type: DataType) -> Result<Vec<(String, Declared)>, String> {
        let key = &self.key;
        let parameter = |name: &str| {
            let found = self.parameters.iter().rfind(|(own, _)| own.trim_start_matches(CUSTOM_PREFIX) == name);
            found.map(|(_, value)| value.to_string())
        };
        let fields = match (parameter("dimension"), parameter("mapping").as_deref()) {
            (Some(dimension), _) => {
                let dimension =
                    dimension.parse().map_err(|_| format!("the dimension of {key} is no positive number"))?;
                let distance = parameter("distance").map(|name| name.parse()).transpose();
                let distance = distance.map_err(|error| format!("the key {key} has an {error}"))?;
                vec![Declared::Vector { dimension, distance, engine: parameter("engine") }]
            }
            (None, None) if data_type == DataType::FloatArray => {
                return Err(format!("the key {key} holds vectors, and needs the custom parameter dimension"));
            }
            (None, Some("TEXT")) => vec![Declared::Text],
            (None, Some("TEXTSTRING")) => vec![Declared::Scalar, Declared::Text],
            (None, None | Some("DEFAULT")) if data_type == DataType::String => vec![Declared::Scalar, Declared::Text],
            (None, None | Some("DEFAULT" | "STRING" | "PREFIX_TREE" | "BKD")) => vec![Declared::Scalar],
            (None, Some(other)) => {
                return Err(format!("the mapping {other:.60} of {key} is not STRING, TEXT or TEXTSTRING"));
            }
        };
        Ok(fields.into_iter().map(|field| (key.clone(), field)).collect())
    }
}

impl Declared {
    fn mapping(self, graph: &Graph, backend: &str) -> Mapping {
        match self {
            Self::Scalar => Mapping::Scalar,
            Self::Text => Mapping::Text,
            Self::Vector { dimension, distance, engine } => {
                let settings = graph.options().index_backends.get(backend).cloned().unwrap_or_default();
                let engine = engine.or_else(|| settings.engine.filter(|engine| graph.has_vector_engine(engine)));
                let engine = engine.unwrap_or_else(|| VectorMapping::BUILT_IN.into());
                Mapping::Vector(VectorMapping { dimension, distance: distance.unwrap_or(settings.distance), engine })
            }
        }
    }
}

impl MixedIndex {
    pub fn index(self, graph: &Graph) -> Index {
        let add =
            |index: Index, (key, field): (String, Declared)| index.field(key, field.mapping(graph, &self.backend));
        self.fields.into_iter().fold(Index::mixed(self.name, self.on), add)
    }
}

/// An index does not keep its backend's name, so settings apply only where the graph has those of just one.
pub(crate) fn add_fields(graph: &Graph, index: &str, fields: Vec<(String, Declared)>) -> Vec<SchemaChange> {
    let backends = &graph.options().index_backends;
    let backend = backends.keys().next().filter(|_| backends.len() == 1).map_or("", String::as_str);
    let add = |(key, field): (String, Declared)| SchemaChange::AddField {
        index: index.into(),
        key,
        mapping: field.mapping(graph, backend),
    };
    fields.into_iter().map(add).collect()
}
