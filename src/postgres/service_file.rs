//! Named sets of parameters, in `pg_service.conf`.

use std::path::{Path, PathBuf};

use super::error::{Result, invalid, unusable};
use super::notation::Pairs;
use crate::os::files;

const FILE: &str = "pg_service.conf";
const SIZE_LIMIT: u64 = 1 << 20;
/// Where the builds of Debian, Red Hat and Homebrew look.
const SYSTEM_FOLDERS: [&str; 4] = [
    "/etc/postgresql-common",
    "/etc/sysconfig/pgsql",
    "/opt/homebrew/etc/postgresql",
    "/usr/local/etc/postgresql",
];

/// The parameters of a service, from the user's file or else the system's.
pub(super) fn read(service: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Pairs> {
    let usual = || Some(Path::new(&variable("HOME")?).join(format!(".{FILE}")));
    let own = variable("PGSERVICEFILE").map(PathBuf::from).or_else(usual);
    let folders = match variable("PGSYSCONFDIR") {
        Some(folder) => vec![PathBuf::from(folder)],
        None => SYSTEM_FOLDERS.map(PathBuf::from).into(),
    };
    for file in own.into_iter().chain(folders.iter().map(|folder| folder.join(FILE))) {
        let text = files::read_text(&file, SIZE_LIMIT).map_err(|error| unusable(&file, error))?;
        if let Some(pairs) = section(&text.unwrap_or_default(), service) {
            let misread = |line| unusable(&file, format!("line {line} is not keyword=value"));
            return pairs.map_err(misread);
        }
    }
    Err(invalid(format!(
        "there is no service `{service}`; define it in ~/.{FILE}, or name its file in PGSERVICEFILE"
    )))
}

/// An error is a line's number, since the line itself may hold a password.
fn section(text: &str, service: &str) -> Option<std::result::Result<Pairs, usize>> {
    let heading = format!("[{service}]");
    let mut lines = text.lines().map(str::trim).zip(1..);
    lines.find(|(line, _)| line.starts_with(&heading))?;
    let lines = lines.take_while(|(line, _)| !line.starts_with('['));
    let settings: Vec<_> = lines.filter(|it| !it.0.is_empty() && !it.0.starts_with('#')).collect();
    let pair = |&(line, number): &(&str, usize)| {
        let (keyword, value) =
            line.split_once('=').filter(|it| !it.0.contains(':')).ok_or(number)?;
        Ok((keyword.trim().to_owned(), value.to_owned()))
    };
    // Of two lines with one keyword, libpq takes the first.
    Some(settings.iter().rev().map(pair).collect())
}
