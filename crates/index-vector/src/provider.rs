//! What the graph asks of an index that ranks its hits, whatever it indexes and wherever it keeps it.

use async_trait::async_trait;
use yanus_kv_spi::{BoxError, Transaction};

use crate::Result;

/// One ranking index.
#[async_trait]
pub trait IndexProvider: Send + Sync {
    /// What documents hold and searches ask for: a vector, or a text.
    type Item: Send + Sync;

    /// Refuses an item that [`IndexProvider::put`] would refuse.
    fn check(&self, item: &Self::Item) -> Result<()>;

    /// Adds, replaces or removes documents, as part of `transaction`. Of two with one number, the later counts.
    /// This conflicts only with other writers of the same documents.
    async fn put(&self, transaction: &mut Transaction, documents: &[Document<Self::Item>]) -> Result<()>;

    /// The best hits first, each document once, the transaction's own writes included. There are `k` of them whenever
    /// that many documents pass the filter beyond the offset. What a search reads never causes a conflict.
    async fn search(&self, context: &mut dyn SearchContext, search: &Search<'_, Self::Item>) -> Result<Vec<Hit>>;

    /// Deletes everything that the index has stored, in short transactions of its own. Writers must have stopped.
    /// If it is interrupted, it has to be called again before the index is used.
    async fn erase(&self) -> Result<()>;
}

/// What is indexed of one element. It scores as its best item does.
#[derive(Clone, Debug, PartialEq)]
pub struct Document<Item> {
    pub number: u64,
    /// With none, the document is removed.
    pub items: Vec<Item>,
}

impl<Item> Document<Item> {
    pub fn new(number: u64, item: Item) -> Self {
        Self { number, items: vec![item] }
    }

    pub fn removed(number: u64) -> Self {
        Self { number, items: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Search<'a, Item> {
    pub query: &'a Item,
    pub k: usize,
    /// How many of the best hits to skip.
    pub offset: usize,
    pub min_score: Option<f64>,
    /// Gives the true answer, however long that takes.
    pub exact: bool,
    /// Scales the work of an approximate search, and with it the recall. The default is 1.
    pub effort: f32,
    pub filter: Filter<'a>,
}

impl<'a, Item> Search<'a, Item> {
    pub fn new(query: &'a Item, k: usize) -> Self {
        Self { query, k, offset: 0, min_score: None, exact: false, effort: 1.0, filter: Filter::All }
    }
}

/// Which documents may be hits. It applies before the `k` are chosen.
#[derive(Clone, Copy, Debug)]
pub enum Filter<'a> {
    All,
    /// These, in ascending order. They need not be in the index.
    Among(&'a [u64]),
    /// Those that [`SearchContext::keep`] keeps.
    Ask,
}

/// The caller's side of a search. A filter reads through the transaction that the search uses, so one value lends both.
#[async_trait]
pub trait SearchContext: Send {
    fn transaction(&mut self) -> &mut Transaction;

    /// Whether each of these documents may be a hit. Called under [`Filter::Ask`], at most once for a document.
    async fn keep(&mut self, documents: &[u64]) -> Result<Vec<bool>, BoxError> {
        Ok(vec![true; documents.len()])
    }
}

impl SearchContext for Transaction {
    fn transaction(&mut self) -> &mut Transaction {
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub document: u64,
    /// Higher is better.
    pub score: f64,
}
