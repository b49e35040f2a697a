//! A test whose checks have become the rows of a table.

use foldhash::HashSet;

use super::values::{is_blank, is_implied, literals};
use super::versions::TestVersions;
use crate::syntax::suite::{Assertion, TestClaim};

pub struct NewTable {
    /// What its rows write out that a matcher such as `isEmpty` or `assertTrue` can leave unsaid.
    implied: HashSet<String>,
}

impl NewTable {
    /// `None` unless the test has gained both rows and a check that may read them.
    pub fn among(gained: &[&Assertion]) -> Option<Self> {
        let claims = || gained.iter().map(|new| &new.claim);
        let rows = claims().filter(|claim| claim.is_row()).map(|row| &row.expected);
        let runs = rows.flat_map(|row| row.windows(1).chain(row.windows(2)));
        (claims().any(TestClaim::is_row) && claims().any(takes_a_column)).then(|| Self {
            implied: runs.map(|run| run.concat()).filter(|it| is_implied(it)).collect(),
        })
    }

    /// Whether a claim that went may be one of its rows.
    pub fn may_hold(&self, old: &TestClaim, versions: &TestVersions<'_>) -> bool {
        let has_its_outcome = match &*old.expected.concat() {
            verdict @ ("true" | "false") => self.implied.contains(verdict),
            value => !is_blank(value) || self.implied.iter().any(|it| is_blank(it)),
        };
        // What all rows have in common may stay where it was.
        let mut varying = old.clone();
        varying.origin.retain(|term| !versions.uses(1, term));
        has_its_outcome && versions.gains.has_the_values_of(&varying)
    }
}

/// Whether what a claim expects may come from a table.
pub fn takes_a_column(claim: &TestClaim) -> bool {
    !claim.is_row() && !claim.expected.is_empty() && literals(&claim.expected).next().is_none()
}
