//! Scripts over plain HTTP: one request, and one whole response.

use std::sync::Arc;

use actix_web::http::header::{self, Accept, Header};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{self, Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;
use yanus_graph_codec::Value;
use yanus_graph_io::graphson::{self, Style};
use yanus_graph_io::message::{Dialect, Request, Status};
use yanus_gremlin_lang::Arg;

use crate::answer::{Answer, Outlet};
use crate::failure::{Failure, SHUTTING_DOWN};
use crate::format::{self, Encoding, Format};
use crate::login;
use crate::server::Shared;

pub(crate) async fn answer(request: HttpRequest, body: Payload, shared: Data<Shared>) -> HttpResponse {
    let id = Uuid::new_v4();
    respond(id, &request, body, &shared).await.unwrap_or_else(|failure| {
        shared.metrics.count(failure.status);
        refusal(failure, Some(id))
    })
}

async fn respond(id: Uuid, http: &HttpRequest, body: Payload, shared: &Data<Shared>) -> Result<HttpResponse, Failure> {
    let mut caller = login::required(http, shared).await?;
    if shared.stopping.is_cancelled() {
        return Err(Failure::new(Status::TEMPORARY, SHUTTING_DOWN));
    }
    let (mime_type, encoding) = accepted(http)?;
    let body = if http.method() == Method::POST {
        Some(read_body(body, shared).await?)
    } else {
        // Any page can make a browser send a GET, at times with nothing that says whose page it was.
        caller.read_only = Some("a GET request may only read; use POST");
        None
    };
    let mut answer = Answer::new(
        Whole { peer: peer(http), response: Vec::new() },
        Format { encoding, dialect: dialect(http) },
        Some(id),
    );
    let (query_string, own) = (http.query_string().to_owned(), Arc::clone(shared));
    let work = async move {
        let args = match body {
            Some(body) => graphson::read_arguments(&body).map_err(Failure::malformed)?,
            None => url_arguments(&query_string)?.into_iter().map(|(name, arg)| (name.into(), arg)).collect(),
        };
        answer.run(Request { id, op: "eval".into(), processor: "".into(), args }, &caller, None, &own).await?;
        Ok(answer.outlet.response)
    };
    // actix drops this future, and with it the query, when the client leaves.
    let task = AbortOnDropHandle::new(shared.requests.spawn_on(work, &shared.runtime));
    let response = task.await.unwrap_or_else(|error| Err(Failure::new(Status::SERVER_ERROR, error)))?;
    Ok(HttpResponse::Ok().content_type(mime_type).body(response))
}

async fn read_body(body: Payload, shared: &Shared) -> Result<web::Bytes, Failure> {
    let limit = shared.options.max_request_bytes;
    match tokio::time::timeout(shared.options.stall_timeout, body.to_bytes_limited(limit)).await {
        Ok(Ok(body)) => body.map_err(Failure::malformed),
        Ok(Err(_)) => Err(Failure::malformed(format!("a request may be at most {limit} bytes long"))),
        Err(_) => Err(Failure::malformed("the request's body did not arrive in time")),
    }
}

fn accepted(http: &HttpRequest) -> Result<(String, Encoding), Failure> {
    let wanted: Vec<_> = Accept::parse(http).map_err(Failure::malformed)?.ranked().iter().map(<_>::to_string).collect();
    if let Some(found) = wanted.iter().find_map(|name| Some((name.clone(), Encoding::of_mime_type(name)?))) {
        return Ok(found);
    }
    if wanted.is_empty() || wanted.iter().any(|name| name.starts_with("*/*") || name.starts_with("application/*")) {
        return Ok(("application/json".into(), Encoding::GraphSon(Style::DEFAULT)));
    }
    Err(format::unsupported(&wanted.join(", ")))
}

/// Such as `gremlin=g.V(x)&bindings.x=1&aliases.g=routes`. A binding is always a string.
fn url_arguments(query_string: &str) -> Result<Vec<(String, Arg)>, Failure> {
    let web::Query::<Vec<(String, String)>>(pairs) =
        web::Query::from_query(query_string).map_err(Failure::malformed)?;
    let maps = ["bindings", "aliases"].map(|name| {
        let entries = pairs.iter().filter_map(|(key, value)| Some((key.strip_prefix(name)?.strip_prefix('.')?, value)));
        (name.to_owned(), Value::map(entries))
    });
    let others = pairs.into_iter().map(|(name, text)| match text.parse::<i64>() {
        Ok(number) if name != "gremlin" => (name, number.into()),
        _ => (name, text.into()),
    });
    Ok(maps.into_iter().chain(others).map(|(name, value)| (name, Arg::Value(value))).collect())
}

/// The body keeps the protocol's own status, which says more than HTTP's.
pub(crate) fn refusal(Failure { status, message }: Failure, request_id: Option<Uuid>) -> HttpResponse {
    let mut response = HttpResponse::build(match status {
        Status::UNAUTHORIZED => StatusCode::UNAUTHORIZED,
        Status::FORBIDDEN => StatusCode::FORBIDDEN,
        Status::TOO_MANY_REQUESTS => StatusCode::TOO_MANY_REQUESTS,
        Status::MALFORMED_REQUEST | Status::INVALID_ARGUMENTS => StatusCode::BAD_REQUEST,
        Status::TEMPORARY => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    });
    if status == Status::UNAUTHORIZED {
        response.insert_header((header::WWW_AUTHENTICATE, r#"Basic realm="Yanus", charset="UTF-8""#));
    }
    response.json(json!({ "message": message, "code": status.0, "requestId": request_id.map(|id| id.to_string()) }))
}

/// In Java's form.
pub(crate) fn peer(http: &HttpRequest) -> String {
    http.peer_addr().map(|address| format!("/{address}")).unwrap_or_default()
}

pub(crate) fn dialect(http: &HttpRequest) -> Dialect {
    let user_agent = http.headers().get(header::USER_AGENT).and_then(|value| value.to_str().ok());
    user_agent.map(Dialect::of_user_agent).unwrap_or_default()
}

struct Whole {
    peer: String,
    response: Vec<u8>,
}

impl Outlet for Whole {
    const STREAMS: bool = false;

    async fn send(&mut self, response: Vec<u8>) {
        self.response = response;
    }

    fn peer(&self) -> &str {
        &self.peer
    }
}
