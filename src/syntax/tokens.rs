//! What the parts of a source file are, for colouring it and for telling what counts in it.

use std::ops::Range;

use tree_sitter::{Tree, TreeCursor};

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
    let Some(tree) = language.parse(source.as_bytes(), None) else { return Vec::new() };
    outermost(&tree, |cursor, parent| Some((cursor.node().byte_range(), kind_at(cursor, parent)?)))
}

/// Whether two versions of a file differ in more than layout and comments.
pub fn differ_in_substance(path: &str, versions: [&[u8]; 2]) -> bool {
    match versions.map(|source| substance(Language::of(path)?, source)) {
        [Some(old), Some(new)] => old != new,
        _ => {
            let [old, new] = versions.map(|bytes| {
                let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
                let code = lines.filter(|it| !it.starts_with(b"//") && !it.starts_with(b"# "));
                code.flatten().filter(|byte| !byte.is_ascii_whitespace())
            });
            !old.eq(new)
        }
    }
}

/// The tokens that decide what a program does, each with its depth, which is Python's indentation.
fn substance(language: Language, source: &[u8]) -> Option<Vec<(u32, &[u8])>> {
    let tree = language.parse(source, None)?;
    let tokens = outermost(&tree, |cursor, parent| {
        let node = cursor.node();
        let token = (cursor.depth(), &source[node.byte_range()]);
        let is_docstring = node.kind() == "string" && parent == "expression_statement";
        match kind_at(cursor, parent) {
            Some(TokenKind::Comment) => Some(None),
            Some(_) => Some((!is_docstring).then_some(token)),
            None => (node.child_count() == 0).then_some((token.0 > 0).then_some(token)),
        }
    });
    Some(tokens.into_iter().flatten().collect())
}

/// What `pick` makes of each node, given its parent's kind. It is not shown what is in one that it took.
fn outermost<T>(tree: &Tree, pick: impl Fn(&TreeCursor<'_>, &str) -> Option<T>) -> Vec<T> {
    let mut picked = Vec::new();
    let mut cursor = tree.walk();
    // Asking a node for its parent walks down from the root each time.
    let mut parents = Vec::new();
    loop {
        let node = cursor.node();
        match pick(&cursor, parents.last().copied().unwrap_or_default()) {
            Some(it) => picked.push(it),
            None if cursor.goto_first_child() => {
                parents.push(node.kind());
                continue;
            }
            None => {}
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return picked;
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
    fn only_what_a_program_does_is_its_substance() {
        for (path, old, new, differs) in [
            ("a.py", "def f():\n  g(1)", "def f():\n  'Doc'\n  g(\n1) # c", false),
            ("a.py", "if a:\n  f()\ng()", "if a:\n  f()\n  g()", true),
            ("a.py", "", "# c\n", false),
            ("a.js", "f(1)", "/* c\n*/ f( 1 ) // d", false),
            ("a.js", "f('a b')", "f('ab')", true),
            ("a.yml", "a: 1", "# c\na:  1", false),
            ("a.yml", "a: 1", "a: 2", true),
        ] {
            assert_eq!(differ_in_substance(path, [old, new].map(str::as_bytes)), differs, "{new}");
        }
    }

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
