//! How a client gets in: the headers of every call, `Login`, and discovery.

use std::sync::Arc;

use tonic::codegen::http::HeaderMap;
use ydb_grpc::ydb_proto::auth::{LoginRequest, LoginResponse, LoginResult};
use ydb_grpc::ydb_proto::discovery::{EndpointInfo, ListEndpointsRequest, ListEndpointsResponse, ListEndpointsResult};

use super::Node;
use super::call::Claim;
use super::routes::{Reply, single};
use crate::failure::require;
use crate::{Call, DATABASE};

pub fn check(node: &Node, headers: &HeaderMap) -> Result<(), tonic::Status> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (options, ticket, database) = (&node.options, header("x-ydb-auth-ticket"), header("x-ydb-database"));
    let open = options.login.is_none() && options.token.is_none();
    if !(open || ticket == node.login_token || options.token.as_deref() == Some(ticket)) {
        let problem = if ticket.is_empty() { "no token was given" } else { "the token is not valid" };
        return Err(tonic::Status::unauthenticated(format!("access denied: {problem}")));
    }
    if database != DATABASE {
        return Err(tonic::Status::not_found(format!("unknown database {database:?}; the double serves {DATABASE}")));
    }
    Ok(())
}

pub async fn login(node: Arc<Node>, request: LoginRequest) -> Reply<LoginResponse> {
    let login = move |claim: &mut Claim| {
        let known = claim.node.options.login == Some((request.user, request.password));
        require!(known, Unauthorized, "invalid user or password");
        Ok(LoginResult { token: claim.node.login_token.clone() })
    };
    let outcome = node.perform(Call::Login, Ok(Claim::new(&node)), login).await?;
    single(LoginResponse { operation: outcome.operation("Ydb.Auth.LoginResult") })
}

/// Lists the double itself and nothing else.
pub async fn list_endpoints(node: Arc<Node>, request: ListEndpointsRequest) -> Reply<ListEndpointsResponse> {
    let list = move |claim: &mut Claim| {
        require!(request.database == DATABASE, NotFound, "unknown database {:?}", request.database);
        let options = &claim.node.options;
        let (address, port) = (options.listen.ip().to_string(), options.listen.port().into());
        let endpoint = EndpointInfo { address, port, ssl: options.tls, node_id: 1, ..Default::default() };
        Ok(ListEndpointsResult { endpoints: vec![endpoint], ..Default::default() })
    };
    let outcome = node.perform(Call::ListEndpoints, Ok(Claim::new(&node)), list).await?;
    single(ListEndpointsResponse { operation: outcome.operation("Ydb.Discovery.ListEndpointsResult") })
}
