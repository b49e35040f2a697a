//! What a file's tests claim, in one form for every language and framework.
//!
//! The tree says where tests are and which lines can run. Assertions are then read from tokens,
//! because that is all that a Rust macro holds, and because tokens do not see formatting.

mod assertions;
mod claim;
pub mod files;
mod markers;
mod outline;
mod tables;
mod tokens;

use std::collections::HashSet;

use tree_sitter::Tree;

pub use self::claim::{Claim, Strength, Terms, is_literal, is_name};
pub use self::markers::{Marker, MarkerKind};
use self::outline::Site;
pub use self::tokens::Reach;
use super::language::Language;
use super::symbols::edited;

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
        let parse = |source: &str, edited_tree: Option<&Tree>| {
            let tree = language.parse(source.as_bytes(), edited_tree)?;
            (!tree.root_node().has_error()).then_some(tree)
        };
        let old_tree = parse(old, None)?;
        let new_tree = parse(new, Some(&edited(&old_tree, old.as_bytes(), new.as_bytes())))?;
        let before = outline::sites(path, language, &old_tree, old);
        let after = outline::sites(path, language, &new_tree, new);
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
