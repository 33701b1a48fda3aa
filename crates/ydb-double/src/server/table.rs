//! The Table service's calls that need no Table session: `BulkUpsert`, `ReadRows` and `DescribeTable`.

use std::sync::Arc;

use prost::Message;
use ydb_grpc::ydb_proto::TypedValue;
use ydb_grpc::ydb_proto::table::table_index_description::{Status as IndexStatus, Type as IndexKind};
use ydb_grpc::ydb_proto::table::*;

use super::call::Claim;
use super::routes::{Reply, single};
use super::{Node, scheme, wire};
use crate::engine::{Parameters, Relation};
use crate::failure::{Failure, Result, require};
use crate::store::{Mode, Transaction};
use crate::yql::{Column, Index, Verb};
use crate::{Call, Status};

pub async fn bulk_upsert(node: Arc<Node>, request: BulkUpsertRequest) -> Reply<BulkUpsertResponse> {
    let size = request.encoded_len();
    node.meter.lock().received(size);
    let upsert = move |claim: &mut Claim| {
        let (node, path) = (&claim.node, &request.table);
        let mut input = relation(request.rows)?;
        if claim.half_only {
            node.dice().shuffle(&mut input.rows);
            input.rows.truncate(input.rows.len() / 2);
        }
        let mut database = node.database();
        let indexed = database.catalog.table(path)?.definition.indexes.iter().any(|index| !index.asynchronous);
        require!(!indexed, SchemeError, "BulkUpsert cannot write to {path}, which has a synchronous index");
        let mut transaction = Transaction::new(Mode::Serializable);
        node.execute(&mut database, &mut transaction, &Parameters::new(), |run| run.write(Verb::Upsert, path, input))?;
        node.commit(&mut database, transaction).map(|()| BulkUpsertResult {})
    };
    let outcome = node.perform(Call::BulkUpsert, Ok(Claim::new(&node)), upsert).await?;
    single(BulkUpsertResponse { operation: outcome.operation("Ydb.Table.BulkUpsertResult") })
}

pub async fn read_rows(node: Arc<Node>, request: ReadRowsRequest) -> Reply<ReadRowsResponse> {
    let size = request.encoded_len();
    node.meter.lock().received(size);
    let read = move |claim: &mut Claim| {
        let (node, keys) = (&claim.node, relation(request.keys)?);
        let transaction = &mut Transaction::new(Mode::OnlineReadOnly);
        let found = node.execute(&mut node.database(), transaction, &Parameters::new(), |run| {
            run.read_rows(&request.path, &keys, &request.columns)
        })?;
        node.count_returned(&found.rows);
        Ok(wire::result_set(&found.fields, &found.rows))
    };
    let outcome = node.perform(Call::ReadRows, Ok(Claim::new(&node)), read).await?;
    let (status, issues) = outcome.status();
    single(ReadRowsResponse { status, issues, result_set: outcome.value })
}

pub async fn describe(node: Arc<Node>, request: DescribeTableRequest) -> Reply<DescribeTableResponse> {
    let describe = move |claim: &mut Claim| {
        claim.node.sessions.lock().check(&request.session_id)?;
        let catalog = &claim.node.database().catalog;
        let definition = &catalog.table(&request.path)?.definition;
        Ok(DescribeTableResult {
            self_: Some(scheme::entry(catalog, &request.path)?),
            columns: definition.columns.iter().map(column).collect(),
            primary_key: definition.key_names(),
            indexes: definition.indexes.iter().map(index).collect(),
            ..Default::default()
        })
    };
    let outcome = node.perform(Call::DescribeTable, Ok(Claim::new(&node)), describe).await?;
    single(DescribeTableResponse { operation: outcome.operation("Ydb.Table.DescribeTableResult") })
}

fn relation(list: Option<TypedValue>) -> Result<Relation> {
    let (value, ty) = wire::decode(list.unwrap_or_default())?;
    Relation::from_list(&value, &ty).map_err(|failure| Failure { status: Status::BadRequest, ..failure })
}

fn column(column: &Column) -> ColumnMeta {
    let (r#type, not_null) = (Some(wire::encode_type(&column.ty)), Some(!column.ty.is_nullable()));
    ColumnMeta { name: column.name.clone(), r#type, not_null, ..Default::default() }
}

fn index(index: &Index) -> TableIndexDescription {
    let kind = match index.asynchronous {
        true => IndexKind::GlobalAsyncIndex(GlobalAsyncIndex {}),
        false => IndexKind::GlobalIndex(GlobalIndex {}),
    };
    TableIndexDescription {
        name: index.name.clone(),
        index_columns: index.columns.clone(),
        data_columns: index.cover.clone(),
        status: IndexStatus::Ready.into(),
        r#type: Some(kind),
        ..Default::default()
    }
}
