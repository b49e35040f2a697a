//! Reads the functions that a file defines and the calls that it makes.

use std::collections::{BTreeSet, HashMap, HashSet};

use tree_sitter::Node;

use super::language::{Language, named_children, text_of};
use super::symbols::bare;
use crate::model::api::{Api, CallExpression, Family, Function, Parameter, ParameterStyle, Via};
use crate::model::ids::Digest;

/// How much of a call's text identifies it. Reading all of each would be quadratic in a long chain.
const GLANCE: usize = 400;

/// `None` for a file that is in none of our languages or does not parse: half-written code
/// would seem to have lost functions.
pub fn read(path: &str, source: &[u8]) -> Option<Api> {
    let language = Language::of(path)?;
    let family = language.family?;
    let tree = language.parse(source, None).filter(|tree| !tree.root_node().has_error())?;
    let mut reader =
        ApiReader { family, path, source, api: Api::default(), imports: HashMap::new() };
    let mut pending = vec![(tree.root_node(), DefinedIn::Module)];
    let (mut calls, mut defined) = (Vec::new(), HashSet::new());
    while let Some((node, scope)) = pending.pop() {
        let function = reader.function(node, &scope);
        let inner = match node.kind() {
            _ if function.is_some() => DefinedIn::Body,
            "function_expression" | "arrow_function" | "object" => DefinedIn::Body,
            "impl_item"
            | "trait_item"
            | "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "type_spec" => name_of(node, source).map_or(DefinedIn::Body, DefinedIn::Type),
            _ => scope.clone(),
        };
        defined.extend(function.iter().map(|function| function.name.clone()));
        reader.api.functions.extend(function.filter(|_| scope != DefinedIn::Body));
        reader.note_names(node);
        calls.extend(call_parts(node));
        pending.extend(named_children(node).into_iter().rev().map(|child| (child, inner.clone())));
    }
    reader.api.calls = calls.iter().filter_map(|parts| reader.call(parts, &defined)).collect();
    Some(reader.api)
}

/// The name that a node defines, after that of its receiver if it has one.
fn name_of(node: Node<'_>, source: &[u8]) -> Option<String> {
    let fields = ["name", "property", "type", "left", "key"];
    let name = fields.iter().find_map(|field| node.child_by_field_name(field));
    if name.is_none() && matches!(node.kind(), "arrow_function" | "function_expression") {
        return Some("default".to_owned());
    }
    let receiver = node
        .child_by_field_name("receiver")
        .and_then(|list| list.named_child(0)?.child_by_field_name("type"));
    let parts = receiver.into_iter().chain([name?]).map(|part| bare(text_of(part, source)));
    Some(parts.collect::<Vec<_>>().join("."))
}

#[derive(Clone, PartialEq)]
enum DefinedIn {
    Module,
    Type(String),
    /// What is defined here is out of other files' reach.
    Body,
}

struct ApiReader<'a> {
    family: Family,
    path: &'a str,
    source: &'a [u8],
    api: Api,
    /// Each word of an import, with the whole statement.
    imports: HashMap<&'a str, Vec<&'a str>>,
}

struct CallParts<'tree> {
    qualifier: Option<Node<'tree>>,
    name: Node<'tree>,
    arguments: Node<'tree>,
}

impl<'a> ApiReader<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        text_of(node, self.source)
    }

    fn note_names(&mut self, node: Node<'_>) {
        let is_import = match node.kind() {
            "use_declaration" | "import_statement" | "import_from_statement" | "import_spec" => {
                true
            }
            "import_declaration" => self.family == Family::Java,
            "variable_declarator" => field(node, &["value"])
                .is_some_and(|value| self.source[value.byte_range()].starts_with(b"require(")),
            "identifier" | "type_identifier" => {
                let name = self.text(node);
                if name.starts_with(char::is_uppercase) || node.kind() == "type_identifier" {
                    self.api.types.insert(name.to_owned());
                }
                false
            }
            _ => false,
        };
        if is_import {
            let statement = self.text(node);
            for word in words(statement) {
                self.imports.entry(word).or_default().push(statement);
            }
        }
    }

    fn function(&self, node: Node<'_>, scope: &DefinedIn) -> Option<Function> {
        let definition = match node.kind() {
            "function_item"
            | "function_signature_item"
            | "function_definition"
            | "function_declaration"
            | "generator_function_declaration"
            | "function_signature"
            | "method_definition"
            | "method_signature"
            | "abstract_method_signature"
            | "method_declaration"
            | "method_elem"
            | "constructor_declaration" => node,
            "variable_declarator" | "field_definition" | "public_field_definition" => {
                field(node, &["value"]).filter(|value| {
                    matches!(value.kind(), "arrow_function" | "function_expression")
                })?
            }
            _ => return None,
        };
        let name = name_of(node, self.source)?;
        let (owner, name) = match (name.split_once('.'), scope) {
            (Some((receiver, name)), _) => (Some(receiver.to_owned()), name.to_owned()),
            (_, DefinedIn::Type(owner)) if ["__init__", "constructor", owner].contains(&&*name) => {
                (None, owner.clone())
            }
            (_, DefinedIn::Type(owner)) => (Some(owner.clone()), name),
            _ => (None, name),
        };
        let listed = field(definition, &["parameters"]).map(named_children);
        let listed = listed.or_else(|| Some(vec![field(definition, &["parameter"])?]))?;
        let mut parameters: Vec<_> =
            listed.iter().flat_map(|&node| self.parameters(node)).collect();
        let is_self = |first: &mut Parameter| {
            let name = words(&first.name).last().unwrap_or_default();
            matches!(
                (self.family, name, scope),
                (Family::Rust, "self", _)
                    | (Family::Python, "self" | "cls", DefinedIn::Type(_))
                    | (Family::JavaScript, "this", _)
            )
        };
        let takes_self = parameters.first_mut().is_some_and(is_self);
        parameters.drain(..usize::from(takes_self));
        Some(Function {
            family: self.family,
            path: self.path.to_owned(),
            line: node.start_position().row + 1,
            body: field(definition, &["body"]).map(|body| digest(&self.source[body.byte_range()])),
            owner,
            name,
            takes_self,
            parameters,
        })
    }

    /// Several for Go's `a, b int`, and none for a comment or a separator.
    fn parameters(&self, node: Node<'_>) -> Vec<Parameter> {
        if is_filler(node) {
            return Vec::new();
        }
        let text = self.text(node);
        let is_rest = matches!(node.kind(), "spread_parameter" | "variadic_parameter_declaration")
            || text.starts_with("...")
            || self.family == Family::Python && text.starts_with('*');
        let kind = match node.kind() {
            _ if is_rest => ParameterStyle::Rest,
            "optional_parameter" | "assignment_pattern" => ParameterStyle::Optional,
            _ if field(node, &["value"]).is_some() => ParameterStyle::Optional,
            _ => ParameterStyle::Required,
        };
        let type_name =
            field(node, &["type"]).filter(|_| self.family != Family::Python).map(|node| {
                self.text(node)
                    .trim_start_matches(':')
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")
            });
        let mut names: Vec<_> = node.children_by_field_name("name", &mut node.walk()).collect();
        if names.is_empty() {
            let typed = node.named_child(0).filter(|_| node.kind() == "typed_parameter");
            names.push(field(node, &["pattern", "left"]).or(typed).unwrap_or(node));
        }
        // A destructured parameter has no name, and may hold default values, which are code.
        let name = |node| match self.text(node) {
            text if text.starts_with(['{', '[', '(']) => "_".to_owned(),
            text => words(text).last().unwrap_or("_").to_owned(),
        };
        let parameter = |node| Parameter { name: name(node), type_name: type_name.clone(), kind };
        names.into_iter().map(parameter).collect()
    }

    fn call(&self, parts: &CallParts<'_>, defined: &HashSet<String>) -> Option<CallExpression> {
        let name = words(self.text(parts.name)).next()?;
        let glance = |node: Node<'_>| {
            &self.source[node.start_byte()..node.end_byte().min(node.start_byte() + GLANCE)]
        };
        let qualifier = parts.qualifier.map(|node| String::from_utf8_lossy(glance(node)));
        let head = qualifier.as_deref().map_or(Some(name), |text| words(text).next());
        let imports = head.and_then(|head| self.imports.get(head));
        let is_rust_path = parts.name.prev_sibling().is_some_and(|before| before.kind() == "::");
        let via = match qualifier.as_deref() {
            None => Via::Nothing,
            Some("self" | "Self" | "this" | "cls") => Via::This,
            Some(_) if is_rust_path => Via::Path,
            Some(text) if self.family == Family::Rust || text.contains(['(', '[']) => Via::Value,
            Some(text) if imports.is_some() || text.starts_with(char::is_uppercase) => Via::Path,
            Some(_) => Via::Value,
        };
        let sources = imports.into_iter().flatten().copied().chain(qualifier.as_deref());
        let origin = match via {
            Via::Nothing | Via::Path => sources.flat_map(words).map(str::to_owned).collect(),
            Via::This | Via::Value => BTreeSet::new(),
        };
        let listed = named_children(parts.arguments).into_iter();
        let keywords = listed.filter(|node| node.kind() == "keyword_argument");
        let arguments = count_arguments(parts.arguments);
        // With the count, a long call is new if it gains or loses an argument past the glance.
        let count = format!("{arguments:?}");
        Some(CallExpression {
            family: self.family,
            path: self.path.to_owned(),
            line: parts.name.start_position().row + 1,
            name: name.to_owned(),
            is_defined_here: defined.contains(name),
            arguments,
            keywords: keywords.filter_map(|node| name_of(node, self.source)).collect(),
            text: digest(&[name.as_bytes(), glance(parts.arguments), count.as_bytes()].concat()),
            via,
            origin,
        })
    }
}

fn call_parts(node: Node<'_>) -> Option<CallParts<'_>> {
    match node.kind() {
        "call_expression" | "call" | "new_expression" | "object_creation_expression" => {
            let mut callee = field(node, &["function", "constructor", "type"])?;
            if callee.kind() == "generic_function" {
                callee = field(callee, &["function"])?;
            }
            let qualifier = field(callee, &["path", "value", "object", "operand"]);
            let name = field(callee, &["name", "field", "attribute", "property"]);
            let name = name.or(callee.kind().ends_with("identifier").then_some(callee))?;
            Some(CallParts { qualifier, name, arguments: field(node, &["arguments"])? })
        }
        "method_invocation" => Some(CallParts {
            qualifier: field(node, &["object"]),
            name: field(node, &["name"])?,
            arguments: field(node, &["arguments"])?,
        }),
        // The inside of a Rust macro, such as `assert!(f(1))`, is bare tokens.
        "token_tree" if node.child(0)?.kind() == "(" => {
            let name = node.prev_sibling().filter(|name| name.kind() == "identifier")?;
            let link = name.prev_sibling().filter(|link| matches!(link.kind(), "." | "::"));
            let qualifier = link.and_then(|link| link.prev_sibling());
            let is_in_macro = node.parent()?.kind() == "token_tree";
            is_in_macro.then_some(CallParts { qualifier, name, arguments: node })
        }
        _ => None,
    }
}

fn count_arguments(list: Node<'_>) -> Option<usize> {
    let parts: Vec<_> = list.children(&mut list.walk()).filter(|node| !is_filler(*node)).collect();
    let [open, inside @ .., _] = &parts[..] else { return None };
    let hides_commas = |node: &Node<'_>| {
        ["list_splat", "dictionary_splat", "spread_element", "variadic_argument", "|", "<"]
            .contains(&node.kind())
    };
    if open.kind() != "(" || inside.iter().any(hides_commas) {
        return None;
    }
    Some(inside.split(|node| node.kind() == ",").filter(|tokens| !tokens.is_empty()).count())
}

fn is_filler(node: Node<'_>) -> bool {
    ["comment", "separator", "attribute_item"].iter().any(|end| node.kind().ends_with(end))
}

/// The first of these fields that the node has: the grammars name the same thing differently.
fn field<'tree>(node: Node<'tree>, names: &[&str]) -> Option<Node<'tree>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).filter(|word| !word.is_empty())
}

/// A hash of code that formatting does not change.
fn digest(code: &[u8]) -> Digest {
    let matters = |byte: &u8| !byte.is_ascii_whitespace() && *byte != b',';
    Digest::of(&code.iter().copied().filter(matters).collect::<Vec<_>>())
}
