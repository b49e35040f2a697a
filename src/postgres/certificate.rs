//! What libpq and OpenSSL check in a certificate, and webpki does not, or does otherwise.

use std::net::IpAddr;

use rustls::pki_types::UnixTime;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::der::{Decode, DecodeOwned};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::{TbsCertificate, Version};

pub(super) struct X509(TbsCertificate);

/// Where a certificate has a host's name.
#[derive(PartialEq)]
pub(super) enum Naming {
    Alternative,
    Common,
}

impl X509 {
    pub fn parse(der: &[u8]) -> Option<Self> {
        let parsed = x509_cert::Certificate::from_der(der).ok()?;
        Some(Self(parsed.tbs_certificate)).filter(Self::is_legible)
    }

    pub fn is_version_1(&self) -> bool {
        self.0.version == Version::V1
    }

    pub fn is_self_issued(&self) -> bool {
        self.0.subject == self.0.issuer
    }

    pub fn is_in_date(&self, now: UnixTime) -> bool {
        let validity = self.0.validity;
        let [from, until] =
            [validity.not_before, validity.not_after].map(|it| it.to_unix_duration());
        (from.as_secs()..=until.as_secs()).contains(&now.as_secs())
    }

    /// Whether it may stand above this many other authorities.
    pub fn may_sign(&self, below: usize) -> bool {
        let reaches = |it: BasicConstraints| {
            it.ca && it.path_len_constraint.is_none_or(|most| below <= most.into())
        };
        self.extension().map_or(self.is_version_1(), reaches)
            && self.extension().is_none_or(|usage: KeyUsage| usage.key_cert_sign())
    }

    /// Whether it may be a server's own.
    pub fn may_serve(&self) -> bool {
        let fits =
            |it: KeyUsage| it.digital_signature() || it.key_encipherment() || it.key_agreement();
        self.extension().is_none_or(fits) && self.is_for_servers()
    }

    pub fn is_for_servers(&self) -> bool {
        self.extension().is_none_or(|it: ExtendedKeyUsage| it.0.contains(&ID_KP_SERVER_AUTH))
    }

    pub fn limits_names(&self) -> bool {
        self.extension::<NameConstraints>().is_some()
    }

    /// The common name counts only where there is no alternative name of the host's own kind.
    pub fn naming(&self, host: &str) -> Option<Naming> {
        let address = host.parse().ok().map(|address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        });
        let mut has_own_kind = false;
        for name in self.extension().map_or_else(Vec::new, |names: SubjectAltName| names.0) {
            let (is_own_kind, fits) = match name {
                GeneralName::DnsName(name) => (address.is_none(), covers(name.as_str(), host)),
                GeneralName::IpAddress(it) => {
                    (address.is_some(), address.as_deref() == Some(it.as_bytes()))
                }
                _ => continue,
            };
            if fits {
                return Some(Naming::Alternative);
            }
            has_own_kind |= is_own_kind;
        }
        let mut parts = self.0.subject.0.iter().flat_map(|part| part.0.iter());
        let common = parts.find(|part| part.oid == COMMON_NAME).filter(|_| !has_own_kind)?;
        covers(str::from_utf8(common.value.value()).ok()?, host).then_some(Naming::Common)
    }

    /// Whether every extension that is read here can be, so that none is taken for absent.
    fn is_legible(&self) -> bool {
        self.0.get::<BasicConstraints>().is_ok()
            && self.0.get::<KeyUsage>().is_ok()
            && self.0.get::<ExtendedKeyUsage>().is_ok()
            && self.0.get::<NameConstraints>().is_ok()
            && self.0.get::<SubjectAltName>().is_ok()
    }

    fn extension<T: DecodeOwned + AssociatedOid>(&self) -> Option<T> {
        self.0.get().ok()?.map(|(_is_critical, extension)| extension)
    }
}

/// A leading `*` stands for one label.
fn covers(name: &str, host: &str) -> bool {
    match name.strip_prefix("*.").zip(host.split_once('.')) {
        Some((domain, (_, rest))) => domain.eq_ignore_ascii_case(rest),
        None => name.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_covers_one_label() {
        assert!(covers("*.Example.com", "db.example.com"));
        assert!(!covers("*.example.com", "a.db.example.com"));
        assert!(!covers("*.example.com", "example.com"));
        assert!(!covers("d*.example.com", "db.example.com"));
    }
}
