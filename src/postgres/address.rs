//! A connection's parameters, gathered as libpq gathers them: from the string, then from the service
//! that it names, then from `PG*` variables.
//!
//! tokio-postgres has a parser, but it knows neither services, variables nor the ways of verifying TLS.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tokio_postgres::Config;

use super::error::{Result, invalid};
use super::keywords::{self, KEYWORDS, Treatment};
use super::notation::{self, FORMS, Pairs};
use super::service_file;

const LENGTH_LIMIT: usize = 8192;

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
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let mut written = Self::default();
        written.set_all(notation::read(text)?);
        let mut address = Self::default();
        for (keyword, name, _) in KEYWORDS.iter().filter(|(_, name, _)| !name.is_empty()) {
            address.set(keyword, variable(name).unwrap_or_default());
        }
        if let Some(service) = written.get("service").or(address.get("service")) {
            address.set_all(service_file::read(service, &variable)?);
        }
        address.0.extend(written.0);
        address.settled()
    }

    /// With only what has an effect, in a form that means the same in any folder.
    fn settled(self) -> Result<Self> {
        let mut address = Self::default();
        for (keyword, value) in self.0 {
            match keywords::treatment(&keyword)? {
                Treatment::File if value != "system" => {
                    let absolute = std::path::absolute(value).map_err(invalid)?;
                    address.set(&keyword, absolute.display().to_string());
                }
                Treatment::File | Treatment::Library | Treatment::Own => {
                    address.set(&keyword, value)
                }
                Treatment::Ignored => {}
                Treatment::Lacking { harmless, .. } if harmless.contains(&value.as_str()) => {}
                Treatment::Lacking { cure, .. } => return Err(invalid(cure)),
            }
        }
        if address.get("host").is_none() {
            address.set("host", address.get("hostaddr").unwrap_or_default().to_owned());
        }
        address.servers()?.iter().try_for_each(|server| server.config().map(drop))?;
        Ok(address)
    }

    pub(super) fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str)
    }

    pub(super) fn file(&self, keyword: &str) -> Option<&Path> {
        self.get(keyword).map(Path::new)
    }

    /// The file that `keyword` names, or else libpq's `usual` one in the home folder, if that is there.
    pub(super) fn file_or(&self, keyword: &str, usual: &str) -> Option<PathBuf> {
        let usual = || Some(std::env::home_dir()?.join(usual)).filter(|file| file.exists());
        self.file(keyword).map(Path::to_owned).or_else(usual)
    }

    /// Whether its host is the folder of a Unix socket.
    pub(super) fn is_socket(&self) -> bool {
        self.get("hostaddr").is_none() && self.get("host").is_some_and(|it| it.starts_with('/'))
    }

    /// One address for each of its hosts, since each may have a password of its own.
    pub(super) fn servers(&self) -> Result<Vec<Self>> {
        let list = |keyword| Vec::from_iter(self.get(keyword).unwrap_or_default().split(','));
        let hosts = list("host");
        let mut servers = vec![self.clone(); hosts.len()];
        for keyword in ["host", "hostaddr", "port"] {
            let values = list(keyword);
            if values.len() != 1 && values.len() != hosts.len() {
                let counts = format!("{} hosts and {}", hosts.len(), values.len());
                return Err(invalid(format!("it has {counts} values of {keyword}")));
            }
            for (server, value) in servers.iter_mut().zip(values.iter().cycle()) {
                server.0.remove(keyword);
                server.set(keyword, value.trim().to_owned());
            }
        }
        if servers.iter().any(|server| server.get("host").is_none()) {
            // Where libpq would look is chosen when it is built.
            return Err(invalid(format!(
                "it names no host, and nor does PGHOST or a service; {FORMS}. \
                 For a local socket, give its folder, like host=/var/run/postgresql"
            )));
        }
        Ok(servers)
    }

    /// All that tokio-postgres understands of it.
    pub(super) fn config(&self) -> Result<Config> {
        let is_known = |keyword| matches!(keywords::treatment(keyword), Ok(Treatment::Library));
        let pair = |(keyword, value): (&String, &String)| {
            format!("{keyword}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"))
        };
        let pairs = self.0.iter().filter(|(keyword, _)| is_known(keyword)).map(pair);
        Ok(pairs.collect::<String>().parse()?)
    }

    fn set_all(&mut self, pairs: Pairs) {
        for (keyword, value) in pairs {
            self.set(&keyword, value);
        }
    }

    fn set(&mut self, keyword: &str, value: String) {
        if !value.is_empty() {
            let keyword = keyword.to_lowercase();
            let (keyword, value) = keywords::respelt(&keyword, &value);
            self.0.insert(keyword.to_owned(), value.to_owned());
        }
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
            ("postgres://db?ssl=true&gssencmode=disable", "host=db sslmode=require user=env"),
            ("host=db keepalives_count=3", "host=db keepalives_retries=3 user=env"),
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
            ("host=a,b,c port=1,2 password=secret", "3 hosts and 2"),
            ("host=db password=secret gssencmode=require", "gssencmode=disable"),
            ("host=db password=secret service=absent", "~/.pg_service.conf"),
            ("host=db password=secret colour=red", "`colour`"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("secret"), "{text}: {message}");
        }
    }
}
