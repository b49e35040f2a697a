//! Finds a password where libpq would, when the connection string has none.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::address::Address;
use crate::os::files;

const USUAL_FILE: &str = ".pgpass";
const SIZE_LIMIT: u64 = 1 << 20;

/// `server` has one host.
pub(super) fn find(server: &Address) -> Option<String> {
    let from_variable = || std::env::var("PGPASSWORD").ok().filter(|value| !value.is_empty());
    server.get("password").map(str::to_owned).or_else(from_variable).or_else(|| in_file(server))
}

/// What to do when a server wants a password and [`find`] has none.
pub(super) fn cure(server: &Address) -> String {
    match server.file_or("passfile", USUAL_FILE).filter(|file| is_exposed(file)) {
        Some(file) => {
            format!("others can read {0}, so it is not used: `chmod 600 {0}`", file.display())
        }
        None => format!("put it in ~/{USUAL_FILE}, or in the connection string"),
    }
}

fn in_file(server: &Address) -> Option<String> {
    let file = server.file_or("passfile", USUAL_FILE).filter(|file| !is_exposed(file))?;
    let text = files::read_text(&file, SIZE_LIMIT).ok()??;
    let user = server.get("user").map(str::to_owned).or_else(|| whoami::username().ok())?;
    let port = server.get("port").unwrap_or("5432");
    let on = |host| look_up(&text, [host, port, server.get("dbname").unwrap_or(&user), &user]);
    // libpq knows the socket in its own default folder as `localhost`.
    on(server.get("host")?).or_else(|| on("localhost").filter(|_| server.is_socket()))
}

fn is_exposed(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|file| file.permissions().mode() & 0o077 != 0)
}

/// The password on the first line whose host, port, database and user fit.
fn look_up(file: &str, wanted: [&str; 4]) -> Option<String> {
    let lines = file.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    lines.map(fields).find_map(|fields| {
        let fits = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(4).filter(|_| fits)
    })
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut rest) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = rest.next() {
        match c {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.extend(rest.next()),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_fits_gives_the_password() {
        let file =
            "\u{feff}# db:*:*:*:no\r\ndb:1:*:u:other\r\nshort\r\ndb:*:x:u:a\\:b\r\n*:*:*:u:any\r\n";
        assert_eq!(look_up(file, ["db", "5432", "x", "u"]).as_deref(), Some("a:b"));
        assert_eq!(look_up(file, ["elsewhere", "5432", "x", "u"]).as_deref(), Some("any"));
        assert_eq!(look_up(file, ["db", "5432", "x", "v"]), None);
    }
}
