//! The packages that a source file imports, apart from its language's own.

use tree_sitter::Node;

use super::language::{Language, named_children, text_of};
use super::standard;
use crate::model::api::Family;

/// Makers of Java packages that have nothing to do with each other.
const UMBRELLAS: [&str; 6] = ["apache", "eclipse", "github", "google", "squareup", "jetbrains"];

/// Each with its line.
pub fn imported(language: Language, source: &[u8]) -> Vec<(&str, usize)> {
    let Some(family) = language.family else { return Vec::new() };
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
        (Family::Rust, "extern_crate_declaration") => field("name"),
        (Family::Java, "import_declaration") => node.named_child(0).map(text).map(java_package),
        (Family::Python | Family::Go | Family::Rust | Family::Java, _) => None,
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

/// An import up to the name of its maker: `org.junit`, `org.apache.kafka` or `lombok`.
fn java_package(import: &str) -> &str {
    let parts = match import.split('.').collect::<Vec<_>>()[..] {
        [_, maker, ..] if UMBRELLAS.contains(&maker) => 3,
        [domain, ..] if domain.len() <= 3 => 2,
        _ => 1,
    };
    import.match_indices('.').nth(parts - 1).map_or(import, |(end, _)| &import[..end])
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
