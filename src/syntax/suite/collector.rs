//! What each runner takes for a test or a group, and which of those it passes over.

use std::collections::HashMap;

use tree_sitter::Node;

use super::markers::{MISNAMED, Marker, MarkerKind};
use super::unit::UnitRole;
use crate::model::api::Family;
use crate::syntax::language::{named_children, text_of};

pub struct Collector<'a> {
    pub family: Family,
    pub source: &'a str,
    /// Names such as that in `const itOnUnix = isUnix ? it : it.skip`, with what each declares.
    aliases: HashMap<&'a str, UnitRole>,
}

impl<'a> Collector<'a> {
    pub fn new(family: Family, source: &'a str) -> Self {
        Self { family, source, aliases: HashMap::new() }
    }

    /// Takes note of a unit, if it gives a name to a choice between running and skipping.
    pub fn learn_alias(&mut self, unit: Node<'_>) {
        if unit.kind() == "variable_declarator" {
            let is_group = self.field(unit, "value").contains("describe");
            let role = if is_group { UnitRole::Group } else { UnitRole::Test };
            self.aliases.insert(self.field(unit, "name"), role);
        }
    }

    fn aliased(&self, call: Node<'_>) -> Option<UnitRole> {
        self.aliases.get(self.field(call, "function").split('.').next()?).copied()
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        text_of(node, self.source.as_bytes())
    }

    fn field(&self, node: Node<'_>, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    pub fn classify(
        &self,
        node: Node<'a>,
        attributes: &[Node<'a>],
        in_tests: bool,
    ) -> Option<(UnitRole, String)> {
        let is_fixture = || {
            let mut parts = named_children(node).into_iter();
            parts.any(|it| {
                it.kind() == "decorator"
                    && self.text(it).split('(').any(|it| it.ends_with("fixture"))
            })
        };
        let node = definition(node);
        let name = || self.field(node, "name");
        let test_if = |is_test| {
            if is_test { Some(UnitRole::Test) } else { in_tests.then_some(UnitRole::Helper) }
        };
        let attributes = || attributes.iter().map(|&attribute| self.text(attribute));
        let role = match (self.family, node.kind()) {
            (Family::Rust, "function_item") => test_if(attributes().any(|attribute| {
                let path = attribute.split(['(', ']']).next().unwrap_or_default();
                path.ends_with("test") || path.ends_with("test_case")
            }))?,
            (Family::Rust, "mod_item") => {
                let is_gated =
                    attributes().any(|text| text.contains("(test") && !text.contains("not(test"));
                let is_named = name().split('_').any(|word| matches!(word, "test" | "tests"));
                match node.child_by_field_name("body") {
                    Some(_) if is_gated || is_named || in_tests => UnitRole::Group,
                    None if is_named || in_tests => UnitRole::Module,
                    _ => return None,
                }
            }
            (Family::Python, "function_definition") => {
                test_if(name().starts_with("test") && !is_fixture())?
            }
            (Family::Go, "function_declaration" | "method_declaration") => test_if(
                ["Test", "Fuzz", "Example"].iter().any(|start| name().starts_with(start))
                    && name() != "TestMain",
            )?,
            (Family::Java, "method_declaration") => {
                let modifiers = node.child(0).map(named_children).unwrap_or_default();
                test_if(modifiers.into_iter().any(|annotation| {
                    let name = self.field(annotation, "name");
                    name.ends_with("Test") || name.starts_with("Test")
                }))?
            }
            (Family::Python, "class_definition") | (Family::Java, "class_declaration") => {
                UnitRole::Group
            }
            (Family::Rust | Family::Python | Family::Go | Family::Java, _) => return None,
            (_, "function_declaration") => UnitRole::Helper,
            (_, "variable_declarator") => {
                let choice = node.child_by_field_name("value")?;
                let is_alias =
                    choice.kind() == "ternary_expression" && self.text(choice).contains(".skip");
                is_alias.then_some(UnitRole::Helper)?
            }
            (_, "call_expression") => {
                let (role, title) = match self.aliased(node) {
                    Some(role) => (role, node.child_by_field_name("arguments")?.named_child(0)?),
                    None => block(node, self.source.as_bytes())?,
                };
                return Some((role, self.text(title).trim_matches(['"', '\'', '`']).to_owned()));
            }
            _ => return None,
        };
        Some((role, name().to_owned()))
    }

    /// The marker of the units that are declared in an `if`.
    pub fn condition_of(&self, branch: Node<'_>) -> Marker {
        let condition = self.field(branch, "condition");
        let kind = match condition {
            "(false)" | "False" => MarkerKind::Skip,
            _ => MarkerKind::SkipSometimes,
        };
        Marker { kind, line: branch.start_position().row + 1, text: format!("if {condition}") }
    }

    pub fn why_uncollected(
        &self,
        node: Node<'_>,
        role: UnitRole,
    ) -> Option<(MarkerKind, &'static str)> {
        use MarkerKind::{Skip, SkipSometimes, Uncollected};
        let name = self.field(node, "name");
        let has = |word: &str| {
            let modifiers = node.child(0).filter(|it| it.kind() == "modifiers");
            modifiers.is_some_and(|it| {
                it.children(&mut it.walk()).any(|it| self.text(it).ends_with(word))
            })
        };
        let is_inner = || node.parent().is_some_and(|it| it.kind() == "class_body");
        let has_a_constructor = || {
            let members = node.child_by_field_name("body").map(named_children);
            members.into_iter().flatten().any(|it| self.field(it, "name") == "__init__")
        };
        let is_unused = || {
            self.source.matches(name).nth(1).is_none()
                && node.parent().is_some_and(|it| it.kind() != "export_statement")
        };
        let is_plain_class = matches!(self.field(node, "superclasses"), "" | "(object)");
        Some(match (self.family, role) {
            (Family::Python, UnitRole::Group) if is_plain_class && !name.starts_with("Test") => {
                (Uncollected, MISNAMED)
            }
            (Family::Python, UnitRole::Group) if is_plain_class && has_a_constructor() => {
                (Skip, "has an __init__, so pytest does not collect it")
            }
            (Family::Go, UnitRole::Test)
                if name
                    .strip_prefix("Test")
                    .is_some_and(|rest| rest.starts_with(char::is_lowercase)) =>
            {
                (Skip, MISNAMED)
            }
            (Family::JavaScript, _) if self.aliased(node).is_some() => {
                (SkipSometimes, "is declared through a name that may stand for a skip")
            }
            (Family::JavaScript, UnitRole::Helper) if is_unused() => {
                (Uncollected, "is never called")
            }
            (Family::Java, UnitRole::Test) if has("private") || has("static") => {
                (Skip, "is private or static, so JUnit does not run it")
            }
            (Family::Java, UnitRole::Group) if has("abstract") => {
                (Uncollected, "is abstract, so JUnit does not run it")
            }
            (Family::Java, UnitRole::Group) if is_inner() && !has("Nested") && !has("static") => {
                (Skip, "is not @Nested, so JUnit does not run it")
            }
            _ => return None,
        })
    }
}

/// The role and the title of `it("…", …)`, `describe.each(…)("…", …)` and their kin.
pub fn block<'a>(call: Node<'a>, source: &[u8]) -> Option<(UnitRole, Node<'a>)> {
    let callee = text_of(call.child_by_field_name("function")?, source);
    let mut callee = callee.split(['.', '(', '`', '<']).map(str::trim);
    let role = match (callee.next()?, callee.next()) {
        (_, Some(member)) if member.starts_with("before") || member.starts_with("after") => {
            return None;
        }
        (_, Some("extend" | "use" | "setTimeout")) => return None,
        ("describe" | "xdescribe" | "fdescribe" | "suite", _) | ("test", Some("describe")) => {
            UnitRole::Group
        }
        ("it" | "test" | "xit" | "xtest" | "fit", _) => UnitRole::Test,
        _ => return None,
    };
    Some((role, call.child_by_field_name("arguments")?.named_child(0)?))
}

/// What Python's decorators wrap, or else the node itself.
pub fn definition(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "decorated_definition" => node.child_by_field_name("definition").unwrap_or(node),
        _ => node,
    }
}
