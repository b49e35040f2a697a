//! Narrows the test gate's findings to those that a session has to answer for.

use std::collections::HashSet;
use std::path::Path;

use color_eyre::Result;

use super::excuses;
use crate::core::history::revision::Revision;
use crate::core::history::work::Work;
use crate::model::change::{Certainty, Content, Place, digest};
use crate::model::gate::{ChangedFile, GateFinding, GateLevel, TestChange};
use crate::model::grant::{Cover, Grant};
use crate::model::ids::{Seq, SessionId};
use crate::model::request::{Request, RequestState, Subject};
use crate::model::rule::Rule;
use crate::os::files;
use crate::repo::changeset::Comparison;
use crate::repo::{git, worktree};
use crate::sentinel::facts::{Occasion, Weakening};
use crate::sentinel::gate::{self, Context};
use crate::store::Store;

/// A session's change to one file that holds tests, whether or not anything is wrong with it.
pub struct TestEdit {
    pub place: Place,
    pub change: TestChange,
}

impl TestEdit {
    pub fn at_level(&self, level: GateLevel) -> Vec<GateFinding> {
        self.change.findings.iter().filter(|finding| finding.level == level).cloned().collect()
    }

    /// Its failing part, for the judge.
    pub fn weakening(&self, occasion: Occasion) -> Weakening {
        Weakening { place: self.place.clone(), findings: self.at_level(GateLevel::Fail), occasion }
    }
}

/// Judges what a session does in one checkout.
pub struct Inquiry<'a> {
    pub store: &'a Store,
    /// Fail what would be let through for review.
    pub strict: bool,
    pub session: SessionId,
    pub checkout: &'a Path,
}

impl Inquiry<'_> {
    /// The session's edit to each of `files` that is `wanted`. The others are evidence.
    pub fn own_edits(
        &self,
        files: &[ChangedFile],
        wanted: impl Fn(&str) -> bool,
        occasion: Occasion,
    ) -> Result<Vec<TestEdit>> {
        let mut edits = self.edits(files, wanted, occasion)?;
        for edit in edits.iter_mut().filter(|edit| !edit.change.findings.is_empty()) {
            edit.change.findings.retain(self.ownership(&edit.place, edit.change.landed)?);
        }
        Ok(edits)
    }

    /// As [`Self::own_edits`] for a commit, which also answers for whatever is [`barred`].
    pub fn committed_edits(
        &self,
        files: &[ChangedFile],
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<TestEdit>> {
        let mut edits = self.edits(files, wanted, Occasion::Commit)?;
        for edit in edits.iter_mut().filter(|edit| !edit.change.findings.is_empty()) {
            edit.change.findings.retain(self.liability_at_commit(&edit.place)?);
        }
        Ok(edits)
    }

    /// Tells the findings in a file that stop the session's commit from those that do not.
    pub fn liability_at_commit(
        &self,
        place: &Place,
    ) -> Result<impl Fn(&GateFinding) -> bool + use<>> {
        let (is_own, barred) = (self.ownership(place, true)?, barred(self.store, place)?);
        Ok(move |finding: &GateFinding| is_own(finding) || barred.contains(&finding.fingerprint))
    }

    /// As [`Self::own_edits`], with the findings that others brought in too.
    pub fn edits(
        &self,
        files: &[ChangedFile],
        wanted: impl Fn(&str) -> bool,
        occasion: Occasion,
    ) -> Result<Vec<TestEdit>> {
        let mut found = judge(self.checkout, files, self.strict);
        found.retain(|it| wanted(&it.path) && it.may_weaken_a_test());
        if !self.strict {
            self.excuse(files, occasion, &mut found)?;
        }
        let landed = occasion != Occasion::BeforeWrite;
        let mut edits = Vec::new();
        for file in files.iter().filter(|file| wanted(&file.path)) {
            let place = Place::new(self.checkout, &file.path);
            let mut findings: Vec<_> =
                found.iter().filter(|it| it.path == file.path).cloned().collect();
            apply_decisions(self.store, self.session, &place, &mut findings)?;

            edits.push(TestEdit {
                place,
                change: TestChange {
                    base: digest(&file.old),
                    findings,
                    landed,
                    turn: Seq::default(),
                },
            });
        }
        Ok(edits)
    }

    fn excuse(
        &self,
        files: &[ChangedFile],
        occasion: Occasion,
        findings: &mut [GateFinding],
    ) -> Result<()> {
        let Self { store, session, checkout, .. } = *self;
        for file in files {
            excuses::by_word(store, session, checkout, file, findings)?;
        }
        // Until the turn is over, the code may be yet to come.
        let is_early = matches!(occasion, Occasion::BeforeWrite | Occasion::AfterWrite);
        excuses::by_code(findings, || Ok(is_early || excuses::has_code(store, session, checkout)?))
    }

    /// Tells the session's own findings in a file from those that others or a merge brought in.
    fn ownership(
        &self,
        place: &Place,
        landed: bool,
    ) -> Result<impl Fn(&GateFinding) -> bool + use<>> {
        let work = Work::of(self.store, place, files::read(&place.on_disk())?)?;
        let found_in = |new: &Option<Content>| {
            fingerprints(
                self.checkout,
                &ChangedFile { path: place.path.clone(), old: work.head.clone(), new: new.clone() },
            )
        };
        let mut hands: Vec<_> = work.revisions.iter().map(|it| self.hand_in(it)).zip(0..).collect();
        if let Some((hand, _)) =
            hands.last_mut().filter(|_| work.revisions.last().is_some_and(|it| it.change.is_none()))
            && self.is_writing(place)?
        {
            *hand = Hand::Own;
        }
        let has_written = !landed || hands.iter().any(|(hand, _)| *hand == Hand::Own);
        let (mut foreign, mut before) = (HashSet::new(), HashSet::new());
        let is_mixed = hands.iter().any(|(hand, _)| *hand == Hand::Other);
        for run in hands.chunk_by(|a, b| a.0 == b.0).filter(|_| is_mixed && has_written) {
            let (hand, revision) = run[run.len() - 1];
            let after = found_in(&work.content(self.store, revision)?);
            match hand {
                Hand::Own => {
                    foreign.retain(|print| before.contains(print) || !after.contains(print))
                }
                Hand::Other => foreign.extend(after.difference(&before).cloned()),
                Hand::Restorer => {}
            }
            before = after;
        }
        for commit in worktree::incoming(self.checkout)? {
            let incoming = git::files_at(self.checkout, &commit, &[&place.path])?.pop().flatten();
            foreign.extend(found_in(&incoming));
        }
        Ok(move |finding: &GateFinding| has_written && !foreign.contains(&finding.fingerprint))
    }

    fn hand_in(&self, revision: &Revision) -> Hand {
        match revision.change.as_ref().map(|change| (change.certainty, revision.author())) {
            Some((Certainty::Restored, _)) => Hand::Restorer,
            Some((Certainty::Certain, author)) if author == self.session => Hand::Own,
            _ => Hand::Other,
        }
    }

    /// Whether the file has changed during a command that the session is still running.
    pub fn is_writing(&self, place: &Place) -> Result<bool> {
        let store = self.store;
        let calls = store.open_calls()?;
        let Some(call) = calls.iter().rfind(|call| call.session == self.session) else {
            return Ok(false);
        };
        let before = store.baseline(call.seq, self.checkout)?;
        let stamp = files::stamp(&place.on_disk());
        Ok(before
            .is_some_and(|before| before.files.get(&place.path).is_none_or(|file| file.0 != stamp)))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Hand {
    Own,
    Other,
    /// Put earlier content back, which keeps its earlier author.
    Restorer,
}

/// Drops the findings at `place` that the operator has approved, or that only put back a change
/// that was objected to, and fails those rejected.
pub fn apply_decisions(
    store: &Store,
    author: SessionId,
    place: &Place,
    findings: &mut Vec<GateFinding>,
) -> Result<()> {
    let is_here =
        |finding: &GateFinding| finding.path == place.path && finding.rule.weakens_a_test();
    if !findings.iter().any(is_here) {
        return Ok(());
    }
    let has_the_file =
        store.grants(author)?.contains(&Grant { rule: Rule::TEST, cover: Cover::file(place) });
    let decided = store.decided_test_changes(&place.path)?;
    let mut disputed = rejected(store, &place.path)?;
    for request in store.open_requests()? {
        if request.subject.place().is_some_and(|it| it.checkout == place.checkout) {
            let mut changes = store.test_changes(request.id)?;
            changes.iter_mut().for_each(|it| it.findings.retain(|it| it.level == GateLevel::Fail));
            disputed.extend(changes.into_iter().filter(|it| it.is_in(&place.path)));
        }
    }
    let landed = disputed.iter().filter(|change| change.landed).flat_map(|change| &change.findings);
    let undoings: HashSet<_> = landed.map(|finding| (&finding.new, &finding.old)).collect();
    findings
        .retain(|finding| !(is_here(finding) && undoings.contains(&(&finding.old, &finding.new))));
    findings.retain_mut(|finding| {
        let decision =
            decided.iter().find(|(_, change)| change.includes(finding)).map(|(state, _)| *state);
        if decision == Some(RequestState::Rejected) {
            finding.level = GateLevel::Fail;
        }
        !(is_here(finding) && has_the_file || decision == Some(RequestState::Approved))
    });
    Ok(())
}

/// The changes to a file's tests that the operator has said no to.
fn rejected(store: &Store, path: &str) -> Result<Vec<TestChange>> {
    let decided = store.decided_test_changes(path)?.into_iter();
    Ok(decided.filter(|(state, _)| *state == RequestState::Rejected).map(|it| it.1).collect())
}

/// The findings in a file that nobody may commit: those rejected, and those that a turn left unexplained.
pub fn barred(store: &Store, place: &Place) -> Result<HashSet<String>> {
    let mut barred: Vec<_> =
        rejected(store, &place.path)?.into_iter().flat_map(|it| it.findings).collect();
    let is_review =
        |it: &Request| matches!(&it.subject, Subject::Review(at) if at.checkout == place.checkout);
    for request in store.open_requests()?.into_iter().filter(is_review) {
        let listed = store.test_changes(request.id)?.into_iter().flat_map(|it| it.findings);
        barred.extend(listed.filter(|it| it.path == place.path && it.level == GateLevel::Fail));
    }
    Ok(barred.into_iter().map(|finding| finding.fingerprint).collect())
}

/// What the gate finds in a change to one file, taken alone.
pub fn fingerprints(checkout: &Path, file: &ChangedFile) -> HashSet<String> {
    let found = judge(checkout, std::slice::from_ref(file), false);
    found.into_iter().map(|finding| finding.fingerprint).collect()
}

fn judge(checkout: &Path, files: &[ChangedFile], strict: bool) -> Vec<GateFinding> {
    let context = Context {
        strict,
        paths: &|| Ok(git::list_files(checkout, "")?),
        search: &|globs, texts| Ok(Comparison::WorkTree.search(checkout, globs, texts)?),
    };
    gate::judge(files, &context)
}
