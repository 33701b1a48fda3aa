//! A search: choose what to measure, measure it, and take the best that pass the filter.
//!
//! Each of the three reads, for the view, for blocks and for vectors, is one call, and is left out when it is cached.

mod gather;
mod measure;
mod sieve;

use foldhash::{HashSet, HashSetExt};
use yanus_kv_spi::KvError;

use self::measure::{Measurer, Target};
use self::sieve::Sieve;
use crate::documents::REMOVED;
use crate::index::Index;
use crate::view::View;
use crate::{Filter, Hit, IndexError, Result, Search, SearchContext};

/// In the lock-free modes upkeep can change a block between two reads of one search.
const ATTEMPTS: usize = 8;
/// Measuring this many documents costs no more than finding them in the partitions.
const FEW_DOCUMENTS: usize = 256;

pub async fn run(index: &Index, context: &mut dyn SearchContext, search: &Search<'_, Vec<f32>>) -> Result<Vec<Hit>> {
    let query = index.space.prepare(search.query)?;
    check(search)?;
    if search.k == 0 {
        return Ok(Vec::new());
    }
    let wanted = search.k.saturating_add(search.offset);
    let mut run = Run { index, search, query: &query, wanted, sieve: Sieve::new(search.filter), context };
    for _ in 1..ATTEMPTS {
        match run.hits().await {
            Err(IndexError::Storage(KvError::Conflict)) if !index.engine.backend.features().serializable => {}
            outcome => return outcome,
        }
    }
    run.hits().await
}

fn check(search: &Search<Vec<f32>>) -> Result<()> {
    let fault = if search.min_score.is_some_and(f64::is_nan) {
        "the minimum score is not a number".to_owned()
    } else if !(search.effort > 0.0 && search.effort.is_finite()) {
        format!("the effort is {}; use a positive number", search.effort)
    } else if matches!(search.filter, Filter::Among(documents) if !documents.is_sorted()) {
        "the allowed documents must be in ascending order".to_owned()
    } else {
        return Ok(());
    };
    Err(IndexError::Invalid(fault))
}

struct Run<'a> {
    index: &'a Index,
    search: &'a Search<'a, Vec<f32>>,
    query: &'a [f32],
    /// The hits and those that the offset skips.
    wanted: usize,
    sieve: Sieve<'a>,
    context: &'a mut dyn SearchContext,
}

impl Run<'_> {
    async fn hits(&mut self) -> Result<Vec<Hit>> {
        let Self { index, search, .. } = *self;
        let mut measurer = Measurer::new(index, self.query);
        let view = match search.filter {
            Filter::Among(documents) if search.exact || documents.len() <= FEW_DOCUMENTS => {
                let targets = documents.iter().map(|&document| Target::Uncached { document });
                measurer.measure(self.context.transaction(), targets.collect()).await?;
                return self.best(measurer.gaps).await;
            }
            _ => index.view(self.context.transaction()).await?,
        };
        let small = view.directory.vector_count <= index.engine.options.exact_up_to;
        let mut targets =
            if small || search.exact { self.all_packed(&view, small).await? } else { self.gather(&view).await? };
        let pending = view.pending.iter().filter(|&&(document, stamp)| stamp != REMOVED && self.sieve.allows(document));
        targets.extend(pending.map(|&(document, stamp)| Target::Whole { document, stamp }));
        measurer.measure(self.context.transaction(), targets).await?;
        self.best(measurer.gaps).await
    }

    /// Every document in the partitions. Those of a large index would only push everything else out of the cache.
    async fn all_packed<'v>(&mut self, view: &View, cached: bool) -> Result<Vec<Target<'v>>> {
        let slots: Vec<usize> = view.directory.partitions().map(|(slot, _)| slot).collect();
        let mut targets = Vec::new();
        for slots in slots.chunks(1024) {
            for block in self.index.blocks(self.context.transaction(), &view.directory, slots).await? {
                let firsts = block.sources().iter().filter(|source| source.ordinal == 0);
                let current = firsts.filter(|source| !view.is_pending(source.document));
                targets.extend(current.filter(|source| self.sieve.allows(source.document)).map(
                    |source| match cached {
                        true => Target::Whole { document: source.document, stamp: source.stamp },
                        false => Target::Uncached { document: source.document },
                    },
                ));
            }
        }
        Ok(targets)
    }

    /// Walks the measured documents from the nearest on, in batches that grow, until enough have passed the filter.
    async fn best(&mut self, mut gaps: Vec<(f32, u64)>) -> Result<Vec<Hit>> {
        let distance = self.index.space.distance;
        if let Some(least) = self.search.min_score {
            gaps.retain(|&(gap, _)| distance.score(gap) >= least);
        }
        let nearer = |a: &(f32, u64), b: &(f32, u64)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let room = self.wanted.min(gaps.len());
        let (mut hits, mut seen) = (Vec::with_capacity(room), HashSet::with_capacity(room));
        let (mut rest, mut size) = (&mut gaps[..], self.wanted.saturating_mul(self.sieve.overask()));
        while !rest.is_empty() && hits.len() < self.wanted {
            if size < rest.len() {
                rest.select_nth_unstable_by(size, nearer);
            }
            let batch;
            (batch, rest) = rest.split_at_mut(size.min(rest.len()));
            batch.sort_unstable_by(nearer);
            self.sieve.ask(self.context, batch.iter().map(|(_, document)| *document).collect()).await?;
            let passed = batch.iter().filter(|&&(_, document)| self.sieve.allows(document) && seen.insert(document));
            hits.extend(passed.map(|&(gap, document)| Hit { document, score: distance.score(gap) }));
            size = size.saturating_mul(8);
        }
        hits.truncate(self.wanted);
        hits.drain(..self.search.offset.min(hits.len()));
        Ok(hits)
    }
}
