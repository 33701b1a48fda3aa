//! Scripts over plain HTTP, and the endpoints for operators.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde_json::{Value as Json, json};
use yanus_graph_io::message::Status;
use yanus_kv_spi::KvError;
use yanus_server::ServerOptions;

use crate::harness::*;

const UNTYPED: &str = "Accept: application/vnd.gremlin-v3.0+json;types=false";

fn data((status, body): (u16, String)) -> Json {
    assert_eq!(status, 200, "{body}");
    serde_json::from_str::<Json>(&body).unwrap()["result"]["data"].take()
}

#[tokio::test]
async fn a_post_writes_and_a_get_reads() {
    let (server, _client) = serve(options()).await;
    let add = r#"{"gremlin": "g.addV(kind).label()", "bindings": {"kind": "a b"}}"#;
    assert_eq!(data(http(&server, "POST /", &[], add).await), json!({ "@type": "g:List", "@value": ["a b"] }));
    let count = "GET /gremlin?gremlin=g.V().hasLabel(x).count()&bindings.x=a+b&evaluationTimeout=0";
    assert_eq!(data(http(&server, count, &[UNTYPED], "").await), json!([1]));
    assert_eq!(data(http(&server, "GET /?gremlin=g.E()", &[UNTYPED], "").await), json!([]));
    let many = data(http(&server, "GET /?gremlin=g.inject(1..200).unfold()", &[UNTYPED], "").await);
    assert_eq!(many, (1..=200).collect::<Json>());
}

#[tokio::test]
async fn a_refused_request_says_why_and_writes_nothing() {
    let (server, mut client) = serve(ServerOptions { max_request_bytes: 200, ..options() }).await;
    let (add, long) = (r#"{"gremlin": "g.addV()"}"#, " ".repeat(201));
    let cases: [(_, &[_], _, _, _); 10] = [
        ("POST /", &[], "gremlin=g.addV()", 400, "not JSON"),
        ("POST /", &[], "{}", 400, "`gremlin`"),
        ("POST /", &[], &long, 400, "at most 200 bytes"),
        ("POST /", &["Accept: text/csv"], add, 400, "text/csv"),
        ("POST /", &[], r#"{"gremlin": "g.addV().fail('no')"}"#, 500, r#""code":595"#),
        ("GET /?gremlin=g.addV()", &[], "", 403, "use POST"),
        ("POST /", &["Origin: https://other.test", "Content-Type: text/plain"], add, 403, "origin"),
        ("POST /", &["Referer: https://other.test/page"], add, 403, "origin"),
        ("GET /?gremlin=g.V()", &["Sec-Fetch-Site: cross-site"], "", 403, "origin"),
        ("GET /metrics", &["Host: other.test"], "", 403, "host"),
    ];
    for (line, headers, body, expected, cause) in cases {
        let (status, text) = http(&server, line, headers, body).await;
        assert!(status == expected && text.contains(cause), "{line} {headers:?}: {status} {text}");
    }
    assert_eq!(client.values(bytecode("g.V()")).await, []);
}

#[tokio::test]
async fn a_query_stops_when_its_client_goes_away() {
    let (server, _client, mut gate) = serve_gated(options()).await;
    let socket = begin_http(&server, "GET /?gremlin=g.V()&aliases.g=held", &[], "").await;
    let mut release = gate.next().await;
    drop(socket);
    soon(release.closed()).await;
}

#[tokio::test]
async fn health_follows_the_storage() {
    let (server, _client, mut gate) = serve_gated(options()).await;
    for (storage, expected) in [(Ok(()), 200), (Err(KvError::Closed), 503)] {
        let release = async { gate.next().await.send(storage).unwrap() };
        assert_eq!(tokio::join!(http(&server, "GET /health", &[], ""), release).0.0, expected);
    }
}

#[tokio::test]
async fn all_clients_share_one_bound_and_the_metrics_show_it() {
    let limits = ServerOptions { max_running: NonZeroUsize::MIN, stall_timeout: Duration::from_secs(1), ..options() };
    let (server, mut client, mut gate) = serve_gated(limits).await;
    client.values(script("g.V()")).await;
    let slow = client.send(held()).await;
    let release = gate.next().await;
    assert_eq!(http(&server, "GET /?gremlin=g.V()", &[], "").await.0, 429);

    let (_, metrics) = http(&server, "GET /metrics", &[], "").await;
    for line in [
        r#"yanus_requests_total{status="200"} 1"#,
        r#"yanus_requests_total{status="429"} 1"#,
        r#"yanus_query_duration_seconds_bucket{le="+Inf"} 1"#,
        "yanus_running_queries 1",
        "yanus_connections 1",
    ] {
        assert!(metrics.lines().any(|each| each == line), "{line} is not in {metrics}");
    }
    release.send(Ok(())).unwrap();
    assert_eq!(client.outcome().await, (slow, Status::SUCCESS));
}
