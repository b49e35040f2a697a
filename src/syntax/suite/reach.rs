//! Which parts of a test run, and whether a failure there is noticed.

use tree_sitter::Node;

use crate::model::api::Family;
use crate::syntax::language::named_children;

/// How a loop takes only some of a table's rows.
const NARROWINGS: [&str; 7] = [".slice(", ".filter(", ".take(", ".skip(", ".subList(", "[:", ":]"];

/// Whether a failure here would fail the test, from surest to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Consequence {
    Always,
    Conditional,
    /// In a promise that the test does not wait for.
    Unawaited,
    Swallowed,
    Never,
}

/// Reads the branches, loops and handlers of one file.
#[derive(Clone, Copy)]
pub struct Branches<'a> {
    pub family: Family,
    pub source: &'a str,
}

impl<'a> Branches<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Whether this `if` fails the test, which is how Go asserts.
    pub fn is_go_check(&self, node: Node<'_>) -> bool {
        self.family == Family::Go
            && consequence(node).into_iter().any(|it| self.fails(it) || self.fails_either_way(it))
            && !self.fails_either_way(node)
    }

    fn fails(&self, statement: Node<'_>) -> bool {
        let callee = self.text(statement).split('(').next().unwrap_or_default();
        let (receiver, method) = callee.split_once('.').unwrap_or_default();
        statement.kind() == "expression_statement"
            && receiver != "http"
            && ["Error", "Fatal", "Fail"].iter().any(|start| method.starts_with(start))
    }

    /// Whether an `if` only chooses the words for a failure.
    fn fails_either_way(&self, node: Node<'_>) -> bool {
        node.kind() == "if_statement"
            && ["consequence", "alternative"]
                .iter()
                .all(|field| branch(node, field).into_iter().any(|it| self.fails(it)))
    }

    /// The children of `node` that may not run, or whose failure it hides.
    pub fn guarded(&self, node: Node<'a>, kind: &str) -> [Option<(Node<'a>, Consequence)>; 2] {
        let part = |name, reach| node.child_by_field_name(name).map(|part| (part, reach));
        match kind {
            "if_statement" | "if_expression" | "while_statement" | "while_expression" => {
                // Testify's assertions say whether they held, and fail the test if not.
                let is_check = self.is_go_check(node) || self.text(node).starts_with("if assert.");
                let branch = if is_check { Consequence::Always } else { Consequence::Conditional };
                match self.constant_condition(node) {
                    Some(false) => {
                        [part("consequence", Consequence::Never), part("body", Consequence::Never)]
                    }
                    Some(true) => [part("alternative", Consequence::Never), None],
                    None => [part("consequence", branch), part("alternative", branch)],
                }
            }
            "try_statement"
                if named_children(node).into_iter().any(|child| self.swallows(child)) =>
            {
                [part("body", Consequence::Swallowed), None]
            }
            "with_statement" => {
                let clause = node.named_child(0).map_or("", |clause| self.text(clause));
                let expects_a_throw =
                    ["suppress(", "raises(", "Raises("].iter().any(|call| clause.contains(call));
                // One of them has to throw, and then nothing is compared.
                let only_asserts = || {
                    let body = node.child_by_field_name("body").map(named_children);
                    body.into_iter().flatten().all(|it| it.kind() == "assert_statement")
                };
                let hides = expects_a_throw && (catches_failures(clause) || only_asserts());
                [part("body", Consequence::Swallowed).filter(|_| hides), None]
            }
            "call_expression" if self.family != Family::Go => {
                let callee = node.child(0).map_or("", |callee| self.text(callee));
                let hides = callee == "expect" || callee.ends_with("catch_unwind");
                [part("arguments", Consequence::Swallowed).filter(|_| hides), None]
            }
            "method_invocation" => {
                let hides = self
                    .text(node)
                    .trim_start_matches("Assertions.")
                    .starts_with("assertThrows(AssertionError");
                [part("arguments", Consequence::Swallowed).filter(|_| hides), None]
            }
            "binary_expression" if self.family != Family::Go => {
                let is_lazy = node.child(1).is_some_and(|it| matches!(it.kind(), "&&" | "||"));
                [part("right", Consequence::Conditional).filter(|_| is_lazy), None]
            }
            "ternary_expression" => [
                part("consequence", Consequence::Conditional),
                part("alternative", Consequence::Conditional),
            ],
            "for_statement" | "for_in_statement" | "for_expression" | "enhanced_for_statement" => {
                let source =
                    ["right", "value"].iter().find_map(|name| node.child_by_field_name(name));
                let source = source.or_else(|| node.named_child(0)).map_or("", |it| self.text(it));
                // A list that is written out may hold anything, and its rows answer for themselves.
                let name = source.trim_start_matches('&');
                let is_narrowed = !name.starts_with(['[', '('])
                    && !name.contains('{')
                    && NARROWINGS.iter().any(|sign| name.contains(sign));
                match source {
                    "[]" | "()" | "range(0)" | "0..0" => [part("body", Consequence::Never), None],
                    _ => [part("body", Consequence::Conditional).filter(|_| is_narrowed), None],
                }
            }
            _ => [None, None],
        }
    }

    fn constant_condition(&self, node: Node<'_>) -> Option<bool> {
        match self.text(node.child_by_field_name("condition")?).trim_matches(['(', ')', ' ']) {
            "true" | "True" | "1" => Some(true),
            "false" | "False" | "0" => Some(false),
            text if text.starts_with("false &&") || text.starts_with("False and") => Some(false),
            _ => None,
        }
    }

    fn swallows(&self, handler: Node<'_>) -> bool {
        let text = self.text(handler);
        let head = text.split(['{', ':']).next().unwrap_or_default().trim();
        let catches = match (self.family, handler.kind()) {
            (Family::Python, "except_clause") => head == "except" || catches_failures(head),
            (Family::Java, "catch_clause") => head.contains("Error") || head.contains("Throwable"),
            (_, kind) => kind == "catch_clause",
        };
        // Every other piece is a string, and a logged "failed" fails nothing.
        let mut code = text
            .get(head.len()..)
            .unwrap_or_default()
            .lines()
            .flat_map(|line| {
                line.split(['"', '\'', '`'])
                    .step_by(2)
                    .map(|code| code.split(['#']).next().unwrap_or_default())
            })
            .map(|code| code.split("//").next().unwrap_or_default());
        let signs = ["throw", "raise", "fail(", "assert", "expect(", "done(e", "reject("];
        catches && !code.any(|code| signs.iter().any(|sign| code.contains(sign)))
    }

    /// How surely the statements after this one are reached.
    pub fn reach_after(&self, statement: Node<'_>) -> Consequence {
        let leaves = |statement| {
            let text = self.text(statement).trim_end_matches(';');
            matches!(
                text,
                "return" | "return Ok(())" | "return None" | "continue" | "return done()"
            )
        };
        let inner = match statement.kind() {
            "expression_statement" if self.family == Family::Rust => {
                statement.child(0).unwrap_or(statement)
            }
            _ => statement,
        };
        if matches!(inner.kind(), "return_statement" | "return_expression" | "break_statement")
            || leaves(statement)
        {
            Consequence::Never
        } else if !matches!(inner.kind(), "if_statement" | "if_expression")
            || self.is_go_check(inner)
            || !consequence(inner).into_iter().any(leaves)
        {
            Consequence::Always
        } else if self.constant_condition(inner) == Some(true) {
            Consequence::Never
        } else {
            Consequence::Conditional
        }
    }
}

fn catches_failures(python: &str) -> bool {
    let mut names = python.split(|c: char| !c.is_alphanumeric());
    names.any(|name| matches!(name, "Exception" | "BaseException" | "AssertionError"))
}

/// The statements that an `if` runs.
fn consequence(node: Node<'_>) -> Vec<Node<'_>> {
    branch(node, "consequence")
}

fn branch<'a>(node: Node<'a>, field: &str) -> Vec<Node<'a>> {
    let mut statements: Vec<_> = node.child_by_field_name(field).into_iter().collect();
    for wrapper in ["block", "statement_list"] {
        let open = |node: Node<'_>| node.kind().ends_with(wrapper);
        statements = statements
            .into_iter()
            .flat_map(|node| if open(node) { named_children(node) } else { vec![node] })
            .collect();
    }
    statements
}
