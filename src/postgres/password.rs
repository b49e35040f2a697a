//! Finds a password where libpq would, when the connection string has none.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::address::Address;

pub(super) fn find(address: &Address) -> Option<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let given = address.get("password").map(str::to_owned).or_else(|| variable("PGPASSWORD"));
    given.or_else(|| {
        let usual = || Some(std::env::home_dir()?.join(".pgpass"));
        let file = address.file("passfile").map(Path::to_owned).or_else(usual)?;
        let is_private = fs::metadata(&file).ok()?.permissions().mode() & 0o077 == 0;
        let user = address.get("user").map(str::to_owned).or_else(|| variable("USER"))?;
        let host = address.get("host")?;
        let wanted = [
            if host.starts_with('/') { "localhost" } else { host },
            address.get("port").unwrap_or("5432"),
            address.get("dbname").unwrap_or(&user),
            &user,
        ];
        look_up(&fs::read_to_string(file).ok().filter(|_| is_private)?, wanted)
    })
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
