//! libpq's `sslmode`s and client certificates, on rustls.

use std::path::Path;
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use strum::EnumString;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use super::authorities::{Authorities, USUAL_ROOTS, certificates};
use super::error::{Result, TeamError, invalid, unusable};
use super::verifier::ServerVerifier;
use crate::os::crypto;

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub(super) enum TlsMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl TlsMode {
    pub fn of(server: &Address) -> Result<Self> {
        let is_system = server.get("sslrootcert") == Some("system");
        let name =
            server.get("sslmode").unwrap_or(if is_system { "verify-full" } else { "prefer" });
        let mode = name.parse().map_err(|_| {
            invalid("sslmode is disable, allow, prefer, require, verify-ca or verify-full")
        })?;
        Ok(if server.is_socket() { Self::Disable } else { mode })
    }

    /// How to connect, and how to try again if the server will not have that.
    pub fn attempts(self) -> (SslMode, Option<SslMode>) {
        match self {
            Self::Disable => (SslMode::Disable, None),
            Self::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Self::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Self::Require | Self::VerifyCa | Self::VerifyFull => (SslMode::Require, None),
        }
    }
}

pub(super) fn connector(server: &Address) -> Result<MakeRustlsConnect> {
    let provider = crypto::provider();
    let verifier = ServerVerifier {
        authorities: authorities(server)?,
        algorithms: provider.signature_verification_algorithms,
    };
    let identity = identity(server, &provider)?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&versions(server))
        .map_err(|_| TeamError::Tls("Signalbox speaks only TLSv1.2 and TLSv1.3".to_owned()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match identity {
        Some(identity) => {
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    config.enable_sni = server.get("sslsni") != Some("0");
    Ok(MakeRustlsConnect::new(config))
}

fn authorities(server: &Address) -> Result<Option<Authorities>> {
    let mode = TlsMode::of(server)?;
    let roots = server.file_or("sslrootcert", USUAL_ROOTS);
    let verifies = match mode {
        TlsMode::Disable | TlsMode::Allow | TlsMode::Prefer => false,
        TlsMode::Require => roots.is_some(),
        TlsMode::VerifyCa | TlsMode::VerifyFull => true,
    };
    let file = roots.filter(|file| file != Path::new("system"));
    // Anyone can have a certificate from a public authority, so there the name is all the proof.
    let checks_name = mode == TlsMode::VerifyFull || file.is_none();
    verifies.then(|| Authorities::load(server, file.as_deref(), checks_name)).transpose()
}

fn versions(server: &Address) -> Vec<&'static SupportedProtocolVersion> {
    let bound = |keyword| server.get(keyword).map(str::to_lowercase);
    let least = bound("ssl_min_protocol_version");
    let most = bound("ssl_max_protocol_version");
    let is_allowed = |name: &str| {
        least.as_deref().is_none_or(|it| it <= name) && most.as_deref().is_none_or(|it| name <= it)
    };
    let known = [("tlsv1.3", &TLS13), ("tlsv1.2", &TLS12)];
    known.into_iter().filter(|(name, _)| is_allowed(name)).map(|(_, version)| version).collect()
}

/// Only the server reads the certificate: rustls would refuse one of version 1.
fn identity(server: &Address, provider: &CryptoProvider) -> Result<Option<CertifiedKey>> {
    let chain = server.file_or("sslcert", ".postgresql/postgresql.crt");
    let Some(chain) = chain.filter(|_| server.get("sslcertmode") != Some("disable")) else {
        return Ok(None);
    };
    let file = server.file_or("sslkey", ".postgresql/postgresql.key");
    let file = file.ok_or_else(|| unusable(&chain, "it has no key; name that with sslkey"))?;
    let key = PrivateKeyDer::from_pem_file(&file).map_err(|error| {
        let cure = "Signalbox reads unencrypted PEM keys, as `openssl pkey -in KEY -out NEW` makes";
        unusable(&file, format!("{error}. {cure}"))
    })?;
    let key =
        provider.key_provider.load_private_key(key).map_err(|error| unusable(&file, error))?;
    Ok(Some(CertifiedKey::new(certificates(&chain)?, key)))
}
