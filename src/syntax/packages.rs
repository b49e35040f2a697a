//! The packages that a source file imports, apart from its language's own.

use tree_sitter::Node;

use super::language::{Language, named_children, text_of};
use super::standard;
use crate::model::api::Family;

/// Each with its line. Java has none, since its imports do not name what provides them.
pub fn imported(language: Language, source: &[u8]) -> Vec<(&str, usize)> {
    let Some(family) = language.family.filter(|it| *it != Family::Java) else { return Vec::new() };
    let Some(tree) = language.parse(source, None) else { return Vec::new() };
    let (mut found, mut pending) = (Vec::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        let line = node.start_position().row + 1;
        found.extend(named_in(family, node, source).into_iter().map(|name| (name, line)));
        // Further in, a Rust path may start with anything in scope. Python tries for optional packages.
        let is_closed = match family {
            Family::Rust => node.kind() != "source_file",
            _ => family == Family::Python && node.kind() == "try_statement",
        };
        if !is_closed {
            pending.extend(named_children(node).into_iter().rev());
        }
    }
    found.retain(|(name, _)| !name.is_empty() && !standard::provides(family, name));
    found
}

fn named_in<'a>(family: Family, node: Node<'_>, source: &'a [u8]) -> Vec<&'a str> {
    let text = |node| text_of(node, source);
    let field = |name| node.child_by_field_name(name).map(text);
    let name = match (family, node.kind()) {
        (Family::Python, "import_statement") => {
            return named_children(node).into_iter().map(text).map(first_word).collect();
        }
        (Family::Python, "import_from_statement") => field("module_name").map(first_word),
        (Family::Go, "import_spec") => field("path").map(|path| path.trim_matches(['"', '`'])),
        (Family::Rust, "use_declaration") => {
            field("argument").map(first_word).filter(|name| name.starts_with(char::is_lowercase))
        }
        (Family::Python | Family::Go | Family::Rust, _) => None,
        (_, "import_statement" | "export_statement") => field("source").and_then(npm_package),
        (_, "call_expression") if matches!(field("function"), Some("require" | "import")) => {
            let argument = node.child_by_field_name("arguments").and_then(|it| it.named_child(0));
            argument.filter(|it| it.kind() == "string").map(text).and_then(npm_package)
        }
        _ => None,
    };
    Vec::from_iter(name)
}

fn first_word(path: &str) -> &str {
    path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// `None` for a path, a URL, or an alias such as `@/cart` or `#cart`.
fn npm_package(literal: &str) -> Option<&str> {
    let specifier = literal.trim_matches(['"', '\'']);
    let bare = specifier.strip_prefix('@').unwrap_or(specifier);
    let parts = if bare.len() < specifier.len() { 2 } else { 1 };
    let end = specifier.match_indices('/').nth(parts - 1).map_or(specifier.len(), |(at, _)| at);
    (bare.starts_with(char::is_alphanumeric) && !bare.contains([':', '?']))
        .then(|| &specifier[..end])
}
