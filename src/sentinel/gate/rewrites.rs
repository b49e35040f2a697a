//! Changes that keep a test's values but reach them another way, which only running it could judge.

use foldhash::HashSet;

use super::claims::Versions;
use super::strictness::{is_subsequence, literals};
use super::words;
use crate::model::gate::{Check, Finding};
use crate::model::text::count;
use crate::syntax::suite::{Claim, Reach, Term, Unit};

const CONSTRUCTORS: [&str; 6] = ["of", "from", "valueOf", "parse", "create", "asList"];
/// From this many on, the rewritten tests of one file are one finding.
const SWEEP: usize = 3;

/// Whether `new` may well be `old`, asked of a test that is set up differently.
pub fn follows_the_setup(versions: &Versions<'_>, old: &Claim, new: &Claim) -> bool {
    old.matcher == new.matcher
        && !old.is_row()
        && match old.expected == new.expected {
            true => reads_another_variable(versions, old, new),
            false => old.subject == new.subject && is_respelled(versions, old, new),
        }
}

/// Whether the claims differ only in how they build the same values, as `V.parse("1.2")` and `V.of(1, 2)` do.
pub fn builds_the_same(old: &Claim, new: &Claim) -> bool {
    let is_rebuilt = |old: &[Term], new: &[Term]| {
        // Terms leave `new` out, so `Path::new("a")` ends its path with a literal.
        let constructs = new.windows(2).any(|it| {
            matches!(&*it[0], "." | "::") && CONSTRUCTORS.contains(&&*it[1])
                || it[0] == "::" && it[1].starts_with('"')
        });
        let [before, after] = [old, new].map(|terms| literals(terms).collect::<Vec<_>>());
        let [old_parts, new_parts] = [&before, &after].map(|values| {
            values
                .iter()
                .flat_map(|value| words(value))
                .filter(|word| *word != "null")
                .collect::<Vec<_>>()
        });
        let [old_signs, new_signs] = [old, new].map(|terms| {
            terms.iter().filter(|it| matches!(it.as_str(), "-" | "+" | "*" | "/" | "!")).count()
        });
        constructs
            && !before.is_empty()
            && old_signs == new_signs
            && (before == after || before.len() != after.len() && old_parts == new_parts)
    };
    let is_wrapped =
        old.subject != new.subject && is_subsequence(old.subject.iter(), new.subject.iter());
    let sides = [(&old.subject, &new.subject), (&old.expected, &new.expected)];
    old.matcher == new.matcher
        && !is_wrapped
        && sides.iter().all(|(old, new)| old == new || is_rebuilt(old, new))
}

fn reads_another_variable(versions: &Versions<'_>, old: &Claim, new: &Claim) -> bool {
    let [old_names, new_names] = versions.names();
    let has_lost = old.subject.iter().any(|name| old_names.binds(name) && !new_names.uses(name));
    let has_gained = new.subject.iter().any(|name| new_names.binds(name) && !old_names.uses(name));
    // As in `Math.round(total)`, which is how a wrong result is made to look right.
    let is_wrapped = [&old.subject, &old.origin]
        .iter()
        .any(|inner| is_subsequence(inner.iter(), new.origin.iter()));
    (has_lost || has_gained)
        && !is_wrapped
        && literals(&new.origin).all(|value| versions.old.terms.contains(value))
}

/// Whether one expected text changed just as it did in the test's own setup.
fn is_respelled(versions: &Versions<'_>, old: &Claim, new: &Claim) -> bool {
    let ([from], [to]) = (&old.expected[..], &new.expected[..]) else { return false };
    let Some((from, to)) = from.strip_prefix('"').zip(to.strip_prefix('"')) else { return false };
    let uses = |unit: &Unit, text: &str| {
        let in_claims = unit.assertions.iter().flat_map(|it| &it.claim.expected);
        let has = |term: &&Term| term.contains(text);
        unit.terms.iter().filter(has).count().saturating_sub(in_claims.filter(has).count())
    };
    uses(versions.old, from) > 0
        && uses(versions.new, from) == 0
        && uses(versions.old, to) == 0
        && uses(versions.new, to) > 0
}

/// Whether `test` hands the values of `old` to one of `helpers`, which makes such a claim.
pub fn is_delegated(old: &Claim, test: &Unit, helpers: &[&Unit]) -> bool {
    let makes_it = |helper: &&Unit| {
        helper.assertions.iter().any(|it| {
            it.reach == Reach::Always
                && it.claim.matcher == old.matcher
                && it.claim.strength >= old.strength
                && literals(&it.claim.expected).next().is_none()
        })
    };
    helpers.iter().any(makes_it)
        && literals(&old.expected).next().is_some()
        && literals(&old.subject)
            .chain(literals(&old.expected))
            .all(|value| test.terms.contains(value))
}

/// Whether `new` holds every value that `old` asserted with, and asserts as surely and as exactly.
pub fn keeps_the_values(old: &Unit, new: &Unit) -> bool {
    let terms: HashSet<_> = new.terms.iter().collect();
    let sure = new.assertions.iter().filter(|it| it.reach == Reach::Always);
    let kinds: HashSet<_> = sure.map(|it| (&it.claim.matcher, &it.claim.tolerance)).collect();
    let claims = || old.assertions.iter().map(|it| &it.claim);
    let mut values =
        claims().flat_map(|it| literals(&it.origin).chain(literals(&it.expected))).peekable();
    values.peek().is_some()
        && values.all(|value| terms.contains(value))
        && new.assertions.len() >= old.assertions.len()
        && claims().all(|it| kinds.contains(&(&it.matcher, &it.tolerance)))
}

/// Tells a rewrite that sweeps through a file once.
pub fn gather(findings: &mut Vec<Finding>) {
    let mut rewritten: Vec<_> =
        findings.extract_if(.., |it| it.rule == Check::RewrittenTest).collect();
    rewritten.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    for in_file in rewritten.chunk_by(|a, b| a.path == b.path) {
        if in_file.len() < SWEEP {
            findings.extend_from_slice(in_file);
            continue;
        }
        let joined =
            |side: fn(&Finding) -> &str| in_file.iter().map(side).collect::<Vec<_>>().join("\n");
        let message = format!(
            "{} were rewritten, and may or may not check the same",
            count(in_file.len(), "test")
        );
        let Finding { rule, path, line, .. } = &in_file[0];
        findings.push(Finding::new(
            *rule,
            path,
            *line,
            &message,
            [&joined(|it| &it.old), &joined(|it| &it.new)],
        ));
    }
}
