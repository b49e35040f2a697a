//! Flattens lists, pipelines and redirects into the commands that they join.
//!
//! The grammar nests `a > f && b > g && …` two levels deeper for each command, so this is done
//! without recursion.

use tree_sitter::Node;

use crate::syntax::language::named_children;

/// One command of a chain, simple or compound.
pub struct ChainLink<'a> {
    pub node: Node<'a>,
    /// The grammar hangs a trailing redirect on a whole chain, but it is the last command's alone.
    pub redirects: Vec<Node<'a>>,
    /// It reads what the one before it prints, or the chain's own input if it is the first.
    pub takes_input: bool,
    /// It runs in a process of its own.
    pub is_forked: bool,
}

/// The commands in the order in which they run. Any other node is a chain of one.
pub fn links(node: Node<'_>) -> Vec<ChainLink<'_>> {
    let mut links = Vec::new();
    let mut unopened =
        vec![ChainLink { node, redirects: Vec::new(), takes_input: true, is_forked: false }];
    while let Some(mut link) = unopened.pop() {
        match link.node.kind() {
            "list" | "pipeline" | "negated_command" => {
                unopened.extend(members(link).into_iter().rev());
            }
            "redirected_statement" if let Some(body) = link.node.child_by_field_name("body") => {
                let own = named_children(link.node).into_iter().filter(|child| *child != body);
                link.redirects.splice(..0, own);
                unopened.push(ChainLink { node: body, ..link });
            }
            _ => links.push(link),
        }
    }
    links
}

fn members(chain: ChainLink<'_>) -> Vec<ChainLink<'_>> {
    let is_pipeline = chain.node.kind() == "pipeline";
    let nodes = named_children(chain.node).into_iter().filter(|node| node.kind() != "comment");
    let mut members: Vec<_> = nodes
        .enumerate()
        .map(|(at, node)| ChainLink {
            node,
            redirects: Vec::new(),
            takes_input: if at == 0 { chain.takes_input } else { is_pipeline },
            // `a | b && c` can be parsed with the list inside the pipeline.
            is_forked: is_pipeline && node.kind() == "command",
        })
        .collect();
    if let Some(last) = members.last_mut() {
        last.redirects = chain.redirects;
    }
    members
}
