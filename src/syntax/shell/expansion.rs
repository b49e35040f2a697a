//! Quote removal and the expansions that can be done from the text alone.

use tree_sitter::Node;

use super::budget::LENGTH_LIMIT;
use super::state::Shell;
use super::words::{Piped, Word, size};
use crate::syntax::language::{named_children, text_of};

/// Bounds what `{a,b}{a,b}…` can grow to.
const WORD_LIMIT: usize = 4096;

/// Runs the commands that are substituted into a word, and returns what they print.
type Substitute = fn(&mut Shell, Node<'_>, &[u8]) -> Piped;

impl Shell {
    /// The words that a node becomes. Commands substituted into it are run.
    pub(super) fn expand(&mut self, node: Node<'_>, source: &[u8], run: Substitute) -> Vec<Word> {
        let text = text_of(node, source);
        self.descend(|shell| match node.kind() {
            "word" | "number" => vec![unquoted(text)],
            "raw_string" => vec![Word::plain(text.trim_matches('\''))],
            "ansi_c_string" => vec![Word::plain(
                &text.trim_start_matches('$').trim_matches('\'').replace("\\n", "\n"),
            )],
            "string" if text.starts_with("\"${") && text.ends_with("[@]}\"") => node
                .named_child(0)
                .map_or_else(Vec::new, |array| shell.variable(array, source, run)),
            "string" => vec![shell.expand_quoted(node, source, run)],
            "command_name" | "array" => named_children(node)
                .into_iter()
                .flat_map(|child| shell.expand(child, source, run))
                .collect(),
            "concatenation" => shell.expand_joined(node, source, run).unwrap_or_else(|| {
                shell.budget.give_up();
                vec![Word::unknown()]
            }),
            "simple_expansion" | "expansion" => {
                let values = shell.variable(node, source, run);
                let fields = values.iter().flat_map(|value| {
                    let is_glob = value.is_glob || value.text.contains('*');
                    value
                        .text
                        .split_whitespace()
                        .map(move |field| Word { is_glob, ..value.with_text(field) })
                });
                let fields: Vec<_> = fields.collect();
                shell.budget.spend(size(&fields));
                fields
            }
            "command_substitution" => run(shell, node, source).words(),
            _ => {
                run(shell, node, source);
                vec![Word::unknown()]
            }
        })
    }

    /// The words that parts with no space between them become. `None` if they are too many.
    fn expand_joined(
        &mut self,
        node: Node<'_>,
        source: &[u8],
        run: Substitute,
    ) -> Option<Vec<Word>> {
        let mut words = vec![Word::plain("")];
        for part in named_children(node) {
            words = join(words, &self.expand(part, source, run))?;
            self.budget.spend(size(&words));
        }
        if !node.children(&mut node.walk()).any(|part| text_of(part, source) == "{") {
            return Some(words);
        }
        let mut unbraced = Vec::new();
        for word in &words {
            let choices = unbrace(word).filter(|it| unbraced.len() + it.len() <= WORD_LIMIT)?;
            self.budget.spend(size(&choices));
            unbraced.extend(choices);
        }
        Some(unbraced)
    }

    fn variable(&mut self, node: Node<'_>, source: &[u8], run: Substitute) -> Vec<Word> {
        let name = text_of(node, source).trim_start_matches('$').trim_matches(['{', '}']);
        match (name, self.variables.get(name.trim_end_matches("[@]")).cloned()) {
            (_, Some(value)) => {
                self.budget.spend(size(&value));
                value
            }
            ("HOME", None) => vec![Word::plain("~")],
            ("PWD", None) => vec![self.here()],
            _ => {
                run(self, node, source);
                vec![Word::unknown()]
            }
        }
    }

    fn expand_quoted(&mut self, node: Node<'_>, source: &[u8], run: Substitute) -> Word {
        let literal = |from: usize, to: usize| {
            let text = String::from_utf8_lossy(source.get(from..to).unwrap_or_default());
            unescape(&text, |c| "\"\\$`".contains(c))
        };
        let (mut word, mut at) = (Word::plain(""), node.start_byte() + 1);
        for part in named_children(node).into_iter().filter(|part| part.kind() != "string_content")
        {
            let value = match part.kind() {
                "command_substitution" => match run(self, part, source) {
                    Piped::Text(text) => vec![Word::plain(text.trim_end())],
                    other => other.words(),
                },
                "simple_expansion" | "expansion" => self.variable(part, source, run),
                _ => self.expand(part, source, run),
            };
            word.text += &literal(at, part.start_byte());
            match value.as_slice() {
                [one] if word.text.len() + one.text.len() <= LENGTH_LIMIT => {
                    word.text += &one.text;
                    word.known &= one.known;
                    word.is_glob |= one.is_glob;
                }
                [_] => {
                    self.budget.give_up();
                    word.known = false;
                }
                _ => word.known = false,
            }
            at = part.end_byte();
        }
        word.text += &literal(at, node.end_byte().saturating_sub(1));
        word
    }
}

fn unquoted(text: &str) -> Word {
    let is_glob = text.contains(['*', '?', '[']) && !text.contains('\\');
    Word { text: unescape(text, |_| true), known: true, is_glob }
}

fn unescape(text: &str, is_escapable: impl Fn(char) -> bool) -> String {
    let (mut plain, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '\\' && (next == '\n' || is_escapable(next))) {
            Some('\n') => {}
            Some(escaped) => plain.push(escaped),
            None => plain.push(c),
        }
    }
    plain
}

/// Each head followed by each tail. `None` if that would be too much.
fn join(heads: Vec<Word>, tails: &[Word]) -> Option<Vec<Word>> {
    // An empty variable leaves the rest of its word as it is.
    if tails.is_empty() {
        return Some(heads);
    }
    let is_small = heads.len() * tails.len() <= WORD_LIMIT
        && size(&heads) * tails.len() + size(tails) * heads.len() <= LENGTH_LIMIT;
    let joined = heads.iter().flat_map(|head| tails.iter().map(|tail| head.followed_by(tail)));
    is_small.then(|| joined.collect())
}

/// `src/{a,b}.rs` becomes two words. `None` if it would be too many.
fn unbrace(word: &Word) -> Option<Vec<Word>> {
    let mut words = vec![word.with_text("")];
    let mut rest = word.text.as_str();
    while let Some((head, braced)) = rest.split_once('{')
        && let Some((choices, tail)) = braced.split_once('}')
        && choices.contains(',')
    {
        let choices: Vec<_> = choices.split(',').map(Word::plain).collect();
        words = join(join(words, &[Word::plain(head)])?, &choices)?;
        rest = tail;
    }
    join(words, &[Word::plain(rest)])
}
