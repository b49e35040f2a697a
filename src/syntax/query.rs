//! Matches the patterns of a query file against one node.
//!
//! Tree-sitter's own engine goes through a grammar's whole parse table before it matches anything,
//! which takes longer than a hook call may. This reads the part of its notation that our files use:
//! nodes, fields, `[…]`, `?`, captures and `#any-of?`.

use std::iter::{Copied, Peekable};
use std::slice;

use tree_sitter::Node;

use super::language::text_of;

/// The name of each capture, with its node.
pub type Captures<'t> = Vec<(&'static str, Node<'t>)>;

pub struct Query(Vec<NodePattern>);

struct NodePattern {
    /// It matches if one of these does.
    forms: Vec<NodeForm>,
    capture: Option<&'static str>,
    is_optional: bool,
}

struct NodeForm {
    /// `_` stands for any named node.
    kind: &'static str,
    demands: Vec<Demand>,
}

enum Demand {
    /// A child after those that have matched so far.
    Child(NodePattern),
    Field(&'static str, NodePattern),
    AnyOf {
        capture: &'static str,
        texts: Vec<&'static str>,
    },
}

impl Query {
    pub fn read(file: &'static str) -> Self {
        let words = words(file);
        let mut words = words.iter().copied().peekable();
        Self(std::iter::from_fn(|| NodePattern::read(&mut words)).collect())
    }

    /// What the first pattern that fits `node` captures. A node comes after those inside it.
    pub fn captures<'t>(&self, node: Node<'t>, source: &[u8]) -> Captures<'t> {
        let mut captures = Vec::new();
        self.0.iter().find(|pattern| pattern.fits(node, source, &mut captures));
        captures
    }
}

/// Brackets, and the words between them.
fn words(file: &'static str) -> Vec<&'static str> {
    const BRACKETS: [char; 4] = ['(', ')', '[', ']'];
    let lines = file.lines().filter(|line| !line.starts_with(';'));
    let pieces = lines.flat_map(str::split_whitespace).flat_map(|it| it.split_inclusive(BRACKETS));
    let apart = pieces.flat_map(|piece| {
        let (word, bracket) = piece.split_at(piece.trim_end_matches(BRACKETS).len());
        [word, bracket]
    });
    apart.filter(|word| !word.is_empty()).collect()
}

/// What is left of a query file.
type Words<'a> = Peekable<Copied<slice::Iter<'a, &'static str>>>;

impl NodePattern {
    /// `None` at the end of the file or of a list, whose bracket is then taken.
    fn read(words: &mut Words<'_>) -> Option<Self> {
        let forms = match words.next()? {
            ")" | "]" => return None,
            "[" => std::iter::from_fn(|| Self::read(words)).flat_map(|it| it.forms).collect(),
            "(" => vec![NodeForm::read(words)?],
            keyword => vec![NodeForm { kind: keyword.trim_matches('"'), demands: Vec::new() }],
        };
        let is_optional = words.next_if_eq(&"?").is_some();
        let capture = words.next_if(|word| word.starts_with('@')).map(|word| &word[1..]);
        Some(Self { forms, capture, is_optional })
    }

    /// Adds to `captures` only if it does.
    fn fits<'t>(&self, node: Node<'t>, source: &[u8], captures: &mut Captures<'t>) -> bool {
        let earlier = captures.len();
        let kind = node.kind();
        let is_of_kind =
            |form: &&NodeForm| form.kind == kind || form.kind == "_" && node.is_named();
        for form in self.forms.iter().filter(is_of_kind) {
            if form.is_met_by(node, source, captures) {
                captures.extend(self.capture.map(|name| (name, node)));
                return true;
            }
            captures.truncate(earlier);
        }
        false
    }
}

impl NodeForm {
    fn read(words: &mut Words<'_>) -> Option<Self> {
        let kind = words.next()?;
        let mut demands = Vec::new();
        while words.next_if_eq(&")").is_none() {
            demands.push(Demand::read(words)?);
        }
        Some(Self { kind, demands })
    }

    fn is_met_by<'t>(&self, node: Node<'t>, source: &[u8], captures: &mut Captures<'t>) -> bool {
        let mut children = (0..node.child_count()).filter_map(|index| node.child(index));
        self.demands.iter().all(|demand| match demand {
            Demand::Child(pattern) => {
                children.any(|child| pattern.fits(child, source, captures)) || pattern.is_optional
            }
            Demand::Field(name, pattern) => match node.child_by_field_name(name) {
                Some(child) => pattern.fits(child, source, captures),
                None => pattern.is_optional,
            },
            Demand::AnyOf { capture, texts } => captures
                .iter()
                .any(|(name, node)| name == capture && texts.contains(&text_of(*node, source))),
        })
    }
}

impl Demand {
    fn read(words: &mut Words<'_>) -> Option<Self> {
        if let Some(field) = words.next_if(|word| word.ends_with(':')) {
            return Some(Self::Field(field.trim_end_matches(':'), NodePattern::read(words)?));
        }
        if words.clone().nth(1) != Some("#any-of?") {
            return Some(Self::Child(NodePattern::read(words)?));
        }
        let capture = words.nth(2)?.trim_start_matches('@');
        let texts = words.take_while(|word| *word != ")").map(|word| word.trim_matches('"'));
        Some(Self::AnyOf { capture, texts: texts.collect() })
    }
}
