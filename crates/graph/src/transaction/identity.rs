//! Numbers and ids for new elements.

use yanus_graph_codec::Id;
use yanus_graph_codec::layout::{ElementKind, MAX_ID_BYTES, generated_id, generating_number};
use yanus_kv_spi::{Store, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::lookup::is_too_long;
use super::sources::SuppliedIds;
use crate::{GraphError, Result};

/// The most numbers whose generated ids a remote backend is asked about at once.
const MOST_SPARE_NUMBERS: u64 = 1024;
/// Above every generated id and still exact in JavaScript.
const SUBSTITUTE_IDS: std::ops::Range<i64> = 2_000_000_000_000_000..1 << 53;

impl Transaction {
    /// A number and an id for a new element.
    pub(super) async fn new_identity(&mut self, kind: ElementKind, supplied: Option<Id>) -> Result<(u64, Id)> {
        if let Some(id) = &supplied {
            check_length(id)?;
            if self.is_taken(kind, id).await? {
                return Err(GraphError::DuplicateId { kind, id: id.clone() });
            }
        }
        let number = self.new_number(kind, supplied.is_none()).await?;
        let mut key = Vec::new();
        self.layout().put_row_key(&mut key, kind, number);
        self.kv.assume_empty(Store::Edges, key.into());
        if let Some(id) = supplied {
            return Ok((number, id));
        }
        let mut id = generated_id(number);
        // A restored graph has supplied ids that another graph generated.
        let mut taken = !self
            .read_slice(SuppliedIds(kind).request(self.layout(), std::slice::from_ref(&id)), Tracking::Guarded)
            .await?
            .is_empty();
        while taken {
            id = Id::Long(fastrand::i64(SUBSTITUTE_IDS));
            taken = self.is_taken(kind, &id).await?;
        }
        Ok((number, id))
    }

    async fn is_taken(&mut self, kind: ElementKind, id: &Id) -> Result<bool> {
        Ok(self.find(kind, std::slice::from_ref(id), Tracking::Guarded).await?[0].is_some())
    }

    /// On a remote backend, takes ever more numbers at once and checks their generated ids in one round trip.
    async fn new_number(&mut self, kind: ElementKind, generates_id: bool) -> Result<u64> {
        let index = usize::from(kind == ElementKind::Edge);
        if self.spare_numbers[index].0.is_empty() {
            let count = self.spare_numbers[index].1;
            let numbers = [&self.graph.vertex_numbers, &self.graph.edge_numbers][index].take(count).await?;
            if generates_id && self.is_remote() {
                let ids: Vec<Id> = numbers.clone().map(generated_id).collect();
                self.read_ahead(|layout| vec![SuppliedIds(kind).request(layout, &ids)]).await?;
            }
            let next_count = if self.is_remote() { (count * 8).min(MOST_SPARE_NUMBERS) } else { 1 };
            self.spare_numbers[index] = (numbers, next_count);
        }
        let spare = &mut self.spare_numbers[index].0;
        spare.start += 1;
        Ok(spare.start - 1)
    }

    pub(super) async fn new_property_id(&mut self, supplied: Option<Id>) -> Result<Id> {
        let numbers = &self.graph.property_numbers;
        let Some(id) = supplied else { return Ok(generated_id(numbers.take(1).await?.start)) };
        check_length(&id)?;
        if let Some(number) = generating_number(&id) {
            numbers.skip_past(number).await?;
        }
        Ok(id)
    }
}

fn check_length(id: &Id) -> Result<()> {
    if is_too_long(id) {
        Err(GraphError::Invalid(format!("an id can not be longer than {MAX_ID_BYTES} bytes")))
    } else {
        Ok(())
    }
}
