//! What rustls asks about a server during the handshake.
//!
//! Signatures are checked against the bare key, since rustls reads no certificate of version 1, and
//! PostgreSQL's own instructions make those.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, OtherError, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use super::authorities::Authorities;

#[derive(Debug)]
pub(super) struct ServerVerifier {
    /// `None` encrypts without asking who the server is, as `prefer` and `require` do.
    pub authorities: Option<Authorities>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

type TlsResult<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for ServerVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> TlsResult<ServerCertVerified> {
        if let Some(authorities) = &self.authorities {
            authorities
                .vouch(certificate, intermediates, &name.to_str(), now, self.algorithms.all)
                .map_err(|distrust| OtherError(Arc::new(distrust)))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        let key = public_key(certificate)?;
        let key = webpki::RawPublicKeyEntity::try_from(&key)
            .map_err(|_| CertificateError::BadEncoding)?;
        let of_scheme = self.algorithms.mapping.iter().filter(|it| it.0 == signature.scheme);
        let is_sound = of_scheme
            .flat_map(|(_, algorithms)| *algorithms)
            .any(|it| key.verify_signature(*it, message, signature.signature()).is_ok());
        is_sound
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> TlsResult<HandshakeSignatureValid> {
        let key = public_key(certificate)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn public_key(certificate: &CertificateDer<'_>) -> TlsResult<SubjectPublicKeyInfoDer<'static>> {
    ParsedCertificate::try_from(certificate).map(|it| it.subject_public_key_info()).or_else(
        |error| {
            let parsed = Certificate::from_der(certificate);
            let key = parsed.and_then(|it| it.tbs_certificate.subject_public_key_info.to_der());
            key.map(Into::into).map_err(|_| error)
        },
    )
}
