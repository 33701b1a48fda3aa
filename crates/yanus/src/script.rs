//! Scripts and JSON schema files.

use yanus_graph_codec::Value;
use yanus_script::{SchemaFile, Session};

use crate::{Graph, Gremlin, Result};

impl Graph {
    /// Runs a script, such as one that was written for JanusGraph, and returns the value of its last statement: a
    /// list item by item. It commits if it succeeds, and is run again if it conflicts.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> yanus::Result<()> {
    /// # let graph = yanus::Graph::in_memory().await?;
    /// let script = yanus::Gremlin::new("v = graph.addVertex('planet'); v.property('name', name); v.label()");
    /// assert_eq!(graph.script(script.bind("name", "Mars")).await?, ["planet".into()]);
    /// # Ok(()) }
    /// ```
    pub async fn script(&self, script: impl Into<Gremlin>) -> Result<Vec<Value>> {
        let Gremlin { text, parameters } = script.into();
        let results = Session::new(self.inner.clone()).eval_once(&text, &parameters, &self.options).await?;
        Ok(results.to_vec().await?)
    }

    /// Declares what a schema file in JanusGraph's JSON form does: all of it or nothing. To repeat it changes nothing.
    pub async fn apply_schema_json(&self, json: &str) -> Result<()> {
        self.change_schema(&SchemaFile::parse(json)?.changes(&self.inner)).await
    }

    /// The schema, in the form that [`Self::apply_schema_json`] takes.
    pub async fn schema_json(&self) -> Result<String> {
        Ok(SchemaFile::write(&self.schema().await?))
    }
}

/// A schema file or a script, as an editor on any system saved it.
pub(crate) fn read_text(path: &std::path::Path) -> std::io::Result<String> {
    decode(&std::fs::read(path)?)
}

pub(crate) fn decode(bytes: &[u8]) -> std::io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(std::io::Error::new(std::io::ErrorKind::InvalidData, "it is not UTF-8 text; save it as that")),
    }
}
