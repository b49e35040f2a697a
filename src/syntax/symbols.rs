//! The functions, methods and types in a file, and the lines that each covers.
//!
//! A language's query file says what its nodes are, by these captures:
//!
//! | Capture | Is |
//! |---|---|
//! | `@symbol` | A symbol |
//! | `@scope` | No symbol, though it lends its name to its members |
//! | `@wrapper` | Holds definitions. One that ends where it does also starts where it does. |
//! | `@preamble` | Belongs to the definition right below it |
//! | `@heading` | Makes a symbol of itself and the block that follows it |
//! | `@name`, `@qualified` | A part of the name: without its path, or with it |
//! | `@members` | A node whose children are looked at next. For a scope, that is itself by default. |

use std::collections::HashMap;

use tree_sitter::{Node, Tree};

use super::blocks::{self, as_name};
use super::language::{Language, named_children, text_of};
use super::query::{Captures, Query};
use super::reparse::edited;
use super::suite::files::is_test_source;
use crate::model::api::Family;
use crate::model::diff::Lines;
use crate::model::symbol::{Symbol, Symbols};

const NESTING_LIMIT: usize = 64;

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
        let has_blocks = language.family == Some(Family::JavaScript) && is_test_source(path);
        Self::parse(language, has_blocks, source, None)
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
        let root = tree.root_node();
        let mut finder = SymbolFinder {
            query: Query::read(language.symbols),
            source,
            is_flawed: root.has_error(),
            symbols: Vec::new(),
        };
        finder.search(root, "", 0);
        if has_blocks {
            finder.add_blocks(root);
        }
        let mut symbols = finder.symbols;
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

struct SymbolFinder<'a> {
    query: Query,
    source: &'a [u8],
    /// The file has a syntax error somewhere.
    is_flawed: bool,
    symbols: Vec<Symbol>,
}

impl SymbolFinder<'_> {
    fn search(&mut self, parent: Node<'_>, scope: &str, depth: usize) {
        if depth > NESTING_LIMIT {
            return;
        }
        let mut preamble: Option<Lines> = None;
        let mut previous_end = 0;
        for node in named_children(parent) {
            let mut lines = lines_of(node);
            let trails_previous = lines.start < std::mem::replace(&mut previous_end, lines.end);
            if let Some(above) = preamble.take().filter(|above| above.end >= lines.start) {
                lines.start = above.start;
            }
            let captures = self.query.captures(node, self.source);
            match captures.last() {
                Some(("preamble", _)) if !trails_previous => preamble = Some(lines),
                Some(("wrapper", _)) => {
                    let first = self.symbols.len();
                    self.search(node, scope, depth + 1);
                    if let Some(symbol) = self.symbols.get_mut(first)
                        && symbol.lines.end == lines.end
                    {
                        symbol.lines.start = lines.start;
                    }
                }
                Some(&(role @ ("symbol" | "scope"), _)) => {
                    let name = self.name(scope, &captures);
                    if role == "symbol" && self.is_sound(node) {
                        self.symbols.push(Symbol { name: name.clone(), lines });
                    }
                    let has_members = captures.iter().any(|it| it.0 == "members");
                    let holder = if has_members { "members" } else { "scope" };
                    for &(_, members) in captures.iter().filter(|it| it.0 == holder) {
                        self.search(members, &name, depth + 1);
                    }
                }
                Some(("heading", _)) => {
                    let block = node.next_named_sibling().filter(|&it| self.is_sound(it));
                    let lines = block.map(|block| lines.start..lines_of(block).end);
                    let name = self.name(scope, &captures);
                    self.symbols.extend(lines.map(|lines| Symbol { name, lines }));
                }
                _ => {}
            }
        }
    }

    fn add_blocks(&mut self, root: Node<'_>) {
        let outer = Symbols(self.symbols.clone());
        for (node, name) in blocks::tests(root, self.source) {
            let lines = lines_of(node);
            let around = outer.at(lines.start).map(|it| format!("{}.", it.name));
            let symbol = Symbol { name: around.unwrap_or_default() + &name, lines };
            self.symbols.extend(self.is_sound(node).then_some(symbol));
        }
        self.symbols.sort_by_key(|symbol| symbol.lines.start);
    }

    /// Whether a definition surely ends where the parser says. If not, its lines stand for themselves.
    ///
    /// One that lacks its `}` or `end` takes in those below it, up to that of the class around it.
    fn is_sound(&self, node: Node<'_>) -> bool {
        let indent = |offset: usize, column: usize| {
            self.source[offset - column..offset].iter().take_while(|it| b" \t".contains(it)).count()
        };
        let first = || indent(node.start_byte(), node.start_position().column);
        let last = || indent(node.end_byte(), node.end_position().column);
        !self.is_flawed || !node.has_error() && last() >= first()
    }

    fn name(&self, scope: &str, captures: &Captures<'_>) -> String {
        let mut parts = Vec::from_iter((!scope.is_empty()).then(|| scope.to_owned()));
        for &(capture, node) in captures {
            let text = text_of(node, self.source);
            match capture {
                "name" => parts.push(spelled(text)),
                // As in `*Cart::total(int tax) const`.
                "qualified" => {
                    let path = text.split('(').find(|it| it.contains(char::is_alphabetic));
                    parts.extend(path.unwrap_or(text).trim_end().split("::").map(spelled));
                }
                _ => {}
            }
        }
        parts.join(".")
    }
}

/// A name or a title as a claim can spell it.
fn spelled(text: &str) -> String {
    let name = if text.starts_with(['"', '\'', '`']) { text } else { bare(text) };
    let is_plain =
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c));
    if is_plain { name.to_owned() } else { as_name(name) }
}

/// A name without its path, its type's arguments and its pointers.
pub(super) fn bare(name: &str) -> &str {
    let plain = name.split(['<', '[']).next().unwrap_or_default();
    plain.rsplit([':', ' ', '\n', '*', '&']).next().unwrap_or_default()
}

fn lines_of(node: Node<'_>) -> Lines {
    let (start, end) = (node.start_position(), node.end_position());
    start.row..end.row + usize::from(end.column > 0 || end.row == start.row)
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
            (
                "a.c",
                "int n;\n/* Doc */\nstatic char *\nf(int a) {\n}\n#ifdef X\nvoid g(void) {}\n#else\nvoid g(void) {}\n#endif\ntypedef struct {\n int a;\n} T;\nstruct S { int a; };",
                "f:2-5 g:7 g~2:9 T:11-13 S:14",
            ),
            (
                "a.cpp",
                "namespace shop {\ntemplate <class T>\nclass A {\n int n;\n void m() {}\n};\nint &B<T>::f() const {\n}\n}\nTEST(Cart, Adds) {\n}",
                "A:2-6 A.n:4 A.m:5 B.f:7-8 Cart.Adds:10-11",
            ),
            ("a.h", "#ifndef A\nextern \"C\" {\nstatic inline int f() {}\n}\n#endif\n", "f:3"),
            (
                "A.cs",
                "namespace Shop {\nclass A {\n int n;\n [Fact]\n void M() {}\n int P { get; }\n}\n}\nrecord R(int A);",
                "A:2-7 A.n:3 A.M:4-5 A.P:6 R:9",
            ),
            ("B.cs", "namespace Shop;\nclass B {\n B() {}\n}", "B:2-4 B.B:3"),
            (
                "a.rb",
                "module Shop\n class A\n  def valid?\n  end\n  # Doc\n  def self.of; end\n  private def p; end\n end\nend",
                "Shop.A:2-8 Shop.A.valid:3-4 Shop.A.of:5-6 Shop.A.p:7",
            ),
            (
                "a_spec.rb",
                "RSpec.describe Cart do\n context 'when full' do\n  it 'adds up' do\n  end\n  it { f }\n end\nend",
                "Cart.when_full.adds_up:3-4 Cart.when_full.it:5",
            ),
            (
                "a.php",
                "<?php\nnamespace Shop;\nclass A {\n private $n;\n /** Doc */\n function m() {}\n}\nfunction f() {}\nit('adds up', function () {\n})->skip();",
                "A:3-7 A.n:4 A.m:5-6 f:8 adds_up:9-10",
            ),
            (
                "a.kt",
                "class A {\n val n = 1\n @Test\n fun `adds up`() {\n }\n companion object {\n  fun of() = 1\n }\n}\nfun String.f() {\n}\n",
                "A:1-9 A.n:2 A.adds_up:3-5 A.of:7 f:10-11",
            ),
            (
                "a.swift",
                "struct A {\n var n: Int {\n  1\n }\n init() {}\n}\nextension A {\n func m() {}\n}\nfunc f() {\n}\n",
                "A:1-6 A.n:2-4 A.init:5 A.m:8 f:10-11",
            ),
            (
                "b.rb",
                "included do\n def a; end\nend\nif x\n def b; end\nelse\n def c; end\nend",
                "a:2 b:5 c:7",
            ),
            ("b.php", "<?php\nreturn new class extends M {\n function up() {}\n};", "up:3"),
            (
                "b.kt",
                "class A : FunSpec({\n context(\"when full\") {\n  test(\"adds\") {\n  }\n }\n \"rounds up\" { f() }\n}) {\n fun m() {}\n}\n",
                "A:1-9 A.when_full.adds:3-4 A.rounds_up:6 A.m:8",
            ),
            (
                "c.kt",
                "class A : FunSpec() {\n init {\n  test(\"adds\") { f() }\n }\n}\nclass B {\n init {\n  val n = 1\n }\n}\n",
                "A:1-5 A.init:2-4 A.init.adds:3 B:6-10 B.init:7-9",
            ),
            (
                "b.swift",
                "class A: QuickSpec {\n override class func spec() {\n  describe(\"cart\") {\n   it(\"adds up\") {\n    let n = 1\n   }\n  }\n }\n}\n",
                "A:1-9 A.spec:2-8 A.spec.cart.adds_up:4-6",
            ),
            (
                "b.cpp",
                "TEST_CASE(\"adds up\", \"[cart]\") {\n f();\n}\nTEST_CASE_METHOD(Shop, \"rounds\")\n{\n}\n",
                "adds_up:1-3 rounds:4-6",
            ),
            ("a.md", "fn a() {}", ""),
        ] {
            assert_eq!(listed(&Outline::of(path, source.as_bytes())), expected, "{path}");
        }
    }

    #[test]
    fn a_definition_that_is_left_open_does_not_take_in_the_next() {
        for (path, source) in [
            ("a.rs", "fn a() {\n x();\n\nfn b() {\n y();\n}\n"),
            ("a.c", "void a() {\n x();\n\nvoid b() {\n y();\n}\n"),
            ("a.cpp", "TEST_CASE(\"a\") {\n x();\n\nTEST_CASE(\"b\") {\n y();\n}\n"),
            ("a.kt", "fun a() {\n x()\n\nfun b() {\n y()\n}\n"),
            ("a.rb", "class A\n def a\n  x\n def b\n  y\n end\nend\n"),
            ("A.cs", "class A {\n void a() {\n  x();\n void b() {\n  y();\n }\n}\n"),
            ("a.swift", "class A {\n func a() {\n  x()\n func b() {\n  y()\n }\n}\n"),
            ("a.php", "<?php function a() {\n x();\n\nfunction b() {\n y();\n}\n"),
            ("a.test.js", "it('a', () => {\n x();\n\nit('b', () => {\n y();\n});\n"),
        ] {
            let symbols = Outline::of(path, source.as_bytes()).symbols.0;
            let spans_both = |it: &Symbol| it.lines.contains(&1) && it.lines.contains(&4);
            assert!(!symbols.iter().any(spans_both), "{path}: {symbols:?}");
        }
    }

    #[test]
    fn tree_sitter_accepts_each_query_file() {
        for language in crate::syntax::language::LANGUAGES {
            tree_sitter::Query::new(&(language.grammar)(), language.symbols).unwrap();
        }
    }

    #[test]
    fn a_revision_is_outlined_as_if_parsed_afresh() {
        let (old, new) = (b"fn a() {}\nfn c() {}\n", b"fn a() {}\nfn b() {\n}\nfn c() {}\n");
        assert_eq!(listed(&Outline::of("a.rs", old).revised(old, new)), "a:1 b:2-3 c:4");
    }
}
