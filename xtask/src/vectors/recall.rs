//! Recall with default settings, after each kind of history and under filters.
//!
//! A hit counts if it is as near as the true tenth, so that any of several duplicates will do.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use yanus_embedded_backend::EmbeddedBackend;
use yanus_index_vector::{Document, Filter, IndexProvider, Search, SearchContext};
use yanus_kv_spi::{BoxError, Transaction};

use super::K;
use super::data::{self, Data, Vector};
use super::store::{Store, cpu_seconds};

/// As often as background upkeep runs beside 2,500 commits a second.
const COMMITS_PER_UPKEEP: usize = 250;

/// Prints each case, and gives the lowest recall.
pub async fn run(Data { vectors, queries }: &Data) -> Result<f64> {
    println!("| Case | Vectors | Recall@{K} | Microseconds a search |\n|---|---|---|---|");
    let mut random = fastrand::Rng::with_seed(1);
    let mut shuffled: Vec<&Vector> = vectors.iter().collect();
    random.shuffle(&mut shuffled);
    let (count, mut recalls) = (vectors.len() as u64, Vec::new());

    let case = Case::loaded(&shuffled).await?;
    recalls.push(case.measure("Bulk loaded", queries, 1).await?);
    for (share, one_in) in [("50%", 2), ("1%", 100), ("0.01%", 10_000)] {
        recalls.push(case.measure(&format!("A filter keeps {share}"), queries, one_in).await?);
    }

    let mut case = Case::loaded(&[]).await?;
    case.commit_each((0..).zip(shuffled.iter().copied().map(Some))).await?;
    recalls.push(case.measure("Grown from empty, one commit at a time", queries, 1).await?);
    case.commit_each((0..count).step_by(2).map(|number| (number, None))).await?;
    recalls.push(case.measure("Then half deleted", queries, 1).await?);

    // The index is built on the first third of the topics. The others arrive in order, and the oldest leave.
    let first = vectors.len() / 3;
    let mut case = Case::loaded(&vectors[..first].iter().collect::<Vec<_>>()).await?;
    let arrivals = (first as u64..).zip(&vectors[first..]).zip(0..);
    case.commit_each(arrivals.flat_map(|((number, vector), step)| [(number, Some(vector)), (step / 4, None)])).await?;
    recalls.push(case.measure("The topic drifted", &queries[queries.len() / 3..], 1).await?);

    let tenth = vectors.len() / 10;
    let copies = shuffled[..tenth / 10].iter().cycle().take(3 * tenth).chain([&shuffled[0]].repeat(tenth));
    let mut duplicated: Vec<&Vector> = shuffled[..6 * tenth].iter().chain(copies).copied().collect();
    random.shuffle(&mut duplicated);
    let case = Case::loaded(&duplicated).await?;
    recalls.push(case.measure("40% are duplicates, 10% of one vector", queries, 1).await?);
    Ok(recalls.into_iter().fold(1.0, f64::min))
}

struct Case<'a> {
    store: Store,
    live: BTreeMap<u64, &'a Vector>,
}

impl<'a> Case<'a> {
    async fn loaded(vectors: &[&'a Vector]) -> Result<Self> {
        let store = Store::on(EmbeddedBackend::in_memory().await?)?;
        store.load(vectors.iter().copied()).await?;
        Ok(Self { store, live: (0..).zip(vectors.iter().copied()).collect() })
    }

    async fn commit_each(&mut self, changes: impl Iterator<Item = (u64, Option<&'a Vector>)>) -> Result<()> {
        for (step, (number, vector)) in changes.enumerate() {
            self.store
                .commit(Document { number, items: vector.iter().map(|vector| vector.to_vec()).collect() })
                .await?;
            match vector {
                Some(vector) => self.live.insert(number, vector),
                None => self.live.remove(&number),
            };
            if step % COMMITS_PER_UPKEEP == 0 {
                self.store.index.settle().await?;
            }
        }
        Ok(())
    }

    /// Searches among the documents whose number is a multiple of `one_in`: once to fill the cache, and once timed.
    async fn measure(&self, name: &str, queries: &[Vector], one_in: u64) -> Result<f64> {
        let allowed = self.live.iter().map(|(&number, &vector)| (number, vector));
        let truth = data::nearest(queries, allowed.filter(|(number, _)| number % one_in == 0));
        let filter = if one_in == 1 { Filter::All } else { Filter::Ask };
        let (mut right, mut start) = (0, 0.0);
        for _ in 0..2 {
            (right, start) = (0, cpu_seconds());
            for (query, truth) in queries.iter().zip(&truth) {
                let mut context = OneIn(self.store.snapshot().await?, one_in);
                let hits = self
                    .store
                    .index
                    .search(&mut context, &Search { filter, ..Search::new(&query.to_vec(), K) })
                    .await?;
                ensure!(hits.len() == truth.len(), "{name}: {} hits where {} match", hits.len(), truth.len());
                for hit in hits {
                    let vector = self.live.get(&hit.document).filter(|_| hit.document % one_in == 0);
                    let score = data::dot(query, vector.with_context(|| format!("{name}: {hit:?} does not match"))?);
                    right += usize::from(truth.last().is_some_and(|last| score >= last.0));
                }
            }
        }
        let micros = (cpu_seconds() - start) * 1e6 / queries.len() as f64;
        let recall = right as f64 / truth.iter().map(Vec::len).sum::<usize>() as f64;
        println!("| {name} | {} | {recall:.3} | {micros:.0} |", self.live.len());
        Ok(recall)
    }
}

struct OneIn(Transaction, u64);

#[async_trait]
impl SearchContext for OneIn {
    fn transaction(&mut self) -> &mut Transaction {
        &mut self.0
    }

    async fn keep(&mut self, documents: &[u64]) -> Result<Vec<bool>, BoxError> {
        Ok(documents.iter().map(|number| number % self.1 == 0).collect())
    }
}
