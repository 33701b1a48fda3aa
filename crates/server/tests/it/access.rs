//! Who may listen, and who may connect.

use tokio_tungstenite::tungstenite::Error;
use yanus_server::{Server, ServerError, ServerOptions};

use crate::harness::{Client, graph, options, serve};

#[tokio::test]
async fn the_default_is_loopback_and_anything_else_must_be_asked_for() {
    assert_eq!(ServerOptions::default().listen.to_string(), "127.0.0.1:8182");
    for address in ["0.0.0.0:0", "[::]:0"] {
        let refused = Server::start(ServerOptions { listen: address.parse().unwrap(), ..options() }, Vec::new()).await;
        assert!(matches!(refused, Err(ServerError::UnauthenticatedRemote(_))));
    }
}

#[tokio::test]
async fn a_taken_port_and_a_repeated_name_are_errors() {
    let (server, _client) = serve(options()).await;
    let second = Server::start(ServerOptions { listen: server.address(), ..options() }, Vec::new()).await;
    assert!(matches!(second, Err(ServerError::Listen { address, .. }) if address == server.address()));

    let twice = Server::start(options(), vec![("g".into(), graph().await); 2]).await;
    assert!(matches!(twice, Err(ServerError::DuplicateName(name)) if name == "g"));
}

#[tokio::test]
async fn foreign_origins_and_hosts_are_refused() {
    let (allowed_hosts, allowed_origins) = (vec!["graph.test".into()], vec!["https://app.test".into()]);
    let (server, _client) = serve(ServerOptions { allowed_hosts, allowed_origins, ..options() }).await;
    let own = format!("http://{}", server.address());
    let cases: [(&[_], u16); 11] = [
        (&[("host", "LocalHost:8182")], 101),
        (&[("host", "[::1]:8182")], 101),
        (&[("host", "graph.test:8182")], 101),
        (&[("origin", own.as_str())], 101),
        (&[("origin", "https://app.test")], 101),
        (&[("origin", "https://app.test.other.test")], 403),
        (&[("origin", "http://127.0.0.1:1")], 403),
        (&[("origin", "null")], 403),
        (&[("host", "other.test:8182")], 403),
        (&[("host", "localhost.other.test")], 403),
        (&[("host", "other.test:8182"), ("origin", "http://other.test:8182")], 403),
    ];
    for (headers, expected) in cases {
        let status = match Client::connect(&server, headers).await {
            Ok(_) => 101,
            Err(Error::Http(response)) => response.status().as_u16(),
            Err(error) => panic!("{error}"),
        };
        assert_eq!(status, expected, "{headers:?}");
    }
}
