//! Sorts a command's words into options and operands, the way `getopt` does.
//!
//! Options are named in lists split by spaces, as in `"-o --output"`.

use super::words::Word;
use crate::model::text::is_among;

#[derive(Debug, Default)]
pub struct Arguments {
    options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if there was one.
    pub separator: Option<usize>,
}

impl Arguments {
    /// `valued` lists the options that take a value.
    pub fn parse(words: &[Word], valued: &str) -> Self {
        let mut arguments = Self::default();
        let mut rest = words;
        while !rest.is_empty() {
            rest = arguments.take_options(rest, valued);
            let operands =
                if arguments.separator.is_some() { rest.len() } else { rest.len().min(1) };
            arguments.operands.extend_from_slice(&rest[..operands]);
            rest = &rest[operands..];
        }
        arguments
    }

    /// For a program whose options end at its first operand: those options, and the rest.
    pub fn leading<'a>(words: &'a [Word], valued: &str) -> (Self, &'a [Word]) {
        let mut arguments = Self::default();
        let rest = arguments.take_options(words, valued);
        (arguments, rest)
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_among(names, name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.options
            .iter()
            .filter(move |(name, _)| is_among(names, name))
            .filter_map(|(_, value)| value.as_ref())
    }

    /// The first operand's text.
    pub fn verb(&self) -> &str {
        self.operands.first().map_or("", |word| &word.text)
    }

    pub fn operands_from(&self, skipped: usize) -> &[Word] {
        self.operands.get(skipped..).unwrap_or_default()
    }

    fn take_options<'a>(&mut self, mut words: &'a [Word], valued: &str) -> &'a [Word] {
        while let [word, rest @ ..] = words
            && word.text.starts_with('-')
            && word.text != "-"
        {
            words = rest;
            let text = word.text.as_str();
            if text == "--" {
                self.separator = Some(self.operands.len());
                break;
            }
            if let Some((name, value)) = text.split_once('=').filter(|_| text.starts_with("--")) {
                self.options.push((name.to_owned(), Some(word.with_text(value))));
            } else if text.starts_with("--") || is_among(valued, text) {
                let value =
                    if is_among(valued, text) { words.split_off_first().cloned() } else { None };
                self.options.push((text.to_owned(), value));
            } else {
                // Option letters are ASCII; a long run of anything else is not options at all.
                let letters = text.char_indices().skip(1);
                for (at, letter) in letters.take_while(|(_, c)| c.is_ascii_alphanumeric()) {
                    let is_repeated = text[..at].rfind(letter).is_some();
                    if is_repeated {
                        continue;
                    }
                    let name = format!("-{letter}");
                    if !is_among(valued, &name) {
                        self.options.push((name, None));
                        continue;
                    }
                    let value = match &text[at + 1..] {
                        "" => words.split_off_first().cloned(),
                        attached => Some(word.with_text(attached)),
                    };
                    self.options.push((name, value));
                    break;
                }
            }
        }
        words
    }
}
