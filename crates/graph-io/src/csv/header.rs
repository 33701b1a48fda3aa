//! Finds the header row and the separator, and says what each column holds.

use std::collections::HashSet;
use std::io::Read;

use super::rows::{Row, Rows, Text};
use super::value::Property;
use super::{CsvError, quote};

/// The usual one is last, so that it wins a tie.
const SEPARATORS: [u8; 4] = *b"|\t;,";
const MAX_TITLE_ROWS: usize = 20;
const NO_HEADER: &str = "found no header row; a vertex file starts with one like ~id,~label,name:String and an edge \
                         file with one like ~from,~to,~label, saved as UTF-8 text";

pub struct Header {
    pub columns: Vec<Column>,
    pub holds_edges: bool,
    /// How many cells reach the last column that has a name.
    width: usize,
}

pub struct Column {
    /// As written, or the column's position if it has no name.
    pub title: String,
    pub role: Role,
}

pub enum Role {
    Id,
    Label,
    From,
    To,
    Property(Property),
    Unnamed,
}

impl Role {
    fn of_system_column(title: &str) -> Option<Self> {
        let roles = [("~id", Self::Id), ("~label", Self::Label), ("~from", Self::From), ("~to", Self::To)];
        roles.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(title.trim())).map(|(_, role)| role)
    }
}

impl Header {
    /// Returns the header and the rows below it.
    pub fn find<R: Read>(input: R) -> Result<(Self, Rows<R>), CsvError> {
        let text = Text::new(input).map_err(|error| CsvError::at(1, error))?;
        let separator = find_separator(&text.head).ok_or_else(|| CsvError::at(1, NO_HEADER))?;
        let mut rows = text.rows(separator);
        let mut titles = Vec::new();
        while let Some(row) = rows.next()?.filter(|_| titles.len() <= MAX_TITLE_ROWS) {
            if row.cells().any(|cell| Role::of_system_column(cell).is_some()) {
                let header = Self::parse(row)?;
                // Sorting a file moves its header down, and the rows above must not pass for a title.
                if let Some(data) = titles.iter().find(|title| header.could_describe(title)) {
                    let problem =
                        format!("this looks like data, above the header on line {}; move or remove it", row.line);
                    return Err(CsvError::at(data.line, problem));
                }
                return Ok((header, rows));
            }
            titles.push(row.clone());
        }
        Err(CsvError::at(1, NO_HEADER))
    }

    fn parse(row: &Row) -> Result<Self, CsvError> {
        let mut names = HashSet::new();
        let mut columns = Vec::new();
        for title in row.cells().map(str::trim) {
            if title.is_empty() {
                columns.push(Column { title: (columns.len() + 1).to_string(), role: Role::Unnamed });
                continue;
            }
            let refuse = |problem: &str| CsvError::in_column(row.line, title, problem);
            let role = match Role::of_system_column(title) {
                Some(role) => role,
                None if title.starts_with('~') => {
                    return Err(refuse("only ~id, ~label, ~from and ~to start with ~; rename the column"));
                }
                None => Role::Property(Property::parse(title).map_err(|problem| refuse(&problem))?),
            };
            let name =
                if let Role::Property(property) = &role { property.key.to_string() } else { title.to_lowercase() };
            if !names.insert(name) {
                return Err(refuse("an earlier column has the same name; rename or remove one"));
            }
            columns.push(Column { title: title.to_owned(), role });
        }
        let holds_edges = names.contains("~from") || names.contains("~to");
        let required: &[&str] = if holds_edges { &["~from", "~to"] } else { &["~id"] };
        if let Some(missing) = required.iter().find(|&&name| !names.contains(name)) {
            return Err(CsvError::at(row.line, format!("the header has no {missing} column; add one")));
        }
        let width = columns.iter().rposition(|column| !matches!(column.role, Role::Unnamed)).map_or(0, |last| last + 1);
        Ok(Self { columns, holds_edges, width })
    }

    /// Files that were joined end to end keep their headers.
    pub fn is_repeated_by(&self, row: &Row) -> bool {
        let same = |(column, cell): (&Column, &str)| match column.role {
            Role::Unnamed => cell.is_empty(),
            _ => column.title == cell.trim_start_matches('\u{feff}').trim(),
        };
        row.width() == self.columns.len() && self.columns.iter().zip(row.cells()).all(same)
    }

    /// A short row is refused rather than padded: it may be a note, or the end of a file that was cut off.
    pub fn check_width(&self, row: &Row) -> Result<(), CsvError> {
        let (cells, columns) = (row.width(), self.width);
        let fix = if cells < columns {
            format!("add a separator for each empty cell, or remove the row, which starts with {}", quote(row.cell(0)))
        } else if let Some(extra) = (self.columns.len()..cells).map(|at| row.cell(at)).find(|cell| !cell.is_empty()) {
            format!("{} is left over; put quotes around any cell that contains the separator", quote(extra))
        } else {
            return Ok(());
        };
        Err(CsvError::at(row.line, format!("the header has {columns} columns and this row has {cells}; {fix}")))
    }

    fn could_describe(&self, row: &Row) -> bool {
        let filled = |(column, cell): (&Column, &str)| match column.role {
            Role::Property(_) | Role::Unnamed => true,
            _ => !cell.is_empty(),
        };
        self.check_width(row).is_ok() && self.columns.iter().zip(row.cells()).all(filled)
    }
}

/// The separator that sets off the most `~` columns in the first line that has any.
fn find_separator(head: &[u8]) -> Option<u8> {
    String::from_utf8_lossy(head).split(['\r', '\n']).filter(|line| line.contains('~')).find_map(|line| {
        let is_system = |cell: &&str| Role::of_system_column(cell.trim().trim_matches('"')).is_some();
        let counts =
            SEPARATORS.map(|separator| (line.split(char::from(separator)).filter(is_system).count(), separator));
        counts
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .max_by_key(|&(count, _)| count)
            .map(|(_, separator)| separator)
    })
}
