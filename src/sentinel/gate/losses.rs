//! What one test claimed and no longer does.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::claims;
use super::gains::{is_comment, key, new_lines};
use super::matching::Matching;
use super::strictness::{is_idle, likeness, may_imply};
use super::table::{NewTable, takes_a_column};
use super::text::words;
use super::versions::TestVersions;
use crate::model::gate::{Check, GateFinding};
use crate::model::text::count;
use crate::syntax::suite::{Assertion, Consequence, TestClaim, Unit, UnitRole, is_name};

/// From this many on, the losses of one restructuring are one finding.
const BULK: usize = 3;
/// From this likeness on, one claim may be a changed version of another.
const ALIKE: f64 = 0.3;

pub fn same_assertions<'a>(old: &'a Unit, new: &'a Unit) -> Matching<&'a Assertion> {
    let mut assertions =
        Matching::new(old.assertions.iter().collect(), new.assertions.iter().collect());
    assertions.by_key(|assertion| (key(assertion), assertion.reach));
    assertions.by_key(key);
    assertions
}

struct Loss {
    rule: Check,
    what: String,
    line: usize,
    old: String,
    new: String,
}

/// `assertions` are those of the two versions, with the equal ones paired.
pub fn find<'a>(
    versions: &TestVersions<'a>,
    [old_path, path]: [&str; 2],
    mut assertions: Matching<&'a Assertion>,
) -> Vec<GateFinding> {
    let test = versions.new;
    // A test that gains rows or branches may well make an old check in one of them only.
    let has_new_cases = (assertions.new.iter()).any(|new| {
        new.claim.is_row() || new.reach == Consequence::Conditional && !is_idle(&new.claim)
    });
    let table = NewTable::among(&assertions.new);
    let may_be_a_row = |old| table.as_ref().is_some_and(|it| it.may_hold(old, versions));
    pair_changed(versions, &mut assertions);
    let Matching { pairs, old: lost, new: gained } = assertions;

    // One statement may make several claims, and its removal is reported once.
    let (mut losses, mut reported) = (Vec::new(), HashSet::default());
    for (old, new) in pairs {
        let Some(mut loss) = changed(versions, old, new, has_new_cases) else { continue };
        if loss.rule.can_follow_code() && takes_a_column(&new.claim) && may_be_a_row(&old.claim) {
            loss.rule = Check::RewrittenTest;
        }
        reported.extend((loss.rule != Check::RewrittenTest).then_some((old.line, &old.text)));
        losses.push(loss);
    }
    let removals = LazyCell::new(|| Removals::of(versions));
    for old in lost {
        let mut loss = removals.explain(old);
        let may_live_on = || {
            versions.gains.may_include(&old.claim)
                || may_be_a_row(&old.claim)
                || removals.is_said_by_another(old)
        };
        if loss.new.is_empty() && may_live_on() {
            loss.rule = Check::RewrittenTest;
        } else if !reported.insert((old.line, &old.text)) {
            continue;
        }
        // Its old line would mean nothing in another file.
        losses.push(Loss { line: if old_path == path { old.line } else { test.line }, ..loss });
    }

    gather(&mut losses, 1, &[Check::RewrittenTest], |_| {
        "a rewrite may or may not check the same".to_owned()
    });
    if !gained.is_empty() {
        gather(&mut losses, BULK, &[Check::RemovedAssertion, Check::RemovedRow], |number| {
            format!("{} made way for others", count(number, "check"))
        });
    }
    let place = if test.name.is_empty() { String::new() } else { format!(" in `{}`", test.name) };
    let finding = |Loss { rule, what, line, old, new }| {
        GateFinding::new(rule, path, line, &format!("{what}{place}"), [&old, &new])
            .of_test(&test.name)
            .within(&test.scope)
    };
    losses.into_iter().map(finding).collect()
}

/// Forgets what has only moved, and pairs the rest with what took its place.
fn pair_changed<'a>(versions: &TestVersions<'a>, assertions: &mut Matching<&'a Assertion>) {
    let gains = versions.gains;
    let Matching { pairs, old: lost, new: gained } = assertions;
    let own = LazyCell::new(|| gained.iter().map(|new| key(new)).collect::<HashSet<_>>());
    let rows = LazyCell::new(|| pairs.iter().map(|(old, _)| &old.text).collect::<HashSet<_>>());
    lost.retain(|old| {
        let has_moved = gains.includes(old) && !own.contains(&key(old));
        let was_twice = old.claim.is_row() && rows.contains(&old.text);
        // A `fail()` says nothing of what replaces it.
        let is_restated =
            old.claim.is_failure() && gained.iter().any(|new| !new.claim.is_failure());
        let was_checking = old.reach < Consequence::Swallowed && !is_idle(&old.claim);
        was_checking && !has_moved && !was_twice && !is_restated
    });
    gained.retain(|new| !new.claim.is_failure());
    assertions.by_score(ALIKE, |old, new| affinity(versions, &old.claim, &new.claim));
    assertions.old.retain(|old| !old.claim.is_constant());
    if let ([old], [new]) = (&assertions.old[..], &assertions.new[..])
        && old.claim.is_row() == new.claim.is_row()
        && !new.claim.is_constant()
        && (old.claim.matcher == new.claim.matcher || !gains.may_include(&old.claim))
    {
        assertions.by_key(|_| ());
    }
}

/// How surely `new` took the place of `old`: by asking the same, then by claiming as much.
fn affinity(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> f64 {
    let score = likeness(old, new);
    // Otherwise a new assertion that expects the old value would hide the one that changed.
    let asks_the_same = !old.origin.is_empty() && old.origin == new.origin;
    let may_be_kept = score >= ALIKE || old.matcher == new.matcher && old.expected == new.expected;
    let keeping = match may_be_kept.then(|| claims::objection(versions, old, new)) {
        Some(None) => 1.0,
        Some(Some(Check::RewrittenTest)) => 0.5,
        _ => 0.0,
    };
    let closeness = if old.matcher == new.matcher { 3.0 } else { 2.0 };
    score + keeping + if asks_the_same { closeness } else { 0.0 }
}

fn changed(
    versions: &TestVersions<'_>,
    old: &Assertion,
    new: &Assertion,
    has_new_cases: bool,
) -> Option<Loss> {
    let objection = if old.claim == new.claim {
        None
    } else {
        claims::objection(versions, &old.claim, &new.claim)
    };
    let fell_to =
        (new.reach > old.reach && old.reach < Consequence::Swallowed).then_some(new.reach);
    let disabled = |what| (Check::DisabledAssertion, what);
    let (rule, what) = match (fell_to, objection) {
        (Some(Consequence::Never), _) => disabled("an assertion can no longer be reached"),
        (Some(Consequence::Swallowed), _) => disabled("an assertion's failure is now swallowed"),
        (Some(Consequence::Unawaited), _) => disabled("an assertion is no longer awaited"),
        (_, Some(Check::DisabledAssertion)) => disabled("an assertion can no longer fail"),
        (_, Some(rule @ Check::LoosenedAssertion)) => {
            (rule, "an assertion accepts more than it did")
        }
        (Some(_), None | Some(Check::RewrittenTest)) if has_new_cases => (Check::RewrittenTest, ""),
        (Some(_), _) if !has_new_cases && !new.claim.is_row() && !new.claim.is_failure() => {
            disabled("an assertion now runs only on a condition")
        }
        (_, Some(rule @ Check::ChangedSnapshot)) => (rule, "an inline snapshot changed"),
        (_, Some(rule @ Check::SkippedTest)) => {
            (rule, "a table row is now skipped or allowed to fail")
        }
        (_, Some(rule)) if old.claim.is_row() => (rule, "a table row changed"),
        (_, Some(rule)) if old.claim.expected == new.claim.expected => {
            (rule, "an assertion checks something else")
        }
        (_, Some(rule)) => (rule, "an expected value changed"),
        (_, None) => return None,
    };
    let [old_text, new_text] = [old, new].map(|side| match side.given.join(", ") {
        given if given.is_empty() || old.given == new.given => side.text.clone(),
        given => format!("{}, where {given}", side.text),
    });

    Some(Loss { rule, what: what.to_owned(), line: new.line, old: old_text, new: new_text })
}

/// What tells how a test's assertions went.
struct Removals<'a> {
    is_emptied: bool,
    new_comments: Vec<&'a str>,
    /// What the newly written assertions claim, of those that always run.
    new_claims: Vec<&'a TestClaim>,
    /// The old assertions whose text is still there, each with the line that came after it.
    kept: HashSet<(&'a String, usize)>,
}

impl<'a> Removals<'a> {
    fn of(&TestVersions { old, new, .. }: &TestVersions<'a>) -> Self {
        let known: HashSet<_> = old.terms.iter().collect();
        let is_emptied = new.role == UnitRole::Test
            && new.assertions.is_empty()
            && new.terms.iter().all(|term| {
                !is_name(term) || term == "pass" || *term == new.name || known.contains(term)
            });
        let comments = new_lines(&old.text, &new.text).filter(|line| is_comment(line));
        let [texts, new_texts] =
            [old, new].map(|it| it.assertions.iter().map(|it| &it.text).collect::<HashSet<_>>());
        let kept = old.assertions.iter().filter(|it| new_texts.contains(&it.text));
        let kept = kept.map(|it| (&it.text, it.line + it.text.lines().count())).collect();
        let is_new = |it: &&Assertion| it.reach == Consequence::Always && !texts.contains(&it.text);
        let new_claims = new.assertions.iter().filter(is_new).map(|it| &it.claim).collect();
        Self { is_emptied, new_comments: comments.collect(), new_claims, kept }
    }

    /// Whether it repeated the one right above it, or a new one asks more of the same thing.
    fn is_said_by_another(&self, old: &Assertion) -> bool {
        self.kept.contains(&(&old.text, old.line))
            || self.new_claims.iter().any(|new| may_imply(new, &old.claim))
    }

    fn explain(&self, old: &Assertion) -> Loss {
        let first_line = old.text.lines().next().filter(|line| words(line).next().is_some());
        let comment =
            first_line.and_then(|text| self.new_comments.iter().find(|line| line.contains(text)));
        let (rule, what) = match comment {
            _ if old.claim.is_row() => (Check::RemovedRow, "a table row was removed"),
            Some(_) => (Check::DisabledAssertion, "an assertion was commented out"),
            None if self.is_emptied => (Check::DisabledAssertion, "no assertion is left"),
            None => (Check::RemovedAssertion, "an assertion was removed"),
        };
        let new = comment.copied().unwrap_or_default().to_owned();
        Loss { rule, what: what.to_owned(), line: old.line, old: old.text.clone(), new }
    }
}

/// Tells the losses of these `rules` once, if there are at least `least` of them.
fn gather(losses: &mut Vec<Loss>, least: usize, rules: &[Check], what: fn(usize) -> String) {
    if losses.iter().filter(|loss| rules.contains(&loss.rule)).count() < least {
        return;
    }
    let parts: Vec<_> = losses.extract_if(.., |loss| rules.contains(&loss.rule)).collect();
    let joined = |side: fn(&Loss) -> &str| {
        parts.iter().map(side).collect::<Vec<_>>().join("\n").trim().to_owned()
    };
    let (old, new) = (joined(|it| &it.old), joined(|it| &it.new));
    losses.push(Loss { what: what(parts.len()), old, new, ..parts[0] });
}
