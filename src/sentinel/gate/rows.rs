//! Whether a table's row still says what it did, in a table of another shape.

use super::names::marks;
use super::strictness::{is_subsequence, literals};
use super::versions::TestVersions;
use crate::syntax::suite::{Term, TermList, TestClaim};

pub fn is_switched_off(old: &TestClaim, new: &TestClaim) -> bool {
    let is_off =
        |row: &TestClaim| marks(&row.expected).any(|it| matches!(it, "skip" | "skipif" | "xfail"));
    is_off(new) && !is_off(old) && is_subsequence(old.cells.iter(), new.cells.iter())
}

pub fn is_reshaped(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> bool {
    let is_kept = |(from, to): (&TermList, &TermList)| {
        // In a row of one cell, such as `"input": "output"`, the key is no field.
        from == to
            || old.cells.len() > 1 && is_relabelled(versions, from, to)
            || is_deferred(from, to)
            || is_widened(versions, from, to)
    };
    has_other_columns(versions, old, new)
        || old.cells.len() == new.cells.len()
            && old.cells != new.cells
            && old.cells.iter().zip(&new.cells).all(is_kept)
}

/// Whether a row only gained or lost cells that the whole table has gained or lost.
fn has_other_columns(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> bool {
    let [old_widths, new_widths] = versions.widths();
    // A field that the test knew already, such as `wantErr`, changes what the row means.
    let is_new_column = |cell: &TermList| match &cell[..] {
        [_, sign] if sign == ":" || sign == "=" => true,
        [field, sign, ..] if sign == ":" || sign == "=" => !versions.names()[0].uses(field),
        [.., wrapper] if wrapper == "param" => true,
        _ => !old_widths.contains(&new.cells.len()),
    };
    is_subsequence(old.cells.iter(), new.cells.iter())
        && new.cells.iter().filter(|cell| !old.cells.contains(cell)).all(is_new_column)
        || !new_widths.contains(&old.cells.len())
            && is_subsequence(new.cells.iter(), old.cells.iter())
}

/// Whether a cell's field has another name throughout the test.
fn is_relabelled(versions: &TestVersions<'_>, old: &[Term], new: &[Term]) -> bool {
    matches!((old, new), ([from, sign, ..], [to, ..])
        if (sign == ":" || sign == "=") && old[1..] == new[1..] && versions.is_rename(from, to))
}

/// Whether a cell became a function that returns it, or that hands it to its own argument.
fn is_deferred(old: &[Term], new: &[Term]) -> bool {
    let lead = new.strip_suffix(old).unwrap_or_default();
    match lead.iter().map(Term::as_str).collect::<Vec<_>>()[..] {
        ["=>" | "->" | "||"] | ["lambda", ":"] => true,
        [given, "=>" | "->", used, ".", _] | ["lambda", given, ":", used, ".", _] => given == used,
        _ => false,
    }
}

/// Whether a list that the test takes apart gained a value, and kept the others under their names.
fn is_widened(versions: &TestVersions<'_>, old: &[Term], new: &[Term]) -> bool {
    let named = |side: usize, cell| -> Option<Vec<_>> {
        let names = versions.names()[side].unpacked(literals(cell).count())?;
        Some(names.iter().copied().zip(literals(cell)).collect())
    };
    let both = named(0, old).zip(named(1, new));
    let Some((old, mut new)) = both.filter(|(old, new)| new.len() > old.len()) else {
        return false;
    };
    let was_named = |name| old.iter().any(|(known, _)| *known == name);
    let (kept, renamed): (Vec<_>, Vec<_>) =
        old.iter().partition(|(name, _)| new.iter().any(|(known, _)| known == name));
    let keeps_names = kept.iter().all(|pair| new.contains(pair));
    new.retain(|(name, _)| !was_named(*name));
    keeps_names && is_subsequence(renamed.iter().map(|it| it.1), new.iter().map(|it| it.1))
}
