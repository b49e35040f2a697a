//! Connection strings as libpq reads them: a URL or `keyword=value` pairs, and `PG*` variables.
//!
//! tokio-postgres has a parser, but it knows neither the variables nor the ways of verifying TLS.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use tokio_postgres::Config;

use super::error::{Result, TeamError};

const LENGTH_LIMIT: usize = 8192;
/// `PGPASSWORD` is not among them: it is read at each connection, and never saved.
const VARIABLES: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
const FILES: [&str; 4] = ["passfile", "sslrootcert", "sslcert", "sslkey"];

/// A connection's parameters, by libpq's keywords. It has no `Debug`, since one may be a password.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Address(BTreeMap<String, String>);

impl Address {
    /// Reads `text`, and fills in what it leaves out from the `variable`s. They are read only now:
    /// later, in an agent's shell, they may well name the project's own database.
    pub fn parse(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.len() > LENGTH_LIMIT {
            return Err(invalid("it is longer than 8 KiB"));
        }
        let mut address = Self::default();
        for (keyword, name) in VARIABLES {
            address.set(keyword, variable(name).unwrap_or_default());
        }
        match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
            Some((scheme, rest)) if is_ours(scheme) => address.read_url(rest)?,
            Some(_) => return Err(invalid("a URL has to start with postgresql://")),
            None => address.read_pairs(text)?,
        }
        for keyword in FILES {
            if let Some(file) = address.0.get_mut(keyword).filter(|file| *file != "system") {
                let absolute = std::path::absolute(&*file).map_err(invalid)?;
                *file = absolute.display().to_string();
            }
        }
        if address.get("host").is_none() {
            let numeric = address.get("hostaddr").map(str::to_owned);
            address.set("host", numeric.ok_or(invalid("it names no host, and nor does PGHOST"))?);
        }
        address.config().map(|_| address)
    }

    pub(super) fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str)
    }

    pub(super) fn file(&self, keyword: &str) -> Option<&Path> {
        self.get(keyword).map(Path::new)
    }

    /// All that tokio-postgres understands of it.
    pub(super) fn config(&self) -> Result<Config> {
        let is_known = |keyword: &str| keyword != "sslmode" && !FILES.contains(&keyword);
        let pair = |(keyword, value): (&String, &String)| {
            format!("{keyword}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"))
        };
        let pairs = self.0.iter().filter(|(keyword, _)| is_known(keyword)).map(pair);
        Ok(pairs.collect::<String>().parse()?)
    }

    fn set(&mut self, keyword: &str, value: String) {
        if !value.is_empty() {
            self.0.insert(keyword.to_lowercase(), value);
        }
    }

    fn read_url(&mut self, url: &str) -> Result<()> {
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let (authority, database) = url.split_once('/').unwrap_or((url, ""));
        let (login, servers) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if login.is_empty() && servers.contains(':') && database.contains('@') {
            return Err(invalid("a / in a password has to be written %2F"));
        }
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let ports = if ports.concat().is_empty() { String::new() } else { ports.join(",") };
        let parts = [
            ("user", user),
            ("password", password),
            ("host", &hosts.join(",")),
            ("port", &ports),
            ("dbname", database),
        ];
        for (keyword, value) in parts {
            self.set(keyword, decode(value)?);
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (keyword, value) = pair
                .split_once('=')
                .filter(|pair| is_keyword(pair.0))
                .ok_or(invalid("after ? come keyword=value pairs; in a password, write it %3F"))?;
            self.set(keyword, decode(value)?);
        }
        Ok(())
    }

    fn read_pairs(&mut self, mut text: &str) -> Result<()> {
        while !text.is_empty() {
            let (keyword, rest) = text.split_once('=').filter(|it| is_keyword(it.0.trim())).ok_or(
                invalid("write it like postgresql://USER@HOST/DATABASE, or as keyword=value pairs"),
            )?;
            let (value, rest) = take_value(rest.trim_start())?;
            self.set(keyword.trim(), value);
            text = rest.trim_start();
        }
        Ok(())
    }
}

/// The server and the database, without the login.
impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [("", "host"), (":", "port"), ("/", "dbname")];
        parts.into_iter().try_for_each(|(mark, keyword)| {
            self.get(keyword).map_or(Ok(()), |value| write!(f, "{mark}{value}"))
        })
    }
}

pub(super) fn invalid(why: impl ToString) -> TeamError {
    TeamError::Address(why.to_string())
}

fn is_ours(scheme: &str) -> bool {
    matches!(scheme.to_lowercase().as_str(), "postgres" | "postgresql")
}

fn is_keyword(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, port)) => (host, port.trim_start_matches(':')),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| invalid("a % escape in it is not UTF-8"))
}

/// Splits a bare or quoted value from what follows it.
fn take_value(text: &str) -> Result<(String, &str)> {
    let quoted = text.strip_prefix('\'');
    let (mut value, mut rest) = (String::new(), quoted.unwrap_or(text).chars());
    loop {
        match (rest.next(), quoted.is_some()) {
            (None, true) => return Err(invalid("a quote in it is never closed")),
            (None, false) | (Some('\''), true) => return Ok((value, rest.as_str())),
            (Some(c), false) if c.is_whitespace() => return Ok((value, rest.as_str())),
            (Some('\\'), _) => value.extend(rest.next()),
            (Some(c), _) => value.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String> {
        let variable = |name: &str| (name == "PGUSER").then(|| "env".to_owned());
        let pairs = Address::parse(text, variable)?.0.into_iter();
        Ok(pairs.map(|(keyword, value)| format!("{keyword}={value}")).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn both_forms_are_read_and_variables_fill_the_gaps() {
        for (text, expected) in [
            ("postgresql://db", "host=db user=env"),
            (" POSTGRES://u:p%2F@s@db:6/x\r\n", "dbname=x host=db password=p/@s port=6 user=u"),
            (
                "postgres://[::1]:6,b?sslmode=verify-ca",
                "host=::1,b port=6, sslmode=verify-ca user=env",
            ),
            ("postgres:///x?host=%2Frun", "dbname=x host=/run user=env"),
            (r"Host = db password='a \'b://' user=u", "host=db password=a 'b:// user=u"),
        ] {
            assert_eq!(read(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named_without_repeating_the_password() {
        for (text, cause) in [
            ("mysql://u:secret@db", "postgresql://"),
            ("u:secret@db", "write it like"),
            ("postgres://u:secret@/x", "no host"),
            ("postgres://u:secret@db:port", "`port`"),
            ("postgres://u:a/secret@db", "%2F"),
            ("postgres://u:a?secret@db", "%3F"),
            ("host=db password='secret", "never closed"),
            ("host=db password=a secret", "write it like"),
            ("host=db password=secret colour=red", "`colour`"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("secret"), "{text}: {message}");
        }
    }
}
