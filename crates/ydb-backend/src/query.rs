//! A YQL text with its parameters, and the rows that answer it.
//!
//! All data travels in parameters, so that the server compiles each text once.

use std::collections::HashMap;

use bytes::Bytes;
use ydb::{QueryStreamBuilder, Value, YdbError, YdbResult};

#[derive(Clone, Default)]
pub struct Query {
    declarations: String,
    statements: String,
    parameters: HashMap<String, Value>,
    /// How many of the statements return rows.
    selects: usize,
    /// The size of the data in the parameters, where that can be large.
    pub payload_bytes: usize,
}

/// The rows of each `SELECT` of a query.
pub type ResultSets = Vec<Vec<Row>>;

pub struct Row {
    pub key: Bytes,
    pub column: Bytes,
    pub value: Bytes,
}

impl Query {
    pub fn of(statement: &str) -> Self {
        Self { statements: statement.to_owned(), ..Self::default() }
    }

    /// Declares a parameter and returns its name.
    pub fn bind(&mut self, yql_type: &str, value: Value) -> String {
        let name = format!("$p{}", self.parameters.len());
        self.declarations.extend(["DECLARE ", &name, " AS ", yql_type, ";\n"]);
        self.parameters.insert(name.clone(), value);
        name
    }

    pub fn bind_bytes(&mut self, bytes: &[u8]) -> String {
        self.bind("String", string(bytes))
    }

    pub fn bind_keys<'a>(&mut self, keys: impl Iterator<Item = &'a Bytes>) -> String {
        self.bind("List<String>", list(string(b""), keys.map(|key| string(key))))
    }

    pub fn bind_addresses<'a>(&mut self, addresses: impl Iterator<Item = [&'a [u8]; 2]>) -> String {
        self.bind("List<Struct<key: String, col: String>>", list(row([&[], &[]]), addresses.map(row)))
    }

    pub fn bind_cells<'a>(&mut self, cells: impl Iterator<Item = [&'a [u8]; 3]>) -> String {
        let yql_type = "List<Struct<key: String, col: String, value: String>>";
        self.bind(yql_type, list(row([&[], &[], &[]]), cells.map(row)))
    }

    /// Adds a statement that returns nothing.
    pub fn write(&mut self, statement: &str) {
        self.statements.extend([statement, ";\n"]);
    }

    /// Adds a statement that returns the columns `key`, `col` and `value`.
    pub fn select(&mut self, statement: &str) {
        self.write(statement);
        self.selects += 1;
    }

    pub fn text(&self) -> String {
        [self.declarations.as_str(), &self.statements].concat()
    }

    /// Sends the parameters with a call that was given [`Query::text`], and reads the answer to its end.
    pub async fn run<S>(self, call: QueryStreamBuilder<'_, S>) -> YdbResult<ResultSets> {
        let mut stream = call.params(self.parameters).await?;
        let mut sets = Vec::with_capacity(self.selects);
        // Closing does not drain, and a commit is confirmed only by the end of the stream.
        while let Some(set) = stream.next_result_set().await? {
            sets.push(set.into_iter().map(decode).collect::<YdbResult<_>>()?);
        }
        stream.close().await?;
        // The SDK does not say which statement a set belongs to, so a missing one would shift the others.
        if sets.len() != self.selects {
            return Err(YdbError::Custom(format!("{} result sets came for {} statements", sets.len(), self.selects)));
        }
        Ok(sets)
    }
}

/// A struct of a table's first `N` columns.
pub fn row<const N: usize>(fields: [&[u8]; N]) -> Value {
    let names = ["key", "col", "value"].into_iter().map(str::to_owned);
    Value::struct_from_fields(names.zip(fields.map(string)).collect())
}

fn string(bytes: &[u8]) -> Value {
    Value::Bytes(bytes.to_vec().into())
}

fn list(example: Value, items: impl Iterator<Item = Value>) -> Value {
    Value::list_from(example, items.collect()).expect("the items are built as the example is")
}

fn decode(mut row: ydb::Row) -> YdbResult<Row> {
    let mut field = |name| match row.remove_field_by_name(name)?.to_option() {
        Some(Value::Bytes(bytes)) => Ok(Vec::from(bytes).into()),
        _ => Err(YdbError::Convert(format!("a row has no bytes in its column {name}"))),
    };
    Ok(Row { key: field("key")?, column: field("col")?, value: field("value")? })
}
