//! Prints results as a table, as JSON or as CSV.
//!
//! JSON goes out as it comes. A table or CSV starts with every column, so its rows wait in a [`Sheet`], which is a
//! temporary file once it is large.

use std::collections::HashMap;
use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;
use unicode_width::UnicodeWidthStr;
use yanus_graph_codec::Value;
use yanus_graph_io::json::to_json;

const SHEET_MEMORY_BYTES: usize = 16 << 20;
/// A longer cell is printed whole, but does not widen its column for the other rows.
const WIDEST_COLUMN: usize = 64;
/// A lone map with more entries is easier to read downwards, as `groupCount()` usually is.
const WIDEST_LONE_MAP: usize = 8;
const GAP: &str = "  ";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns, for people
    Table,
    /// One plain JSON value on each line
    Json,
    /// A header row, then one row for each result
    Csv,
}

pub struct Printer<W> {
    out: W,
    format: Format,
    sheet: Sheet,
    /// The first result, while it is the only one.
    lone: Option<Value>,
    count: u64,
}

impl<W: Write> Printer<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self { out, format, sheet: Sheet::new(format), lone: None, count: 0 }
    }

    fn print(&mut self, value: &Value, times: u64) -> io::Result<()> {
        self.count = self.count.saturating_add(times);
        if self.format == Format::Json {
            let line = format!("{}\n", to_json(value));
            return (0..times).try_for_each(|_| self.out.write_all(line.as_bytes()));
        }
        if self.count == 1 {
            self.lone = Some(value.clone());
            return Ok(());
        }
        self.lone.take().map_or(Ok(()), |first| self.sheet.add(cells(&first), 1))?;
        self.sheet.add(cells(value), times)
    }

    /// Takes results with their bulks, and shows what can be shown already.
    pub fn print_batch(&mut self, batch: &[(Value, u64)]) -> io::Result<()> {
        batch.iter().try_for_each(|(value, times)| self.print(value, *times))?;
        self.out.flush()
    }

    /// Returns the number of results.
    pub fn finish(mut self) -> io::Result<u64> {
        match &self.lone {
            Some(Value::Map(map)) if self.format == Format::Table && map.len() > WIDEST_LONE_MAP => {
                map.iter().try_for_each(|(key, value)| self.sheet.add(key_and_value(key.clone(), value), 1))?;
            }
            // Such as what `explain()` or `printSchema()` says.
            Some(Value::String(text)) if self.format == Format::Table => {
                text.split('\n').try_for_each(|line| self.sheet.add(cells(&line.into()), 1))?;
            }
            Some(value) => self.sheet.add(cells(value), 1)?,
            None => {}
        }
        match self.format {
            Format::Json => {}
            Format::Table => self.sheet.write_table(&mut self.out)?,
            Format::Csv => self.sheet.write_csv(&mut self.out)?,
        }
        self.out.flush()?;
        Ok(self.count)
    }
}

/// What a column stands for. An element's id and a property named `id` are two columns.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Heading {
    /// A result that has no parts.
    Whole,
    Part(&'static str),
    Key(Value),
}

fn cells(result: &Value) -> Vec<(Heading, Value)> {
    let part = |name, value: &Value| (Heading::Part(name), value.clone());
    let property = |(key, value): &(_, Value)| (Heading::Key(Value::String(Clone::clone(key))), value.clone());
    match result {
        Value::Map(map) if !map.is_empty() => {
            map.iter().map(|(key, value)| (Heading::Key(key.clone()), unwrapped(value))).collect()
        }
        Value::Entry(entry) => key_and_value(entry.0.clone(), &entry.1),
        Value::Property(it) => key_and_value(Value::String(it.key.clone()), &it.value),
        Value::VertexProperty(it) => {
            [key_and_value(Value::String(it.key.clone()), &it.value), it.properties.iter().map(property).collect()]
                .concat()
        }
        Value::Vertex(vertex) => {
            let mut properties: Vec<_> = vertex.properties.iter().collect();
            let firsts: HashMap<_, _> = properties.iter().enumerate().rev().map(|(at, it)| (&it.key, at)).collect();
            properties.sort_by_key(|it| firsts[&it.key]);
            let values = properties.chunk_by(|a, b| a.key == b.key).map(|same| {
                let values = Value::from(same.iter().map(|it| it.value.clone()).collect::<Vec<_>>());
                property(&(same[0].key.clone(), unwrapped(&values)))
            });
            [part("id", &vertex.id), part("label", &Value::String(vertex.label.clone()))]
                .into_iter()
                .chain(values)
                .collect()
        }
        Value::Edge(edge) => {
            let label = Value::String(edge.label.clone());
            let parts =
                [("id", &edge.id), ("label", &label), ("outV", &edge.out_vertex.id), ("inV", &edge.in_vertex.id)];
            parts
                .into_iter()
                .map(|(name, value)| part(name, value))
                .chain(edge.properties.iter().map(property))
                .collect()
        }
        _ => vec![(Heading::Whole, result.clone())],
    }
}

fn key_and_value(key: Value, value: &Value) -> Vec<(Heading, Value)> {
    vec![(Heading::Part("key"), key), (Heading::Part("value"), unwrapped(value))]
}

/// `valueMap()` puts each value in a list.
fn unwrapped(value: &Value) -> Value {
    match value {
        Value::List(items) if items.len() == 1 => items[0].clone(),
        _ => value.clone(),
    }
}

/// Rows of finished text, each led by how often it repeats. A row ends before the columns that were added after it.
struct Sheet {
    format: Format,
    places: HashMap<Heading, usize>,
    columns: Vec<Column>,
    /// Whether a cell has a character at which some spreadsheets would split it.
    splittable: bool,
    rows: csv::Writer<SpooledTempFile>,
}

struct Column {
    title: String,
    width: usize,
    numeric: bool,
}

impl Sheet {
    fn new(format: Format) -> Self {
        let rows = csv::WriterBuilder::new().flexible(true).from_writer(SpooledTempFile::new(SHEET_MEMORY_BYTES));
        Self { format, places: HashMap::new(), columns: Vec::new(), splittable: false, rows }
    }

    fn add(&mut self, cells: Vec<(Heading, Value)>, times: u64) -> io::Result<()> {
        let mut row = vec![String::new(); self.columns.len()];
        for (heading, value) in cells {
            let place = self.place(heading);
            let text = self.text(&value);
            let column = &mut self.columns[place];
            column.width = column.width.max(text.width().min(WIDEST_COLUMN));
            column.numeric &= value.is_number() || value.is_null();
            row.resize(self.columns.len(), String::new());
            row[place] = text;
        }
        self.rows.write_field(times.to_string())?;
        Ok(self.rows.write_record(row)?)
    }

    fn place(&mut self, heading: Heading) -> usize {
        if let Some(&place) = self.places.get(&heading) {
            return place;
        }
        let title = match &heading {
            Heading::Whole => "result".to_owned(),
            Heading::Part(name) => (*name).to_owned(),
            Heading::Key(key) => self.text(key),
        };
        self.columns.push(Column { width: title.width().min(WIDEST_COLUMN), title, numeric: true });
        self.places.insert(heading, self.columns.len() - 1);
        self.columns.len() - 1
    }

    fn text(&mut self, value: &Value) -> String {
        let text = value.to_string();
        self.splittable |= text.contains([';', '\t']);
        match self.format {
            Format::Csv if value.is_null() => String::new(),
            Format::Csv if starts_formula(&text) && !value.as_f64().is_some_and(f64::is_finite) => format!("'{text}"),
            Format::Csv => text,
            _ => printable(&text),
        }
    }

    fn write_table(self, out: &mut impl Write) -> io::Result<()> {
        // Plain values print as they are, so that a shell can use them.
        let plain = self.places.keys().all(|heading| *heading == Heading::Whole);
        let mut write_line = |cells: &[&str]| {
            let mut line = String::new();
            for (cell, column) in cells.iter().zip(&self.columns) {
                let padding = " ".repeat(if plain { 0 } else { column.width.saturating_sub(cell.width()) });
                line.extend(if column.numeric { [&padding, *cell, GAP] } else { [*cell, &padding, GAP] });
            }
            writeln!(out, "{}", if plain { cells[0] } else { line.trim_end() })
        };
        if !plain {
            write_line(&titles(&self.columns))?;
            let rules: Vec<_> = self.columns.iter().map(|column| "-".repeat(column.width)).collect();
            write_line(&rules.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        replay(self.rows, self.columns.len(), write_line)
    }

    fn write_csv(self, out: &mut impl Write) -> io::Result<()> {
        let style = if self.splittable { csv::QuoteStyle::NonNumeric } else { csv::QuoteStyle::Necessary };
        let mut writer = csv::WriterBuilder::new().quote_style(style).from_writer(out);
        let mut write_row = |cells: &[&str]| {
            writer.write_record(cells).map_err(|error| match error.kind() {
                // The library's own conversion hides the kind, and with it a closed pipe.
                csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
                _ => error.into(),
            })
        };
        if !self.columns.is_empty() {
            write_row(&titles(&self.columns))?;
        }
        replay(self.rows, self.columns.len(), write_row)?;
        writer.flush()
    }
}

fn titles(columns: &[Column]) -> Vec<&str> {
    columns.iter().map(|column| column.title.as_str()).collect()
}

fn replay(
    rows: csv::Writer<SpooledTempFile>,
    width: usize,
    mut write: impl FnMut(&[&str]) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = rows.into_inner().map_err(csv::IntoInnerError::into_error)?;
    file.rewind()?;
    for row in csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file).records() {
        let row = row?;
        let cells: Vec<&str> = (1..=width).map(|place| row.get(place).unwrap_or("")).collect();
        (0..row[0].parse::<u64>().map_err(io::Error::other)?).try_for_each(|_| write(&cells))?;
    }
    Ok(())
}

fn starts_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Escapes what would move a terminal's cursor, or reorder the text around it.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
    out
}
