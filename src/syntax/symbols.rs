//! The functions, methods and types in a file, and the lines that each covers.

use std::collections::HashMap;

use tree_sitter::{Node, Tree};

use super::blocks;
use super::language::{Language, named_children, text_of};
use super::reparse::edited;
use super::suite::files::is_test_source;
use crate::model::diff::Lines;
use crate::model::symbol::{Symbol, Symbols};

const NESTING_LIMIT: usize = 32;

/// A parsed file. It has no symbols if it is in none of our languages.
#[derive(Default)]
pub struct Outline {
    pub symbols: Symbols,
    parsed: Option<(Language, Tree)>,
    /// Whether it is searched for test blocks, which takes a walk through every function.
    has_blocks: bool,
}

impl Outline {
    pub fn of(path: &str, source: &[u8]) -> Self {
        let Some(language) = Language::of(path) else { return Self::default() };
        let is_script =
            matches!(language, Language::JavaScript | Language::TypeScript | Language::Tsx);
        Self::parse(language, is_script && is_test_source(path), source, None)
    }

    /// The outline of another version of the same file, reusing this one's tree.
    pub fn revised(&self, source: &[u8], revision: &[u8]) -> Self {
        let Some((language, tree)) = &self.parsed else { return Self::default() };
        Self::parse(*language, self.has_blocks, revision, Some(&edited(tree, source, revision)))
    }

    fn parse(
        language: Language,
        has_blocks: bool,
        source: &[u8],
        edited_tree: Option<&Tree>,
    ) -> Self {
        let Some(tree) = language.parse(source, edited_tree) else { return Self::default() };
        let mut symbols = Vec::new();
        collect(tree.root_node(), source, &mut Vec::new(), &mut symbols);
        if has_blocks {
            let tests = blocks::tests(tree.root_node(), source).into_iter();
            let outer = Symbols(symbols.clone());
            symbols.extend(tests.map(|(node, name)| {
                let lines = lines_of(node);
                let around = outer.at(lines.start).map(|it| format!("{}.", it.name));
                Symbol { name: around.unwrap_or_default() + &name, lines }
            }));
            symbols.sort_by_key(|symbol| symbol.lines.start);
        }
        let mut uses: HashMap<String, usize> = HashMap::new();
        for symbol in &mut symbols {
            let count =
                uses.entry(symbol.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                symbol.name += &format!("~{count}");
            }
        }
        Self { symbols: Symbols(symbols), parsed: Some((language, tree)), has_blocks }
    }
}

/// What a kind of node is to us. The grammars' names do not clash, so one table serves them all.
enum NodeRole {
    /// A symbol whose insides are its own.
    Leaf,
    /// A symbol with members that are symbols too.
    Container,
    /// Names its members without being a symbol itself.
    Namespace,
    /// Holds a definition, which then starts where the wrapper does.
    Wrapper,
    /// Belongs to the definition right below it.
    Preamble,
    Other,
}

fn role(node: Node<'_>) -> NodeRole {
    match node.kind() {
        "function_item"
        | "function_signature_item"
        | "struct_item"
        | "enum_item"
        | "union_item"
        | "type_item"
        | "macro_definition"
        | "function_definition"
        | "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "type_alias_declaration"
        | "method_declaration"
        | "constructor_declaration"
        | "type_spec"
        | "type_alias" => NodeRole::Leaf,
        "variable_declarator"
        | "field_definition"
        | "public_field_definition"
        | "assignment_expression"
        | "pair" => match value_of(node) {
            Some(value) if is_function(value) => NodeRole::Leaf,
            Some(value) if value.kind() == "object" => NodeRole::Namespace,
            _ => NodeRole::Other,
        },
        // With no name, it is a module's default export.
        "arrow_function" | "function_expression" => NodeRole::Leaf,
        "trait_item"
        | "class_definition"
        | "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration" => NodeRole::Container,
        "impl_item" | "mod_item" | "internal_module" => NodeRole::Namespace,
        "decorated_definition"
        | "export_statement"
        | "lexical_declaration"
        | "type_declaration"
        | "variable_declaration"
        | "enum_body_declarations"
        | "expression_statement" => NodeRole::Wrapper,
        "attribute_item" | "decorator" | "comment" | "line_comment" | "block_comment" => {
            NodeRole::Preamble
        }
        _ => NodeRole::Other,
    }
}

fn value_of(node: Node<'_>) -> Option<Node<'_>> {
    node.child_by_field_name("value").or_else(|| node.child_by_field_name("right"))
}

/// A function, bare or wrapped as in `memo(() => …)`.
fn is_function(value: Node<'_>) -> bool {
    let is_bare = |node: Node<'_>| matches!(node.kind(), "arrow_function" | "function_expression");
    let arguments = value.child_by_field_name("arguments");
    is_bare(value) || arguments.and_then(|list| list.named_child(0)).is_some_and(is_bare)
}

fn collect(parent: Node<'_>, source: &[u8], scope: &mut Vec<String>, symbols: &mut Vec<Symbol>) {
    let mut preamble: Option<Lines> = None;
    let mut previous_end = 0;
    for node in named_children(parent) {
        let mut lines = lines_of(node);
        let trails_previous = lines.start < std::mem::replace(&mut previous_end, lines.end);
        if let Some(above) = preamble.take().filter(|above| above.end >= lines.start) {
            lines.start = above.start;
        }
        let (is_symbol, has_members) = match role(node) {
            NodeRole::Leaf => (true, false),
            NodeRole::Container => (true, true),
            NodeRole::Namespace => (false, true),
            NodeRole::Wrapper => {
                let first = symbols.len();
                collect(node, source, scope, symbols);
                if let Some(symbol) = symbols.get_mut(first).filter(|it| it.lines.end == lines.end)
                {
                    symbol.lines.start = lines.start;
                }
                continue;
            }
            NodeRole::Preamble if !trails_previous => {
                preamble = Some(lines);
                continue;
            }
            NodeRole::Preamble | NodeRole::Other => continue,
        };
        let Some(name) = name_of(node, source) else { continue };
        scope.push(name);
        if is_symbol {
            symbols.push(Symbol { name: scope.join("."), lines });
        }
        if let Some(body) = node.child_by_field_name("body").or_else(|| value_of(node))
            && has_members
            && scope.len() < NESTING_LIMIT
        {
            collect(body, source, scope, symbols);
        }
        scope.pop();
    }
}

fn lines_of(node: Node<'_>) -> Lines {
    let (start, end) = (node.start_position(), node.end_position());
    start.row..end.row + usize::from(end.column > 0 || end.row == start.row)
}

pub(super) fn name_of(node: Node<'_>, source: &[u8]) -> Option<String> {
    let bare = |node| {
        let text = text_of(node, source).split(['<', '[']).next().unwrap_or_default();
        text.rsplit([':', ' ', '*', '&']).next().unwrap_or_default().to_owned()
    };
    let name = ["name", "property", "type", "left", "key"]
        .iter()
        .find_map(|field| node.child_by_field_name(field));
    if name.is_none() && is_function(node) {
        return Some("default".to_owned());
    }
    let receiver = node
        .child_by_field_name("receiver")
        .and_then(|list| list.named_child(0)?.child_by_field_name("type"));
    Some(receiver.into_iter().chain([name?]).map(bare).collect::<Vec<_>>().join("."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diff::label;

    fn listed(outline: &Outline) -> String {
        let each = outline.symbols.0.iter().map(|s| format!("{}:{}", s.name, label(&s.lines)));
        each.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_language_is_outlined() {
        for (path, source, expected) in [
            (
                "a.rs",
                "use x;\n/// Doc\n#[derive(A)]\nstruct S;\nimpl<T> S<T> {\n fn a() {\n fn b() {}\n }\n}\nimpl D for S { fn a() {} }",
                "S:2-4 S.a:6-8 S.a~2:10",
            ),
            (
                "a.py",
                "import x\nclass A:\n    n = 1\n    @cached\n    def f(self):\n        pass\n\ndef g(): pass\n",
                "A:2-6 A.f:4-6 g:8",
            ),
            (
                "a.js",
                "const n = 1;\nexport const f = () => {\n};\nclass A {\n m() {}\n h = () => 1\n}",
                "f:2-3 A:4-7 A.m:5 A.h:6",
            ),
            (
                "a.ts",
                "interface I { a: 1 }\ntype T = 1;\nexport function f(): void {}",
                "I:1 T:2 f:3",
            ),
            (
                "b.js",
                "exports.f = function () {};\nexport default () => {};\nconst api = {\n g() {},\n h: () => 1,\n n: 1,\n};",
                "exports.f:1 default:2 api.g:4 api.h:5",
            ),
            ("a.tsx", "const C = memo(() =>\n <p/>);", "C:1-2"),
            (
                "a.go",
                "package a\ntype S struct{}\n// M.\nfunc (s *S) M() {}\nfunc F() {}",
                "S:2 S.M:3-4 F:5",
            ),
            ("A.java", "class A {\n A() {}\n @Test\n void m() {}\n}", "A:1-5 A.A:2 A.m:3-4"),
            (
                "a.test.js",
                "function all() {\n it('adds up', f);\n}\ndescribe.each([1])('cart', () => {\n test('1', f);\n});",
                "all:1-3 all.adds_up:2 cart._1:5",
            ),
            ("a.md", "fn a() {}", ""),
        ] {
            assert_eq!(listed(&Outline::of(path, source.as_bytes())), expected, "{path}");
        }
    }

    #[test]
    fn a_revision_is_outlined_as_if_parsed_afresh() {
        let (old, new) = (b"fn a() {}\nfn c() {}\n", b"fn a() {}\nfn b() {\n}\nfn c() {}\n");
        assert_eq!(listed(&Outline::of("a.rs", old).revised(old, new)), "a:1 b:2-3 c:4");
    }
}
