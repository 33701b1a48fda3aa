//! `dedup()`.

use foldhash::HashSet;

use super::prelude::*;
use crate::exec::keep_where;

pub(crate) struct Dedup {
    labels: Vec<Value>,
    by: Option<By>,
}

/// What has come so far, by parent.
pub(crate) struct Seen {
    vertices: HashSet<(u32, u64)>,
    others: HashSet<(u32, Value)>,
    held: Held,
}

impl Seen {
    #[inline]
    fn insert(&mut self, parent: u32, key: &Value) -> bool {
        match key {
            Value::VertexRef(vertex) => self.vertices.insert((parent, vertex.0)),
            other => self.others.insert((parent, other.clone())),
        }
    }
}

impl Dedup {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let labels: Vec<Value> = call.strings()?.into_iter().map(Value::from).collect();
        labels.iter().for_each(|label| compiler.need_label(label));
        Ok(Self { labels, by: None })
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.labels.is_empty() && self.by.is_none()
    }

    async fn keys(&self, run: &mut Run<'_>, scope: &Scope, rows: &[Traverser]) -> Result<Vec<Option<Value>>> {
        let by = By::or_identity(&self.by);
        if self.labels.is_empty() {
            return by.evaluate(run, scope, rows).await;
        }
        let mut columns = Vec::new();
        for label in &self.labels {
            let values = run.required(rows, label).await?;
            columns.push(by.evaluate_values(run, scope, values).await?);
        }
        let key = |index: usize| {
            columns.iter().map(|column| column[index].clone()).collect::<Option<Vec<_>>>().map(Value::list)
        };
        Ok((0..rows.len()).map(key).collect())
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Step for Dedup {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE | Traits::REMEMBERS
    }

    fn start<'p>(&'p self, run: &Run<'_>, scope: &Scope) -> Runner<'p> {
        let earlier = scope.seen.as_ref().and_then(|seen| seen.lock().remove(&self.address()));
        let fresh = || Seen { vertices: HashSet::default(), others: HashSet::default(), held: run.budget.hold() };
        Runner::operator(Deduplicating { dedup: self, seen: Some(earlier.unwrap_or_else(fresh)), scope: scope.clone() })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.by)
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        By::set_once(&mut self.by, "Dedup", call, compiler)
    }
}

struct Deduplicating<'p> {
    dedup: &'p Dedup,
    /// Taken only on drop.
    seen: Option<Seen>,
    scope: Scope,
}

#[async_trait]
impl Operator for Deduplicating<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let (Event::Input(batch), Some(seen)) = (event, &mut self.seen) else { return Ok(Batch::new()) };
        if self.dedup.is_plain() {
            if matches!(batch[0].value, Value::VertexRef(_)) {
                seen.vertices.reserve(batch.len());
            }
            batch.retain(|row| seen.insert(row.parent, &row.value));
        } else {
            let keys = Box::pin(self.dedup.keys(run, flow.scope, batch)).await?;
            let is_new = batch.iter().zip(keys).map(|(row, key)| key.is_some_and(|key| seen.insert(row.parent, &key)));
            let is_new: Vec<bool> = is_new.collect();
            keep_where(batch, is_new);
        }
        seen.held.add_values(batch.iter().map(|row| &row.value))?;
        batch.iter_mut().for_each(|row| row.bulk = 1);
        Ok(std::mem::take(batch))
    }
}

impl Drop for Deduplicating<'_> {
    /// Within a loop, hands what was seen on to the next round.
    fn drop(&mut self) {
        if let Some((rounds, seen)) = self.scope.seen.as_ref().zip(self.seen.take()) {
            rounds.lock().insert(self.dedup.address(), seen);
        }
    }
}
