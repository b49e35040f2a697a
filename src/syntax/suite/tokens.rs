//! Flattens a unit into tokens that no formatter would change, each knowing whether it can run.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Node, TreeCursor};

use super::gap::DEPTH_LIMIT;
use super::reach::{Branches, Consequence};
use crate::model::api::Family;
use crate::syntax::language::named_children;

/// Room for the tokens of a short test.
const USUAL_LENGTH: usize = 128;

#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// A string of any style is `"` and its content.
    pub text: Cow<'a, str>,
    pub bytes: Range<usize>,
    pub line: usize,
    pub reach: Consequence,
}

pub type Tokens<'t, 'a> = &'t [Token<'a>];

/// The tokens of a unit, and the byte ranges of the constructs that tokens alone cannot show.
pub struct TokenStream<'a> {
    pub family: Family,
    pub source: &'a str,
    pub tokens: Vec<Token<'a>>,
    /// What follows an `assert` keyword, or the condition on which a Go test fails.
    pub conditions: Vec<Range<usize>>,
    /// Variables and their values, in order.
    pub bindings: Vec<(&'a str, Range<usize>)>,
    /// What loops run over.
    pub iterated: Vec<Range<usize>>,
    /// The named functions that are defined inside it.
    pub functions: Vec<(&'a str, Range<usize>)>,
    /// The texts that were not looked into, for being past [`DEPTH_LIMIT`].
    pub too_deep: Vec<&'a str>,
}

impl<'a> TokenStream<'a> {
    pub fn of(family: Family, source: &'a str, nodes: &[Node<'a>], holes: &[usize]) -> Self {
        let mut stream = Self {
            family,
            source,
            tokens: Vec::with_capacity(USUAL_LENGTH),
            conditions: Vec::new(),
            bindings: Vec::new(),
            iterated: Vec::new(),
            functions: Vec::new(),
            too_deep: Vec::new(),
        };
        let mut holes = holes.to_vec();
        holes.sort_unstable();
        for &node in nodes {
            stream.walk(node, &mut node.walk(), &holes, Consequence::Always, 0);
        }
        stream
    }

    pub fn within(&self, bytes: &Range<usize>) -> &[Token<'a>] {
        let from = |byte| self.tokens.partition_point(|token| token.bytes.start < byte);
        self.tokens.get(from(bytes.start)..from(bytes.end)).unwrap_or_default()
    }

    /// The source that the tokens came from.
    pub fn quote(&self, tokens: &[Token<'_>]) -> String {
        let ends = tokens.first().zip(tokens.last());
        let text =
            ends.and_then(|(first, last)| self.source.get(first.bytes.start..last.bytes.end));
        text.unwrap_or_default().to_owned()
    }

    /// Marks the insides of the functions that a test defines and never mentions again.
    pub fn mark_uncalled(&mut self) {
        let mut mentions: HashMap<_, _> =
            self.functions.iter().map(|(name, _)| (*name, 0)).collect();
        if mentions.is_empty() {
            return;
        }
        for token in &self.tokens {
            mentions.get_mut(&*token.text).into_iter().for_each(|count| *count += 1);
        }
        for (_, body) in self.functions.iter().filter(|(name, _)| mentions[name] == 1) {
            let first = self.tokens.partition_point(|token| token.bytes.start < body.start);
            let inside =
                self.tokens[first..].iter_mut().take_while(|token| token.bytes.start < body.end);
            inside.for_each(|token| token.reach = Consequence::Never);
        }
    }

    fn branches(&self) -> Branches<'a> {
        Branches { family: self.family, source: self.source }
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// `cursor` is at `node`, and is there again afterwards.
    fn walk(
        &mut self,
        node: Node<'a>,
        cursor: &mut TreeCursor<'a>,
        holes: &[usize],
        mut reach: Consequence,
        depth: usize,
    ) {
        // Half of all nodes are keywords and punctuation, whose kind is not worth looking up.
        if !node.is_named() && node.child_count() == 0 {
            return self.push(node, plain(self.family, self.text(node)), reach);
        }
        let kind = node.kind();
        if kind.ends_with("comment")
            || kind == "line_continuation"
            || kind == "type_arguments" && matches!(self.family, Family::Java | Family::JavaScript)
            || holes.binary_search(&node.id()).is_ok()
        {
            return;
        }
        let is_string = node.is_named()
            && (kind.ends_with("string_literal") || matches!(kind, "string" | "template_string"));
        if is_string {
            let text = self.text(node);
            let mut prefix = text.chars().take_while(char::is_ascii_alphabetic);
            let is_raw = kind.starts_with("raw") || prefix.any(|c| matches!(c, 'r' | 'R'));
            let text = match kind {
                "template_string" => requoted(text),
                "string_literal" if text.starts_with(r#"""""#) => unindented(text).into(),
                _ => text.into(),
            };
            return self.push(node, unquote(&text, is_raw).into(), reach);
        }
        let is_atom = matches!(kind, "regex" | "char_literal" | "not in" | "is not");
        let is_too_deep = depth > DEPTH_LIMIT && node.child_count() > 0;
        if is_too_deep {
            self.too_deep.push(self.text(node));
        }
        if is_atom || is_too_deep || !cursor.goto_first_child() {
            return self.push(node, plain(self.family, self.text(node)), reach);
        }
        self.note(node, kind, depth);
        let guarded = self.branches().guarded(node, kind);
        let is_block = matches!(kind, "block" | "statement_block" | "statement_list");
        // TypeScript's casts are gone by the time a test runs.
        let is_cast =
            matches!(kind, "as_expression" | "satisfies_expression" | "non_null_expression");
        let mut configured = Consequence::Always;
        loop {
            let child = cursor.node();
            let own = guarded.iter().flatten().find(|(part, _)| *part == child);
            let own = own.map_or(configured, |(_, own)| *own);
            self.walk(child, cursor, holes, reach.max(own), depth + 1);
            if is_block && child.is_named() {
                reach = reach.max(self.branches().reach_after(child));
                let is_cfg = self.text(child).starts_with("#[cfg(");
                configured = if is_cfg { Consequence::Conditional } else { Consequence::Always };
            }
            if is_cast || !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }

    fn push(&mut self, node: Node<'_>, text: Cow<'a, str>, reach: Consequence) {
        let bytes = node.byte_range();
        let is_string = |token: &Token<'_>| token.text.starts_with('"');
        match (self.tokens.as_mut_slice(), &*text) {
            (_, "" | ";") => return,
            ([.., comma], ")" | "]" | "}") if comma.text == "," => drop(self.tokens.pop()),
            ([.., before, key], ":") if is_string(key) && matches!(&*before.text, "{" | ",") => {
                key.text.to_mut().remove(0);
            }
            // One string, however it was cut to fit the line.
            ([.., head, plus], _)
                if plus.text == "+" && is_string(head) && text.starts_with('"') =>
            {
                head.text.to_mut().push_str(&text[1..]);
                head.bytes.end = bytes.end;
                return drop(self.tokens.pop());
            }
            ([.., head], _) if is_string(head) && text.starts_with('"') => {
                head.text.to_mut().push_str(&text[1..]);
                head.bytes.end = bytes.end;
                return;
            }
            _ => {}
        }
        self.tokens.push(Token { text, bytes, line: node.start_position().row + 1, reach });
    }

    fn note(&mut self, node: Node<'a>, kind: &str, depth: usize) {
        let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
        match kind {
            "assert_statement" => self.conditions.push(node.byte_range()),
            "if_statement" if self.branches().is_go_check(node) => {
                self.conditions.extend(field(&["condition"]).map(|node| node.byte_range()));
            }
            // A method or a decorated function can be called without being named.
            "function_definition" | "function_declaration" | "function_item" if depth > 1 => {
                let holder = node.parent().filter(|it| it.kind().ends_with("block"));
                if holder
                    .and_then(|it| it.parent())
                    .is_some_and(|it| it.kind() != "class_definition")
                {
                    let name = field(&["name"]).map(|name| self.text(name));
                    self.functions.extend(name.map(|name| (name, node.byte_range())));
                }
            }
            "static_item"
            | "variable_declarator"
            | "assignment"
            | "assignment_expression"
            | "assignment_statement"
            | "let_declaration"
            | "const_item"
            | "short_var_declaration"
            | "var_spec"
            | "const_spec" => {
                let binding = field(&["name", "left", "pattern"]).zip(field(&["value", "right"]));
                let binding = binding.map(|(name, value)| {
                    if name.kind() != "expression_list" {
                        return vec![(name, value)];
                    }
                    // Go's `got, want := f(), 3` binds both names, and `got, err := f()` the error.
                    let [names, values] = [name, value].map(named_children);
                    let unbound = names.len().saturating_sub(values.len());
                    names.into_iter().skip(unbound).zip(values).collect()
                });
                for (name, value) in binding.into_iter().flatten() {
                    let binding = (self.text(name), value.byte_range());
                    if matches!(
                        value.kind(),
                        "arrow_function" | "closure_expression" | "lambda_expression"
                    ) {
                        self.functions.push(binding.clone());
                    }
                    self.bindings.push(binding);
                }
            }
            "for_statement"
            | "for_in_statement"
            | "for_expression"
            | "range_clause"
            | "enhanced_for_statement"
                if self.is_checking_loop(node) =>
            {
                self.iterated.extend(field(&["right", "value"]).map(|node| node.byte_range()));
            }
            _ => {}
        }
    }

    /// Whether a loop checks anything, rather than only building a fixture.
    fn is_checking_loop(&self, node: Node<'_>) -> bool {
        let whole = node.parent().filter(|_| node.kind() == "range_clause").unwrap_or(node);
        let signs = "assert Assert expect require check verify raises unwrap it( it. test( test. describe .Run( .Error .Fatal .Fail";
        signs.split(' ').any(|sign| self.text(whole).contains(sign))
    }
}

/// A template with one style of quote in its `${…}`, where formatters change them.
fn requoted(template: &str) -> Cow<'_, str> {
    let Some((head, rest)) = template.split_once("${") else { return template.into() };
    let holes = rest.split("${").map(|piece| {
        let (code, text) = piece.split_at(piece.find('}').unwrap_or(0));
        format!("${{{}{text}", code.replace('\'', "\""))
    });
    std::iter::once(head.to_owned()).chain(holes).collect::<String>().into()
}

/// A Java text block without its first line break and its margin, as the compiler reads it.
fn unindented(block: &str) -> String {
    let lines = || block.lines().skip(1);
    let indents = lines().filter_map(|line| line.find(|c| c != ' ' && c != '\t'));
    let margin = indents.min().unwrap_or(0);
    let text: Vec<_> = lines().map(|line| line.get(margin..).unwrap_or("").trim_end()).collect();
    let text = format!(r#""""{}"#, text.join("\n"));
    let pieces = text.split(r"\\").map(|piece| piece.replace("\\\n", "").replace(r"\s", " "));
    pieces.collect::<Vec<_>>().join(r"\\")
}

/// One spelling for each string: backslashes are escaped, and quotes and line breaks are not.
fn unquote(literal: &str, is_raw: bool) -> String {
    let quoted =
        literal.trim_start_matches(|c| !matches!(c, '"' | '\'' | '`')).trim_end_matches('#');
    let is_triple =
        quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let width = if is_triple { 3 } else { 1 };
    let content = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default();
    if is_raw {
        return format!("\"{}", content.replace('\\', r"\\"));
    }
    let pieces = content
        .split(r"\\")
        .map(|piece| lowered(piece).replace("\\'", "'").replace("\\\"", "\"").replace(r"\n", "\n"));
    format!("\"{}", pieces.collect::<Vec<_>>().join(r"\\"))
}

/// With the digits of `\x1B` and `\u00E9` in lower case, where formatters change them.
fn lowered(text: &str) -> Cow<'_, str> {
    let mut lowered = Cow::from(text);
    for (start, _) in text.match_indices('\\') {
        let digits = match text.as_bytes().get(start + 1) {
            Some(b'x') => 2,
            Some(b'u') => 4,
            Some(b'U') => 8,
            _ => continue,
        };
        if let Some(digits) = lowered.to_mut().get_mut(start + 2..start + 2 + digits) {
            digits.make_ascii_lowercase();
        }
    }
    lowered
}

/// One spelling for each number and constant.
fn plain(family: Family, text: &str) -> Cow<'_, str> {
    match text {
        // In Go, `True` and `False` are assertions.
        "True" if family == Family::Python => "true".into(),
        "False" if family == Family::Python => "false".into(),
        "None" | "nil" => "null".into(),
        _ if text.bytes().all(|byte| byte.is_ascii_digit()) => text.into(),
        _ if text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) => {
            let digits = text.replace('_', "").to_ascii_lowercase();
            let fraction = digits.parse::<f64>().ok().filter(|_| digits.contains(['.', 'e']));
            fraction.map_or(digits, |number| number.to_string()).into()
        }
        _ => text.into(),
    }
}

/// The text of the token at `index`, or nothing past either end.
pub fn at<'t>(tokens: &'t [Token<'_>], index: usize) -> &'t str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// The text of the token `distance` places before `index`.
pub fn before<'t>(tokens: &'t [Token<'_>], index: usize, distance: usize) -> &'t str {
    index.checked_sub(distance).map_or("", |index| at(tokens, index))
}

/// The indices of the tokens outside all brackets, the outermost brackets included.
pub fn top_level<'t>(tokens: &'t [Token<'_>]) -> impl Iterator<Item = usize> + 't {
    let mut depth = 0_usize;
    (0..tokens.len()).filter(move |&index| {
        let outside = depth == 0;
        match at(tokens, index) {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        outside || depth == 0
    })
}

/// What is inside the bracket at `open`, and the index after its partner.
pub fn group<'t, 'a>(tokens: &'t [Token<'a>], open: usize) -> Option<(&'t [Token<'a>], usize)> {
    matches!(at(tokens, open), "(" | "[" | "{").then_some(())?;
    let close = open + top_level(&tokens[open..]).nth(1)?;
    Some((&tokens[open + 1..close], close + 1))
}

/// Whether the token at `index` is one of these `signs`, and no method of that name, as `.or(…)` is.
pub fn is_one_of(tokens: &[Token<'_>], index: usize, signs: &[&str]) -> bool {
    let text = at(tokens, index);
    signs.contains(&text)
        && !(before(tokens, index, 1) == "." && text.starts_with(char::is_alphabetic))
}

pub fn split<'t, 'a>(tokens: &'t [Token<'a>], separators: &[&str]) -> Vec<&'t [Token<'a>]> {
    let ends = top_level(tokens).filter(|&index| is_one_of(tokens, index, separators));
    let mut start = 0;
    let parts =
        ends.chain([tokens.len()]).map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    parts.filter(|part| !part.is_empty()).collect()
}
