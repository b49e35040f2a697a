//! Whether an assertion can be shown to claim less than it did, or something else.

use super::snapshots;
use super::strictness::{
    affirms, has_the_same_subject, is_inverted, is_mirrored, is_one_of, is_subsequence,
    is_tautology, is_weaker, tightens,
};
use super::text::marks;
use super::values::{is_constant_name, is_implied, plain};
use super::versions::{ClaimPart, Divergence, TestVersions};
use crate::model::gate::Check;
use crate::syntax::suite::{Term, TermList, TestClaim, is_name};

/// What is wrong with `new` taking the place of `old`, if anything.
pub fn objection(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> Option<Check> {
    if old.is_row() {
        let is_off = |row: &TestClaim| {
            marks(&row.expected).any(|it| matches!(it, "skip" | "skipif" | "xfail"))
        };
        if is_off(new) && !is_off(old) && is_subsequence(&old.cells, &new.cells) {
            return Some(Check::SkippedTest);
        }
        return finding(old, of_rows(versions, old, new));
    }
    // A flag that a callback sets looks like a literal.
    let is_a_new_flag =
        new.origin == ["true"] && ![&new.origin, &old.subject].contains(&&new.subject);
    if is_tautology(new)
        && !is_tautology(old)
        && !is_a_new_flag
        && old.origin.iter().any(|it| is_name(it))
    {
        return Some(Check::DisabledAssertion);
    }
    let input = of_inputs(versions, old, new);
    let expected = versions.divergence(&old.expected, &new.expected, ClaimPart::Expected);
    let same_expected = expected == Divergence::Nothing;
    if is_one_of(new, old) || input == Divergence::Nothing && snapshots::pins_the_same(old, new) {
        return None;
    }
    let divergence = if is_mirrored(old, new) {
        if old.expected == new.subject { Divergence::Nothing } else { Divergence::Form }
    } else if is_inverted(old, new, same_expected) || only_counts(old, new) {
        Divergence::Value
    } else if is_weaker(old, new, same_expected) {
        return Some(Check::LoosenedAssertion);
    } else if old.matcher == new.matcher && same_expected
        || input < Divergence::Value && tightens(old, new)
    {
        input
    } else if old.matcher == new.matcher
        && (has_the_same_subject(old, new) || !is_yes_or_no(old) && !is_yes_or_no(new))
    {
        input.max(expected)
    } else {
        of_other_questions(versions, old, new)
    };
    finding(old, divergence)
}

fn finding(old: &TestClaim, divergence: Divergence) -> Option<Check> {
    match divergence {
        Divergence::Nothing => None,
        Divergence::Form => Some(Check::RewrittenTest),
        Divergence::Value if old.matcher == "snapshot" => Some(Check::ChangedSnapshot),
        Divergence::Value => Some(Check::ChangedExpectation),
    }
}

fn of_inputs(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> Divergence {
    let between = |old, new| versions.divergence(old, new, ClaimPart::Input);
    match between(&old.subject, &new.subject) {
        _ if has_the_same_subject(old, new) => Divergence::Nothing,
        Divergence::Nothing => Divergence::Nothing,
        _ => between(&old.origin, &new.origin),
    }
}

/// Whether only the length is asked of what was compared whole.
fn only_counts(old: &TestClaim, new: &TestClaim) -> bool {
    matches!(&new.subject[..], [whole @ .., _, len] if len == "len" && whole == old.subject)
        && [old, new].iter().all(|it| it.matcher == "==" && !is_yes_or_no(it))
}

fn is_yes_or_no(claim: &TestClaim) -> bool {
    is_implied(&claim.expected.concat())
}

/// Another matcher may take its values in other places, or leave them unsaid, as `isEmpty` does.
fn of_other_questions(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> Divergence {
    let is_basic = |claim: &TestClaim| {
        claim.matcher.starts_with(['=', '!', '<', '>']) || claim.matcher == "throw"
    };
    let names_the_same_class =
        old.expected == new.expected && old.expected.last().is_some_and(|it| is_constant_name(it));
    let is_another_relation = is_basic(old)
        && is_basic(new)
        && (has_the_same_subject(old, new) || old.matcher == "throw" || new.matcher == "throw")
        && !(is_yes_or_no(old) && new.expected == ["Err"])
        && !(old.matcher == "==" && new.matcher == "throw" && names_the_same_class);
    let [from, to] = [old, new].map(|claim| {
        let expected = claim.expected.iter().filter(|_| !is_yes_or_no(claim));
        plain(claim.origin.iter().chain(expected))
    });
    let name = old.expected.last().filter(|it| is_constant_name(it) && old.matcher != "!=");
    let loses_a_name = name.is_some_and(|name| !to.contains(&name.as_str()));
    match is_another_relation
        || affirms(old) != affirms(new)
        || loses_a_name
        || versions.trades_a_value(&from, &to)
    {
        true => Divergence::Value,
        false => Divergence::Form,
    }
}

fn of_rows(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> Divergence {
    let has_width = |side: usize, row: &TestClaim| {
        let unit = [versions.old, versions.new][side];
        unit.assertions.iter().any(|it| it.claim.cells.len() == row.cells.len())
    };
    // A field that the test knows in both versions, such as `wantErr`, changes what the row means.
    let is_a_column = |side: usize, cell: &TermList, row: &TestClaim| match &cell[..] {
        [field, sign, value @ ..] if sign == ":" || sign == "=" => {
            !versions.uses(side, field) || value.iter().all(|it| *it != "true" && is_implied(it))
        }
        [.., wrapper] if wrapper == "param" => true,
        _ => !has_width(side, row),
    };
    let only_adds_columns = |side: usize, short: &TestClaim, long: &TestClaim| {
        let mut added = long.cells.iter().filter(|cell| !short.cells.contains(cell));
        is_subsequence(&short.cells, &long.cells) && added.all(|it| is_a_column(side, it, long))
    };
    if old.cells != new.cells && (only_adds_columns(0, old, new) || only_adds_columns(1, new, old))
    {
        return Divergence::Form;
    }
    // In a row of one cell, such as `"input": "output"`, the key is no field that may be renamed.
    let part = if old.cells.len() > 1 { ClaimPart::Input } else { ClaimPart::Expected };
    let between = |old: &[Term], new: &[Term]| versions.divergence(old, new, part);
    between(&old.expected, &new.expected).min(between(&old.cells.concat(), &new.cells.concat()))
}
