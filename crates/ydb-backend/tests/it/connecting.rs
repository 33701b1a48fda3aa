//! Endpoints, TLS, credentials, and what stays out of errors and logs.

use std::io;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use yanus_ydb_backend::{Auth, Endpoint, YdbBackend, YdbOptions};
use yanus_ydb_double::{Call, Double, Options};

use crate::support::{Rig, double, open_error, options};

const SECRET: &str = "correct-horse-battery-staple";

fn login(password: &str) -> Auth {
    Auth::Static { username: "ada".into(), password: password.into() }
}

fn guarded(tls: bool) -> Double {
    let (login, token) = (Some(("ada".into(), SECRET.into())), Some(format!("token-{SECRET}")));
    Double::start(Options { login, token, tls, ..Options::default() }).unwrap()
}

#[test]
fn endpoints_are_completed_and_nothing_else_is_let_through() {
    let shown = |text: &str| text.parse::<Endpoint>().map(|endpoint| endpoint.to_string());
    assert_eq!(shown("db.example:1234").unwrap(), "grpc://db.example:1234");
    assert_eq!(shown("grpc://db.example").unwrap(), "grpc://db.example:2136");
    assert_eq!(shown("GRPCS://[::1]/").unwrap(), "grpcs://[::1]:2135");
    let extras = [format!("grpc://ada:{SECRET}@h:1"), format!("grpc://h:1?token={SECRET}"), "grpc://h:1/local".into()];
    for bad in
        ["", "grpc://", "http://h:1", "grpc://h:99999", "grpc://a b:1"].into_iter().chain(extras.iter().map(|s| &**s))
    {
        let error = shown(bad).unwrap_err();
        assert!(error.contains("grpc://HOST:PORT") && !error.contains(SECRET), "{bad}: {error}");
    }
}

#[tokio::test]
async fn a_closed_port_is_named_with_its_cause() {
    let double = double();
    double.stop();
    let error = open_error(YdbOptions { connection_timeout: Duration::from_millis(500), ..options(&double) }).await;
    assert!(error.contains(&format!("cannot open the database /local at {}", double.endpoint())), "{error}");
}

#[tokio::test]
async fn a_server_that_never_answers_runs_into_the_connection_timeout() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut options = YdbOptions::new(mute.local_addr().unwrap().to_string().parse().unwrap());
    options.connection_timeout = Duration::from_millis(300);
    let error = open_error(options).await;
    assert!(error.contains("no answer came within 300ms"), "{error}");
}

#[tokio::test]
async fn a_wrong_database_is_named() {
    let double = double();
    for discovery in [true, false] {
        let error = open_error(YdbOptions { database: "/other".into(), discovery, ..options(&double) }).await;
        assert!(error.contains("cannot open the database /other"), "{error}");
    }
    assert!(double.tables().is_empty());
}

#[tokio::test]
async fn discovery_can_be_turned_off() {
    for discovery in [true, false] {
        let double = double();
        YdbBackend::open(YdbOptions { discovery, ..options(&double) }).await.unwrap();
        assert_eq!(double.counts().of(Call::ListEndpoints) > 0, discovery);
    }
}

#[tokio::test]
async fn right_credentials_open_and_wrong_ones_are_refused_unquoted() {
    let double = guarded(false);
    for auth in [login(SECRET), Auth::Token(format!("token-{SECRET}").into())] {
        YdbBackend::open(YdbOptions { auth, ..options(&double) }).await.unwrap();
    }
    let pasted = YdbOptions { auth: Auth::Token(format!("token-{SECRET}\n").into()), ..options(&double) };
    assert!(open_error(pasted).await.contains("line break"));
    let wrong = format!("wrong-{SECRET}");
    for auth in [Auth::Anonymous, login(&wrong), Auth::Token(wrong.clone().into())] {
        let options = YdbOptions { auth, ..options(&double) };
        let error = format!("{options:?} {}", open_error(options.clone()).await);
        assert!(error.contains("UNAUTHORIZED") || error.contains("refused the credentials"), "{error}");
        assert!(!error.contains(SECRET), "{error}");
    }
}

#[tokio::test]
async fn tls_trusts_the_given_authority_and_no_other() {
    let (double, stranger) = (guarded(true), guarded(true));
    let folder = tempfile::tempdir().unwrap();
    let trusting = |issuer: &Double| {
        let path = folder.path().join("ca.pem");
        std::fs::write(&path, issuer.ca_pem().unwrap()).unwrap();
        YdbOptions { ca_file: Some(path), auth: login(SECRET), ..options(&double) }
    };
    YdbBackend::open(trusting(&double)).await.unwrap();
    let by_name = format!("grpcs://localhost:{}", double.address().port()).parse().unwrap();
    YdbBackend::open(YdbOptions { endpoint: by_name, ..trusting(&double) }).await.unwrap();

    for options in [trusting(&stranger), options(&double)] {
        let error = open_error(options).await;
        assert!(error.to_lowercase().contains("cert"), "{error}");
    }
    let missing = YdbOptions { ca_file: Some(folder.path().join("missing.pem")), ..options(&double) };
    assert!(open_error(missing).await.contains("missing.pem"));
    let plain = YdbOptions { endpoint: double.address().to_string().parse().unwrap(), ..trusting(&double) };
    assert!(open_error(plain).await.contains("write grpcs://"));
}

#[test]
fn variables_choose_credentials_and_none_is_an_error() {
    let from = |variables: &[(&str, &str)]| {
        Auth::from_variables(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string()))
    };
    let token = ("YDB_ACCESS_TOKEN_CREDENTIALS", "t");
    assert_eq!(from(&[token]), Ok(Auth::Token("t".into())));
    assert_eq!(from(&[token, ("YDB_ANONYMOUS_CREDENTIALS", "1")]), Ok(Auth::Anonymous));
    assert_eq!(from(&[("YDB_USER", "ada"), ("YDB_PASSWORD", "p")]), Ok(login("p")));
    assert_eq!(from(&[("YDB_SERVICE_ACCOUNT_KEY_FILE_CREDENTIALS", "k"), token]), Ok(Auth::ServiceAccount("k".into())));
    assert!(from(&[("YDB_METADATA_CREDENTIALS", "0")]).unwrap_err().contains("YDB_ACCESS_TOKEN_CREDENTIALS"));
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn nothing_of_the_sdk_reaches_a_subscriber_that_wants_all_of_it() {
    use tracing_subscriber::{filter::Targets, fmt::format::FmtSpan, prelude::*};
    let log = Log::default();
    let writer = log.clone();
    let printer = tracing_subscriber::fmt::layer().with_span_events(FmtSpan::NEW).with_writer(move || writer.clone());
    tracing_subscriber::registry().with(Targets::new().with_target("ydb", tracing::Level::TRACE)).with(printer).init();
    // Other tests call the SDK themselves, so only this backend's directory is looked for.
    let rig = Rig::with(|options| options.directory = "watched".into()).await;
    rig.put("key", "value").await.unwrap();
    rig.get("key").await.unwrap();
    rig.fill(1, 1).await;
    rig.backend.destroy().await.unwrap();
    tracing::trace!(target: "ydb", "the subscriber works");
    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(log.contains("the subscriber works") && !log.contains("watched"), "{log}");
}
