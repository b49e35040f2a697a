//! What one test claimed and no longer does.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::matching::Matching;
use super::strictness::{is_idle, likeness};
use super::text::words;
use super::versions::TestVersions;
use super::{claims, rewrites};
use crate::model::gate::{Check, GateFinding};
use crate::model::text::count;
use crate::syntax::suite::{
    Assertion, Consequence, Strength, Term, TestClaim, Unit, UnitRole, is_name,
};

/// From this many on, the losses of one restructuring are one finding.
const BULK: usize = 3;
/// From this likeness on, one claim may be a changed version of another.
const ALIKE: f64 = 0.3;

/// What two assertions share when they claim the same.
type ClaimKey<'a> = (&'a str, &'a [Term], &'a [Term], &'a Option<String>, bool);

fn key(assertion: &Assertion) -> ClaimKey<'_> {
    let TestClaim { matcher, subject, expected, tolerance, strength, .. } = &assertion.claim;
    (matcher, subject, expected, tolerance, *strength == Strength::Strict)
}

/// What the whole change has added, which is where a lost assertion may have gone.
pub struct Gains<'a> {
    /// For each claim, where its subjects come from.
    origins: HashMap<ClaimKey<'a>, HashSet<&'a [Term]>>,
    helpers: HashMap<&'a str, &'a Unit>,
}

impl<'a> Gains<'a> {
    pub fn new(
        assertions: impl Iterator<Item = &'a Assertion>,
        helpers: impl Iterator<Item = &'a Unit>,
    ) -> Self {
        let mut origins: HashMap<_, HashSet<_>> = HashMap::default();
        for assertion in assertions.filter(|it| it.reach < Consequence::Unawaited) {
            origins.entry(key(assertion)).or_default().insert(&assertion.claim.origin[..]);
        }
        let helpers = helpers.filter(|unit| !unit.assertions.is_empty());
        Self { origins, helpers: helpers.map(|unit| (unit.name.as_str(), unit)).collect() }
    }

    /// Many tests say `result == 3`, so `result` has to come from the same place where that is known.
    pub fn includes(&self, old: &'a Assertion) -> bool {
        let TestClaim { subject, origin, .. } = &old.claim;
        self.origins.get(&key(old)).is_some_and(|origins| {
            origin == subject || origins.contains(&origin[..]) || origins.contains(&subject[..])
        })
    }

    fn helpers_of(&self, test: &Unit) -> Vec<&'a Unit> {
        let called = test.terms.iter().filter(|term| **term != test.name);
        called.filter_map(|term| self.helpers.get(term.as_str()).copied()).collect()
    }
}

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
    /// What it would be told with, if the test has enough of them.
    bulk: Option<Restructuring>,
}

#[derive(Clone, Copy, PartialEq)]
enum Restructuring {
    /// Gone from a test that checks other things now.
    Replaced,
    /// A row of a table in which every row grew.
    Reshaped,
    Rewritten,
}

/// `assertions` are those of the two versions, with the equal ones paired.
pub fn find<'a>(
    versions: &TestVersions<'a>,
    [old_path, path]: [&str; 2],
    mut assertions: Matching<&'a Assertion>,
    gains: &Gains<'a>,
) -> Vec<GateFinding> {
    let test = versions.new;
    let helpers = LazyCell::new(|| gains.helpers_of(test));
    versions.aliases.forget_renamed_calls(&mut assertions);
    pair_changed(versions, &mut assertions, gains);
    let Matching { pairs, old: lost, new: gained } = assertions;
    let rewritten = |loss: Loss| Loss {
        rule: Check::RewrittenTest,
        bulk: Some(Restructuring::Rewritten),
        ..loss
    };

    // One statement may make several claims, and its removal is reported once.
    let (mut losses, mut reported) = (Vec::new(), HashSet::default());
    let mut rows = pairs.iter().filter(|(old, _)| old.claim.is_row());
    let is_reshaped = rows.all(|(old, new)| new.claim.expected.len() > old.claim.expected.len());
    for (old, new) in pairs {
        let Some(loss) = changed(versions, old, new) else { continue };
        let is_changed = loss.rule == Check::ChangedExpectation;
        if is_changed
            && old.claim.matcher != new.claim.matcher
            && rewrites::is_delegated(&old.claim, test, &helpers)
        {
            continue;
        }
        reported.insert((old.line, &old.text));
        let is_in_doubt = is_changed && rewrites::may_be_the_same(versions, &old.claim, &new.claim);
        let has_grown = is_reshaped && old.claim.is_row() && is_changed;
        let loss = Loss { bulk: has_grown.then_some(Restructuring::Reshaped), ..loss };
        let is_in_doubt = is_in_doubt || loss.rule == Check::RewrittenTest;
        losses.push(if is_in_doubt { rewritten(loss) } else { loss });
    }

    let removals = LazyCell::new(|| Removals::of(versions));
    for old in lost {
        let loss = removals.explain(old);
        // Its old line would mean nothing in another file.
        let loss = Loss { line: if old_path == path { old.line } else { test.line }, ..loss };
        let is_heir = |new: &&Assertion| {
            new.reach <= old.reach
                && rewrites::is_matched_on_throw(&old.claim, &new.claim)
                && versions.old.assertions.iter().all(|had| had.claim != new.claim)
        };
        if let Some(heir) = test.assertions.iter().find(is_heir) {
            losses.push(rewritten(Loss { new: heir.text.clone(), ..loss }));
        } else if !rewrites::is_delegated(&old.claim, test, &helpers)
            && reported.insert((old.line, &old.text))
        {
            let is_replaced =
                !(gained.is_empty() && helpers.is_empty()) && loss.rule.can_follow_code();
            losses.push(Loss { bulk: is_replaced.then_some(Restructuring::Replaced), ..loss });
        }
    }

    let place = if test.name.is_empty() { String::new() } else { format!(" in `{}`", test.name) };
    let finding = |Loss { rule, what, line, old, new, .. }| {
        GateFinding::new(rule, path, line, &format!("{what}{place}"), [&old, &new])
            .of_test(&test.name)
    };
    gathered(losses).into_iter().map(finding).collect()
}

/// Forgets what has only moved, and pairs the rest with what took its place.
fn pair_changed<'a>(
    versions: &TestVersions<'_>,
    assertions: &mut Matching<&'a Assertion>,
    gains: &Gains<'a>,
) {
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
    forget_catches(lost, gained);
    if let ([old], [new]) = (&lost[..], &gained[..])
        && is_comparable(old, new)
    {
        return assertions.by_key(|_| ());
    }
    assertions.by_score(ALIKE, |old, new| affinity(versions, &old.claim, &new.claim));
    assertions.old.retain(|old| !old.claim.is_constant());
    if let ([old], [new]) = (&assertions.old[..], &assertions.new[..])
        && is_comparable(old, new)
    {
        assertions.by_key(|_| ());
    }
}

/// How surely `new` took the place of `old`: by asking the same, then by claiming as much.
fn affinity(versions: &TestVersions<'_>, old: &TestClaim, new: &TestClaim) -> f64 {
    let score = likeness(old, new);
    // Otherwise a new assertion that expects the old value would hide the one that changed.
    let asks_the_same = !old.origin.is_empty() && old.origin == new.origin;
    let is_kept = (score >= ALIKE
        || old.matcher == new.matcher && versions.expects_the_same(old, new))
        && claims::objection(versions, old, new).is_none();
    score + if asks_the_same { 2.0 } else { 0.0 } + if is_kept { 1.0 } else { 0.0 }
}

/// Forgets the checks of a caught error that an expected throw now makes, and that throw.
fn forget_catches(lost: &mut Vec<&Assertion>, gained: &mut Vec<&Assertion>) {
    if lost.iter().any(|old| old.claim.matcher == "throw") {
        return;
    }
    gained.retain(|new| {
        let before = lost.len();
        if new.claim.matcher == "throw" {
            lost.retain(|old| !rewrites::is_expected_beforehand(&old.claim, &new.claim));
        }
        lost.len() == before
    });
}

fn is_comparable(old: &Assertion, new: &Assertion) -> bool {
    old.claim.is_row() == new.claim.is_row() && !old.claim.is_constant() && !new.claim.is_constant()
}

fn changed(versions: &TestVersions<'_>, old: &Assertion, new: &Assertion) -> Option<Loss> {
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
        (Some(_), _) if !new.claim.is_row() && !new.claim.is_failure() => {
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

    Some(Loss {
        rule,
        what: what.to_owned(),
        line: new.line,
        old: old_text,
        new: new_text,
        bulk: None,
    })
}

/// What tells how a test's assertions went.
struct Removals<'a> {
    is_emptied: bool,
    new_comments: Vec<&'a str>,
}

impl<'a> Removals<'a> {
    fn of(&TestVersions { old, new, .. }: &TestVersions<'a>) -> Self {
        let known: HashSet<_> = old.terms.iter().collect();
        let is_emptied = new.role == UnitRole::Test
            && new.assertions.is_empty()
            && new.terms.iter().all(|term| {
                !is_name(term) || term == "pass" || *term == new.name || known.contains(term)
            });
        let lines: HashSet<_> = old.text.lines().map(str::trim).collect();
        let comments =
            new.text.lines().map(str::trim).filter(|line| line.starts_with(['/', '#', '*']));
        Self { is_emptied, new_comments: comments.filter(|line| !lines.contains(line)).collect() }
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
        Loss { rule, what: what.to_owned(), line: old.line, old: old.text.clone(), new, bulk: None }
    }
}

/// Tells a restructuring once. Other losses stay apart, so that each can be put back on its own.
fn gathered(mut losses: Vec<Loss>) -> Vec<Loss> {
    for (bulk, least) in [
        (Restructuring::Replaced, BULK),
        (Restructuring::Reshaped, BULK),
        (Restructuring::Rewritten, 1),
    ] {
        if losses.iter().filter(|loss| loss.bulk == Some(bulk)).count() < least {
            continue;
        }
        let parts: Vec<_> = losses.extract_if(.., |loss| loss.bulk == Some(bulk)).collect();
        let joined = |side: fn(&Loss) -> &str| {
            parts.iter().map(side).collect::<Vec<_>>().join("\n").trim().to_owned()
        };
        let what = match bulk {
            Restructuring::Replaced => {
                format!("{} made way for others", count(parts.len(), "check"))
            }
            Restructuring::Reshaped => format!("{} changed shape", count(parts.len(), "table row")),
            Restructuring::Rewritten => "a rewrite may or may not check the same".to_owned(),
        };
        losses.push(Loss {
            what,
            old: joined(|it| &it.old),
            new: joined(|it| &it.new),
            bulk: None,
            ..parts[0]
        });
    }
    losses
}
