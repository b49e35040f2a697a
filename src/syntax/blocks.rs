//! The `it` and `test` blocks of a JavaScript test file, as symbols.

use tree_sitter::Node;

use super::language::{named_children, text_of};
use super::suite::{UnitRole, block};

/// Deeper groups add nothing to a name.
const NAMED_GROUPS: usize = 8;

/// Each test's node, with its title after those of its groups, as in `cart.adds_up`.
pub fn tests<'a>(root: Node<'a>, source: &[u8]) -> Vec<(Node<'a>, String)> {
    let (mut found, mut pending) = (Vec::new(), vec![(root, Vec::new())]);
    while let Some((node, mut names)) = pending.pop() {
        let mut inside = node;
        match (node.kind() == "call_expression").then(|| block(node, source)).flatten() {
            Some((UnitRole::Test, title)) => {
                names.push(as_name(text_of(title, source)));
                found.push((node, names.join(".")));
                continue;
            }
            Some((_, title)) => {
                names.extend((names.len() < NAMED_GROUPS).then(|| as_name(text_of(title, source))));
                inside = node.child_by_field_name("arguments").unwrap_or(node);
            }
            None => {}
        }
        pending.extend(named_children(inside).into_iter().rev().map(|it| (it, names.clone())));
    }
    found
}

/// A title as a claim can spell it.
pub fn as_name(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    if name.starts_with(char::is_alphabetic) { name } else { format!("_{name}") }
}
