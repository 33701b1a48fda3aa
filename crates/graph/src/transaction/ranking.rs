//! Ranked searches of one field: the nearest vectors through its provider, or the best texts by BM25.
//!
//! What a search reads of the index never causes a conflict.

use async_trait::async_trait;
use foldhash::{HashMap, HashSet};
use yanus_graph_codec::layout::{decode_number, is_live};
use yanus_index_vector::{Filter, Hit, Search, SearchContext};
use yanus_kv_spi::{self as kv, BoxError, ByteRange, Keys, Slice, Store, Tracking};

use super::Transaction;
use crate::index::{LiveIndex, Weight, words};
use crate::{GraphError, Result};

/// BM25's usual constants: how soon repeats of a word stop adding, and how much a text's length counts against it.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const MOST_QUERY_WORDS: usize = 1024;

/// The caller's side of a search. A filter reads through the transaction that the search uses, so one value lends both.
#[async_trait]
pub trait Searcher: Send {
    type Error: From<GraphError> + Send;

    fn transaction(&mut self) -> &mut Transaction;

    /// Whether each of these elements may be a hit. Called under [`Filter::Ask`].
    async fn keep(&mut self, elements: &[u64]) -> Result<Vec<bool>, Self::Error>;
}

impl LiveIndex {
    /// The elements of a vector field that are nearest to the query, best first.
    pub async fn nearest<S: Searcher>(
        &self,
        searcher: &mut S,
        search: &Search<'_, Vec<f32>>,
    ) -> Result<Vec<Hit>, S::Error> {
        let mapping =
            self.vector_mapping().ok_or_else(|| GraphError::Invalid(format!("{} holds no vectors", self.name)))?;
        let txn = searcher.transaction();
        let provider = txn.graph.engines.provider(self.id, mapping)?;
        if !txn.documents.is_empty() {
            txn.put_documents().await?;
        }
        let expired = if txn.rules.stored.expires { txn.expired_documents(self).await? } else { HashSet::default() };
        let lasting: Vec<u64>;
        let filter = match search.filter {
            filter if expired.is_empty() => filter,
            Filter::All | Filter::Ask => Filter::Ask,
            Filter::Among(all) => {
                lasting = all.iter().copied().filter(|number| !expired.contains(number)).collect();
                Filter::Among(&lasting)
            }
        };
        let mut context = Context { searcher, asks: matches!(search.filter, Filter::Ask), expired, failure: None };
        let hits = provider.index.search(&mut context, &Search { filter, ..*search }).await;
        // A provider reads past the check for another server's change of schema, which may have emptied the index.
        if !hits.as_ref().is_ok_and(|hits| hits.len() == search.k) && context.failure.is_none() {
            context.searcher.transaction().confirm_schema().await?;
        }
        hits.map_err(|error| context.failure.unwrap_or_else(|| GraphError::from(error).into()))
    }

    /// The elements of a text field that have any word of the query, best first.
    pub async fn best_texts<S: Searcher>(
        &self,
        searcher: &mut S,
        search: &Search<'_, String>,
    ) -> Result<Vec<Hit>, S::Error> {
        let mut scored = searcher.transaction().bm25(self, search.query).await?;
        scored.retain(|hit| search.min_score.is_none_or(|least| hit.score >= least));
        if let Filter::Among(allowed) = search.filter {
            scored.retain(|hit| allowed.binary_search(&hit.document).is_ok());
        }
        scored.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.document.cmp(&b.document)));
        let wanted = search.k.saturating_add(search.offset);
        if matches!(search.filter, Filter::Ask) {
            // In batches that grow, since each may be a round trip.
            let (all, mut size) = (std::mem::take(&mut scored), wanted.saturating_mul(3));
            let mut rest = &all[..];
            while scored.len() < wanted && !rest.is_empty() {
                let batch;
                (batch, rest) = rest.split_at(size.min(rest.len()));
                let kept = searcher.keep(&batch.iter().map(|hit| hit.document).collect::<Vec<_>>()).await?;
                scored.extend(batch.iter().zip(kept).filter(|&(_, kept)| kept).map(|(hit, _)| hit));
                size = size.saturating_mul(8);
            }
        }
        Ok(scored.into_iter().take(wanted).skip(search.offset).collect())
    }
}

impl Transaction {
    /// The elements that a provider still has, although all their vectors have expired.
    async fn expired_documents(&mut self, index: &LiveIndex) -> Result<HashSet<u64>> {
        let due = self.read_slice(index.reminders(self.layout(), 1, self.now), Tracking::Untracked).await?;
        let mut expired = due.iter().map(|cell| decode_number(&cell.column)).collect::<Result<HashSet<_>, _>>()?;
        let numbers: Vec<u64> = expired.iter().copied().collect();
        self.visit_subjects(index, &numbers, |subject| {
            if !subject.values(index.keys[0]).is_empty() {
                expired.remove(&subject.identity().1);
            }
        })
        .await?;
        Ok(expired)
    }

    /// Each element that has a word of the query, with the score of its best text.
    async fn bm25(&mut self, index: &LiveIndex, query: &str) -> Result<Vec<Hit>> {
        let words: HashSet<String> = words(query).collect();
        if words.len() > MOST_QUERY_WORDS {
            return Err(GraphError::Invalid(format!("a search can have at most {MOST_QUERY_WORDS} different words")));
        }
        let keys =
            words.iter().map(|word| Ok(index.word_key(self.layout(), word)?.into())).collect::<Result<Vec<_>>>()?;
        let (texts, all_words) = self.tally(Tracking::Untracked).await?.text_totals(index.id);
        let (texts, usual_length) = (texts as f64, all_words.max(1) as f64 / texts.max(1) as f64);
        let cells =
            self.read_slice(Slice::new(Store::Index, Keys::list(keys), ByteRange::all()), Tracking::Untracked).await?;

        let mut by_text: HashMap<&[u8], f64> = HashMap::default();
        for row in cells.chunk_by(|a, b| a.key == b.key) {
            let live = row.iter().filter(|cell| is_live(&cell.value, self.now));
            let mut holders =
                live.map(|cell| Ok((&*cell.column, Weight::decode(&cell.value)?))).collect::<Result<Vec<_>>>()?;
            holders.retain(|(_, weight)| weight.occurrences > 0);
            let holding = holders.len() as f64;
            let rarity = (((texts - holding).max(0.0) + 0.5) / (holding + 0.5)).ln_1p();
            for (text, Weight { occurrences, length }) in holders {
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length as f64 / usual_length);
                let occurrences = occurrences as f64;
                *by_text.entry(text).or_default() +=
                    rarity * occurrences * (SATURATION + 1.0) / (occurrences + damping);
            }
        }
        let mut by_element: HashMap<u64, f64> = HashMap::default();
        for (text, score) in by_text {
            let best = by_element.entry(decode_number(text)?).or_default();
            *best = best.max(score);
        }
        Ok(by_element.into_iter().map(|(document, score)| Hit { document, score }).collect())
    }
}

/// A [`Searcher`] as a provider sees it.
struct Context<'a, S: Searcher> {
    searcher: &'a mut S,
    asks: bool,
    expired: HashSet<u64>,
    failure: Option<S::Error>,
}

#[async_trait]
impl<S: Searcher> SearchContext for Context<'_, S> {
    fn transaction(&mut self) -> &mut kv::Transaction {
        &mut self.searcher.transaction().kv
    }

    async fn keep(&mut self, documents: &[u64]) -> Result<Vec<bool>, BoxError> {
        let lasting: Vec<u64> = documents.iter().copied().filter(|number| !self.expired.contains(number)).collect();
        let answers = if self.asks { self.searcher.keep(&lasting).await } else { Ok(vec![true; lasting.len()]) };
        let mut answers =
            answers.map_err(|error| self.failure = Some(error)).map_err(|()| "the filter failed")?.into_iter();
        Ok(documents.iter().map(|number| !self.expired.contains(number) && answers.next() == Some(true)).collect())
    }
}
