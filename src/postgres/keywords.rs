//! Every keyword of libpq's, and what becomes of it here.

use self::Treatment::{File, Ignored, Lacking, Library, Own};
use super::error::{Result, invalid};

#[derive(Clone, Copy)]
pub(super) enum Treatment {
    /// tokio-postgres takes it as it is.
    Library,
    Own,
    /// As `Own`, for a path.
    File,
    /// It changes nothing that Signalbox does, and nothing that keeps a connection safe.
    Ignored,
    /// It asks for something that is not built in, unless its value is one of the harmless ones.
    Lacking {
        harmless: &'static [&'static str],
        cure: &'static str,
    },
}

const NO_GSS: Treatment = Lacking {
    harmless: &["disable", "prefer"],
    cure: "Signalbox has no GSSAPI encryption; use gssencmode=disable with sslmode=verify-full",
};
const NO_PEER_CHECK: Treatment = Lacking {
    harmless: &[],
    cure: "Signalbox cannot check `requirepeer`; leave it and PGREQUIREPEER out",
};
const NO_METHOD_CHECK: Treatment = Lacking {
    harmless: &[],
    cure: "Signalbox cannot check `require_auth`; leave it and PGREQUIREAUTH out, \
           and use channel_binding=require to insist on SCRAM",
};
const NO_REPLICATION: Treatment = Lacking {
    harmless: &["0", "false", "off", "no"],
    cure: "Signalbox needs an ordinary connection; leave `replication` out",
};

/// Each with the variable that stands in for it. `PGPASSWORD` is not among them: it is read at each
/// connection, and never saved.
pub(super) const KEYWORDS: &[(&str, &str, Treatment)] = &[
    ("host", "PGHOST", Library),
    ("hostaddr", "PGHOSTADDR", Library),
    ("port", "PGPORT", Library),
    ("dbname", "PGDATABASE", Library),
    ("user", "PGUSER", Library),
    ("password", "", Library),
    ("options", "PGOPTIONS", Library),
    ("application_name", "PGAPPNAME", Library),
    ("connect_timeout", "PGCONNECT_TIMEOUT", Library),
    ("channel_binding", "PGCHANNELBINDING", Library),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", Library),
    ("sslnegotiation", "PGSSLNEGOTIATION", Library),
    ("keepalives", "", Library),
    ("keepalives_idle", "", Library),
    ("keepalives_interval", "", Library),
    ("keepalives_retries", "", Library),
    ("tcp_user_timeout", "", Library),
    ("requiressl", "PGREQUIRESSL", Ignored),
    ("sslmode", "PGSSLMODE", Own),
    ("sslcertmode", "PGSSLCERTMODE", Own),
    ("sslsni", "PGSSLSNI", Own),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", Own),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", Own),
    ("passfile", "PGPASSFILE", File),
    ("sslrootcert", "PGSSLROOTCERT", File),
    ("sslcrl", "PGSSLCRL", File),
    ("sslcrldir", "PGSSLCRLDIR", File),
    ("sslcert", "PGSSLCERT", File),
    ("sslkey", "PGSSLKEY", File),
    ("service", "PGSERVICE", Ignored),
    ("client_encoding", "", Ignored),
    ("fallback_application_name", "", Ignored),
    ("load_balance_hosts", "", Ignored),
    ("min_protocol_version", "", Ignored),
    ("max_protocol_version", "", Ignored),
    ("sslcompression", "", Ignored),
    ("sslkeylogfile", "", Ignored),
    // An encrypted key is refused when it is read.
    ("sslpassword", "", Ignored),
    ("krbsrvname", "", Ignored),
    ("gsslib", "", Ignored),
    ("gssdelegation", "", Ignored),
    ("gssencmode", "PGGSSENCMODE", NO_GSS),
    ("requirepeer", "PGREQUIREPEER", NO_PEER_CHECK),
    ("require_auth", "PGREQUIREAUTH", NO_METHOD_CHECK),
    ("replication", "", NO_REPLICATION),
];

pub(super) fn treatment(keyword: &str) -> Result<Treatment> {
    let found = KEYWORDS.iter().find(|(name, ..)| *name == keyword);
    let unknown = || invalid(format!("Signalbox knows no keyword `{keyword}`; leave it out"));
    found.map(|&(.., treatment)| treatment).ok_or_else(unknown)
}

/// The one spelling of what can be written in several ways.
pub(super) fn respelt<'a>(keyword: &'a str, value: &'a str) -> (&'a str, &'a str) {
    match (keyword, value) {
        ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require"),
        ("keepalives_count", _) => ("keepalives_retries", value),
        // A standby is of no use to a team, which writes.
        ("target_session_attrs", "primary" | "prefer-standby") => (keyword, "read-write"),
        _ => (keyword, value),
    }
}
