//! Makes other people's text safe to store, show and pass on.

use std::fmt::Display;

use color_eyre::eyre::ensure;

use super::secrets;

pub const MESSAGE_LIMIT: usize = 16 * 1024;
pub const CHARACTERS_A_TOKEN: usize = 4;
const LINE_LIMIT: usize = 160;

/// Refuses text that is empty or past the limit, calling it `what`.
pub fn check_text(what: &str, text: &str) -> color_eyre::Result<()> {
    ensure!(!text.trim().is_empty(), "the {what} is empty");
    ensure!(
        text.len() <= MESSAGE_LIMIT,
        "the {what} has {} bytes, and the limit is 16 KiB",
        text.len()
    );
    Ok(())
}

/// Replaces whatever a terminal would act on, keeping line breaks.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut clean = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\r' => {}
            '\t' => clean.push_str("    "),
            '\n' => clean.push(c),
            _ if c.is_control() || reorders(c) => clean.push(char::REPLACEMENT_CHARACTER),
            _ => clean.push(c),
        }
    }
    clean
}

/// The text on one printable line.
pub fn inline(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// At most `limit` characters, with an ellipsis where some were cut.
pub fn cut(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The first line of a prompt or command, short and without secrets: fit for the log.
pub fn headline(text: &str) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    cut(&secrets::mask(&printable(&cut(line, 4 * LINE_LIMIT))), LINE_LIMIT)
}

/// Another party's words, marked so that a model cannot take them for ours.
pub fn quoted(text: &str) -> String {
    printable(text).lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

/// The end of a program's output, where it sums up, with a word on what is left out.
pub fn last_lines(text: &str, most: usize) -> String {
    let lines: Vec<_> = text.lines().map(|line| cut(line, 4 * LINE_LIMIT)).collect();
    match lines.len().saturating_sub(most) {
        0 => lines.join("\n"),
        earlier => format!("({} before)\n{}", count(earlier, "line"), lines[earlier..].join("\n")),
    }
}

/// Whether `word` is in a list that has white space between its entries.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// `a, b and 3 more`.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One shell word that stands for exactly `text`.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "''".to_owned(), Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headlines_hide_secrets_and_keep_the_rest() {
        for (text, expected) in [
            ("\n  Fix the token parser\nthen more", "Fix the token parser"),
            ("API_TOKEN=abc123 make", "API_TOKEN=*** make"),
            ("mysql --password hunter2 db", "mysql --password *** db"),
            ("my password is hunter2", "my password is ***"),
            ("curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer ***' x"),
            ("psql postgres://me:pw@db/app", "psql postgres://me:***@db/app"),
            ("use (ghp_0123456789abcdefgh) now", "use (***) now"),
            ("\u{1b}[2Jhi", "\u{fffd}[2Jhi"),
        ] {
            assert_eq!(headline(text), expected);
        }
    }
}
