//! Handoffs between machines. The recipient's operator approves them, and nobody else can.

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::{Deserialize, Serialize};

use super::joined::{Board, Team, label_in, remote_session, slug};
use super::mail;
use crate::model::event::EventKind;
use crate::model::ids::{HandoffId, SessionId};
use crate::model::mail::{Cargo, Handoff, HandoffState};
use crate::model::request::{Request, Subject};
use crate::model::session::{OPERATOR_NAME, Runtime};
use crate::model::text::{MESSAGE_LIMIT, cut, headline};
use crate::model::time::Time;
use crate::model::zone::Terms;
use crate::repo::Repo;
use crate::repo::git::{self, git};
use crate::store::team::Shared;
use crate::store::{Store, Tx};

#[derive(Default, Serialize, Deserialize)]
pub struct Handoffs {
    /// This clone's, until they are answered.
    pub offers: Vec<Offer>,
    /// To other clones' offers, until those are taken down.
    answers: Vec<HandoffAnswer>,
}

#[derive(Serialize, Deserialize)]
pub struct Offer {
    pub uid: String,
    from: String,
    /// A session or a runtime, with its clone.
    to: String,
    summary: String,
    next: String,
    fetch: Option<String>,
    files: Vec<String>,
    commits: Vec<String>,
    zones: Vec<Terms>,
}

#[derive(Serialize, Deserialize)]
struct HandoffAnswer {
    uid: String,
    /// The session that has the work now; `None` if it was turned down.
    taken_by: Option<String>,
}

/// Reads the `WHO@CLONE` that a handoff is for.
pub fn addressee(store: &Store, to: &str) -> Result<String> {
    let (who, label) = mail::split(store, to)?;
    if let Ok(runtime) = who.parse::<Runtime>() {
        return Ok(format!("{runtime}@{label}"));
    }
    let name = mail::one(store, &who, &label)?.name;
    ensure!(
        !name.starts_with(OPERATOR_NAME),
        "hand off to a session or a runtime; to reach an operator, send a message"
    );
    Ok(name)
}

/// Adds where to fetch the work from, if the handoff is for another machine. It spawns git.
pub fn packed(store: &Store, repo: &Repo, mut handoff: Handoff) -> Result<Handoff> {
    if !handoff.is_outgoing() {
        return Ok(handoff);
    }
    let rooted = store.session(handoff.sender)?.root;
    let root = handoff.cargo.lanes.first().or(rooted.as_ref()).filter(|root| root.exists());
    let root = root.unwrap_or(&repo.here);
    let Some(commit) = git::commit_id(root, "HEAD")? else { return Ok(handoff) };
    let checkout = repo.checkouts().into_iter().find(|checkout| checkout.root == *root);
    let branch = checkout.and_then(|it| it.branch).map(|name| format!("branch {name} at "));
    let unpushed = git(root, &["rev-list", "-n1", &commit, "--not", "--remotes"]).text()?;
    let caveat = if unpushed.is_empty() { "" } else { ", which is not pushed yet" };
    handoff.cargo.fetch = Some(format!("{}commit {commit}{caveat}", branch.unwrap_or_default()));
    Ok(handoff)
}

impl Board for Handoffs {
    const KIND: &str = "handoffs";

    fn current(team: &Team<'_>) -> Result<Option<Self>> {
        let (store, mut board) = (team.store, Self::default());
        for handoff in store.handoffs_in(HandoffState::Offered)? {
            if handoff.is_outgoing() {
                board.offers.push(Offer::of(store, handoff)?);
            }
        }
        let offers = team.others::<Self>()?.into_iter().flat_map(|(_, board)| board.offers);
        for Offer { uid, .. } in offers.filter(|it| label_in(&it.to) == Some(team.label())) {
            let taken_by = match with_uid(store, &uid)? {
                Some(Handoff { state: HandoffState::Delivered, to, .. }) => Some(to),
                Some(Handoff { state: HandoffState::Rejected, .. }) => None,
                _ => continue,
            };
            board.answers.push(HandoffAnswer { uid, taken_by });
        }
        Ok(Some(board))
    }

    fn reflect(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
        for offer in self.offers.into_iter().filter(|it| label_in(&it.to) == Some(team.label())) {
            if with_uid(team.store, &offer.uid)?.is_none() {
                offer.put_to_operator(tx, label)?;
            }
        }
        self.answers.into_iter().try_for_each(|answer| answer.take_in(tx, team, label))
    }
}

impl Offer {
    fn of(store: &Store, handoff: Handoff) -> Result<Self> {
        let Handoff { id, sender, to, summary, next, cargo, .. } = handoff;
        let sender = store.session(sender)?;
        // The draft that an ending session leaves quotes its prompt.
        let prompt = sender.task.map(|task| format!(" Its last task: {task}"));
        Ok(Self {
            uid: store.handoff_uid(id)?,
            from: sender.name,
            to,
            summary: prompt.iter().fold(summary, |summary, prompt| summary.replace(prompt, "")),
            next,
            fetch: cargo.fetch,
            files: cargo.files,
            commits: cargo.commits,
            zones: cargo.zones,
        })
    }

    /// Whatever the policy on handoffs says: that is committed, and so the sender's as much as ours.
    fn put_to_operator(self, tx: &Tx<'_>, label: &str) -> Result<()> {
        let Self { uid, from, to, summary, next, fetch, files, commits, zones } = self;
        let sender = remote_session(tx, &from, label)?.id;
        let to = slug(to.split('@').next().unwrap_or_default());
        let line = format!("hand off to {to}: {}", headline(&summary));
        tx.record(sender.head(), EventKind::Handoff, &line)?;
        let request = tx.add_request(&Request::new(Subject::Handoff, sender, line))?;
        let id = tx.save_handoff(&Handoff {
            id: HandoffId::default(),
            at: Time::now(),
            state: HandoffState::Offered,
            request: Some(request),
            sender,
            to,
            summary: cut(&summary, MESSAGE_LIMIT),
            next: cut(&next, MESSAGE_LIMIT),
            cargo: Cargo { fetch, files, commits, zones, ..Cargo::default() },
        })?;
        Ok(tx.set_uid(Shared::Handoffs, id.0, &uid)?)
    }
}

impl HandoffAnswer {
    /// The sender hears of it through the notices that approving and rejecting make.
    fn take_in(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
        let store = team.store;
        let awaits =
            |it: &Handoff| it.state == HandoffState::Offered && label_in(&it.to) == Some(label);
        let Some(handoff) = with_uid(team.store, &self.uid)?.filter(awaits) else {
            return Ok(());
        };
        let Some(name) = self.taken_by else {
            let summary = format!("the handoff to {} was turned down", handoff.to);
            tx.record(SessionId::OPERATOR.head(), EventKind::Handoff, &summary)?;
            tx.save_handoff(&Handoff { state: HandoffState::Rejected, ..handoff })?;
            return Ok(());
        };
        for zone in store.zones_of(handoff.sender)?.iter().filter(|zone| handoff.carries(zone)) {
            tx.drop_zone(zone.id)?;
        }
        let taker = remote_session(tx, &name, label)?;
        let summary = format!("took over from {}", team.store.name_of(handoff.sender)?);
        tx.record(taker.id.head(), EventKind::Handoff, &summary)?;
        tx.save_handoff(&Handoff { state: HandoffState::Delivered, to: taker.name, ..handoff })?;
        Ok(())
    }
}

fn with_uid(store: &Store, uid: &str) -> Result<Option<Handoff>> {
    let id = store.handoff_with_uid(uid)?;
    Ok(id.map(|id| store.handoff(id)).transpose()?.flatten())
}
