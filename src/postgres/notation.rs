//! The three ways to write a connection string: a URL, `keyword=value` pairs, or a database's name.

use percent_encoding::percent_decode_str;

use super::error::{Result, invalid};

pub(super) const FORMS: &str =
    "write it like postgresql://USER@HOST/DATABASE, or as keyword=value pairs";

/// Keywords with their values, as they were written.
pub(super) type Pairs = Vec<(String, String)>;

pub(super) fn read(text: &str) -> Result<Pairs> {
    match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
        Some((scheme, rest)) if is_ours(scheme) => read_url(rest),
        Some(_) => Err(invalid("a URL has to start with postgresql://")),
        // With `:` or `@` it is half a URL, whose password the server would repeat.
        None if !text.contains(['=', ':', '@']) => Ok(vec![("dbname".to_owned(), text.to_owned())]),
        None => read_pairs(text),
    }
}

fn read_url(url: &str) -> Result<Pairs> {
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
    let mut pairs = Pairs::new();
    for (keyword, value) in parts {
        pairs.push((keyword.to_owned(), decode(value)?));
    }
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (keyword, value) = pair
            .split_once('=')
            .filter(|pair| is_keyword(pair.0))
            .ok_or(invalid("after ? come keyword=value pairs; in a password, write it %3F"))?;
        pairs.push((keyword.to_owned(), decode(value)?));
    }
    Ok(pairs)
}

fn read_pairs(mut text: &str) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    while !text.is_empty() {
        let (keyword, rest) =
            text.split_once('=').filter(|it| is_keyword(it.0.trim())).ok_or(invalid(FORMS))?;
        let (value, rest) = take_value(rest.trim_start())?;
        pairs.push((keyword.trim().to_owned(), value));
        text = rest.trim_start();
    }
    Ok(pairs)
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
