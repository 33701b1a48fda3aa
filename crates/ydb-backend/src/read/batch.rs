//! Packs pieces into statements, and statements into the queries of one round.

use super::piece::Piece;
use super::statement::{Answer, MAX_TEXT_BYTES, Statement};
use crate::database::Database;
use crate::query::{Query, ResultSets};
use crate::tables::Table;

/// YDB's documented limit on the text of a query.
const MAX_QUERY_TEXT_BYTES: usize = 10_000;
/// With one more statement, a query's parameters still stay well below YDB's 50 MB.
const MAX_QUERY_PAYLOAD_BYTES: usize = 16 << 20;

pub struct Batches<'a> {
    database: &'a Database,
    statements: Vec<Statement>,
    /// For each query, its statements as indexes into `statements`.
    queries: Vec<Vec<usize>>,
    most_queries: usize,
    most_statements: usize,
}

impl<'a> Batches<'a> {
    pub fn new(database: &'a Database, most_queries: usize) -> Self {
        let fitting = MAX_QUERY_TEXT_BYTES / (MAX_TEXT_BYTES + database.directory().len());
        let most_statements = database.options.slice_batch_size.min(fitting);
        Self { database, statements: Vec::new(), queries: Vec::new(), most_queries, most_statements }
    }

    /// The index of the statement that will answer the piece, or `None` if the round is full.
    pub fn add(&mut self, piece: &Piece) -> Option<usize> {
        let open = self.queries.last().map_or(&[][..], Vec::as_slice);
        let payload: usize = open.iter().map(|&index| self.statements[index].payload_bytes()).sum();
        let fits_open_query = match open.iter().copied().find(|&index| self.statements[index].serves(piece)) {
            _ if open.is_empty() || payload > MAX_QUERY_PAYLOAD_BYTES => false,
            Some(index) if self.statements[index].has_room_for(piece) => {
                self.statements[index].add(piece);
                return Some(index);
            }
            // A second statement for more keys would make the text depend on their number.
            Some(_) => false,
            None => open.len() < self.most_statements,
        };
        if !fits_open_query {
            if self.queries.len() == self.most_queries {
                return None;
            }
            self.queries.push(Vec::new());
        }
        self.queries.last_mut()?.push(self.statements.len());
        self.statements.push(Statement::new(piece));
        Some(self.statements.len() - 1)
    }

    /// See [`Statement::write`] for the limits.
    pub fn queries(&mut self, room: usize, most_rows: usize) -> Vec<Query> {
        let write = |members: &mut Vec<usize>| {
            members.sort_by_key(|&index| self.statements[index].form());
            let mut query = Query::default();
            for &index in members.iter() {
                let statement = &mut self.statements[index];
                statement.write(&mut query, &self.database.path(Table::Store(statement.store)), room, most_rows);
                query.payload_bytes += statement.payload_bytes();
            }
            query
        };
        self.queries.iter_mut().map(write).collect()
    }

    /// Takes the result of each query, and gives the answer of each statement by its index.
    pub fn answers(self, results: Vec<ResultSets>) -> Vec<Answer> {
        let mut sets: Vec<_> = self.queries.into_iter().flatten().zip(results.into_iter().flatten()).collect();
        sets.sort_unstable_by_key(|(index, _)| *index);
        sets.into_iter().map(|(index, rows)| self.statements[index].answer(rows)).collect()
    }
}
