//! `yanus serve`, as a process. The protocol is tested with the server's crate.

use crate::cli::{Shell, assert_says};

#[cfg(unix)]
#[test]
fn a_server_announces_its_address_holds_its_graphs_and_stops_on_a_signal() {
    for signal in ["TERM", "INT"] {
        let shell = Shell::with_sample();
        let mut server = shell.start(&["serve", "--listen", "127.0.0.1:0", "--graph", "second=other"]);
        let address = &server.address();
        drop(std::net::TcpStream::connect(address).unwrap());
        for (directory, source, count) in [("yanus-data", "g", "38\n"), ("other", "second", "0\n")] {
            let error = shell.fail(&["query", "--data", directory, "g.V()"]);
            assert_says(&error, &format!("in use by the server at ws://{address}/gremlin"));
            assert_eq!(error.contains("--source second"), source == "second");
            assert_eq!(shell.succeed(&["query", "--remote", address, "--source", source, "g.V().count()"]).0, count);
        }
        assert_says(&shell.fail(&["query", "--remote", address, "g.V().oops()"]), "oops");
        assert_says(&shell.fail(&["serve", "--data", "third", "--listen", address]), "cannot listen on");

        server.signal(signal);
        server.succeed();
        assert_eq!(shell.query("table", "g.V().count()"), "38\n");
        assert!(!shell.path("other/server").exists());
    }
}

#[test]
fn mistaken_options_are_explained() {
    let shell = Shell::new();
    assert_says(&shell.fail(&["serve", "--listen", "0.0.0.0:0"]), "--allow-unauthenticated-remote");
    assert_says(&shell.fail(&["serve", "--listen", "0", "--graph", "other"]), "routes=path");
    assert_says(&shell.fail(&["serve", "--listen", "0", "--graph", "g=other"]), "--data or --config");
}
