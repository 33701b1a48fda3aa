//! The server's certificate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::{Result, ServerError};

/// Two PEM files, which may be one and the same.
#[derive(Clone, Debug)]
pub struct Tls {
    /// The server's certificate, then those that lead to its authority.
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Tls {
    pub(crate) fn load(&self) -> Result<ServerConfig> {
        let chain: Vec<_> = CertificateDer::pem_file_iter(&self.certificate)
            .and_then(Iterator::collect)
            .map_err(|error| unusable(&self.certificate, error))?;
        if chain.is_empty() {
            return Err(unusable(&self.certificate, "it holds no certificate in PEM form"));
        }
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .map_err(|error| unusable(&self.key, format!("reading a private key: {error}")))?;
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but is the provider that the YDB SDK uses"
        )]
        let provider = rustls::crypto::ring::default_provider();
        ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| unusable(&self.key, format!("it does not go with the certificate: {error}")))
    }
}

fn unusable(file: &Path, problem: impl ToString) -> ServerError {
    ServerError::Tls { file: file.to_owned(), problem: problem.to_string() }
}
