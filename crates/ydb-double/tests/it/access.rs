//! Login, tokens, TLS and the binary.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use yanus_ydb_double::{Call, DATABASE, Double, Options, Status};
use ydb::{AccessTokenCredentials, AnonymousCredentials, ClientBuilder, HasGrpcOptions, StaticCredentials};

use crate::harness::*;

fn guarded(tls: bool) -> Double {
    let login = Some(("ada".to_owned(), "secret".to_owned()));
    Double::start(Options { tls, login, token: Some("ticket".to_owned()), ..Options::default() }).unwrap()
}

fn login(double: &Double, password: &str) -> StaticCredentials {
    StaticCredentials::new("ada".into(), password.into(), double.endpoint().parse().unwrap(), DATABASE.into())
}

/// Without discovery, which the SDK would go on trying after a refusal.
fn direct(connection_string: &str) -> ClientBuilder {
    let builder = ClientBuilder::new_from_connection_string(format!("{connection_string}?use_discovery=false"));
    builder.unwrap().with_credentials(AnonymousCredentials::new())
}

async fn list_root(builder: ClientBuilder) -> Result<usize, String> {
    let listed = builder.build().await.unwrap().scheme_client().list_directory(DATABASE.into()).await;
    listed.map(|entries| entries.len()).map_err(|error| format!("{error:?}"))
}

#[tokio::test]
async fn only_the_right_token_and_database_get_in() {
    let double = guarded(false);
    let with = |token| direct(&double.connection_string()).with_credentials(AccessTokenCredentials::from(token));
    assert_eq!(list_root(with("ticket")).await, Ok(0));
    assert!(list_root(with("other")).await.unwrap_err().contains("not valid"));
    assert!(list_root(direct(&double.connection_string())).await.unwrap_err().contains("no token"));
    assert!(list_root(with("ticket").with_database("/other")).await.unwrap_err().contains("unknown database"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_user_logs_in_over_tls() {
    let double = guarded(true);
    let ca = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&ca, double.ca_pem().unwrap()).unwrap();
    let trusting = |password| login(&double, password).load_certificate(&ca).unwrap();
    assert_eq!(trusting("wrong").acquire_token().await.map_err(status), Err(Status::Unauthorized));
    assert_eq!(login(&double, "secret").acquire_token().await.map_err(status), Err(TRANSPORT));
    let builder = builder(&double).with_credentials(trusting("secret")).load_certificate(&ca).unwrap();
    let db = Fixture::connect(double, builder).await;
    assert_eq!(db.ok(yql("SELECT 'in'")).await, "in");
    assert_eq!(db.double.counts().of(Call::Login), 2);
}

#[tokio::test]
async fn the_binary_prints_where_it_serves() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ydb-double"));
    let mut child =
        command.args(["--listen", "127.0.0.1:0", "--latency-ms", "1"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let listed = list_root(direct(&line)).await;
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(listed, Ok(0));
}

#[test]
fn a_port_in_use_is_named() {
    let double = Double::start(Options::default()).unwrap();
    let address = double.address().to_string();
    let output = Command::new(env!("CARGO_BIN_EXE_ydb-double")).args(["--listen", &address]).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("cannot listen on {address}")));
}
