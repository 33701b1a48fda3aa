//! The Scheme service: directories and what lies in them.

use std::sync::Arc;

use ydb_grpc::ydb_proto::scheme::*;

use super::Node;
use super::call::Claim;
use super::routes::{Reply, single};
use crate::Call;
use crate::failure::Result;
use crate::store::Catalog;

const NO_RESULT: &str = "google.protobuf.Empty";

pub async fn make_directory(node: Arc<Node>, request: MakeDirectoryRequest) -> Reply<MakeDirectoryResponse> {
    let claim = Claim::new(&node).with_path(&request.path);
    let make = move |claim: &mut Claim| claim.node.database().catalog.make_directory(&request.path);
    let operation = node.perform(Call::MakeDirectory, claim, make).await?.operation(NO_RESULT);
    single(MakeDirectoryResponse { operation })
}

pub async fn remove_directory(node: Arc<Node>, request: RemoveDirectoryRequest) -> Reply<RemoveDirectoryResponse> {
    let claim = Claim::new(&node).with_path(&request.path);
    let remove = move |claim: &mut Claim| claim.node.database().catalog.remove_directory(&request.path);
    let operation = node.perform(Call::RemoveDirectory, claim, remove).await?.operation(NO_RESULT);
    single(RemoveDirectoryResponse { operation })
}

pub async fn list_directory(node: Arc<Node>, request: ListDirectoryRequest) -> Reply<ListDirectoryResponse> {
    let list = move |claim: &mut Claim| {
        let catalog = &claim.node.database().catalog;
        let children = catalog.children(&request.path).map(|path| entry(catalog, path)).collect::<Result<_>>()?;
        Ok(ListDirectoryResult { self_: Some(entry(catalog, &request.path)?), children })
    };
    let outcome = node.perform(Call::ListDirectory, Ok(Claim::new(&node)), list).await?;
    single(ListDirectoryResponse { operation: outcome.operation("Ydb.Scheme.ListDirectoryResult") })
}

pub async fn describe_path(node: Arc<Node>, request: DescribePathRequest) -> Reply<DescribePathResponse> {
    let describe = move |claim: &mut Claim| {
        Ok(DescribePathResult { self_: Some(entry(&claim.node.database().catalog, &request.path)?) })
    };
    let outcome = node.perform(Call::DescribePath, Ok(Claim::new(&node)), describe).await?;
    single(DescribePathResponse { operation: outcome.operation("Ydb.Scheme.DescribePathResult") })
}

pub fn entry(catalog: &Catalog, path: &str) -> Result<Entry> {
    let name = path.rsplit('/').next().unwrap_or_default().to_owned();
    Ok(Entry { name, r#type: catalog.kind(path)?.into(), ..Default::default() })
}
