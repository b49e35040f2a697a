//! Whether a command leaves a job running behind it.

use super::budget::ReadingBudget;
use super::heredocs;
use crate::syntax::language::{self, text_of};

/// True if it ends something with `&`, and does not `wait` afterwards.
pub fn leaves_job(command: &str) -> bool {
    // Most commands have no `&` but in these, and are spared a second parse.
    if !["&&", ">&", "&>"]
        .iter()
        .fold(command.to_owned(), |it, op| it.replace(op, ""))
        .contains('&')
    {
        return false;
    }
    let source = heredocs::lift(command, &mut Vec::new());
    let parse = || language::parse(&tree_sitter_bash::LANGUAGE.into(), source.as_bytes(), None);
    let Some(tree) = ReadingBudget::for_command(command).may_parse(&source).then(parse).flatten()
    else {
        return false;
    };
    let mut is_running = false;
    let mut unvisited = vec![tree.root_node()];
    while let Some(node) = unvisited.pop() {
        match node.kind() {
            "&" => is_running = true,
            "command_name" if text_of(node, source.as_bytes()) == "wait" => is_running = false,
            "arithmetic_expansion" | "binary_expression" => {}
            _ => {
                let children: Vec<_> = node.children(&mut node.walk()).collect();
                unvisited.extend(children.into_iter().rev());
            }
        }
    }
    is_running
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ampersand_that_nobody_waits_for_leaves_one() {
        for (command, expected) in [
            ("nohup make >log 2>&1 &", true),
            ("(sleep 5; make) & echo started", true),
            ("a & b & wait", false),
            ("make 2>&1 && curl 'http://x/?a&b'", false),
            ("echo $((6 & 3))", false),
            ("cat <<E\nfn f(a: &str)\nE", false),
        ] {
            assert_eq!(leaves_job(command), expected, "{command}");
        }
    }
}
