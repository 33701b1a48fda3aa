//! `/health` and `/metrics`.

use std::sync::Arc;
use std::time::Duration;

use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};
use futures::future::try_join_all;
use tokio_util::task::AbortOnDropHandle;

use crate::failure::SHUTTING_DOWN;
use crate::metrics::Exposition;
use crate::server::Shared;
use crate::{http, login};

const STORAGE_PATIENCE: Duration = Duration::from_secs(5);

/// Needs no login, so it tells no more than whether every graph can be read. The log has the cause.
pub(crate) async fn health(shared: Data<Shared>) -> HttpResponse {
    if shared.stopping.is_cancelled() {
        return HttpResponse::ServiceUnavailable().body(format!("{SHUTTING_DOWN}\n"));
    }
    let probe = AbortOnDropHandle::new(shared.requests.spawn_on(probe(Arc::clone(&shared)), &shared.runtime));
    match probe.await {
        Ok(true) => HttpResponse::Ok().body("ok\n"),
        _ => HttpResponse::ServiceUnavailable().body("a graph cannot be read\n"),
    }
}

async fn probe(shared: Arc<Shared>) -> bool {
    let options = yanus_gremlin::Options::default();
    let lookup = yanus_gremlin_lang::g().v(0).id();
    let reads =
        try_join_all(shared.graphs.values().map(|graph| yanus_gremlin::submit(graph, lookup.as_ref(), &options)));
    let problem = match tokio::time::timeout(STORAGE_PATIENCE, reads).await {
        Ok(Ok(_)) => return true,
        Ok(Err(error)) => error.to_string(),
        Err(error) => error.to_string(),
    };
    tracing::warn!(problem, "a health check failed");
    false
}

pub(crate) async fn metrics(request: HttpRequest, shared: Data<Shared>) -> HttpResponse {
    match login::required(&request, &shared).await {
        Ok(_) => HttpResponse::Ok()
            .content_type("text/plain; version=0.0.4; charset=utf-8")
            .body(Exposition(&shared.metrics, &shared.graphs).to_string()),
        Err(failure) => http::refusal(failure, None),
    }
}
