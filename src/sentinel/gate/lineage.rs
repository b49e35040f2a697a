//! Follows each committed test to its new version, wherever it went.

use foldhash::{HashMap, HashSet};

use super::matching::Matching;
use super::names::parts;
use super::strictness::{literals, resemblance};
use super::values;
use crate::model::gate::ChangedFile;
use crate::syntax::suite::{ChangedUnits, Consequence, Unit, UnitRole, is_name};

/// From this [`kinship`] on, a new test has taken an old one's place.
pub const KINSHIP: f64 = 0.45;

#[derive(Clone, Copy)]
pub struct LocatedUnit<'a> {
    pub file: &'a ChangedFile,
    pub unit: &'a Unit,
}

pub fn follow<'a>(suites: &'a [(&ChangedFile, ChangedUnits)]) -> Matching<LocatedUnit<'a>> {
    let side = |pick: fn(&ChangedUnits) -> &Vec<Unit>| -> Vec<_> {
        suites
            .iter()
            .flat_map(|(file, revision)| {
                pick(revision).iter().map(|unit| LocatedUnit { file, unit })
            })
            .collect()
    };
    let mut units = Matching::new(side(|revision| &revision.old), side(|revision| &revision.new));
    units.by_key(|at| (&at.file.path, at.unit.role, &at.unit.scope, &at.unit.name, at.unit.shape));
    // A renamed test may leave its name to a new one.
    units.by_key(|at| (&at.file.path, at.unit.role, &at.unit.scope, at.unit.shape));
    units.by_key(|at| (&at.file.path, at.unit.role, &at.unit.scope, &at.unit.name));
    units.by_key(|at| (at.unit.role, &at.unit.name, at.unit.shape));
    units.by_key(|at| (at.unit.role, at.unit.shape));
    units.by_score(0.7, |old, new| {
        let same_name = !old.unit.name.is_empty() && old.unit.name == new.unit.name;
        let alike =
            || resemblance(&old.unit.terms, &new.unit.terms) + if same_name { 0.4 } else { 0.0 };
        if old.unit.role == new.unit.role { alike() } else { 0.0 }
    });
    units.by_key(|at| (&at.file.path, at.unit.role, skeleton(at.unit)));
    units.by_score(KINSHIP, |old, new| match kinship(old, new) {
        score if score >= KINSHIP && keeps_the_values(old.unit, new.unit) => score,
        _ => 0.0,
    });
    units
}

/// How alike two tests of one file are, in name and in content, from 0 to 1.
pub fn kinship(old: LocatedUnit<'_>, new: LocatedUnit<'_>) -> f64 {
    match (old.unit.role, new.unit.role) {
        (UnitRole::Test, UnitRole::Test) if old.file.path == new.file.path => {
            let names = resemblance(&parts(&old.unit.name), &parts(&new.unit.name));
            names.min(resemblance(&old.unit.terms, &new.unit.terms))
        }
        _ => 0.0,
    }
}

/// Whether `new` holds every value that `old` asserted with, and asserts as surely and as exactly.
fn keeps_the_values(old: &Unit, new: &Unit) -> bool {
    let terms: HashSet<_> = new.terms.iter().collect();
    let sure = new.assertions.iter().filter(|it| it.reach == Consequence::Always);
    let kinds: HashSet<_> = sure.map(|it| (&it.claim.matcher, &it.claim.tolerance)).collect();
    let claims = || old.assertions.iter().map(|it| &it.claim);
    let mut values =
        claims().flat_map(|it| literals(&it.origin).chain(literals(&it.expected))).peekable();
    values.peek().is_some()
        && values.all(|value| terms.contains(value))
        && new.assertions.len() >= old.assertions.len()
        && claims().all(|it| kinds.contains(&(&it.matcher, &it.tolerance)))
}

#[derive(PartialEq, Eq, Hash)]
enum SkeletonTerm<'a> {
    /// A name, by the order in which names first appear.
    Name(usize),
    Other(&'a str),
}

/// What is left of a test when its title and all its names may have changed.
fn skeleton(unit: &Unit) -> Vec<SkeletonTerm<'_>> {
    let mut numbers = HashMap::default();
    let mut terms = values::unbuilt(&values::plain(&unit.terms, false));
    // A title with `${…}` in it is not quite its term.
    let title = terms.iter().take(4).position(|term| term.starts_with('"'));
    if let Some(title) = title.filter(|_| !unit.terms.contains(&unit.name.as_str().into())) {
        terms.remove(title);
    }
    let bone = |term| {
        let next = numbers.len();
        match is_name(term) {
            true => SkeletonTerm::Name(*numbers.entry(term).or_insert(next)),
            false => SkeletonTerm::Other(term),
        }
    };
    terms.into_iter().map(bone).collect()
}
