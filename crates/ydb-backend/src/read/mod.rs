//! Answers one page of a read in as few queries as it can.
//!
//! The read becomes a queue of pieces in page order. A round fetches the first pieces that are still wanted. A piece
//! that ran into its statement's `LIMIT` gives way to the cells it got and to new pieces for the rest, which is also
//! how a limit per key skips ahead. Cells leave the front of the queue for the page.

mod batch;
mod piece;
mod statement;

use std::collections::VecDeque;

use futures::future::try_join_all;
use yanus_kv_spi::{Cell, Page, PageBuilder, PageLimit, Read, Remainder};
use ydb::TxMode;

use self::batch::Batches;
use self::piece::Piece;
use crate::database::{Database, OpenTransaction};
use crate::failure::{Failure, Retries};
use crate::pool::Claim;
use crate::query::{Query, ResultSets};

/// How many queries of one lock-free read are under way at once.
const PARALLEL_QUERIES: usize = 8;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// One query at a time, in one snapshot.
    Transaction(&'a OpenTransaction),
    /// Queries side by side, each a transaction of its own.
    Pool(Claim, TxMode),
}

enum Item {
    Wanted(Piece),
    /// Never empty.
    Fetched(Vec<Cell>),
}

/// Reads pages, and learns from each how many rows fit in the next.
#[derive(Default)]
pub struct Reader {
    /// The mean size of the rows of the last round that was large. Short reads between its pages leave it alone.
    row_bytes: Option<usize>,
}

impl Reader {
    pub async fn page(&mut self, database: &Database, source: Source<'_>, read: &Read) -> Result<Page, Failure> {
        let remainder = Remainder::of(read);
        let slices = remainder.read.slices.iter().enumerate();
        let mut queue: VecDeque<Item> =
            slices.flat_map(|(index, slice)| Piece::cut(index, slice)).map(Item::Wanted).collect();
        let mut page = PageBuilder::new(read.limit);
        let mut room = read.limit.rows.max(1);
        'page: while !queue.is_empty() {
            self.fetch(database, source, &mut queue, PageLimit { rows: room, ..read.limit }).await?;
            while let Some(Item::Fetched(cells)) = queue.front_mut() {
                for cell in cells.drain(..) {
                    if page.push(cell).is_break() {
                        break 'page;
                    }
                    room -= 1;
                }
                queue.pop_front();
            }
        }
        Ok(remainder.restore(page.finish()))
    }

    /// One round. The queue's first item is a wanted piece.
    async fn fetch(
        &mut self,
        database: &Database,
        source: Source<'_>,
        queue: &mut VecDeque<Item>,
        room: PageLimit,
    ) -> Result<(), Failure> {
        let most_queries = if let Source::Pool(..) = source { PARALLEL_QUERIES } else { 1 };
        let mut batches = Batches::new(database, most_queries);
        let places = plan(queue, room.rows, &mut batches);
        // YDB limits a result only by rows, and the SDK holds all of it in memory.
        let fitting = self.row_bytes.map_or(usize::MAX, |size| (room.bytes / size).saturating_add(1));
        let queries = batches.queries(room.rows, database.options.scan_page_size.min(fitting));
        let answers = try_join_all(queries.into_iter().map(|query| source.run(database, query))).await?;

        let answers = batches.answers(answers);
        let rows = answers.iter().flat_map(|answer| &answer.rows);
        let bytes: usize = rows.clone().map(|row| row.key.len() + row.column.len() + row.value.len()).sum();
        if bytes > room.bytes || answers.iter().any(|answer| answer.cut_short) {
            self.row_bytes = Some(bytes.div_ceil(rows.count()).max(1));
        }

        let planned: Vec<Item> = queue.drain(..places.len()).collect();
        for (item, place) in planned.into_iter().zip(places).rev() {
            match (item, place) {
                (Item::Wanted(piece), Some(place)) => {
                    let (cells, rest) = piece.take(&answers[place]);
                    rest.into_iter().rev().for_each(|piece| queue.push_front(Item::Wanted(piece)));
                    if !cells.is_empty() {
                        queue.push_front(Item::Fetched(cells));
                    }
                }
                (item, _) => queue.push_front(item),
            }
        }
        Ok(())
    }
}

/// Fills the batches from the front of the queue. For each item passed, gives the statement that will answer it.
fn plan(queue: &VecDeque<Item>, room: usize, batches: &mut Batches) -> Vec<Option<usize>> {
    let mut places = Vec::new();
    let (mut waiting_cells, mut waiting_slice) = (0, None);
    for item in queue {
        places.push(match item {
            Item::Fetched(cells) => {
                waiting_cells += cells.len();
                waiting_slice = Some(cells[0].slice);
                None
            }
            Item::Wanted(_) if waiting_cells >= room => break,
            // A slice is fetched ahead only once, since what the page has no room for is thrown away.
            Item::Wanted(piece) if waiting_slice == Some(piece.origin) => None,
            Item::Wanted(piece) => match batches.add(piece) {
                None => break,
                place => place,
            },
        });
    }
    places
}

impl Source<'_> {
    async fn run(self, database: &Database, query: Query) -> Result<ResultSets, Failure> {
        match self {
            Self::Transaction(open) => database.run(open, query, false).await,
            Self::Pool(claim, mode) => Retries::briefly().run(|| database.query(claim, mode, query.clone())).await,
        }
    }
}
