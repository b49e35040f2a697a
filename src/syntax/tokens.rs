//! What the parts of a source file are, for colouring it.

use std::ops::Range;

use tree_sitter::TreeCursor;

use super::language::Language;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Comment,
    Text,
    Constant,
    Keyword,
    Type,
    Function,
}

/// Ranges of bytes, in order and apart. Empty for what cannot be parsed.
pub fn tokens(language: Language, source: &str) -> Vec<(Range<usize>, TokenKind)> {
    let mut tokens = Vec::new();
    let Some(tree) = language.parse(source.as_bytes(), None) else { return tokens };
    let mut cursor = tree.walk();
    // Asking a node for its parent walks down from the root each time.
    let mut parents = Vec::new();
    loop {
        let node = cursor.node();
        match kind_at(&cursor, parents.last().copied().unwrap_or_default()) {
            Some(kind) => tokens.push((node.byte_range(), kind)),
            None if cursor.goto_first_child() => {
                parents.push(node.kind());
                continue;
            }
            None => {}
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return tokens;
            }
            parents.pop();
        }
    }
}

/// The grammars name their nodes so much alike that one set of rules serves them all.
fn kind_at(cursor: &TreeCursor<'_>, parent: &str) -> Option<TokenKind> {
    let node = cursor.node();
    let is_callable = ["function", "method", "call", "macro"].iter().any(|it| parent.contains(it));
    Some(match node.kind() {
        word if !node.is_named() => {
            let is_word = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
            return is_word.then_some(TokenKind::Keyword);
        }
        kind if kind.ends_with("comment") => TokenKind::Comment,
        kind if kind.ends_with("string") || kind.ends_with("string_literal") => TokenKind::Text,
        "char_literal" | "character_literal" | "rune_literal" | "regex" => TokenKind::Text,
        "integer" | "float" | "number" | "true" | "false" | "none" | "null" | "nil" => {
            TokenKind::Constant
        }
        kind if kind.ends_with("_literal") && node.named_child_count() == 0 => TokenKind::Constant,
        "self" | "this" | "super" | "crate" | "mutable_specifier" => TokenKind::Keyword,
        "type_identifier" | "primitive_type" | "predefined_type" => TokenKind::Type,
        kind if kind.ends_with("identifier")
            && is_callable
            && matches!(cursor.field_name(), Some("name" | "function" | "macro")) =>
        {
            TokenKind::Function
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_parts_told_apart() {
        for (path, source, expected) in [
            (
                "a.py",
                "def f(a):\n  return 'x' + 1 # c",
                "Keyword def, Function f, Keyword return, Text 'x', Constant 1, Comment # c",
            ),
            (
                "a.rs",
                "fn f(a: u8) { g(2) }",
                "Keyword fn, Function f, Type u8, Function g, Constant 2",
            ),
            ("a.ts", "const a: T = `x`", "Keyword const, Type T, Text `x`"),
            ("a.go", "package p\nvar a = \"x\"", "Keyword package, Keyword var, Text \"x\""),
            ("a.java", "class A { B f() {} }", "Keyword class, Type B, Function f"),
        ] {
            let found = tokens(Language::of(path).unwrap(), source)
                .into_iter()
                .map(|(at, kind)| format!("{kind:?} {}", &source[at]));
            assert_eq!(found.collect::<Vec<_>>().join(", "), expected);
        }
    }
}
