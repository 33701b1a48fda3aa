//! A search's filter, with the answers that it has given so far.

use foldhash::HashMap;

use crate::{Filter, IndexError, Result, SearchContext};

pub struct Sieve<'a> {
    filter: Filter<'a>,
    answers: HashMap<u64, bool>,
}

impl<'a> Sieve<'a> {
    pub fn new(filter: Filter<'a>) -> Self {
        Self { filter, answers: HashMap::default() }
    }

    /// False only if the document is known to fail.
    pub fn allows(&self, document: u64) -> bool {
        match self.filter {
            Filter::All => true,
            Filter::Among(documents) => documents.binary_search(&document).is_ok(),
            Filter::Ask => self.answers.get(&document) != Some(&false),
        }
    }

    /// How many times more documents than are wanted to ask about at first, since asking again costs a round trip.
    pub fn overask(&self) -> usize {
        if matches!(self.filter, Filter::Ask) { 3 } else { 1 }
    }

    /// Makes [`Sieve::allows`] certain of these documents, in at most one call.
    pub async fn ask(&mut self, context: &mut dyn SearchContext, mut documents: Vec<u64>) -> Result<()> {
        if !matches!(self.filter, Filter::Ask) {
            return Ok(());
        }
        documents.retain(|document| !self.answers.contains_key(document));
        documents.sort_unstable();
        documents.dedup();
        if documents.is_empty() {
            return Ok(());
        }
        let answers = context.keep(&documents).await.map_err(IndexError::Filter)?;
        if answers.len() != documents.len() {
            let counts = format!("the filter gave {} answers for {} documents", answers.len(), documents.len());
            return Err(IndexError::Invalid(counts));
        }
        self.answers.extend(documents.into_iter().zip(answers));
        Ok(())
    }
}
