//! Finds a file's tests, groups and helpers without looking inside the tests.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use tree_sitter::{Node, Tree};

use super::gap::{GROUP_LIMIT, ReadingGap};
use super::markers::{self, Marker};
use super::tokens::TokenStream;
use super::unit::{Unit, UnitRole};
use super::{assertions, claim, files, outcomes, tables};
use crate::model::api::Family;
use crate::syntax::language::{named_children, text_of};

/// Where a unit is.
pub struct UnitSite<'a> {
    role: UnitRole,
    name: String,
    scope: String,
    family: Family,
    source: &'a str,
    /// Rust's attributes, which are siblings of their item, and then the unit itself.
    nodes: Vec<Node<'a>>,
    /// The ids of the nodes that belong to the units inside it.
    holes: Vec<usize>,
    parent: Option<usize>,
    /// The markers of the groups around it, and those that follow from its name.
    inherited: Vec<Marker>,
    line: usize,
}

impl<'a> UnitSite<'a> {
    fn range(&self) -> std::ops::Range<usize> {
        let start = self.nodes.first().map_or(0, Node::start_byte);
        start..self.nodes.last().map_or(start, Node::end_byte)
    }

    fn text(&self) -> &'a str {
        self.source.get(self.range()).unwrap_or_default()
    }

    pub fn identity(&self) -> (UnitRole, &str, &str, Vec<&str>) {
        let markers = self.inherited.iter().map(|marker| marker.text.as_str());
        (self.role, &self.scope, self.text(), markers.collect())
    }

    fn stream(&self) -> TokenStream<'a> {
        TokenStream::of(self.family, self.source, &self.nodes, &self.holes)
    }

    fn markers(&self, stream: &TokenStream<'_>) -> Vec<Marker> {
        [self.inherited.clone(), markers::find(stream)].concat()
    }

    pub fn read(&self) -> Unit {
        let mut stream = self.stream();
        if self.role == UnitRole::Test {
            stream.mark_uncalled();
        }
        let mut assertions = assertions::find(&stream);
        assertions.extend(tables::find(&stream, self.role, self.text()));
        if self.role == UnitRole::Test {
            assertions.extend(outcomes::find(&stream));
        }
        if self.family == Family::Go && self.name.starts_with("Example") {
            assertions.extend(outcomes::printed(self.text(), self.line));
        }
        let terms = claim::terms(&stream.tokens);
        let mut shape = FixedState::default().build_hasher();
        let untitled = terms.iter().filter(|term| term.trim_start_matches('"') != self.name);
        untitled.for_each(|term| term.hash(&mut shape));
        Unit {
            role: self.role,
            name: self.name.clone(),
            scope: self.scope.clone(),
            line: self.line,
            text: self.text().to_owned(),
            terms,
            shape: shape.finish(),
            markers: self.markers(&stream),
            assertions,
            too_deep: stream.too_deep.iter().map(|&text| text.to_owned()).collect(),
        }
    }
}

/// Every unit in the file, outer ones before those inside them.
pub fn sites<'a>(
    path: &str,
    family: Family,
    tree: &'a Tree,
    source: &'a str,
) -> Result<Vec<UnitSite<'a>>, ReadingGap> {
    let mut finder = UnitFinder { family, source, sites: Vec::new() };
    let root = tree.root_node();
    // A file that is not there is no group, to gain or lose each of its rows.
    let file = (files::is_test_source(path) && !source.is_empty()).then(|| {
        let file = finder.add(UnitRole::Group, String::new(), vec![root], None);
        finder.sites[file].inherited.extend(markers::of_file(path, source));
        file
    });
    finder.search(root, file)?;
    let mut sites = finder.sites;
    if family == Family::Python {
        mark_shadowed(&mut sites);
    }
    let mut passed_down: Vec<Vec<Marker>> = Vec::new();
    for site in &mut sites {
        site.inherited.extend(site.parent.iter().flat_map(|&parent| passed_down[parent].clone()));
        passed_down.push(match site.holes.is_empty() {
            true => Vec::new(),
            false => site.markers(&site.stream()),
        });
    }
    Ok(sites)
}

/// Of two Python tests with one name, only the later one runs.
fn mark_shadowed(sites: &mut [UnitSite<'_>]) {
    let mut later = HashSet::new();
    for UnitSite { role, name, parent, inherited, line, .. } in sites.iter_mut().rev() {
        if *role == UnitRole::Test && !later.insert((*parent, name.as_str())) {
            inherited.push(markers::never_runs(*line, format!("a later {name} takes its place")));
        }
    }
}

/// The lines outside every unit, without blanks and comments.
pub fn code<'a>(sites: &'a [UnitSite<'a>], source: &'a str) -> impl Iterator<Item = &'a str> {
    let outermost = sites.iter().filter(|site| site.parent.is_none()).map(UnitSite::range);
    let mut start = 0;
    let gaps = outermost.chain(std::iter::once(source.len()..source.len())).map(move |unit| {
        source.get(std::mem::replace(&mut start, unit.end)..unit.start).unwrap_or_default()
    });
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
    gaps.flat_map(str::lines).map(str::trim).filter(is_code)
}

/// A node that may be a unit, or hold one.
struct PendingNode<'a> {
    node: Node<'a>,
    attributes: Vec<Node<'a>>,
    parent: Option<usize>,
    /// How many groups are around it.
    groups: usize,
}

impl<'a> PendingNode<'a> {
    /// The children of a node, last first.
    fn all_in(within: Node<'a>, parent: Option<usize>, groups: usize) -> Vec<Self> {
        let mut children = Vec::new();
        let mut above = Vec::new();
        for node in named_children(within).into_iter().filter(|node| !node.is_extra()) {
            if node.kind() == "attribute_item" {
                above.push(node);
            } else {
                let attributes = std::mem::take(&mut above);
                children.push(Self { node, attributes, parent, groups });
            }
        }
        children.reverse();
        children
    }
}

struct UnitFinder<'a> {
    family: Family,
    source: &'a str,
    sites: Vec<UnitSite<'a>>,
}

impl<'a> UnitFinder<'a> {
    /// Goes through the tree in order. It keeps its own stack, so no depth is too great.
    fn search(&mut self, root: Node<'a>, file: Option<usize>) -> Result<(), ReadingGap> {
        let mut pending = PendingNode::all_in(root, file, 0);
        while let Some(PendingNode { node, mut attributes, parent, groups }) = pending.pop() {
            let Some((role, name)) = self.classify(node, &attributes, parent.is_some()) else {
                let is_dead = self.field(node, "condition") == "(false)";
                if parent.is_some() && !is_dead
                    || matches!(node.kind(), "mod_item" | "declaration_list")
                {
                    pending.extend(PendingNode::all_in(node, parent, groups));
                }
                continue;
            };
            if groups > GROUP_LIMIT {
                return Err(ReadingGap::TooManyGroups);
            }
            attributes.push(node);
            let site = self.add(role, name, attributes, parent);
            let definition = definition(node);
            if let Some(why) = self.why_uncollected(definition, role) {
                let UnitSite { line, name, inherited, .. } = &mut self.sites[site];
                inherited.push(markers::never_runs(*line, format!("{name} {why}")));
            }
            // Only in JavaScript can a plain function declare tests.
            if role == UnitRole::Group
                || role == UnitRole::Helper && node.kind() == "function_declaration"
            {
                // The callee of `describe.each(…)(…)` is a call too, but no group of its own.
                let inside = definition.child_by_field_name("arguments").unwrap_or(definition);
                pending.extend(PendingNode::all_in(inside, Some(site), groups + 1));
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        role: UnitRole,
        name: String,
        nodes: Vec<Node<'a>>,
        parent: Option<usize>,
    ) -> usize {
        let scope = parent.map_or_else(String::new, |parent| {
            let parent = &mut self.sites[parent];
            parent.holes.extend(nodes.iter().map(Node::id));
            format!("{}/{}", parent.scope, parent.name)
        });
        let line = nodes.last().map_or(0, |&node| definition(node).start_position().row) + 1;
        let Self { family, source, .. } = *self;
        self.sites.push(UnitSite {
            role,
            name,
            scope,
            family,
            source,
            nodes,
            holes: Vec::new(),
            parent,
            inherited: Vec::new(),
            line,
        });
        self.sites.len() - 1
    }

    fn text(&self, node: Node<'_>) -> &'a str {
        text_of(node, self.source.as_bytes())
    }

    fn field(&self, node: Node<'_>, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.text(child))
    }

    fn classify(
        &self,
        node: Node<'a>,
        attributes: &[Node<'a>],
        in_tests: bool,
    ) -> Option<(UnitRole, String)> {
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
            (Family::Python, "function_definition") => test_if(name().starts_with("test"))?,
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
            (_, "call_expression") => {
                let (role, title) = block(node, self.source.as_bytes())?;
                return Some((role, self.text(title).trim_matches(['"', '\'', '`']).to_owned()));
            }
            _ => return None,
        };
        Some((role, name().to_owned()))
    }

    fn why_uncollected(&self, node: Node<'_>, role: UnitRole) -> Option<&'static str> {
        let name = self.field(node, "name");
        let has = |word: &str| {
            let modifiers = node.child(0).filter(|it| it.kind() == "modifiers");
            modifiers.is_some_and(|it| {
                it.children(&mut it.walk()).any(|it| self.text(it).ends_with(word))
            })
        };
        let is_inner = || node.parent().is_some_and(|it| it.kind() == "class_body");
        match (self.family, role) {
            (Family::Python, UnitRole::Group)
                if !name.starts_with("Test")
                    && matches!(self.field(node, "superclasses"), "" | "(object)") =>
            {
                Some(markers::MISNAMED)
            }
            (Family::Go, UnitRole::Test)
                if name
                    .strip_prefix("Test")
                    .is_some_and(|rest| rest.starts_with(char::is_lowercase)) =>
            {
                Some(markers::MISNAMED)
            }
            (Family::Java, UnitRole::Test) if has("private") || has("static") => {
                Some("is private or static, so JUnit does not run it")
            }
            (Family::Java, UnitRole::Group)
                if is_inner() && !["Nested", "static", "abstract"].into_iter().any(has) =>
            {
                Some("is not @Nested, so JUnit does not run it")
            }
            _ => None,
        }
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
fn definition(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "decorated_definition" => node.child_by_field_name("definition").unwrap_or(node),
        _ => node,
    }
}
