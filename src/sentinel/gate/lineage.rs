//! Follows each committed test to its new version, wherever it went.

use super::matching::Matching;
use super::strictness::resemblance;
use super::text::parts;
use crate::model::gate::ChangedFile;
use crate::syntax::suite::{ChangedUnits, Unit, UnitRole};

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
