//! One `SELECT`. Pieces that want the same columns of a store share one, and so do all its single cells.

use bytes::Bytes;
use yanus_kv_spi::{ByteRange, Keys, Order, Store};

use super::piece::{MAX_KEY_BYTES, MAX_KEYS, Piece};
use crate::query::{Query, Row};

/// More than a statement and its declarations take, the table's path aside.
pub const MAX_TEXT_BYTES: usize = 320;

pub struct Statement {
    pub store: Store,
    shape: Shape,
    /// The keys listed, each with the first column wanted of it.
    listed: Vec<(Bytes, Bytes)>,
    listed_bytes: usize,
    /// How many rows would satisfy every piece, if no key has more cells than its limit.
    most_cells: Option<usize>,
    /// Most rows will be skipped, so asking for no more than are wanted would take a query for every few keys.
    crowded: bool,
    /// The `LIMIT` that was sent, if any.
    limit: Option<usize>,
}

#[derive(PartialEq, Eq)]
enum Shape {
    Cells,
    Rows { columns: ByteRange, order: Order },
    Scan { keys: ByteRange, columns: ByteRange, order: Order },
}

/// A statement's rows: in its order, or ascending for single cells.
pub struct Answer {
    pub rows: Vec<Row>,
    /// The `LIMIT` was reached, so there may be more.
    pub cut_short: bool,
}

impl Shape {
    fn of(piece: &Piece) -> Self {
        let (columns, order) = (piece.slice.columns.clone(), piece.slice.order);
        match &piece.slice.keys {
            Keys::List(_) if columns.is_exact() => Self::Cells,
            Keys::List(_) => Self::Rows { columns, order },
            Keys::Range(keys) => Self::Scan { keys: keys.clone(), columns, order },
        }
    }
}

impl Statement {
    pub fn new(piece: &Piece) -> Self {
        let (store, shape) = (piece.slice.store, Shape::of(piece));
        let mut statement = Self {
            store,
            shape,
            listed: Vec::new(),
            listed_bytes: 0,
            most_cells: Some(0),
            crowded: false,
            limit: None,
        };
        statement.add(piece);
        statement
    }

    pub fn serves(&self, piece: &Piece) -> bool {
        self.store == piece.slice.store && self.shape == Shape::of(piece)
    }

    pub fn has_room_for(&self, piece: &Piece) -> bool {
        let Keys::List(keys) = &piece.slice.keys else { return true };
        self.listed.len() + keys.len() <= MAX_KEYS && self.listed_bytes < MAX_KEY_BYTES
    }

    pub fn add(&mut self, piece: &Piece) {
        let column = &piece.slice.columns.start;
        let keys = if let Keys::List(keys) = &piece.slice.keys { &keys[..] } else { &[] };
        self.listed.extend(keys.iter().map(|key| (key.clone(), column.clone())));
        self.listed_bytes += keys.iter().map(|key| key.len() + column.len()).sum::<usize>();
        self.most_cells = self.most_cells.zip(piece.most_cells()).map(|(ours, its)| ours.saturating_add(its));
        self.crowded |= piece.crowded && keys.len() != 1;
    }

    /// Roughly what its parameters weigh.
    pub fn payload_bytes(&self) -> usize {
        self.listed_bytes
    }

    /// Equal for statements with the same text. Sorting by it lets reads that differ only in order share a text.
    pub fn form(&self) -> impl Ord + use<> {
        let form = match &self.shape {
            Shape::Cells => None,
            Shape::Rows { columns, order } => Some((None, bounds(columns), *order == Order::Descending)),
            Shape::Scan { keys, columns, order } => {
                Some((Some(bounds(keys)), bounds(columns), *order == Order::Descending))
            }
        };
        (self.store, form)
    }

    /// Appends the statement to a query. The page has `room` for so many cells, and no `LIMIT` may pass `most_rows`.
    pub fn write(&mut self, query: &mut Query, table: &str, room: usize, most_rows: usize) {
        self.listed.sort_unstable();
        self.listed.dedup();
        let (mut conditions, columns, order) = match &self.shape {
            Shape::Cells => {
                let cells = query.bind_addresses(self.listed.iter().map(|(key, column)| [&key[..], column]));
                let join =
                    format!("AS_TABLE({cells}) AS k INNER JOIN `{table}` AS x ON x.key = k.key AND x.col = k.col");
                return query.select(&format!("SELECT x.* FROM {join}"));
            }
            Shape::Rows { columns, order } => {
                let keys = query.bind_keys(self.listed.iter().map(|(key, _)| key));
                (vec![format!("key IN {keys}")], columns, order)
            }
            Shape::Scan { keys, columns, order } => (range_conditions(query, "key", keys), columns, order),
        };
        conditions.extend(range_conditions(query, "col", columns));
        let filter = if conditions.is_empty() { String::new() } else { format!(" WHERE {}", conditions.join(" AND ")) };
        let order = if *order == Order::Descending { "key DESC, col DESC" } else { "key, col" };
        let wanted = if self.crowded { usize::MAX } else { self.most_cells.unwrap_or(room).min(room) };
        let limit = query.bind("Uint64", (*self.limit.insert(wanted.min(most_rows)) as u64).into());
        query.select(&format!("SELECT key, col, value FROM `{table}`{filter} ORDER BY {order} LIMIT {limit}"));
    }

    pub fn answer(&self, mut rows: Vec<Row>) -> Answer {
        if self.shape == Shape::Cells {
            rows.sort_unstable_by(|left, right| (&left.key, &left.column).cmp(&(&right.key, &right.column)));
        }
        Answer { cut_short: self.limit == Some(rows.len()), rows }
    }
}

/// How many bounds a range is written with. An end brings the start along, which leaves three forms instead of four.
fn bounds(range: &ByteRange) -> usize {
    if range.end.is_some() { 2 } else { usize::from(!range.start.is_empty()) }
}

fn range_conditions(query: &mut Query, column: &str, range: &ByteRange) -> Vec<String> {
    let both = [(">=", &range.start)].into_iter().chain(range.end.as_ref().map(|end| ("<", end)));
    both.take(bounds(range))
        .map(|(relation, bound)| format!("{column} {relation} {}", query.bind_bytes(bound)))
        .collect()
}
