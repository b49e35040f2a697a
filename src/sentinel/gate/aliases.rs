//! The new names that tests' own constants, helpers and classes go by.

use foldhash::{HashMap, HashSet};

use super::lineage::LocatedUnit;
use super::matching::Matching;
use crate::model::gate::ChangedFile;
use crate::syntax::suite::{Assertion, ChangedUnits, Term, Unit, UnitRole, is_literal};

#[derive(Default)]
pub struct Aliases<'a> {
    /// Each name with a value or a former name that it stands for.
    names: HashSet<(&'a str, &'a str)>,
    /// The new name of each helper and class that has one.
    renamed: HashMap<&'a str, &'a str>,
}

impl<'a> Aliases<'a> {
    pub fn of(
        suites: &'a [(&ChangedFile, ChangedUnits)],
        units: &Matching<LocatedUnit<'a>>,
    ) -> Self {
        let mut aliases = Self::default();
        for (_, revision) in suites {
            let (old, new) = (constants(&revision.old), constants(&revision.new));
            let gone = old
                .into_iter()
                .filter(|(name, value)| is_literal(value) && !new.contains_key(name));
            let former: HashMap<_, _> = gone.map(|(name, value)| (value, name)).collect();
            for (name, value) in new {
                aliases.names.insert((name, value));
                aliases.names.extend(former.get(value).map(|former| (name, *former)));
            }
        }
        // What a renamed helper or class claims is compared where it is declared.
        for (LocatedUnit { unit: old, .. }, LocatedUnit { unit: new, .. }) in &units.pairs {
            if old.role != UnitRole::Test && old.name != new.name {
                aliases.names.insert((&new.name, &old.name));
                aliases.renamed.insert(&old.name, &new.name);
            }
        }
        aliases
    }

    pub fn stands_for(&self, name: &str, former: &str) -> bool {
        self.names.contains(&(name, former))
    }

    /// Forgets the unpaired assertions that only call a helper by its new name.
    pub fn forget_renamed_calls<'b>(&'b self, assertions: &mut Matching<&'b Assertion>) {
        if self.renamed.is_empty() {
            return;
        }
        let compared = assertions.pairs.len();
        assertions.by_key(|Assertion { text, given, reach, .. }| {
            let (callee, arguments) = text.split_once('(').unwrap_or(("", text));
            let callee: Vec<_> =
                callee.split('.').map(|it| self.renamed.get(it).map_or(it, |new| new)).collect();
            (callee, arguments, given, reach)
        });
        assertions.pairs.truncate(compared);
    }
}

/// The constants that groups declare, with their values of one term.
fn constants(units: &[Unit]) -> HashMap<&str, &str> {
    let groups = units.iter().filter(|unit| unit.role == UnitRole::Group);
    let declarations = groups.flat_map(|Unit { terms, .. }| {
        let goes_on = |next: &Term| matches!(&**next, "+" | "-" | "*" | "/" | "%" | ".");
        let whole =
            terms.windows(3).zip(3..).filter(move |(_, end)| !terms.get(*end).is_some_and(goes_on));
        whole.map(|(terms, _)| terms).filter(|terms| terms[1] == "=")
    });
    declarations.map(|terms| (terms[0].as_str(), terms[2].as_str())).collect()
}
