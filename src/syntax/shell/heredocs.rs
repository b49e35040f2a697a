//! Takes here-documents out of a command before it is parsed.
//!
//! The grammar ends one at any line that starts with its delimiter, and loses what follows it on
//! its own line. Either would turn a file's text into commands, or hide a command.

/// Starts the name of the file that stands in for a here-document. Its number follows.
pub const STAND_IN: char = '\u{e001}';

#[derive(Clone)]
pub struct Heredoc {
    pub body: String,
    /// The shell expands something in it.
    pub expands: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    DoubleQuotes,
    Parentheses,
    Arithmetic,
}

/// The command with `< STAND_IN n` for each here-document, which is added to `found` at `n`.
pub fn lift(source: &str, found: &mut Vec<Heredoc>) -> String {
    let (mut lifted, mut rest) = (String::with_capacity(source.len()), source);
    let (mut nesting, mut waiting) = (Vec::new(), Vec::new());
    while let Some(c) = rest.chars().next() {
        let within = nesting.last().copied();
        let is_quoted = within == Some(Enclosure::DoubleQuotes);
        let mut length = c.len_utf8();
        match c {
            '\\' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '"' if is_quoted => drop(nesting.pop()),
            '"' => nesting.push(Enclosure::DoubleQuotes),
            '(' if is_quoted && !lifted.ends_with('$') => {}
            '(' if lifted.ends_with('(') || within == Some(Enclosure::Arithmetic) => {
                nesting.push(Enclosure::Arithmetic)
            }
            '(' => nesting.push(Enclosure::Parentheses),
            _ if is_quoted => {}
            ')' => drop(nesting.pop()),
            '\'' => length = quoted_length(rest, lifted.ends_with('$')),
            '#' if lifted.is_empty() || lifted.ends_with(char::is_whitespace) => {
                length = rest.find('\n').unwrap_or(rest.len())
            }
            '<' if rest.starts_with("<<<") => length = 3,
            '<' if rest.starts_with("<<") && within != Some(Enclosure::Arithmetic) => {
                let (opening, length) = PendingHeredoc::at_start_of(rest);
                lifted += &format!("< {STAND_IN}{} ", found.len() + waiting.len());
                waiting.push(opening);
                rest = &rest[length..];
                continue;
            }
            _ => {}
        }
        lifted += &rest[..length];
        rest = &rest[length..];
        if c == '\n' && !is_quoted {
            found.extend(waiting.drain(..).map(|opening| opening.take_body(&mut rest)));
        }
    }
    found.extend(waiting.into_iter().map(|opening| opening.take_body(&mut rest)));
    lifted
}

/// The length of the string in single quotes that `text` starts with.
fn quoted_length(text: &str, has_escapes: bool) -> usize {
    let mut escaped = false;
    let closing = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'\'' && !escaped;
        escaped = has_escapes && byte == b'\\' && !escaped;
        closes
    });
    closing.map_or(text.len(), |at| at + 2)
}

/// A `<<WORD` whose body is still to come.
struct PendingHeredoc {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
}

impl PendingHeredoc {
    /// Also returns its length.
    fn at_start_of(text: &str) -> (Self, usize) {
        let strips_tabs = text.starts_with("<<-");
        let rest = text[2 + usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
        let mut in_quotes = false;
        let length = rest.find(|c| {
            in_quotes ^= "'\"".contains(c);
            c == '\n' || !in_quotes && " \t;&|<>()".contains(c)
        });
        let (word, start) = (&rest[..length.unwrap_or(rest.len())], text.len() - rest.len());
        let delimiter = word.replace(['\'', '"', '\\'], "");
        (Self { is_quoted: delimiter != word, delimiter, strips_tabs }, start + word.len())
    }

    fn take_body(self, rest: &mut &str) -> Heredoc {
        let mut body = String::new();
        for whole in rest.split_inclusive('\n') {
            let from_line = std::mem::replace(rest, &rest[whole.len()..]);
            let line = if self.strips_tabs { whole.trim_start_matches('\t') } else { whole };
            match line.strip_prefix(&self.delimiter) {
                Some("" | "\n") => break,
                // As in `$(cat <<EOF … EOF)`, which bash accepts.
                Some(tail) if tail.starts_with(')') => {
                    *rest = &from_line[whole.len() - tail.len()..];
                    break;
                }
                _ => body += line,
            }
        }
        Heredoc { expands: !self.is_quoted && body.contains(['$', '`', '\\']), body }
    }
}
