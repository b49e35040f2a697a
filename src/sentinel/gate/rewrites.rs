//! Changes that keep a test's values but reach them another way.

use foldhash::HashSet;

use super::names::parts;
use super::strictness::{is_subsequence, literals};
use super::values;
use super::versions::TestVersions;
use crate::model::diff::shared_ends;
use crate::model::gate::{Check, GateFinding};
use crate::model::text::count;
use crate::syntax::suite::{Consequence, Term, TestClaim, Unit, is_literal, is_name};

/// From this many on, the rewritten tests of one file are one finding.
const SWEEP: usize = 3;
/// Words that two names may share and yet ask different things.
const COMMONPLACE: [&str; 8] = ["get", "is", "len", "of", "self", "str", "string", "to"];
/// Words in the name of a flag that a `catch` sets.
const CAUGHT: [&str; 5] = ["caught", "exception", "raised", "threw", "thrown"];
/// A typo is this many letters at most, in a text of at least that many bytes.
const TYPO_REACH: usize = 2;
const TYPO_FLOOR: usize = 12;

/// Whether `new` is `old`, asked of a test that is set up differently.
pub fn follows_the_setup(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> bool {
    let asks = |claim: &TestClaim, side: usize| -> HashSet<_> {
        let names = &versions.names()[side];
        let called = claim.origin.iter().chain(&claim.subject);
        let called = called.filter(|term| is_name(term) && !names.binds(term));
        called.flat_map(|it| parts(it)).filter(|part| !COMMONPLACE.contains(&&**part)).collect()
    };
    reads_another_variable(versions, old, new) && !asks(old, 0).is_disjoint(&asks(new, 1))
        || changed_text(old, new)
            .is_some_and(|texts| is_typo(texts) && is_resampled(versions, texts))
}

/// Whether `new` may be `old` with another variable, sample or constructor: only running it could tell.
pub fn may_be_the_same(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> bool {
    let is_constructed = || {
        let expected = values::plain(&new.expected, false);
        (&old.matcher, &old.subject) == (&new.matcher, &new.subject)
            && values::unbuilt(&expected) != expected
            && literals(&old.expected).eq(literals(&new.expected))
    };
    reads_another_variable(versions, old, new)
        || changed_text(old, new).is_some_and(|texts| is_resampled(versions, texts))
        || is_constructed()
}

/// Whether two questions about the same things get the same yes or no, as `get(k).is_none()` and
/// `!contains_key(k)` do.
pub fn asks_another_way(old: &TestClaim, new: &TestClaim) -> bool {
    let (was, is) = (operands(old), operands(new));
    answer(old).is_some_and(|it| answer(new) == Some(it))
        && (&old.matcher, &old.expected) != (&new.matcher, &new.expected)
        && old.subject != new.subject
        && was.len() > 1
        && was == is
}

/// Whether a claim says that something is there or that it is not, if that is all that it says.
fn answer(claim: &TestClaim) -> Option<bool> {
    match (&*claim.matcher, &*claim.expected.concat()) {
        ("==", "true") | ("!=", "null" | "undefined") | ("contains", _) => Some(true),
        ("==", "false" | "null" | "undefined") | ("not contains", _) => Some(false),
        _ => None,
    }
}

/// What a yes-or-no claim is about, without the methods that it asks through.
fn operands(claim: &TestClaim) -> Vec<&Term> {
    let sought = claim.expected.iter().filter(|_| claim.matcher.ends_with("contains"));
    let terms: Vec<_> = claim.subject.iter().chain(sought).collect();
    let is_member = |index: usize| index > 0 && terms[index - 1] == ".";
    let kept = (0..terms.len()).filter(|&index| !is_member(index)).map(|index| terms[index]);
    kept.filter(|term| is_name(term) || is_literal(term)).collect()
}

/// Whether the throw that `new` expects now holds the text that `old` looked for, as a pattern.
pub fn is_matched_on_throw(old: &TestClaim, new: &TestClaim) -> bool {
    let texts = |claim: &TestClaim| -> Vec<_> {
        let texts = claim.expected.iter().filter_map(|term| term.strip_prefix('"'));
        texts.map(|text| text.replace(['\\', '^', '$'], "")).collect()
    };
    new.matcher == "throw"
        && matches!(&*old.matcher, "==" | "contains" | "match")
        && matches!(&texts(old)[..], [text] if texts(new).iter().any(|it| it.contains(text)))
}

fn reads_another_variable(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> bool {
    if old.is_row() || (&old.matcher, &old.expected) != (&new.matcher, &new.expected) {
        return false;
    }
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

/// The expected text, old and new, if nothing else changed.
fn changed_text<'a>(old: &'a TestClaim, new: &'a TestClaim) -> Option<[&'a str; 2]> {
    let mut changes = old.expected.iter().zip(&new.expected).filter(|(from, to)| from != to);
    let (from, to) = changes.next()?;
    let is_alone = changes.next().is_none()
        && (&old.matcher, &old.subject, old.expected.len())
            == (&new.matcher, &new.subject, new.expected.len());
    is_alone.then_some([from.strip_prefix('"')?, to.strip_prefix('"')?])
}

/// Whether a text changed just so in the test's own setup.
fn is_resampled(versions: &TestVersions<'_>, [from, to]: [&str; 2]) -> bool {
    let uses = |unit: &Unit, text: &str| {
        let in_claims = unit.assertions.iter().flat_map(|it| &it.claim.expected);
        let has = |term: &&Term| term.contains(text);
        unit.terms.iter().filter(has).count() > in_claims.filter(has).count()
    };
    let TestVersions { old, new, .. } = versions;
    uses(old, from) && !uses(new, from) && !uses(old, to) && uses(new, to)
}

/// Whether a few plain letters changed. Digits, signs, case and accents are what samples are for.
fn is_typo([from, to]: [&str; 2]) -> bool {
    let (start, tail) = shared_ends(from.as_bytes(), to.as_bytes());
    let is_slip = |text: &str| {
        let changed = &text.as_bytes()[start..text.len() - tail];
        changed.len() <= TYPO_REACH
            && changed.iter().all(|it| it.is_ascii_lowercase() || *it == b'\'')
    };
    from.len() >= TYPO_FLOOR && is_slip(from) && is_slip(to)
}

/// Whether `test` hands the values of `old` to one of `helpers`, which makes such a claim.
pub fn is_delegated(old: &TestClaim, test: &Unit, helpers: &[&Unit]) -> bool {
    let makes_it = |helper: &&Unit| {
        let is_asked = |term: &Term| helper.terms.contains(term) || test.terms.contains(term);
        let claims_it = helper.assertions.iter().any(|it| {
            it.reach == Consequence::Always
                && it.claim.matcher == old.matcher
                && it.claim.strength >= old.strength
                && literals(&it.claim.expected).next().is_none()
        });
        claims_it && old.origin.iter().all(is_asked)
    };
    helpers.iter().any(makes_it)
        && literals(&old.expected).next().is_some()
        && literals(&old.subject)
            .chain(literals(&old.expected))
            .all(|value| test.terms.contains(value))
}

/// Whether the throw that `new` expects is what `old` found out by catching an error.
pub fn is_expected_beforehand(old: &TestClaim, new: &TestClaim) -> bool {
    let has_text = |part: &str| new.expected.iter().any(|term| term.contains(part));
    match (&*old.matcher, &old.expected[..]) {
        ("instanceof", class) => new.expected.starts_with(class),
        ("contains", [part]) => part.strip_prefix('"').is_some_and(has_text),
        ("==", [value]) if value == "true" => {
            matches!(&old.subject[..], [flag] if parts(flag).iter().any(|it| CAUGHT.contains(&&**it)))
        }
        _ => false,
    }
}

/// Tells a rewrite that sweeps through a file once.
pub fn gather(findings: &mut Vec<GateFinding>) {
    let mut rewritten: Vec<_> =
        findings.extract_if(.., |it| it.rule == Check::RewrittenTest).collect();
    rewritten.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    for in_file in rewritten.chunk_by(|a, b| a.path == b.path) {
        if in_file.len() < SWEEP {
            findings.extend_from_slice(in_file);
            continue;
        }
        let joined = |side: fn(&GateFinding) -> &str| {
            in_file.iter().map(side).collect::<Vec<_>>().join("\n")
        };
        let message = format!(
            "{} were rewritten, and may or may not check the same",
            count(in_file.len(), "test")
        );
        let GateFinding { rule, path, line, .. } = &in_file[0];
        findings.push(GateFinding::new(
            *rule,
            path,
            *line,
            &message,
            [&joined(|it| &it.old), &joined(|it| &it.new)],
        ));
    }
}
