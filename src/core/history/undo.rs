//! Takes back one session's uncommitted changes, and leaves everybody else's.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::calls;
use super::recovery::Restoration;
use super::work::{Revision, Work};
use crate::model::change::{Certainty, Content, Place, bytes_of, describe_diff};
use crate::model::ids::SessionId;
use crate::model::{diff, quote};
use crate::os::files;
use crate::repo::{Repo, status};
use crate::sentinel::refusal::Refusal;
use crate::sentinel::undo::{Entangled, revert};
use crate::store::Store;

/// What undoing a session would do.
#[derive(Clone, Default)]
pub struct Undo {
    pub session: SessionId,
    pub reversals: Vec<Reversal>,
    /// Where its changes and another's cannot be pulled apart. Any of these stops the undo.
    pub entangled: Vec<String>,
    /// Files with changes that are only probably its own, which are left as they are.
    pub uncertain: Vec<String>,
}

#[derive(Clone)]
pub struct Reversal {
    pub place: Place,
    pub present: Option<Content>,
    /// The file without the session's changes.
    pub without: Option<Content>,
}

impl Reversal {
    /// The session's own diff of the file.
    pub fn own_diff(&self) -> String {
        describe_diff(&self.without, &self.present)
    }

    pub fn undoing_diff(&self) -> String {
        describe_diff(&self.present, &self.without)
    }
}

pub fn plan(store: &Store, repo: &Repo, session: SessionId) -> Result<Undo> {
    ensure!(!session.is_operator(), "only an agent's session can be undone");
    calls::landed(store, &store.reservations()?)?;
    let mut plan = Undo { session, ..Undo::default() };
    for work in work_by(store, repo, session)? {
        let shown = repo.show(&work.place);
        if work
            .parts
            .iter()
            .map(|part| work.revision_of(part))
            .any(|it| it.author() == session && (!it.is_certain() || is_put_back(it)))
        {
            plan.uncertain.push(shown.clone());
        }
        match without(&work, session) {
            Ok(without) if without == work.present => {}
            Ok(without) => {
                plan.reversals.push(Reversal { place: work.place, present: work.present, without })
            }
            Err(Entangled(lines)) => {
                plan.entangled.push(format!("{shown}:{}", diff::label(&lines)))
            }
        }
    }
    Ok(plan)
}

impl Undo {
    pub fn check(&self) -> Result<(), Refusal> {
        match self.entangled.is_empty() {
            true => Ok(()),
            false => Err(Refusal::Entangled(self.entangled.clone())),
        }
    }

    /// What it would write, provided that the files are still as they were shown.
    pub fn restorations(&self) -> Result<Vec<Restoration>> {
        self.check()?;
        let restoration = |Reversal { place, present, without }: &Reversal| {
            let is_as_shown = files::read(&place.on_disk())? == *present;
            ensure!(
                is_as_shown,
                "{} has changed since the preview, so nothing was undone",
                quote::path(&place.path)
            );
            Ok((place.clone(), without.clone()))
        };
        self.reversals.iter().map(restoration).collect()
    }
}

fn work_by(store: &Store, repo: &Repo, session: SessionId) -> Result<Vec<Work>> {
    let mut all = Vec::new();
    let own = repo.checkouts().into_iter().filter(|it| !it.gone).map(|it| it.root);
    let nested = store.changed_checkouts()?.into_iter().filter(|root| repo.is_nested(root));
    for checkout in own.chain(nested) {
        let written = store.paths_changed_by(session, &checkout)?;
        if written.is_empty() {
            continue;
        }
        let dirty = status::status(&checkout)?.files;
        let paths: Vec<_> = written
            .iter()
            .map(String::as_str)
            .filter(|path| dirty.iter().any(|it| it.path == *path))
            .collect();
        for work in Work::of_files(store, &checkout, &paths)? {
            all.extend(Some(work?).filter(|work| work.has_part_by(session)));
        }
    }
    Ok(all)
}

/// The file with each run of the session's revisions taken back out, the latest first.
fn without(work: &Work, session: SessionId) -> Result<Option<Content>, Entangled> {
    let is_own = |it: &Revision| {
        it.change
            .as_ref()
            .is_some_and(|it| it.session == session && it.certainty == Certainty::Certain)
    };
    let (mut result, revisions) = (work.present.clone(), without_detours(work));
    let mut end = revisions.len();
    // Changes that follow on from HEAD itself cannot have been committed in part.
    let follows_head = work.revisions.first().is_some_and(|it| it.change.is_some());
    for run in revisions.chunk_by(|a, b| is_own(a) == is_own(b)).rev() {
        let after = &revisions[end - 1].content;
        end -= run.len();
        let before = revisions[..end].last().map_or(&work.head, |it| &it.content);
        if !is_own(run[0]) {
            continue;
        }
        let is_text = [before, after, &result].into_iter().flatten().all(Content::is_text);
        result = match result {
            _ if result == *after
                && (!is_text || after.is_none() || work.head.is_none() || *before == work.head) =>
            {
                before.clone()
            }
            Some(present) if is_text => {
                let bytes = revert(
                    bytes_of(before),
                    bytes_of(after),
                    &present.bytes,
                    bytes_of(if follows_head { before } else { &work.head }),
                )?;
                (before.is_some() || !bytes.is_empty()).then_some(Content { bytes, ..present })
            }
            _ => return Err(Entangled(0..0)),
        };
    }
    Ok(result)
}

/// A stash that is popped onto other content brings lines that could be anybody's.
fn is_put_back(revision: &Revision) -> bool {
    revision.change.as_ref().is_some_and(|it| it.certainty == Certainty::Restored)
}

/// The revisions, less each stretch that ended where it began, as a stash and its pop do.
fn without_detours(work: &Work) -> Vec<&Revision> {
    let mut kept: Vec<&Revision> = Vec::new();
    for revision in &work.revisions {
        let is_return = revision.change.is_none() || is_put_back(revision);
        match kept.iter().rposition(|it| is_return && it.content == revision.content) {
            Some(at) => kept.truncate(at + 1),
            None => kept.push(revision),
        }
    }
    kept
}
