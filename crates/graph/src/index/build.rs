//! Fills an index from the elements that were there before it, and deletes the entries of one that is gone.
//!
//! Writers keep an index current from the commit that declares it, so a build only has to visit each older element
//! once. It does so in short serializable transactions that also move a stored cursor. It can therefore stop anywhere,
//! any server can go on with it, and two that do so at once share the work.

use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::varint;
use yanus_kv_spi::{Access, Backoff, ByteRange, CellAddress, Keys, PageLimit, Read, Slice, Store};

use super::LiveIndex;
use crate::graph::bookkeep;
use crate::schema::Stored;
use crate::{Graph, GraphError, Result};

const LARGEST_STEP: usize = 2048;
/// After a conflict a step shrinks by this factor, so that busy elements cannot hold a build up.
const SHRINKAGE: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct BuildProgress<'a> {
    pub index: &'a str,
    /// Elements visited, also by earlier attempts and other servers.
    pub done: u64,
    pub total: u64,
}

pub(crate) type OnProgress = Arc<dyn Fn(BuildProgress<'_>) + Send + Sync>;

/// Holds how many elements were visited, and then the position of the last.
fn cursor(index: u32) -> CellAddress {
    CellAddress {
        store: Store::System,
        key: Bytes::from_static(b"builds"),
        column: index.to_be_bytes().to_vec().into(),
    }
}

enum Step {
    Visited(u64),
    Finished,
}

impl Graph {
    pub(crate) async fn build(&self, index: &LiveIndex, progress: &OnProgress) -> Result<()> {
        let visits = self.visit_older_elements(index, progress);
        let outcome = match index.vector_mapping() {
            Some(mapping) => self.engines.provider(index.id, mapping)?.filled_by(visits).await,
            None => visits.await,
        };
        if matches!(outcome, Err(GraphError::NotUnique { .. } | GraphError::Invalid(_))) && !index.is_enabled() {
            let (name, id) = (index.name.clone(), index.id);
            let give_up = move |stored: &mut Stored| {
                stored.give_up(&name, id);
                Ok(())
            };
            self.edit_schema(give_up).await?;
            self.purge_discarded().await?;
        }
        outcome?;
        self.mark_built(index.id).await?;
        bookkeep(&*self.backend, |mut txn| async move {
            txn.delete(cursor(index.id))?;
            Ok(txn.commit().await?)
        })
        .await
    }

    async fn visit_older_elements(&self, index: &LiveIndex, progress: &OnProgress) -> Result<()> {
        let largest = index.largest_step(LARGEST_STEP);
        let (mut size, mut backoff, mut total) = (largest, Backoff::new(), None);
        loop {
            match self.build_step(index, size, &mut total).await {
                Ok(Step::Visited(done)) => {
                    progress(BuildProgress { index: &index.name, done, total: total.unwrap_or(0).max(done) });
                    (size, backoff) = ((size * 2).min(largest), Backoff::new());
                }
                Ok(Step::Finished) => return Ok(()),
                Err(error) if error.wait_to_retry(&mut backoff).await => size = size.div_ceil(SHRINKAGE),
                Err(error) => return Err(error),
            }
        }
    }

    async fn build_step(&self, index: &LiveIndex, size: usize, total: &mut Option<u64>) -> Result<Step> {
        let mut txn = self.begin(Access::Serializable).await?;
        txn.confirm_schema().await?;
        match txn.live_indexes().iter().find(|live| live.id == index.id) {
            None => {
                return Err(GraphError::Schema(format!(
                    "the index {} was dropped or disabled while it was built",
                    index.name
                )));
            }
            Some(live) if live.is_enabled() && !index.is_enabled() => return Ok(Step::Finished),
            Some(_) => {}
        }
        let stored = txn.store().get(&cursor(index.id)).await?;
        let mut position = stored.as_deref().unwrap_or(&[0]);
        let done = varint::take(&mut position)?;

        // Listed apart, so that elements which are being added do not conflict with the build.
        let mut lister = self.begin(Access::Serializable).await?;
        if total.is_none() {
            let counts = lister.counts(index.kind).await?.into_iter();
            *total = Some(
                counts
                    .filter(|&(label, _)| index.kind == ElementKind::Edge || index.covers(index.kind, label))
                    .map(|(_, count)| count)
                    .sum(),
            );
        }
        let Some((numbers, position)) = lister.list_after(index.kind, index.label, position, size).await? else {
            return Ok(Step::Finished);
        };
        drop(lister);

        txn.enter_in_index(index, &numbers).await?;
        let (done, mut next) = (done + numbers.len() as u64, Vec::new());
        varint::put(&mut next, done);
        txn.store().put(cursor(index.id), [next, position].concat().into())?;
        txn.commit().await?;
        Ok(Step::Visited(done))
    }

    pub(crate) async fn purge_discarded(&self) -> Result<()> {
        let rules = self.latest_rules().await?;
        for &id in &rules.stored.discarded {
            if let Some(mapping) = rules.stored.discarded_vectors.get(&id) {
                self.engines.erase(id, mapping).await?;
            }
            let entries = Slice::new(
                Store::Index,
                Keys::Range(ByteRange::prefix(self.layout.index_prefix(id))),
                ByteRange::all(),
            );
            let mut read =
                Read { limit: PageLimit { rows: 16_384, ..PageLimit::default() }, ..Read::new(vec![entries]) };
            loop {
                let page = &read;
                read.resume = bookkeep(&*self.backend, |mut txn| async move {
                    let page = txn.read(page).await?;
                    for cell in page.cells {
                        txn.delete(CellAddress { store: Store::Index, key: cell.key, column: cell.column })?;
                    }
                    txn.delete(cursor(id))?;
                    txn.commit().await?;
                    Ok(page.next)
                })
                .await?;
                if read.resume.is_none() {
                    break;
                }
            }
            let forget = move |stored: &mut Stored| {
                stored.discarded.retain(|&own| own != id);
                stored.discarded_vectors.remove(&id);
                Ok(())
            };
            self.edit_schema(forget).await?;
        }
        Ok(())
    }
}
