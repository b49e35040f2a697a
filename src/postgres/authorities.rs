//! Whether a server's certificate proves who it is. It never passes what libpq would refuse.

use std::fs;
use std::path::{Path, PathBuf};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, SignatureVerificationAlgorithm, UnixTime,
};
use webpki::{
    CertRevocationList, EndEntityCert, ExpirationPolicy, KeyUsage, OwnedCertRevocationList,
    RevocationOptionsBuilder, VerifiedPath, anchor_from_trusted_cert,
};

use super::address::Address;
use super::certificate::{Naming, X509};
use super::error::{Result, unusable};

pub(super) const USUAL_ROOTS: &str = ".postgresql/root.crt";

#[derive(Debug)]
pub(super) struct Authorities {
    /// Those that did not issue themselves are only links on the way to one that did.
    trusted: Vec<CertificateDer<'static>>,
    revocations: Vec<CertRevocationList<'static>>,
    checks_name: bool,
}

/// Why a server's certificate was refused, and the cure.
#[derive(Debug, thiserror::Error)]
pub(super) enum Distrust {
    #[error(
        "its certificate has an UnknownIssuer; put its root authority, which has to be in date, in \
         ~/{USUAL_ROOTS} or in a file that sslrootcert names"
    )]
    UnknownIssuer,
    #[error(
        "its certificate is not valid for name `{0}`; connect by a name that is in it, \
         or issue one with that subjectAltName"
    )]
    Misnamed(String),
    #[error(
        "its certificate is of version 1, or is an authority's, and Signalbox can verify such a one \
         only if it is self-signed; issue it again with the extensions basicConstraints=CA:false \
         and subjectAltName"
    )]
    Irregular,
    #[error("its certificate is out of date, or not meant for a server; issue it again")]
    Unfit,
    #[error("its certificate or a revocation list was refused, as {0}; issue it again")]
    Other(webpki::Error),
}

impl Authorities {
    /// Those in `file`, or else the system's.
    pub fn load(server: &Address, file: Option<&Path>, checks_name: bool) -> Result<Self> {
        let trusted = match file {
            Some(file) => certificates(file)?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut revocations = Vec::new();
        for file in revocation_files(server)? {
            revocations.extend(revocation_lists(&file)?);
        }
        Ok(Self { trusted, revocations, checks_name })
    }

    pub fn vouch(
        &self,
        certificate: &CertificateDer<'_>,
        sent_with_it: &[CertificateDer<'_>],
        host: &str,
        now: UnixTime,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> std::result::Result<(), Distrust> {
        let own = X509::parse(certificate).ok_or(Distrust::Other(webpki::Error::BadDer))?;
        if !own.is_in_date(now) || !own.may_serve() {
            return Err(Distrust::Unfit);
        }
        let is_its_own_root = own.is_self_issued() && self.trusted.contains(certificate);
        let issuers = match is_its_own_root && self.revocations.is_empty() {
            true => Vec::new(),
            false => self.chain(certificate, sent_with_it, now, algorithms).map_err(|error| {
                use webpki::Error::{CaUsedAsEndEntity, UnknownIssuer, UnsupportedCertVersion};
                match error {
                    _ if own.is_self_issued() && !is_its_own_root => Distrust::UnknownIssuer,
                    _ if own.is_version_1() => Distrust::Irregular,
                    CaUsedAsEndEntity => Distrust::Irregular,
                    UnknownIssuer | UnsupportedCertVersion => Distrust::UnknownIssuer,
                    other => Distrust::Other(other),
                }
            })?,
        };
        match own.naming(host) {
            _ if !self.checks_name => Ok(()),
            Some(Naming::Alternative) => Ok(()),
            // webpki holds only the alternative names to an authority's limits.
            Some(Naming::Common) if !issuers.iter().any(X509::limits_names) => Ok(()),
            _ => Err(Distrust::Misnamed(host.to_owned())),
        }
    }

    /// The authorities above a certificate, with the root last.
    fn chain(
        &self,
        certificate: &CertificateDer<'_>,
        sent_with_it: &[CertificateDer<'_>],
        now: UnixTime,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> std::result::Result<Vec<X509>, webpki::Error> {
        let anchors: Vec<_> = self.trusted.iter().flat_map(anchor_from_trusted_cert).collect();
        let links: Vec<_> = sent_with_it.iter().chain(&self.trusted).cloned().collect();
        let lists: Vec<_> = self.revocations.iter().collect();
        let revocation = RevocationOptionsBuilder::new(&lists).ok();
        let issuers =
            |path: &VerifiedPath<'_>| self.issuers(path, now).ok_or(webpki::Error::UnknownIssuer);
        let certificate = EndEntityCert::try_from(certificate)?;
        issuers(&certificate.verify_for_usage(
            algorithms,
            &anchors,
            &links,
            now,
            KeyUsage::server_auth(),
            revocation.map(|it| it.with_expiration_policy(ExpirationPolicy::Enforce).build()),
            Some(&|path| issuers(path).map(drop)),
        )?)
    }

    /// `None` unless each may issue what is below it. webpki asks nothing at all of a root.
    fn issuers(&self, path: &VerifiedPath<'_>, now: UnixTime) -> Option<Vec<X509>> {
        let is_sound = |issuer: &X509, below| {
            issuer.is_in_date(now) && issuer.may_sign(below) && issuer.is_for_servers()
        };
        let links = path.intermediate_certificates().map(|link| X509::parse(&link.der()));
        let mut issuers: Vec<_> = links.collect::<Option<_>>()?;
        if !issuers.iter().enumerate().all(|(below, link)| is_sound(link, below)) {
            return None;
        }
        // A root that was renewed is there twice.
        let is_anchor = |it: &&CertificateDer<'_>| {
            anchor_from_trusted_cert(it).is_ok_and(|anchor| anchor == *path.anchor())
        };
        let mut roots = self.trusted.iter().filter(is_anchor).filter_map(|it| X509::parse(it));
        let root = roots.find(|root| root.is_self_issued() && is_sound(root, issuers.len()))?;
        issuers.push(root);
        Some(issuers)
    }
}

pub(super) fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    let found: Vec<_> = found.map_err(|error| unusable(file, error))?;
    if found.is_empty() { Err(unusable(file, "it holds no certificate")) } else { Ok(found) }
}

fn revocation_files(server: &Address) -> Result<Vec<PathBuf>> {
    let Some(folder) = server.file("sslcrldir") else {
        return Ok(Vec::from_iter(server.file_or("sslcrl", ".postgresql/root.crl")));
    };
    let entries = fs::read_dir(folder).map_err(|error| unusable(folder, error))?.flatten();
    // As `openssl rehash` names them.
    let is_list = |file: &PathBuf| {
        let number = file.extension().and_then(|it| it.to_str()?.strip_prefix('r'));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(is_list).collect();
    files.extend(server.file("sslcrl").map(Path::to_owned));
    if files.is_empty() { Err(unusable(folder, "run `openssl rehash` on it")) } else { Ok(files) }
}

fn revocation_lists(file: &Path) -> Result<Vec<CertRevocationList<'static>>> {
    let found = CertificateRevocationListDer::pem_file_iter(file).and_then(Iterator::collect);
    let found: Vec<_> = found.map_err(|error| unusable(file, error))?;
    if found.is_empty() {
        return Err(unusable(file, "it holds no revocation list in PEM"));
    }
    let parse = |list: &CertificateRevocationListDer<'_>| {
        OwnedCertRevocationList::from_der(list).map(Into::into).map_err(|error| {
            unusable(file, format!("{error}; make a list of version 2, by setting `crlnumber`"))
        })
    };
    found.iter().map(parse).collect()
}
