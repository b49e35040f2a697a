//! Finds a file's tests, groups and helpers without looking inside the tests.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use tree_sitter::{Node, Tree};

use super::collector::{Collector, definition};
use super::gap::{GROUP_LIMIT, ReadingGap};
use super::markers::{self, Marker, MarkerKind};
use super::tokens::TokenStream;
use super::unit::{Unit, UnitRole};
use super::{assertions, claim, files, outcomes, tables};
use crate::model::api::Family;
use crate::syntax::language::named_children;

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
    let mut finder = UnitFinder { collector: Collector::new(family, source), sites: Vec::new() };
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
            let text = format!("a later {name} takes its place");
            inherited.push(Marker { kind: MarkerKind::Skip, line: *line, text });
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
    /// The `if` that it is in, within its parent.
    branch: Option<Node<'a>>,
}

impl<'a> PendingNode<'a> {
    /// The children of a node, last first.
    fn all_in(
        within: Node<'a>,
        parent: Option<usize>,
        groups: usize,
        branch: Option<Node<'a>>,
    ) -> Vec<Self> {
        let mut children = Vec::new();
        let mut above = Vec::new();
        for node in named_children(within).into_iter().filter(|node| !node.is_extra()) {
            if node.kind() == "attribute_item" {
                above.push(node);
            } else {
                let attributes = std::mem::take(&mut above);
                children.push(Self { node, attributes, parent, groups, branch });
            }
        }
        children.reverse();
        children
    }
}

struct UnitFinder<'a> {
    collector: Collector<'a>,
    sites: Vec<UnitSite<'a>>,
}

impl<'a> UnitFinder<'a> {
    /// Goes through the tree in order. It keeps its own stack, so no depth is too great.
    fn search(&mut self, root: Node<'a>, file: Option<usize>) -> Result<(), ReadingGap> {
        let mut pending = PendingNode::all_in(root, file, 0, None);
        while let Some(PendingNode { node, mut attributes, parent, groups, branch }) = pending.pop()
        {
            let Some((role, name)) = self.collector.classify(node, &attributes, parent.is_some())
            else {
                if parent.is_some() || matches!(node.kind(), "mod_item" | "declaration_list") {
                    let branch = (node.kind() == "if_statement").then_some(node).or(branch);
                    pending.extend(PendingNode::all_in(node, parent, groups, branch));
                }
                continue;
            };
            if groups > GROUP_LIMIT {
                return Err(ReadingGap::TooManyGroups);
            }
            attributes.push(node);
            let site = self.add(role, name, attributes, parent);
            let definition = definition(node);
            if let Some((kind, why)) = self.collector.why_uncollected(definition, role) {
                let UnitSite { line, name, inherited, .. } = &mut self.sites[site];
                inherited.push(Marker { kind, line: *line, text: format!("{name} {why}") });
            }
            self.sites[site].inherited.extend(branch.map(|it| self.collector.condition_of(it)));
            self.collector.learn_alias(node);
            // Only in JavaScript can a plain function declare tests.
            if role == UnitRole::Group
                || role == UnitRole::Helper && node.kind() == "function_declaration"
            {
                // The callee of `describe.each(…)(…)` is a call too, but no group of its own.
                let inside = definition.child_by_field_name("arguments").unwrap_or(definition);
                pending.extend(PendingNode::all_in(inside, Some(site), groups + 1, None));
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
        let Collector { family, source, .. } = self.collector;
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
}
