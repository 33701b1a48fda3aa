//! Reads the Gremlin CSV format: one file of vertices (`~id`, `~label`) or of edges (`~from`, `~to`, and optionally
//! `~id` and `~label`), with a `name:type` column for each property.
//!
//! A file is read one row at a time, after a look ahead. That covers the first rows, which may show whether `1,234` or
//! `01/02/2024` mean one thing or the other, and the `~id` column up to its first value that is not a plain integer,
//! which decides whether its ids are longs or strings.

mod date;
mod header;
mod number;
mod rows;
#[cfg(test)]
mod tests;
mod value;

use std::io::{Read, Seek};
use std::sync::Arc;

use smol_str::SmolStr;
use yanus_graph_codec::{Edge, Value, Vertex, VertexProperty};

use header::{Header, Role};
use number::plain_integer;
use rows::{Row, Rows};
use value::Notation;

const NOTATION_ROWS: u64 = 1000;

/// What is wrong with a file, and where.
#[derive(Debug, thiserror::Error)]
#[error("line {line}{}: {problem}", column.as_ref().map_or(String::new(), |name| format!(", column {}", quote(name))))]
pub struct CsvError {
    /// Counts from 1.
    pub line: u64,
    /// The column's header, or its position if it has none.
    pub column: Option<String>,
    pub problem: String,
}

impl CsvError {
    fn at(line: u64, problem: impl ToString) -> Self {
        Self { line, column: None, problem: problem.to_string() }
    }

    fn in_column(line: u64, column: &str, problem: impl ToString) -> Self {
        Self { column: Some(column.to_owned()), ..Self::at(line, problem) }
    }
}

/// Yields each row as the line on which it starts and a [`Value::Vertex`] or [`Value::Edge`].
///
/// An id that the file does not give is [`Value::Null`]. An edge's ends have only an id, which is a long wherever it is
/// spelled as one: whether the vertex has that long or those digits as its id is for the consumer to find out.
pub struct Reader<R> {
    rows: Rows<R>,
    header: Header,
    long_ids: bool,
    notation: Notation,
}

impl<R: Read + Seek> Reader<R> {
    pub fn open(mut input: R) -> Result<Self, CsvError> {
        let (long_ids, notation) = look_ahead(&mut input)?;
        input.rewind().map_err(|error| CsvError::at(1, error))?;
        let (header, rows) = Header::find(input)?;
        Ok(Self { rows, header, long_ids, notation })
    }

    /// Reads each cell of these keys' columns as one vector, whatever their headers say.
    pub fn with_vectors(mut self, is_vector: impl Fn(&str) -> bool) -> Self {
        for column in &mut self.header.columns {
            if let Role::Property(property) = &mut column.role
                && is_vector(&property.key)
            {
                property.make_vector();
            }
        }
        self
    }
}

/// Whether a file holds edges, going by its header.
pub fn holds_edges(input: impl Read) -> Result<bool, CsvError> {
    Ok(Header::find(input)?.0.holds_edges)
}

/// Finds out whether the ids are longs, and what the first rows show of the file's notation.
fn look_ahead(input: impl Read) -> Result<(bool, Notation), CsvError> {
    let (header, mut rows) = Header::find(input)?;
    let id_column = header.columns.iter().position(|column| matches!(column.role, Role::Id));
    let (mut long_ids, mut notation) = (id_column.is_some(), Notation::default());
    // Faults are left to the real pass, which reports the first.
    for count in 0_u64.. {
        let Ok(Some(row)) = rows.next() else { break };
        if count < NOTATION_ROWS {
            _ = element(row, &header, false, &mut notation);
        } else if !long_ids {
            break;
        }
        let id = id_column.map_or("", |column| row.cell(column).trim());
        long_ids &= id.is_empty() || plain_integer(id).is_some() || header.is_repeated_by(row);
    }
    // Spreadsheets separate with semicolons where the decimal mark is a comma.
    notation.numbers.presume_point = rows.separator != b';';
    Ok((long_ids, notation))
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<(u64, Value), CsvError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let row = match self.rows.next().transpose()? {
                Ok(row) => row,
                Err(error) => return Some(Err(error)),
            };
            if !self.header.is_repeated_by(row) {
                return Some(element(row, &self.header, self.long_ids, &mut self.notation).map(|it| (row.line, it)));
            }
        }
    }
}

fn element(row: &Row, header: &Header, long_ids: bool, notation: &mut Notation) -> Result<Value, CsvError> {
    header.check_width(row)?;
    let id_from = |text: &str| plain_integer(text).map_or_else(|| Value::String(text.into()), Value::Long);
    let mut label = SmolStr::new_static(if header.holds_edges { "edge" } else { "vertex" });
    let (mut id, mut from, mut to) = (Value::Null, Value::Null, Value::Null);
    let (mut edge_properties, mut vertex_properties) = (Vec::new(), Vec::new());
    for (index, column) in header.columns.iter().enumerate() {
        let cell = row.cell(index);
        let text = cell.trim();
        let refuse = |problem: String| CsvError::in_column(row.line, &column.title, problem);
        match &column.role {
            Role::Unnamed if text.is_empty() => {}
            Role::Unnamed => return Err(refuse(format!("{} is in a column with no header; name it", quote(text)))),
            Role::Property(_) if cell.is_empty() => {}
            Role::Property(property) if header.holds_edges => {
                let value = property.read_as_one(cell, notation).map_err(refuse)?;
                edge_properties.extend(value.map(|value| (property.key.clone(), value)));
            }
            Role::Property(property) => {
                let mut add = |value| {
                    let key = property.key.clone();
                    vertex_properties.push(VertexProperty { id: Value::Null, key, value, properties: Vec::new() });
                };
                property.read(cell, notation, &mut add).map_err(refuse)?;
            }
            Role::Id if text.is_empty() && header.holds_edges => {}
            _ if text.is_empty() => return Err(refuse("the cell is empty; fill it in, or remove the row".into())),
            Role::Id => id = if long_ids { id_from(text) } else { Value::String(text.into()) },
            Role::From => from = id_from(text),
            Role::To => to = id_from(text),
            Role::Label if text.contains(';') => {
                return Err(refuse(format!("{} lists several labels, and an element has one; keep one", quote(text))));
            }
            Role::Label => label = text.into(),
        }
    }
    Ok(if header.holds_edges {
        let end = |id| Vertex { id, label: SmolStr::default(), properties: Vec::new() };
        Value::Edge(Arc::new(Edge {
            id,
            label,
            out_vertex: end(from),
            in_vertex: end(to),
            properties: edge_properties,
        }))
    } else {
        Value::Vertex(Arc::new(Vertex { id, label, properties: vertex_properties }))
    })
}

/// A file's text as a message shows it: short, and with nothing that a terminal would act on.
fn quote(text: &str) -> String {
    const SHOWN: usize = 60;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
