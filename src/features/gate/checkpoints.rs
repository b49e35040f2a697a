//! Where a session's call meets the test gate: before its writes, after a command, at a commit,
//! and at the turn's end.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use color_eyre::Result;

use super::evidence::{changed_by, was_thawed};
use super::inquiry::{Inquiry, TestEdit, barred, fingerprints};
use super::intents;
use super::reviews::OpenReview;
use crate::config::Config;
use crate::core::guard::plan::{Commit, Plan};
use crate::core::guard::write::FileWrite;
use crate::model::change::{Certainty, Change, Place, bytes_of};
use crate::model::edit::Prediction;
use crate::model::gate::ChangedFile;
use crate::model::ids::SessionId;
use crate::model::rule::Rule;
use crate::model::text::count;
use crate::os::files;
use crate::repo::git;
use crate::sentinel::facts::{CommitMessage, Facts, Occasion};
use crate::sentinel::gate::concerns;
use crate::store::calls::OpenCall;
use crate::store::{Store, Tx};

/// The gates, for one session.
pub struct Checkpoints<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub session: SessionId,
}

impl Checkpoints<'_> {
    /// Adds what the gates know of a plan to `facts`, and returns its changes to tests.
    pub fn before(
        &self,
        plan: &Plan,
        writes: &[FileWrite],
        facts: &mut Facts,
    ) -> Result<Vec<TestEdit>> {
        let mut edits = Vec::new();
        for commit in plan.commits() {
            edits.extend(self.before_commit(commit, facts)?);
        }
        // A test file that goes while something unknown is written may be on its way there.
        let is_foreseen = |write: &FileWrite| {
            matches!(write.prediction, Prediction::Content(_) | Prediction::Gone)
        };
        let is_of_concern = |write: &FileWrite| {
            concerns(
                &write.place.path,
                [bytes_of(&write.present), write.proposed().unwrap_or_default()],
            )
        };
        if self.judges_tests() && writes.iter().all(is_foreseen) && writes.iter().any(is_of_concern)
        {
            for checkout in
                writes.iter().map(|write| &write.place.checkout).collect::<BTreeSet<_>>()
            {
                let here: Vec<_> =
                    writes.iter().filter(|write| write.place.checkout == *checkout).collect();
                edits.extend(self.before_writes(checkout, &here, facts)?);
            }
        }
        Ok(edits)
    }

    fn before_writes(
        &self,
        checkout: &Path,
        writes: &[&FileWrite],
        facts: &mut Facts,
    ) -> Result<Vec<TestEdit>> {
        let from = |old, write: &FileWrite| ChangedFile {
            path: write.place.path.clone(),
            old,
            new: write.after(),
        };
        let mut eventful = Vec::new();
        for write in writes {
            if self.is_eventful(checkout, &from(write.present.clone(), write))? {
                eventful.push(write.place.path.as_str());
            }
        }
        if eventful.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = writes.iter().map(|write| write.place.path.as_str()).collect();
        let heads = git::files_at(checkout, "HEAD", &paths)?;
        let ignored = git::ignored(checkout, paths.iter().copied())?;
        let mut files = changed_by(self.store, self.session, checkout)?;
        files.retain(|file| !paths.contains(&file.path.as_str()));
        files.extend(writes.iter().zip(&heads).map(|(write, head)| from(head.clone(), write)));

        let is_wanted =
            |path: &str| eventful.contains(&path) && !ignored.iter().any(|it| it == path);
        let edits = self.inquiry(checkout).own_edits(&files, is_wanted, Occasion::BeforeWrite)?;
        for edit in &edits {
            let mut weakening = edit.weakening(Occasion::BeforeWrite);
            // What is in the file already must not stand in the way of putting the rest back.
            if let Some((write, head)) =
                writes.iter().zip(&heads).find(|(write, _)| write.place == edit.place)
            {
                let so_far = ChangedFile {
                    path: write.place.path.clone(),
                    old: head.clone(),
                    new: write.present.clone(),
                };
                let already = fingerprints(checkout, &so_far);
                weakening.findings.retain(|finding| !already.contains(&finding.fingerprint));
            }
            facts.weakenings.push(weakening);
        }
        Ok(edits)
    }

    fn before_commit(&self, commit: &Commit, facts: &mut Facts) -> Result<Vec<TestEdit>> {
        let Commit { checkout, files, message, states_intent } = commit;
        if let Some(text) = message.clone() {
            let has_intent =
                *states_intent || !intents::stated(self.store, self.session)?.is_empty();
            facts.commits.push(CommitMessage { checkout: checkout.clone(), text, has_intent });
        }
        let written: HashSet<_> =
            self.store.paths_changed_by(self.session, checkout)?.into_iter().collect();
        for file in files.iter().filter(|file| written.contains(&file.path)) {
            let place = Place::new(checkout, &file.path);
            if !was_thawed(self.store, self.session, &place)? {
                facts.committed.push(place);
            }
        }
        if !self.judges_tests() {
            return Ok(Vec::new());
        }
        // Code that the session commits separately still explains its tests.
        let committed: HashSet<_> = files.iter().map(|file| file.path.as_str()).collect();
        let mut evidence = changed_by(self.store, self.session, checkout)?;
        evidence.retain(|file| !committed.contains(file.path.as_str()));
        evidence.extend_from_slice(files);
        let mut wanted = HashSet::new();
        for file in files {
            if written.contains(&file.path)
                || concerns(&file.path, file.bytes())
                    && !barred(self.store, &Place::new(checkout, &file.path))?.is_empty()
            {
                wanted.insert(file.path.as_str());
            }
        }
        let edits = self.inquiry(checkout).committed_edits(&evidence, |it| wanted.contains(it))?;
        facts.weakenings.extend(edits.iter().map(|edit| edit.weakening(Occasion::Commit)));
        Ok(edits)
    }

    /// The changes to tests among what a call turns out to have written, when that could not be told before.
    pub fn after_writes(&self, changes: &[Change]) -> Result<Vec<TestEdit>> {
        let mut tests: BTreeMap<&Path, Vec<String>> = BTreeMap::new();
        for change in
            changes.iter().filter(|it| self.judges_tests() && it.certainty != Certainty::Uncertain)
        {
            let Place { checkout, path } = &change.place;
            let old = self.store.content(change.before)?;
            let new = self.store.content(change.after)?;
            if self.is_eventful(checkout, &ChangedFile { path: path.clone(), old, new })? {
                tests.entry(checkout).or_default().push(path.clone());
            }
        }
        self.as_on_disk(tests, Occasion::AfterWrite)
    }

    /// The changes to tests that the session has before the operator, now that all its code is there.
    pub fn at_turn_end(&self) -> Result<Vec<TestEdit>> {
        let mut requests = self.store.open_requests()?;
        requests.retain(|it| it.session == self.session && self.judges_tests());
        let mut tests: BTreeMap<&Path, Vec<String>> = BTreeMap::new();
        for request in &requests {
            let Some(place) = request.subject.place().filter(|it| it.checkout.exists()) else {
                continue;
            };
            for change in self.store.test_changes(request.id)?.into_iter().filter(|it| it.landed) {
                let paths = change.findings.into_iter().take(1).map(|it| it.path);
                tests.entry(&place.checkout).or_default().extend(paths);
            }
        }
        self.as_on_disk(tests, Occasion::TurnEnd)
    }

    fn as_on_disk(
        &self,
        tests: BTreeMap<&Path, Vec<String>>,
        occasion: Occasion,
    ) -> Result<Vec<TestEdit>> {
        let mut edits = Vec::new();
        for (checkout, paths) in tests {
            let mut files = changed_by(self.store, self.session, checkout)?;
            // A file that is as committed again counts too, which closes its request.
            for path in &paths {
                if files.iter().all(|file| file.path != *path) {
                    let same = files::read(&checkout.join(path))?;
                    files.push(ChangedFile { path: path.clone(), old: same.clone(), new: same });
                }
            }
            let is_wanted = |path: &str| paths.iter().any(|it| it == path);
            edits.extend(self.inquiry(checkout).own_edits(&files, is_wanted, occasion)?);
        }
        Ok(edits)
    }

    /// The changes to tests in `files` that were both written, as `changes`, and committed during one
    /// call. No hook of ours has seen them if git's were off.
    pub fn after_commit(
        &self,
        call: &OpenCall,
        changes: &[Change],
        checkout: &Path,
        files: &[ChangedFile],
    ) -> Result<Vec<TestEdit>> {
        let is_own = |change: &&Change| match change.certainty {
            Certainty::Certain => true,
            Certainty::Uncertain => call.purpose.commits,
            Certainty::Restored => false,
        };
        let written = |path: &str| {
            changes
                .iter()
                .filter(is_own)
                .find(|it| it.place.checkout == checkout && it.place.path == path)
        };
        let is_of_concern = |file: &ChangedFile| {
            concerns(&file.path, file.bytes()) && written(&file.path).is_some()
        };
        if !self.judges_tests() || !files.iter().any(is_of_concern) {
            return Ok(Vec::new());
        }
        let own = self.store.paths_changed_by(self.session, checkout)?;
        let mut evidence = changed_by(self.store, self.session, checkout)?;
        evidence.retain(|file| files.iter().all(|committed| committed.path != file.path));
        evidence.extend(files.iter().filter(|file| own.contains(&file.path)).cloned());

        let mut edits = self.inquiry(checkout).edits(
            &evidence,
            |path| written(path).is_some(),
            Occasion::AfterCommit,
        )?;
        for TestEdit { place, change } in
            edits.iter_mut().filter(|edit| !edit.change.findings.is_empty())
        {
            let committed = files.iter().find(|file| file.path == place.path);
            let Some((file, write)) = committed.zip(written(&place.path)) else {
                change.findings.clear();
                continue;
            };
            // What was there before the call is another's, or was judged before it.
            let earlier = ChangedFile { new: self.store.content(write.before)?, ..file.clone() };
            let already = fingerprints(checkout, &earlier);
            change.findings.retain(|finding| !already.contains(&finding.fingerprint));
        }
        edits.retain(|edit| !edit.change.findings.is_empty());
        Ok(edits)
    }

    /// Whether one write is worth asking git for HEAD: it has a finding against the file as
    /// it was, or may settle a request.
    fn is_eventful(&self, checkout: &Path, step: &ChangedFile) -> Result<bool> {
        if !concerns(&step.path, step.bytes()) {
            return Ok(false);
        }
        let open = OpenReview::of(self.store, self.session, checkout)?;
        Ok(open.iter().flat_map(|it| &it.changes).any(|it| it.is_in(&step.path))
            || !fingerprints(checkout, step).is_empty())
    }

    /// Spares the parser where the judge would not look at what it found.
    fn judges_tests(&self) -> bool {
        self.config.rules.level(Rule::TEST.0) != Some(crate::config::RuleLevel::Off)
    }

    fn inquiry<'a>(&'a self, checkout: &'a Path) -> Inquiry<'a> {
        Inquiry {
            store: self.store,
            strict: self.config.gate.strict,
            session: self.session,
            checkout,
        }
    }
}

/// Warns a session, once a turn, that has read more files than its budget.
pub fn after_read(tx: &Tx<'_>, session: SessionId, budget: u32) -> Result<()> {
    if budget == 0 {
        return Ok(());
    }
    let turn = tx.session(session)?.turn;
    if tx.files_read_since(session, turn)? > budget {
        let notice = format!(
            "READ BUDGET: you have read more than {} in this turn. Search for what you need, or ask the user where to look.",
            count(budget as usize, "file")
        );
        tx.notify_once(session, &format!("reads {turn}"), &notice)?;
    }
    Ok(())
}
