//! What a file's tests claim, in one form for every language and framework.
//!
//! The tree says where tests are and which lines can run. Assertions are then read from tokens,
//! because that is all that a Rust macro holds, and because tokens do not see formatting.

mod assertions;
mod claim;
mod conditions;
pub mod files;
mod forms;
mod markers;
mod matchers;
mod outcomes;
mod outline;
mod reach;
mod tables;
mod tokens;

use std::collections::BTreeSet;

use foldhash::HashSet;
use tree_sitter::{Node, Tree};

pub use self::claim::{Claim, Strength, Term, Terms, is_literal, is_name};
pub use self::markers::{Marker, MarkerKind};
use self::outline::Site;
pub use self::reach::Reach;
use super::language::Language;
use super::reparse::edited_throughout;

/// A syntax error of more lines than this may have swallowed a test.
const FLAW_LIMIT: usize = 4;

/// The tests of a file that differ between two versions. Untouched ones are never read.
#[derive(Debug, Default)]
pub struct Revision {
    pub old: Vec<Unit>,
    pub new: Vec<Unit>,
    /// Whether anything changed outside the tests, in a file that holds both.
    pub changes_code: bool,
}

#[derive(Debug)]
pub struct Unit {
    pub role: Role,
    pub name: String,
    /// The names of the groups around it.
    pub scope: String,
    pub line: usize,
    pub text: String,
    /// Its own tokens, without those of the units inside it.
    pub terms: Terms,
    /// A hash of its terms without its name, so that a renamed test keeps it.
    pub shape: u64,
    pub assertions: Vec<Assertion>,
    /// Its own and those of the groups around it.
    pub markers: Vec<Marker>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Test,
    /// A file, class, module or `describe`.
    Group,
    Helper,
    /// Rust's `mod tests;`, which stands for the tests in another file.
    Module,
}

/// An assertion, or a row of a parameter table.
#[derive(Debug)]
pub struct Assertion {
    pub line: usize,
    pub text: String,
    /// The variables that hold what it expects, each as `name = value`.
    pub given: Vec<String>,
    pub claim: Claim,
    pub reach: Reach,
}

impl Revision {
    /// `None` if either version does not parse.
    pub fn read(path: &str, old: &str, new: &str) -> Option<Self> {
        let language = Language::of(path)?;
        let old_tree = language.parse(old.as_bytes(), None)?;
        let edited = edited_throughout(&old_tree, old.as_bytes(), new.as_bytes());
        let new_tree = language.parse(new.as_bytes(), Some(&edited))?;
        // A small flaw that the change left alone is a gap in the grammar, and spoils nothing else.
        if flawed_lines(&old_tree, old)? != flawed_lines(&new_tree, new)? {
            return None;
        }
        let before = outline::sites(path, language, &old_tree, old);
        let mut after = outline::sites(path, language, &new_tree, new);
        // A file that is gone leaves no group behind, to be missing each of its rows.
        after.retain(|_| !new.is_empty());
        Some(Self {
            old: units_not_in(&before, &after),
            new: units_not_in(&after, &before),
            changes_code: !outline::code(&before, old).eq(outline::code(&after, new)),
        })
    }
}

fn units_not_in(sites: &[Site<'_>], others: &[Site<'_>]) -> Vec<Unit> {
    let unchanged: HashSet<_> = others.iter().map(Site::identity).collect();
    sites.iter().filter(|site| !unchanged.contains(&site.identity())).map(Site::read).collect()
}

/// The lines with syntax errors, without white space. `None` if an error is not small.
fn flawed_lines(tree: &Tree, source: &str) -> Option<Vec<String>> {
    let (mut rows, mut pending) = (BTreeSet::new(), vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        let flawed: Vec<_> = node.children(&mut node.walk()).filter(Node::has_error).collect();
        if node.is_error() || node.has_error() && flawed.is_empty() {
            let span = node.start_position().row..node.end_position().row + 1;
            rows.extend((span.len() <= FLAW_LIMIT).then_some(span)?);
        } else {
            pending.extend(flawed);
        }
    }
    let lines = source.split('\n').enumerate().filter(|(row, _)| rows.contains(row));
    Some(lines.map(|(_, line)| line.split_whitespace().collect()).collect())
}
