//! Maps gRPC paths to handlers, since `ydb-grpc` has message types but no server stubs.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt};
use prost::Message;
use tonic::body::Body;
use tonic::codegen::{Service, http};
use tonic::server::{Grpc, ServerStreamingService};
use tonic_prost::ProstCodec;

use super::{Node, access, query, scheme, table};
use crate::limits;

/// What a handler gives: messages, or a transport error.
pub type Reply<T> = Result<BoxStream<'static, Result<T, tonic::Status>>, tonic::Status>;

/// The reply of a unary call, which on the wire is a stream of one.
pub fn single<T: Send + 'static>(message: T) -> Reply<T> {
    Ok(stream::iter([Ok(message)]).boxed())
}

#[derive(Clone)]
pub struct Routes(pub Arc<Node>);

impl Service<http::Request<Body>> for Routes {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let refuse = |status: tonic::Status| async { Ok(status.into_http()) }.boxed();
        let (node, uri) = (self.0.clone(), request.uri().clone());
        if uri.path() == "/Ydb.Auth.V1.AuthService/Login" {
            return serve(node, request, access::login);
        }
        if let Err(status) = access::check(&node, request.headers()) {
            return refuse(status);
        }
        match uri.path() {
            "/Ydb.Discovery.V1.DiscoveryService/ListEndpoints" => serve(node, request, access::list_endpoints),
            "/Ydb.Query.V1.QueryService/CreateSession" => serve(node, request, query::create_session),
            "/Ydb.Query.V1.QueryService/AttachSession" => serve(node, request, query::attach_session),
            "/Ydb.Query.V1.QueryService/DeleteSession" => serve(node, request, query::delete_session),
            "/Ydb.Query.V1.QueryService/ExecuteQuery" => serve(node, request, query::execute),
            "/Ydb.Query.V1.QueryService/BeginTransaction" => serve(node, request, query::begin),
            "/Ydb.Query.V1.QueryService/CommitTransaction" => serve(node, request, query::commit),
            "/Ydb.Query.V1.QueryService/RollbackTransaction" => serve(node, request, query::rollback),
            "/Ydb.Table.V1.TableService/BulkUpsert" => serve(node, request, table::bulk_upsert),
            "/Ydb.Table.V1.TableService/ReadRows" => serve(node, request, table::read_rows),
            "/Ydb.Table.V1.TableService/DescribeTable" => serve(node, request, table::describe),
            "/Ydb.Scheme.V1.SchemeService/MakeDirectory" => serve(node, request, scheme::make_directory),
            "/Ydb.Scheme.V1.SchemeService/RemoveDirectory" => serve(node, request, scheme::remove_directory),
            "/Ydb.Scheme.V1.SchemeService/ListDirectory" => serve(node, request, scheme::list_directory),
            "/Ydb.Scheme.V1.SchemeService/DescribePath" => serve(node, request, scheme::describe_path),
            path => refuse(tonic::Status::unimplemented(format!("the double does not serve {path}"))),
        }
    }
}

fn serve<In, Out, F>(
    node: Arc<Node>,
    request: http::Request<Body>,
    handler: impl Fn(Arc<Node>, In) -> F + Send + 'static,
) -> <Routes as Service<http::Request<Body>>>::Future
where
    In: Message + Default + 'static,
    Out: Message + 'static,
    F: Future<Output = Reply<Out>> + Send + 'static,
{
    let handler = Handler(Box::new(move |message| handler(node.clone(), message).boxed()));
    let limit = Some(limits::MESSAGE_BYTES);
    let mut grpc = Grpc::new(ProstCodec::<Out, In>::default()).apply_max_message_size_config(limit, limit);
    async move { Ok(grpc.server_streaming(handler, request).await) }.boxed()
}

struct Handler<In, Out>(Box<dyn Fn(In) -> BoxFuture<'static, Reply<Out>> + Send>);

impl<In, Out: 'static> ServerStreamingService<In> for Handler<In, Out> {
    type Response = Out;
    type ResponseStream = BoxStream<'static, Result<Out, tonic::Status>>;
    type Future = BoxFuture<'static, Result<tonic::Response<Self::ResponseStream>, tonic::Status>>;

    fn call(&mut self, request: tonic::Request<In>) -> Self::Future {
        self.0(request.into_inner()).map(|reply| reply.map(tonic::Response::new)).boxed()
    }
}
