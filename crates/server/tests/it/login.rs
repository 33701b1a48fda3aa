//! Passwords and roles.

use std::num::NonZeroU32;

use base64::prelude::{BASE64_STANDARD, Engine};
use yanus_graph_io::message::{Request, Status};
use yanus_server::{Role, ServerOptions, Users};

use crate::harness::*;

fn users() -> Users {
    let mut users = Users::default();
    users.set("writer", "pass:wörd", Role::ReadWrite, NonZeroU32::MIN).unwrap();
    users.set("reader", "other", Role::ReadOnly, NonZeroU32::MIN).unwrap();
    users
}

fn with_login() -> ServerOptions {
    ServerOptions { users: Some(users().to_string().parse().unwrap()), ..options() }
}

fn sasl(text: &str) -> Request {
    let args = vec![("sasl".into(), BASE64_STANDARD.encode(text).into())];
    Request { op: "authentication".into(), args, ..script("") }
}

fn basic(credentials: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(credentials))
}

#[tokio::test]
async fn requests_are_held_until_the_right_password_comes() {
    let (_server, mut client) = serve(with_login()).await;
    for wrong in ["\0writer\0other", "\0nobody\0other", "writer\0reader\0other", "writer"] {
        let id = client.send(script("g.addV()")).await;
        assert_eq!(client.outcome().await, (id, Status::AUTHENTICATE));
        client.send(sasl(wrong)).await;
        assert_eq!(client.outcome().await, (id, Status::UNAUTHORIZED));
    }
    let mut ids = [client.send(script("g.addV()")).await, client.send(script("g.addV()")).await];
    assert_eq!(client.outcome().await, (ids[0], Status::AUTHENTICATE));
    client.send(sasl("\0writer\0pass:wörd")).await;
    let mut outcomes = [client.outcome().await, client.outcome().await];
    ids.sort();
    outcomes.sort_by_key(|(id, _)| *id);
    assert_eq!(outcomes, ids.map(|id| (id, Status::SUCCESS)));
    assert_eq!(client.values(script("g.V().count()")).await, [2i64.into()]);
}

#[tokio::test]
async fn a_reader_cannot_write() {
    let (server, _client) = serve(with_login()).await;
    let mut reader = Client::connect(&server, &[("authorization", &basic("reader:other"))]).await.unwrap();
    for write in ["g.addV()", "g.inject(1).sideEffect(addV())", "g.call('yanus.createIndex', [name: 'a', keys: ['a']])"]
    {
        for request in [script(write), bytecode(write), within("a", script(write)), within("a", bytecode(write))] {
            assert_eq!(reader.ask(request).await[0].head.status, Status::FORBIDDEN, "{write}");
        }
    }
    for write in ["graph.addVertex()", "t = g.addV(); t.next()", "graph.openManagement()"] {
        assert_eq!(reader.ask(script(write)).await[0].head.status, Status::FORBIDDEN, "{write}");
    }
    assert_eq!(reader.values(script("g.V().count()")).await, [0i64.into()]);
}

#[tokio::test]
async fn http_needs_credentials_everywhere_but_at_health() {
    let (server, _client) = serve(with_login()).await;
    // The right password comes before a wrong one, so that a remembered login is tested too.
    for (credentials, post, metrics) in
        [("writer:pass:wörd", 200, 200), ("writer:pass", 401, 401), ("reader:other", 403, 200)]
    {
        let headers = [&*format!("Authorization: {}", basic(credentials)), "Host: graph.test"];
        assert_eq!(http(&server, "POST /", &headers, r#"{"gremlin": "g.addV()"}"#).await.0, post);
        assert_eq!(http(&server, "GET /metrics", &headers, "").await.0, metrics);
    }
    for (line, status) in [("GET /?gremlin=g.V()", 401), ("GET /metrics", 401), ("GET /health", 200)] {
        assert_eq!(http(&server, line, &[], "").await.0, status);
    }
}

#[test]
fn a_file_of_users_is_checked() {
    let text = users().to_string();
    assert!(!text.contains("wörd") && !text.contains("other"));
    let error = |text: String| text.parse::<Users>().unwrap_err().to_string();
    assert!(error(format!("# comment\n\n{}", text.replace("read-only", "admin"))).starts_with("line 3 is not"));
    assert!(error(text.repeat(2)).starts_with("line 3 names"));
    for (name, password) in [("a:b", "x"), ("a\nb", "x"), ("#a", "x"), ("a", "")] {
        assert!(users().set(name, password, Role::ReadOnly, NonZeroU32::MIN).is_err());
    }
}
