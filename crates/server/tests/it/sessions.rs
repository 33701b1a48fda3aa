//! Sessions: their order, their limits, and their end.

use std::time::Duration;

use yanus_graph_io::message::{Request, Status};
use yanus_server::{Server, ServerOptions};

use crate::harness::*;

async fn status(client: &mut Client, request: Request) -> Status {
    client.ask(request).await[0].head.status
}

async fn until_no_session_is_open(server: &Server) {
    soon(async {
        while !http(server, "GET /metrics", &[], "").await.1.contains("\nyanus_sessions 0\n") {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_sent_together_run_in_order() {
    let (_server, mut client) = serve(options()).await;
    let mut ids = Vec::new();
    for number in 0..100 {
        let form = if number % 2 == 0 { script } else { bytecode };
        ids.push(client.send(within("a", form("g.addV().V().count()"))).await);
    }
    for (count, id) in (1i64..).zip(ids) {
        let response = client.response().await;
        assert_eq!((response.head.request_id, response.results), (id, vec![(count.into(), 1)]));
    }
}

#[tokio::test]
async fn a_session_belongs_to_its_connection_and_rolls_back_with_it() {
    let (server, mut first) = serve(options()).await;
    let mut second = Client::connect(&server, &[]).await.unwrap();
    first.values(within("a", script("g.addV()"))).await;
    second.values(within("a", script("g.tx().commit()"))).await;
    second.values(within("a", Request { op: "close".into(), ..script("") })).await;
    drop(first);
    until_no_session_is_open(&server).await;
    assert_eq!(second.values(script("g.V()")).await, []);
}

#[tokio::test]
async fn a_managed_request_commits_or_rolls_back() {
    let (_server, mut client) = serve(options()).await;
    let managed = |text| with(within("a", script(text)), "manageTransaction", true);
    assert_eq!(status(&mut client, managed("g.addV().iterate(); g.inject(1).fail().next()")).await, Status::FAIL_STEP);
    client.values(managed("g.addV()")).await;
    assert_eq!(client.values(script("g.V().count()")).await, [1i64.into()]);
}

#[tokio::test]
async fn a_commit_after_the_idle_limit_is_refused() {
    let (server, mut client) = serve(ServerOptions { idle_transaction_timeout: Duration::ZERO, ..options() }).await;
    client.values(within("a", script("g.addV()"))).await;
    until_no_session_is_open(&server).await;
    let head = client.ask(within("a", script("g.tx().commit()"))).await.remove(0).head;
    assert!(head.status == Status::INVALID_ARGUMENTS && head.message.contains("idle too long"), "{head:?}");
    assert_eq!(client.values(script("g.V()")).await, []);
}

#[tokio::test]
async fn sessions_are_limited_across_connections() {
    let (server, mut first) = serve(ServerOptions { max_sessions: 1, ..options() }).await;
    let mut second = Client::connect(&server, &[]).await.unwrap();
    first.values(within("a", script("1"))).await;
    for client in [&mut first, &mut second] {
        assert_eq!(status(client, within("b", script("1"))).await, Status::TOO_MANY_REQUESTS);
    }
    first.values(within("a", Request { op: "close".into(), ..script("") })).await;
    assert_eq!(second.values(within("b", script("1"))).await, [1.into()]);
}

#[tokio::test]
async fn a_session_stays_on_the_graph_of_its_first_request() {
    let graphs = vec![("g".into(), graph().await), ("other".into(), graph().await)];
    let (_server, mut client) = serve_graphs(options(), graphs).await;
    client.values(within("a", on("other", script("g.addV()")))).await;
    assert_eq!(status(&mut client, within("a", on("g", script("g.addV()")))).await, Status::INVALID_ARGUMENTS);
    client.values(within("a", script("g.tx().commit()"))).await;
    assert_eq!(client.values(on("other", script("g.V().count()"))).await, [1i64.into()]);
}
