//! libpq's `sslmode`s, on rustls.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::{Address, invalid};
use super::error::{Result, TeamError};

pub(super) fn connector(address: &Address) -> Result<(SslMode, MakeRustlsConnect)> {
    let usual = std::env::home_dir().map(|home| home.join(".postgresql/root.crt"));
    let authorities = address.file("sslrootcert").or(usual.as_deref().filter(|file| file.exists()));
    let is_system = authorities == Some(Path::new("system"));
    let default = if is_system { "verify-full" } else { "prefer" };
    let name = address.get("sslmode").unwrap_or(default).to_lowercase();
    let (mode, checks_chain) = match name.as_str() {
        "disable" => (SslMode::Disable, false),
        "allow" | "prefer" => (SslMode::Prefer, false),
        "require" => (SslMode::Require, authorities.is_some()),
        "verify-ca" | "verify-full" => (SslMode::Require, true),
        _ => return Err(invalid("sslmode is disable, prefer, require, verify-ca or verify-full")),
    };
    #[expect(deprecated, reason = "the provider with post-quantum key exchange is a large C build")]
    let provider = crypto::ring::default_provider();
    let file = authorities.filter(|_| !is_system);
    let verifier = Verifier {
        roots: checks_chain.then(|| roots(file)).transpose()?,
        // Anyone can have a certificate from a public authority, so there the name is all the proof.
        checks_name: name == "verify-full" || file.is_none(),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(|error| TeamError::Tls(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match (address.file("sslcert"), address.file("sslkey")) {
        (None, None) => builder.with_no_client_auth(),
        (Some(chain), Some(file)) => {
            let key = PrivateKeyDer::from_pem_file(file).map_err(|error| unusable(file, error))?;
            let config = builder.with_client_auth_cert(certificates(chain)?, key);
            config.map_err(|error| unusable(file, error))?
        }
        _ => return Err(invalid("sslcert and sslkey go together")),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok((mode, MakeRustlsConnect::new(config)))
}

/// The authorities in `file`, or else the system's.
fn roots(file: Option<&Path>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        Some(file) => certificates(file)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    Ok(roots)
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    let found: Vec<_> = found.map_err(|error| unusable(file, error))?;
    if found.is_empty() { Err(unusable(file, "it holds no certificate")) } else { Ok(found) }
}

fn unusable(file: &Path, why: impl Display) -> TeamError {
    invalid(format!("{}: {why}", file.display()))
}

#[derive(Debug)]
struct Verifier {
    /// `None` encrypts without asking who the server is, as `prefer` and `require` do.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type TlsResult<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> TlsResult<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let (parsed, all) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
