//! A changed line in colour: by its syntax, and by the words in which it differs from its partner.
//!
//! With no backgrounds to spare, a removed line is all red, an added one is green where its syntax
//! gives it no colour, and context is dim.

use std::ops::Range;

use ratatui::style::{Color, Style};
use ratatui::text::Line;

use super::ink;
use crate::model::diff::{self, Hunk};
use crate::syntax::tokens::TokenKind;

pub const ADDED: Style = Style::new().fg(Color::Green);
pub const REMOVED: Style = Style::new().fg(Color::Red);

/// `tokens` and `changed` are ranges of the bytes of `text`.
pub fn coloured(
    text: &str,
    base: Style,
    tokens: &[(Range<usize>, TokenKind)],
    changed: &[Range<usize>],
) -> Line<'static> {
    let mut styles = vec![base; text.len()];
    let syntax = tokens.iter().map(|(range, kind)| (range, base.patch(style_of(*kind))));
    for (range, style) in syntax.chain(changed.iter().map(|range| (range, base.reversed()))) {
        styles.get_mut(range.clone()).unwrap_or_default().fill(style);
    }
    let mut start = 0;
    let span = |run: &[Style]| {
        let part = text.get(start..start + run.len()).unwrap_or_default();
        start += run.len();
        ink::plain(part).style(run[0])
    };
    styles.chunk_by(|a, b| a == b).map(span).collect()
}

fn style_of(kind: TokenKind) -> Style {
    match kind {
        TokenKind::Comment => ink::FAINT.fg(Color::Reset),
        TokenKind::Text => Style::new().fg(Color::Yellow),
        TokenKind::Constant | TokenKind::Type => Style::new().fg(Color::Cyan),
        TokenKind::Keyword => Style::new().fg(Color::Magenta),
        TokenKind::Function => Style::new().fg(Color::Blue),
    }
}

/// Where each of two lines differs from the other. Nothing, if they are too unlike for that to help.
pub fn changed_words(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    let words = [old, new].map(words);
    let mut changed = [Vec::new(), Vec::new()];
    for Hunk { old, new } in diff::differences(&words[0], &words[1]) {
        for (side, range) in [old, new].into_iter().enumerate() {
            let offset = |at: usize| words[side][..at].iter().map(|word| word.len()).sum::<usize>();
            if !range.is_empty() {
                changed[side].push(offset(range.start)..offset(range.end));
            }
        }
    }
    let differing: usize = changed.iter().flatten().map(Range::len).sum();
    let is_alike = 3 * differing <= 2 * (old.trim().len() + new.trim().len());
    if is_alike { changed } else { Default::default() }
}

fn words(line: &str) -> Vec<&[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    line.as_bytes().chunk_by(|a, b| is_in_word(a) && is_in_word(b)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_differ_stand_out() {
        for (old, new, expected) in [
            ("return int(total)", "return round(total)", ["int", "round"]),
            ("let é = 1;", "let è = 1;", ["é", "è"]),
            ("f(a)", "f(a, b)", ["", ", b"]),
            ("nothing alike", "at_all", ["", ""]),
        ] {
            let [gone, come] = changed_words(old, new);
            let picked = |text: &str, ranges: Vec<Range<usize>>| {
                ranges.into_iter().map(|it| &text[it]).collect::<String>()
            };
            assert_eq!([picked(old, gone), picked(new, come)], expected);
        }
    }
}
