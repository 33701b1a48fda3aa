//! Requests in time: side by side, bounded, cancelled, and drained.

use std::num::NonZeroUsize;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use yanus_graph_codec::Value;
use yanus_graph_io::message::{Request, Status};
use yanus_kv_spi::KvError;
use yanus_server::ServerOptions;

use crate::harness::*;

/// Results without end, each a response of its own.
fn flood() -> Request {
    let query = script("g.inject(1).emit().repeat(identity()).constant(x)");
    let query = with(with(query, "batchSize", 1), "evaluationTimeout", 0);
    with(query, "bindings", Value::map([("x", "x".repeat(10_000))]))
}

/// Once this returns, the server has read all that was sent before.
async fn ping(client: &mut Client) {
    client.0.send(Message::Ping("here".into())).await.unwrap();
    assert_eq!(client.message().await, Message::Pong("here".into()));
}

#[tokio::test]
async fn a_quick_request_passes_a_slow_one() {
    let (_server, mut client, mut gate) = serve_gated(options()).await;
    let slow = client.send(held()).await;
    let release = gate.next().await;
    assert_eq!(client.values(script("g.inject(1)")).await, [1.into()]);
    release.send(Ok(())).unwrap();
    assert_eq!(client.outcome().await, (slow, Status::SUCCESS));
}

#[tokio::test]
async fn requests_wait_their_turn_until_the_backlog_is_full() {
    let limits = ServerOptions { max_running_per_connection: NonZeroUsize::MIN, max_request_bytes: 2000, ..options() };
    let (_server, mut client, mut gate) = serve_gated(limits).await;
    let (first, second, third) = (client.send(held()).await, client.send(held()).await, client.send(held()).await);
    assert_eq!(client.outcome().await, (third, Status::TOO_MANY_REQUESTS));
    for id in [first, second] {
        let release = gate.next().await;
        ping(&mut client).await;
        assert!(gate.is_empty());
        release.send(Ok(())).unwrap();
        assert_eq!(client.outcome().await, (id, Status::SUCCESS));
    }
    ping(&mut client).await;
    assert_eq!(client.values(script("g.inject(1)")).await, [1.into()]);
}

#[tokio::test]
async fn a_query_stops_when_its_client_goes_away() {
    for says_goodbye in [true, false] {
        let (_server, mut client, mut gate) = serve_gated(options()).await;
        client.send(held()).await;
        let mut release = gate.next().await;
        if says_goodbye {
            client.0.close(None).await.unwrap();
        } else {
            drop(client);
        }
        soon(release.closed()).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_query_that_only_computes_shares_its_thread_and_can_be_stopped() {
    let (server, mut client) = serve(ServerOptions { shutdown_grace: Duration::from_secs(3600), ..options() }).await;
    client.send(with(script("g.inject(1).repeat(identity()).until(is(2))"), "evaluationTimeout", 0)).await;
    assert_eq!(client.values(script("g.inject(1)")).await, [1.into()]);
    drop(client);
    soon(server.shutdown()).await.unwrap();
}

#[tokio::test]
async fn a_client_that_stops_reading_holds_its_query_back_and_is_then_given_up() {
    let (_server, mut client, mut gate) =
        serve_gated(ServerOptions { stall_timeout: Duration::from_millis(200), ..options() }).await;
    client.send(held()).await;
    let mut bystander = gate.next().await;
    client.send(flood()).await;
    soon(bystander.closed()).await;
    // Only what the buffers on the way could hold was made.
    let made = soon(client.0.take_while(|message| std::future::ready(message.is_ok())).count()).await;
    assert!((1..10_000).contains(&made), "{made}");
}

#[tokio::test]
async fn faults_and_panics_in_storage_fail_only_their_request() {
    let (_server, mut client, mut gate) = serve_gated(options()).await;
    let panicking = client.send(held()).await;
    drop(gate.next().await);
    assert_eq!(client.outcome().await, (panicking, Status::SERVER_ERROR));

    let failing = client.send(held()).await;
    gate.next().await.send(Err(KvError::Closed)).unwrap();
    assert_eq!(client.outcome().await, (failing, Status::SERVER_ERROR));

    let retried = client.send(held()).await;
    gate.next().await.send(Err(KvError::Conflict)).unwrap();
    gate.next().await.send(Ok(())).unwrap();
    assert_eq!(client.outcome().await, (retried, Status::SUCCESS));
}

#[tokio::test]
async fn shutdown_answers_requests_under_way_and_takes_no_more() {
    let (server, mut busy, mut gate) = serve_gated(options()).await;
    let mut idle = Client::connect(&server, &[]).await.unwrap();
    let under_way = busy.send(held()).await;
    let release = gate.next().await;
    let shutdown = tokio::spawn(server.shutdown());
    assert!(matches!(idle.message().await, Message::Close(Some(close)) if close.code == CloseCode::Away));

    let late = busy.send(script("g.addV()")).await;
    assert_eq!(busy.outcome().await, (late, Status::TEMPORARY));
    assert!(!shutdown.is_finished());
    release.send(Ok(())).unwrap();
    assert_eq!(busy.outcome().await, (under_way, Status::SUCCESS));
    assert!(busy.message().await.is_close());
    soon(shutdown).await.unwrap().unwrap();
}

#[tokio::test]
async fn shutdown_cancels_requests_that_outlast_its_grace() {
    let (server, mut client, mut gate) =
        serve_gated(ServerOptions { shutdown_grace: Duration::ZERO, ..options() }).await;
    client.send(held()).await;
    let release = gate.next().await;
    soon(server.shutdown()).await.unwrap();
    assert!(release.is_closed());
}
