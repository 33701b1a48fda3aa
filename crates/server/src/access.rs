//! Keeps web pages from reaching the server through a visitor's browser.
//!
//! A browser lets any page open a WebSocket to any address, but says in `Origin` whose page it is. A page can also
//! point its own domain name at this machine, and then only `Host` gives it away.

use std::net::IpAddr;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::error::ErrorForbidden;
use actix_web::http::header::{HOST, HeaderMap, ORIGIN};
use actix_web::http::uri::Authority;
use actix_web::middleware::Next;
use actix_web::web::Data;

use crate::ServerOptions;
use crate::server::Shared;

pub(crate) async fn guard(
    shared: Data<Shared>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    if let Err(reason) = check(request.headers(), &shared.options) {
        tracing::warn!(peer = ?request.peer_addr(), "refused a connection: {reason}");
        return Err(ErrorForbidden(reason));
    }
    next.call(request).await
}

fn check(headers: &HeaderMap, options: &ServerOptions) -> Result<(), String> {
    let header = |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let listed = |list: &[String], wanted: &str| list.iter().any(|each| each.eq_ignore_ascii_case(wanted));

    let host = header(HOST).unwrap_or_default();
    if !host.parse().is_ok_and(|host: Authority| is_fixed(host.host()) || listed(&options.allowed_hosts, host.host())) {
        return Err(format!("the host {host:?} is not among the server's allowed hosts"));
    }
    // Some drivers give the server's own address as their origin. The server has no pages, so no browser can.
    let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(&host));
    match header(ORIGIN) {
        Some(origin) if !is_own(&origin) && !listed(&options.allowed_origins, &origin) => {
            Err(format!("the origin {origin:?} is not among the server's allowed origins"))
        }
        _ => Ok(()),
    }
}

/// Whether no stranger's DNS decides where this host is.
fn is_fixed(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}
