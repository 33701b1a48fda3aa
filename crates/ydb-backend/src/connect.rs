//! Builds the SDK's client, clear of those of its defaults that wait for ever or give up for good.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tonic::transport::{Certificate, ClientTlsConfig};
use ydb::{
    AccessTokenCredentials, AnonymousCredentials, Client, ClientBuilder, Credentials, GrpcOptions, HasGrpcOptions,
    MetadataUrlCredentials, RetrySettings, ServiceAccountCredentials, SessionPoolSettings, StaticCredentials,
    TokenInfo, YdbError, YdbResult,
};

use crate::failure::{Failure, Retry, root_cause};
use crate::pool::Pool;
use crate::{Auth, YdbOptions};

pub async fn connect(options: &YdbOptions) -> Result<Client, Failure> {
    let connecting = async {
        let tls = options.endpoint.tls.then(|| tls_config(options)).transpose()?;
        let address = dial(options, tls.clone()).await?;
        let mut grpc = GrpcOptions::default();
        grpc.tls_config = tls.map(Arc::new);
        build(options, address, grpc).await.map_err(|error| Failure::from_sdk(&error, &options.auth))
    };
    let patience = options.connection_timeout;
    let silence = || Failure::refused(Retry::Fast, format!("no answer came within {patience:?}"));
    tokio::time::timeout(patience, connecting).await.map_err(|_| silence())?
}

fn tls_config(options: &YdbOptions) -> Result<ClientTlsConfig, Failure> {
    // Discovery dials the resolved address, which would otherwise be taken for the server's name.
    let config = ClientTlsConfig::new().domain_name(options.endpoint.host.trim_matches(['[', ']']));
    let Some(path) = &options.ca_file else { return Ok(config.with_native_roots()) };
    let unreadable = |error| Failure::refused(Retry::Never, format!("the CA file {}: {error}", path.display()));
    Ok(config.ca_certificate(Certificate::from_pem(std::fs::read(path).map_err(unreadable)?)))
}

/// The SDK retries a refused connection or a bad certificate in silence, so one is tried here to learn the cause.
async fn dial(options: &YdbOptions, tls: Option<ClientTlsConfig>) -> Result<tonic::transport::Uri, Failure> {
    let dialing = async {
        let address = options.endpoint.to_string().replacen("grpc", "http", 1);
        let mut endpoint = tonic::transport::Endpoint::from_shared(address)?;
        if let Some(tls) = tls {
            endpoint = endpoint.tls_config(tls)?;
        }
        endpoint.connect().await.map(|_| endpoint.uri().clone())
    };
    dialing.await.map_err(|error| Failure::refused(Retry::Fast, root_cause(&error)))
}

async fn build(options: &YdbOptions, address: tonic::transport::Uri, grpc: GrpcOptions) -> YdbResult<Client> {
    let credentials: Box<dyn Credentials> = match &options.auth {
        Auth::Anonymous => Box::new(AnonymousCredentials::new()),
        Auth::Token(token) => Box::new(AccessTokenCredentials::from(&token.0)),
        Auth::Static { username, password } => {
            let login = StaticCredentials::new(username.clone(), password.0.clone(), address, options.database.clone());
            Box::new(login.with_grpc_opts(grpc.clone()))
        }
        // The SDK's own message may quote the file, which holds a private key.
        Auth::ServiceAccount(path) => {
            Box::new(ServiceAccountCredentials::from_file(path).map_err(|_| {
                YdbError::Custom(format!("{} is not a readable service account key file", path.display()))
            })?)
        }
        Auth::Metadata => Box::new(MetadataUrlCredentials::new()),
    };
    let pool = SessionPoolSettings::new()
        .with_limit(Pool::size(options))
        .with_acquire_timeout(options.session_acquire_timeout)
        .with_session_create_timeout(options.connection_timeout);
    let connection_string = format!("{}{}?use_discovery={}", options.endpoint, options.database, options.discovery);
    let builder = ClientBuilder::new_from_connection_string(connection_string)?
        .with_grpc_opts(grpc)
        .with_credentials(Renewing { credentials, worked_before: AtomicBool::new(false) })
        .with_executor(Arc::new(NoTopics))
        .with_retry_settings(RetrySettings::dont_retry());
    builder.build().await?.with_session_pool(pool).await
}

/// The SDK keeps a failed renewal for good unless the error looks temporary. This makes every one look so, and the
/// old token stays in use meanwhile.
struct Renewing {
    credentials: Box<dyn Credentials>,
    worked_before: AtomicBool,
}

impl Credentials for Renewing {
    fn create_token(&self) -> YdbResult<TokenInfo> {
        let token = self.credentials.create_token();
        if self.worked_before.fetch_or(token.is_ok(), Ordering::Relaxed) {
            return token.map_err(|_| YdbError::Transport("the token could not be renewed".into()));
        }
        token
    }
}

/// Takes the place of the thread pool that the SDK would start for compressing topic messages.
struct NoTopics;

impl ydb::Executor for NoTopics {
    fn available_parallelism(&self) -> NonZeroUsize {
        NonZeroUsize::MIN
    }

    fn spawn(&self, task: Box<dyn FnOnce() + Send>) {
        task();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct WorksOnce(AtomicBool);

    impl Credentials for WorksOnce {
        fn create_token(&self) -> YdbResult<TokenInfo> {
            if self.0.swap(true, Ordering::Relaxed) {
                return Err(YdbError::Custom("refused".into()));
            }
            AccessTokenCredentials::from("token").create_token()
        }
    }

    fn renewing(used_up: bool) -> Renewing {
        Renewing { credentials: Box::new(WorksOnce(used_up.into())), worked_before: false.into() }
    }

    #[test]
    fn only_the_first_token_can_fail_for_good() {
        assert!(matches!(renewing(true).create_token(), Err(YdbError::Custom(_))));
        let credentials = renewing(false);
        assert!(credentials.create_token().is_ok());
        assert!(matches!(credentials.create_token(), Err(YdbError::Transport(_))));
    }
}
