//! Finds the tests that differ between two versions of a file.

use std::collections::BTreeSet;

use foldhash::HashSet;
use tree_sitter::{Node, Tree};

use super::gap::ReadingGap;
use super::outline::{self, UnitSite};
use super::unit::Unit;
use crate::model::change::is_text;
use crate::syntax::language::Language;
use crate::syntax::reparse::edited_throughout;

/// A syntax error of more lines than this may have swallowed a test.
const FLAW_LIMIT: usize = 4;

/// The tests of a file that differ between two versions. Untouched ones are never read.
#[derive(Debug, Default)]
pub struct ChangedUnits {
    pub old: Vec<Unit>,
    pub new: Vec<Unit>,
    /// Whether anything changed outside the tests, in a file that holds both.
    pub changes_code: bool,
}

impl ChangedUnits {
    pub fn read(path: &str, old: &str, new: &str) -> Result<Self, ReadingGap> {
        let language = Language::of(path).ok_or(ReadingGap::Unparsable)?;
        let family = language.family.ok_or(ReadingGap::Unparsable)?;
        let versions = [old.as_bytes(), new.as_bytes()];
        if !versions.into_iter().all(is_text) {
            return Err(ReadingGap::of_bytes(versions));
        }
        let old_tree = language.parse(old.as_bytes(), None).ok_or(ReadingGap::TooSlow)?;
        let edited = edited_throughout(&old_tree, old.as_bytes(), new.as_bytes());
        let new_tree = language.parse(new.as_bytes(), Some(&edited)).ok_or(ReadingGap::TooSlow)?;
        // A small flaw that the change left alone is a gap in the grammar, and spoils nothing else.
        let flaws = flawed_lines(&old_tree, old);
        if flaws.is_none() || flaws != flawed_lines(&new_tree, new) {
            return Err(ReadingGap::Unparsable);
        }
        let before = outline::sites(path, family, &old_tree, old)?;
        let after = outline::sites(path, family, &new_tree, new)?;
        Ok(Self {
            old: units_not_in(&before, &after),
            new: units_not_in(&after, &before),
            changes_code: !outline::code(&before, old).eq(outline::code(&after, new)),
        })
    }

    /// Says so if something changed where it was not read.
    pub fn gap(&self) -> Option<ReadingGap> {
        let [old, new] =
            [&self.old, &self.new].map(|units| units.iter().flat_map(|it| &it.too_deep));
        old.ne(new).then_some(ReadingGap::TooDeep)
    }
}

fn units_not_in(sites: &[UnitSite<'_>], others: &[UnitSite<'_>]) -> Vec<Unit> {
    let unchanged: HashSet<_> = others.iter().map(UnitSite::identity).collect();
    sites.iter().filter(|site| !unchanged.contains(&site.identity())).map(UnitSite::read).collect()
}

/// The lines with syntax errors, without white space. `None` if an error is not small.
fn flawed_lines(tree: &Tree, source: &str) -> Option<Vec<String>> {
    let mut rows = BTreeSet::new();
    let mut pending = vec![tree.root_node()];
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
