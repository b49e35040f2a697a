//! Whether an assertion still claims as much as it did.

use super::strictness::{
    asks_the_same, is_inverted, is_mirrored, is_one_of, is_still_a_success, is_subsequence,
    is_tautology, literals, names_the_same_header, resemblance, restated_emptiness, tightens,
    widens,
};
use super::versions::TestVersions;
use super::{rewrites, rows, snapshots};
use crate::model::gate::Check;
use crate::syntax::suite::{Strength, Term, TestClaim};

/// What is wrong with `new` taking the place of `old`, if anything.
pub fn objection(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> Option<Check> {
    let same_expected = versions.expects_the_same(old, new);
    let is_inlined = old.origin == new.subject || old.subject == new.origin;
    // An attribute or a `with` block does not say what throws.
    let is_implied = old.matcher == "throw" && (old.subject.is_empty() || new.subject.is_empty());
    let same_subject = is_inlined
        || is_implied
        || old.origin == new.origin
        || versions.same(&old.subject, &new.subject, |from, to| versions.is_rename(from, to));
    let changed =
        if old.matcher == "snapshot" { Check::ChangedSnapshot } else { Check::ChangedExpectation };
    if old.is_row() {
        if rows::is_switched_off(old, new) {
            return Some(Check::SkippedTest);
        }
        return (!same_expected && !rows::is_reshaped(versions, old, new)).then_some(changed);
    }
    if is_tautology(new) && !is_tautology(old) {
        return Some(Check::DisabledAssertion);
    }
    if old.subject == old.expected && new.subject == new.expected {
        return None;
    }
    if matches!(&versions.tables, [None, Some(table)] if table.generalises(old, new))
        || matches!(&versions.tables, [Some(table), _] if table.specialises(old, new))
        || is_one_of(new, old)
        || is_mirrored(old, new)
            && (old.expected == new.subject || !may_vary(versions, &new.subject))
        || is_still_a_success(old, new)
        || names_the_same_header(old, new)
        || same_subject && snapshots::pins_the_same(old, new)
    {
        return None;
    }
    if let Some([old, new]) = restated_emptiness(old, new) {
        let is_kept = versions.same(old, new, |from, to| versions.is_rename(from, to));
        return (!is_kept).then_some(changed);
    }
    if is_inverted(old, new, same_expected) {
        return Some(changed);
    }
    if rewrites::asks_another_way(old, new) {
        return Some(Check::RewrittenTest);
    }
    let is_related = same_subject
        || resemblance(&old.subject, &new.subject) > 0.0
        || old.subject == new.expected;
    let same_test = same_expected && old.matcher == new.matcher;
    if new.strength < old.strength && (!same_test || old.strength == Strength::Strict)
        || widens(old, new, same_expected)
    {
        return Some(if is_related { Check::LoosenedAssertion } else { changed });
    }
    if !same_test && !tightens(old, new) {
        return (!rewrites::follows_the_setup(versions, old, new)).then_some(changed);
    }
    // The call may follow the code's new signature, as long as it is asked the same thing.
    let follows_code = versions.evidence.code_changed
        && is_subsequence(literals(&old.subject), literals(&new.subject));
    let is_unwrapped = new.strength > old.strength && old.subject.starts_with(&new.subject);
    let is_kept = same_subject
        || asks_the_same(old, new)
        || follows_code
        || is_unwrapped
        || is_rerouted(versions, old, new)
        || rewrites::follows_the_setup(versions, old, new);
    (!is_kept).then_some(Check::ChangedExpectation)
}

/// Whether new terms are a variable that is given several values, of which we know only the last.
fn may_vary(versions: &TestVersions<'_>, terms: &[Term]) -> bool {
    matches!(terms, [name] if versions.names()[1].is_reassigned(name))
}

/// Whether the subject is only reached through a variable that the test has gained.
fn is_rerouted(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> bool {
    let [old_names, new_names] = versions.names();
    let is_fresh = |name: &Term| !old_names.uses(name) && new_names.binds(name);
    let replaces_holder =
        old.subject.first().zip(new.subject.first()).is_some_and(|(from, to)| {
            !new_names.uses(from) && old_names.binds(from) && is_fresh(to)
        });
    let names_an_input = old.subject.len() == new.subject.len()
        && old
            .subject
            .iter()
            .zip(&new.subject)
            .all(|(from, to)| from == to || is_fresh(to) && new.origin.contains(from));
    let mut unqualified = new.subject.clone();
    if let Some(index) = new.subject.windows(2).position(|it| is_fresh(&it[0]) && it[1] == ".") {
        unqualified.drain(index..index + 2);
    }
    names_an_input
        || unqualified == old.subject
        || replaces_holder && is_subsequence(literals(&new.subject), literals(&old.subject))
}
