//! The changes to tests that were let through: one request for all those of a turn.

use std::path::Path;

use color_eyre::Result;

use super::inquiry::TestEdit;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Place, digest};
use crate::model::event::EventKind;
use crate::model::gate::{ChangedFile, GateFinding, GateLevel, TestChange};
use crate::model::ids::SessionId;
use crate::model::request::{Request, Subject};
use crate::sentinel::rules::gates::for_review;
use crate::store::{Store, Tx};

/// An open request about tests, with a change for each file and committed version that it covers.
pub struct OpenReview {
    pub request: Request,
    pub changes: Vec<TestChange>,
}

impl OpenReview {
    /// Those in one checkout, refusals included.
    pub fn all(store: &Store, checkout: &Path) -> Result<Vec<Self>> {
        let is_here = |it: &Request| it.subject.place().is_some_and(|it| it.checkout == checkout);
        let mut all = Vec::new();
        for request in store.open_requests()?.into_iter().filter(is_here) {
            let changes = store.test_changes(request.id)?;
            all.extend((!changes.is_empty()).then_some(Self { request, changes }));
        }
        Ok(all)
    }

    pub fn of(store: &Store, session: SessionId, checkout: &Path) -> Result<Vec<Self>> {
        let mut all = Self::all(store, checkout)?;
        all.retain(|it| it.request.session == session);
        Ok(all)
    }

    pub fn is_refusal(&self) -> bool {
        !matches!(self.request.subject, Subject::Review(_))
    }

    /// Where it has the change to the same version of the same file.
    fn position(&self, edit: &TestEdit) -> Option<usize> {
        self.changes.iter().position(|it| it.is_in(&edit.place.path) && it.base == edit.change.base)
    }

    /// Closes it, saying `why`, if no change is left.
    fn save(&self, tx: &Tx<'_>, why: &str) -> Result<()> {
        match self.changes.iter().flat_map(|it| &it.findings).next() {
            None => queue::close(tx, &self.request, why).map(drop),
            Some(first) => {
                tx.set_test_changes(self.request.id, &self.changes)?;
                Ok(tx.retitle_request(self.request.id, &first.path, &first.headline())?)
            }
        }
    }
}

/// Brings the queue up to date with a change that goes ahead.
pub fn let_pass(tx: &Tx<'_>, actor: &Actor, edit: &TestEdit) -> Result<()> {
    const GONE: &str = "the test was put back or changed again";
    let turn = tx.session(actor.id())?.turn;
    let findings = edit.at_level(GateLevel::Review);
    let passed = TestChange { findings, landed: true, turn, ..edit.change };
    let (refusals, mut reviews): (Vec<_>, Vec<_>) =
        OpenReview::of(tx, actor.id(), &edit.place.checkout)?
            .into_iter()
            .partition(OpenReview::is_refusal);
    for refusal in &refusals {
        let Some(known) = refusal.position(edit).map(|at| &refusal.changes[at]) else { continue };
        if known.landed && !known.findings.iter().any(|it| edit.change.includes(it)) {
            queue::close(tx, &refusal.request, GONE)?;
        } else if known.findings.iter().all(|it| passed.includes(it)) {
            queue::close(tx, &refusal.request, "it was let through for review")?;
        }
    }

    let mut news = passed.findings.clone();
    let listed = reviews.iter_mut().find_map(|review| Some((review.position(edit)?, review)));
    let id = match listed {
        Some((at, review)) => {
            let known = &mut review.changes[at];
            news.retain(|it| !known.includes(it));
            // One that has come to fail since stays before the operator.
            let mut kept = edit.change.findings.clone();
            kept.retain(|it| it.level == GateLevel::Review || known.includes(it));
            known.findings = kept;
            review.changes.retain(|it| !it.findings.is_empty());
            review.save(tx, GONE)?;
            review.request.id
        }
        None => {
            let Some(first) = news.first() else { return Ok(()) };
            let mut review = match reviews.pop().filter(|it| it.changes[0].turn == turn) {
                Some(review) => review,
                None => open(tx, actor.id(), &edit.place, first)?,
            };
            review.changes.push(passed);
            review.save(tx, GONE)?;
            review.request.id
        }
    };
    let Some(first) = news.first() else { return Ok(()) };
    let summary = format!("request {id}, for review: {}", first.headline());
    tx.record(actor, EventKind::Request, &summary)?;
    Ok(tx.notify(actor.id(), &for_review(&news))?)
}

fn open(tx: &Tx<'_>, session: SessionId, at: &Place, first: &GateFinding) -> Result<OpenReview> {
    let request = Request::new(Subject::Review(at.clone()), session, first.headline());
    let request = Request { id: tx.add_request(&request)?, ..request };
    Ok(OpenReview { request, changes: Vec::new() })
}

/// The review in which a failing part of `edit` is still listed as let through.
pub fn overtaken(store: &Store, session: SessionId, edit: &TestEdit) -> Result<Option<Request>> {
    let failing = TestChange { findings: edit.at_level(GateLevel::Fail), ..edit.change };
    let is_overtaken = |review: &OpenReview| {
        let mut listed = review.changes.iter().flat_map(|it| &it.findings);
        listed.any(|it| it.level == GateLevel::Review && failing.includes(it))
    };
    let reviews = OpenReview::of(store, session, &edit.place.checkout)?;
    Ok(reviews.into_iter().find(is_overtaken).map(|it| it.request))
}

/// Takes out of the queue the committed changes that the `committed` files take back.
pub fn close_reverted(store: &Store, checkout: &Path, committed: &[ChangedFile]) -> Result<()> {
    let is_reverted = |known: &TestChange| {
        let mut files = committed.iter();
        known.landed && files.any(|file| known.is_in(&file.path) && known.base == digest(&file.new))
    };
    let affected = |store: &Store| -> Result<Vec<_>> {
        let all = OpenReview::all(store, checkout)?.into_iter();
        Ok(all.filter(|review| review.changes.iter().any(is_reverted)).collect())
    };
    if affected(store)?.is_empty() {
        return Ok(());
    }
    store.write(|tx| {
        affected(tx)?.into_iter().try_for_each(|mut review| {
            review.changes.retain(|known| !is_reverted(known));
            review.save(tx, "the test was put back")
        })
    })
}
