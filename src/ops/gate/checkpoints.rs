//! The three places where a session's call meets the gates.

use std::collections::BTreeSet;
use std::path::Path;

use color_eyre::Result;

use super::cases::{Case, Inquiry, fingerprints};
use super::{bounds, changed_by, requests};
use crate::config;
use crate::model::change::{Certainty, Content, Place, bytes_of};
use crate::model::edit::Prediction;
use crate::model::event::EventKind;
use crate::model::gate::{ChangedFile, Level};
use crate::model::ids::{RequestId, Seq};
use crate::model::request::{Request, Rule};
use crate::ops::guard::verdict::{self, Action};
use crate::ops::guard::write::Intent;
use crate::ops::{Actor, Project};
use crate::os::files;
use crate::repo::{changeset, git};
use crate::sentinel::Finding;
use crate::sentinel::gate::concerns;
use crate::sentinel::gate::objections::{self, Occasion};
use crate::store::calls::OpenCall;

/// The changes to tests that one call makes, kept until the call has its verdict.
#[derive(Default)]
pub struct Docket {
    cases: Vec<Case>,
}

impl Docket {
    /// Judges the writes of one call. What a write will hold is judged afterwards if it is not known.
    pub fn before_writes(
        &mut self,
        project: &Project,
        actor: &Actor,
        writes: &[Intent],
    ) -> Result<Vec<Finding>> {
        let mut found = Vec::new();
        for write in writes {
            found.extend(bounds::crossed(project, &actor.session, &write.place)?);
        }
        // A test file that goes while something unknown is written may be on its way there.
        let is_foreseen =
            |write: &Intent| matches!(write.prediction, Prediction::Content(_) | Prediction::Gone);
        let is_of_concern = |write: &Intent| {
            concerns(
                &write.place.path,
                [bytes_of(&write.present), write.proposed().unwrap_or_default()],
            )
        };
        if !judges_tests(project)
            || !writes.iter().all(is_foreseen)
            || !writes.iter().any(is_of_concern)
        {
            return Ok(found);
        }
        for checkout in writes.iter().map(|write| &write.place.checkout).collect::<BTreeSet<_>>() {
            let here = writes.iter().filter(|write| write.place.checkout == *checkout);
            let inquiry = Inquiry { project, session: actor.id(), checkout };
            found.extend(self.before_steps(&inquiry, &here.collect::<Vec<_>>())?);
        }
        Ok(found)
    }

    fn before_steps(&mut self, inquiry: &Inquiry<'_>, writes: &[&Intent]) -> Result<Vec<Finding>> {
        let Inquiry { project, session, checkout } = *inquiry;
        let version = |write: &Intent, old| ChangedFile {
            path: write.place.path.clone(),
            old,
            new: write
                .proposed()
                .map(|bytes| Content { bytes: bytes.to_vec(), ..Content::default() }),
        };
        let mut eventful = Vec::new();
        for write in writes {
            if is_eventful(inquiry, &version(write, write.present.clone()))? {
                eventful.push(write.place.path.as_str());
            }
        }
        if eventful.is_empty() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = writes.iter().map(|write| write.place.path.as_str()).collect();
        let (heads, ignored) = (
            git::files_at(checkout, "HEAD", &paths)?,
            git::ignored(checkout, paths.iter().copied())?,
        );
        let mut files = changed_by(project, session, checkout)?;
        files.retain(|file| !paths.contains(&file.path.as_str()));
        files.extend(writes.iter().zip(&heads).map(|(write, head)| version(write, head.clone())));

        let mut found = Vec::new();
        let is_wanted =
            |path: &str| eventful.contains(&path) && !ignored.iter().any(|it| it == path);
        for case in inquiry.cases(&files, is_wanted, false)? {
            let mut failing = case.at_level(Level::Fail);
            // What is in the file already must not stand in the way of putting the rest back.
            if let Some((write, head)) =
                writes.iter().zip(&heads).find(|(write, _)| write.place == case.place)
            {
                let already = fingerprints(
                    checkout,
                    &ChangedFile { new: write.present.clone(), ..version(write, head.clone()) },
                );
                failing.retain(|finding| !already.contains(&finding.fingerprint));
            }
            found.extend(objections::weakened_tests(&case.place, &failing, Occasion::BeforeWrite));
            self.cases.push(case);
        }
        Ok(found)
    }

    /// Judges the `files` that a commit would take.
    pub fn before_commit(
        &mut self,
        project: &Project,
        actor: &Actor,
        checkout: &Path,
        files: &[ChangedFile],
    ) -> Result<Vec<Finding>> {
        let written = project.store.paths_changed_by(actor.id(), checkout)?;
        let is_own = |path: &str| written.iter().any(|own| own == path);
        let mut found = Vec::new();
        for place in files
            .iter()
            .filter(|file| is_own(&file.path))
            .map(|file| Place::new(checkout, &file.path))
        {
            if let Some(pattern) =
                bounds::freezing(&project.config, &place.path, project.repo.case())
                && !bounds::was_thawed(project, actor.id(), &place)?
            {
                found.push(objections::frozen(&place, pattern));
            }
        }
        if judges_tests(project) {
            // Code that the session commits separately still explains its tests.
            let mut evidence = changed_by(project, actor.id(), checkout)?;
            let is_committed = |path: &str| files.iter().any(|file| file.path == path);
            evidence.retain(|file| !is_committed(&file.path));
            evidence.extend_from_slice(files);
            let inquiry = Inquiry { project, session: actor.id(), checkout };
            found.extend(self.admit(
                inquiry.cases(&evidence, |path| is_own(path) && is_committed(path), true)?,
                Occasion::Commit,
            ));
        }
        Ok(found)
    }

    fn admit(&mut self, cases: Vec<Case>, occasion: Occasion) -> Vec<Finding> {
        let objection = |case: &Case| {
            objections::weakened_tests(&case.place, &case.at_level(Level::Fail), occasion)
        };
        let found = cases.iter().filter_map(objection).collect();
        self.cases.extend(cases);
        found
    }

    /// The call goes ahead. Call it inside a transaction.
    pub fn allow(&self, project: &Project, actor: &Actor) -> Result<()> {
        self.cases.iter().try_for_each(|case| requests::let_pass(project, actor, case))
    }

    /// As [`verdict::refuse`], with the change to a test kept beside its request.
    pub fn refuse(
        &self,
        project: &Project,
        actor: &Actor,
        findings: &[Finding],
        action: &Action<'_>,
    ) -> Result<(String, Option<RequestId>)> {
        let first = findings.first().filter(|first| first.rule == Rule::Test);
        let case = first.and_then(|first| self.cases.iter().find(|case| case.place == first.place));
        let Some(case) = case else { return verdict::refuse(project, actor, findings, action) };
        let change = requests::make_room(project, actor, case)?;
        let (reason, request) = verdict::refuse(project, actor, findings, action)?;
        request.iter().try_for_each(|&id| project.store.set_test_change(id, &change))?;
        Ok((reason, request))
    }
}

/// Judges what the call at `call` turns out to have written, when that could not be told before.
pub fn after_call(project: &Project, actor: &Actor, call: Seq) -> Result<()> {
    let mut changes = project.store.changes_since(actor.conversation.id, call)?;
    changes.retain(|change| change.certainty != Certainty::Uncertain);
    let (mut docket, mut found, mut tests) = (Docket::default(), Vec::new(), Vec::new());
    for change in &changes {
        let Place { checkout, path } = &change.place;
        let (old, new) =
            (project.store.content(change.before)?, project.store.content(change.after)?);
        let crossed = bounds::crossed(project, &actor.session, &change.place)?;
        // A pull or a switch writes what is committed, which is nobody's doing.
        if !crossed.is_empty()
            && change.certainty == Certainty::Certain
            && !changeset::on_disk(checkout, &[path])?.is_empty()
        {
            found.extend(crossed);
        }
        let inquiry = Inquiry { project, session: actor.id(), checkout };
        if judges_tests(project)
            && is_eventful(&inquiry, &ChangedFile { path: path.clone(), old, new })?
        {
            tests.push(&change.place);
        }
    }
    for checkout in tests.iter().map(|place| &place.checkout).collect::<BTreeSet<_>>() {
        let is_wanted = |path: &str| tests.contains(&&Place::new(checkout, path));
        let mut files = changed_by(project, actor.id(), checkout)?;
        // A file that is as committed again has a case too, which closes its request.
        for place in tests.iter().filter(|place| place.checkout == *checkout) {
            if files.iter().all(|file| file.path != place.path) {
                let same = files::read(&place.on_disk())?;
                files.push(ChangedFile { path: place.path.clone(), old: same.clone(), new: same });
            }
        }
        let cases =
            Inquiry { project, session: actor.id(), checkout }.cases(&files, is_wanted, true)?;
        found.extend(docket.admit(cases, Occasion::AfterWrite));
    }
    report(project, actor, call, &docket, found)
}

/// Judges the `files` that were written and committed during one call, which no hook of ours has
/// seen if git's were off.
pub fn after_commit(
    project: &Project,
    actor: &Actor,
    call: &OpenCall,
    checkout: &Path,
    files: &[ChangedFile],
) -> Result<()> {
    requests::close_reverted(project, checkout, files)?;
    let mut changes = project.store.changes_since(actor.conversation.id, call.seq)?;
    changes.retain(|change| {
        change.place.checkout == checkout
            && match change.certainty {
                Certainty::Certain => true,
                Certainty::Uncertain => call.purpose.commits,
                Certainty::Restored => false,
            }
    });
    let written = |path: &str| changes.iter().find(|change| change.place.path == path);
    let is_of_concern =
        |file: &ChangedFile| written(&file.path).is_some() && concerns(&file.path, file.bytes());
    if !judges_tests(project) || !files.iter().any(is_of_concern) {
        return Ok(());
    }
    let own = project.store.paths_changed_by(actor.id(), checkout)?;
    let mut evidence = changed_by(project, actor.id(), checkout)?;
    evidence.retain(|file| files.iter().all(|committed| committed.path != file.path));
    evidence.extend(files.iter().filter(|file| own.contains(&file.path)).cloned());

    let inquiry = Inquiry { project, session: actor.id(), checkout };
    let mut cases = inquiry.cases_whoever_wrote(&evidence, |path| written(path).is_some(), true)?;
    for Case { place, change, .. } in
        cases.iter_mut().filter(|case| !case.change.findings.is_empty())
    {
        let committed = files.iter().find(|file| file.path == place.path);
        let Some((file, write)) = committed.zip(written(&place.path)) else {
            change.findings.clear();
            continue;
        };
        // What was there before the call is another's, or was judged before it.
        let earlier = ChangedFile { new: project.store.content(write.before)?, ..file.clone() };
        let already = fingerprints(checkout, &earlier);
        change.findings.retain(|finding| !already.contains(&finding.fingerprint));
    }
    cases.retain(|case| !case.change.findings.is_empty());
    let mut docket = Docket::default();
    let found = docket.admit(cases, Occasion::AfterCommit);
    report(project, actor, call.seq, &docket, found)
}

/// Tells the session and the operator of what is too late to refuse.
fn report(
    project: &Project,
    actor: &Actor,
    call: Seq,
    docket: &Docket,
    found: Vec<Finding>,
) -> Result<()> {
    if found.is_empty() && docket.cases.is_empty() {
        return Ok(());
    }
    project.write(|| {
        docket.allow(project, actor)?;
        let action = Action { line: project.store.summary(call)?, seq: call, intents: &[] };
        let (refused, allowed): (Vec<_>, Vec<_>) = verdict::weigh(project, actor, found, false)?
            .into_iter()
            .partition(|it| it.stance.refuses());
        for finding in refused {
            project.record(actor, EventKind::Request, &finding.cause)?;
            let (text, _) = docket.refuse(project, actor, &[finding], &action)?;
            project.store.notify(actor.id(), &text)?;
        }
        verdict::allow(project, actor, &allowed, &action)
    })
}

/// Warns a session, once a turn, that has read more files than its budget. Call it inside a transaction.
pub fn after_read(project: &Project, actor: &Actor) -> Result<()> {
    let budget = project.config.gate.read_budget;
    if budget > 0 {
        let turn = project.store.session(actor.id())?.turn;
        if project.store.files_read_since(actor.id(), turn)? > budget {
            project.store.notify_once(
                actor.id(),
                &format!("reads {turn}"),
                &objections::over_read_budget(budget),
            )?;
        }
    }
    Ok(())
}

/// Whether one write is worth asking git for HEAD: it has a finding against the file as
/// it was, or may settle a request.
fn is_eventful(inquiry: &Inquiry<'_>, step: &ChangedFile) -> Result<bool> {
    if !concerns(&step.path, step.bytes()) {
        return Ok(false);
    }
    let is_asked =
        |request: &Request| request.session == inquiry.session && request.place.path == step.path;
    Ok(inquiry.project.store.open_requests()?.iter().any(is_asked)
        || !fingerprints(inquiry.checkout, step).is_empty())
}

fn judges_tests(project: &Project) -> bool {
    project.config.rules.level(Rule::Test.setting()) != config::Level::Off
}
