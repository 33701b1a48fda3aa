//! Keeps web pages from reaching the server through a visitor's browser.
//!
//! A browser lets any page open a WebSocket to any address, or post a form there, but says in `Origin` whose page it
//! is. For a link or an image it says so in `Referer` or `Sec-Fetch-Site`, unless the page hides both; `http` therefore
//! lets no GET write. A page can also point its own domain name at this machine, and then only `Host` gives it away.

use std::net::IpAddr;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::error::ErrorForbidden;
use actix_web::http::header::{self, HOST, HeaderMap, HeaderValue, ORIGIN, REFERER};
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
    let origin = request.headers().get(ORIGIN).cloned();
    let mut response = next.call(request).await?;
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if let Some(allowed) = origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, allowed);
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("authorization, content-type"));
    }
    Ok(response)
}

fn check(headers: &HeaderMap, options: &ServerOptions) -> Result<(), String> {
    let header = |name: &str| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let listed = |list: &[String], wanted: &str| list.iter().any(|each| each.eq_ignore_ascii_case(wanted));

    let host = header(HOST.as_str()).unwrap_or_default();
    // A stranger's domain gains nothing against a login: the browser has no credentials for it.
    let any_host = options.users.is_some() && options.allowed_hosts.is_empty();
    let is_allowed = |host: Authority| is_fixed(host.host()) || listed(&options.allowed_hosts, host.host());
    if !any_host && !host.parse().is_ok_and(is_allowed) {
        return Err(format!("the host {host:?} is not among the server's allowed hosts"));
    }
    // Some drivers give the server's own address as their origin. The server has no pages, so no browser can.
    let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(&host));
    let referring_origin = || Some(header(REFERER.as_str())?.split('/').take(3).collect::<Vec<_>>().join("/").into());
    match header(ORIGIN.as_str()).or_else(referring_origin) {
        Some(origin) if !is_own(&origin) && !listed(&options.allowed_origins, &origin) => {
            Err(format!("the origin {origin:?} is not among the server's allowed origins"))
        }
        None if header("sec-fetch-site").is_some_and(|site| site != "none" && site != "same-origin") => {
            Err("the request comes from a page that does not name its origin".into())
        }
        _ => Ok(()),
    }
}

/// Whether no stranger's DNS decides where this host is.
fn is_fixed(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}
