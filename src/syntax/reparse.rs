//! Makes a file's tree ready for parsing its next version, so that what is the same is reused.

use tree_sitter::{InputEdit, Point, Tree};

use crate::model::diff;

/// For a change in one place, which needs no diff.
pub fn edited(tree: &Tree, source: &[u8], revision: &[u8]) -> Tree {
    let mut tree = tree.clone();
    tree.edit(&edit(0, 0, source, revision));
    tree
}

/// For changes anywhere.
pub fn edited_throughout(tree: &Tree, source: &[u8], revision: &[u8]) -> Tree {
    let (old, new) = (diff::split(source), diff::split(revision));
    let ends = diff::hunks(&old, &new).into_iter().map(|hunk| (hunk.old.end, hunk.new.end));
    let length = |lines: &[&[u8]]| lines.iter().map(|line| line.len()).sum::<usize>();
    let mut tree = tree.clone();
    let (mut old_row, mut new_row, mut old_at, mut new_at) = (0, 0, 0, 0);
    // Each stretch ends with a hunk. Its bytes are compared too, as a diff overlooks line ends.
    for (old_end, new_end) in ends.chain([(old.len(), new.len())]) {
        let before = &source[old_at..][..length(&old[old_row..old_end])];
        let after = &revision[new_at..][..length(&new[new_row..new_end])];
        if before != after {
            tree.edit(&edit(new_at, new_row, before, after));
        }
        (old_row, new_row) = (old_end, new_end);
        (old_at, new_at) = (old_at + before.len(), new_at + after.len());
    }
    tree
}

/// The least edit from `before` to `after`, which begin at the byte `offset` that starts `row`.
fn edit(offset: usize, row: usize, before: &[u8], after: &[u8]) -> InputEdit {
    let (start, tail) = diff::shared_ends(before, after);
    let end_of = |text: &[u8]| Point {
        row: row + text.iter().filter(|&&byte| byte == b'\n').count(),
        column: text.iter().rev().take_while(|&&byte| byte != b'\n').count(),
    };
    InputEdit {
        start_byte: offset + start,
        old_end_byte: offset + before.len() - tail,
        new_end_byte: offset + after.len() - tail,
        start_position: end_of(&before[..start]),
        old_end_position: end_of(&before[..before.len() - tail]),
        new_end_position: end_of(&after[..after.len() - tail]),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::syntax::language::{Language, named_children};

    const LINES: [&str; 6] =
        ["f(1);\n", "f(1);\r\n", "g('é');\n", "\n", "if (a) {\n  h(2);\n}\n", "k(3);"];

    fn source() -> impl Strategy<Value = String> {
        prop::collection::vec(select(&LINES[..]), 0..12).prop_map(|lines| lines.concat())
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_reused_tree_is_the_tree_of_the_new_version(old in source(), new in source()) {
            let parse = |text: &str, tree| Language::of("a.js").unwrap().parse(text.as_bytes(), tree).unwrap();
            let outline = |tree: Tree| {
                let places = named_children(tree.root_node()).into_iter().map(|node| node.range());
                (tree.root_node().to_sexp(), places.collect::<Vec<_>>())
            };
            let ready = edited_throughout(&parse(&old, None), old.as_bytes(), new.as_bytes());
            prop_assert_eq!(outline(parse(&new, Some(&ready))), outline(parse(&new, None)));
        }
    }
}
