//! Reviewing work: reading it, commenting on it, and committing it or taking it back.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::project::Project;
use super::{attention, judge};
use crate::core::guard::moved_refs;
use crate::core::guard::plan::{Commit, Effect, Plan};
use crate::core::history::recovery;
use crate::core::mail::messages;
use crate::core::sessions::actor::Actor;
use crate::features::gate::intents;
use crate::features::gate::report::{self, Compared, GateOptions, Known};
use crate::features::lanes::lookup;
use crate::features::review::comments::{self, Comment};
use crate::features::review::commit::{Committed, Draft};
use crate::features::review::files::Review;
use crate::features::review::patch::Patch;
use crate::features::review::seen;
use crate::features::review::selection::HunkSelection;
use crate::model::change::Certainty;
use crate::model::dialog::{Ask, Dialog};
use crate::model::event::EventKind;
use crate::model::gate::GateFinding;
use crate::model::ids::{Seq, SessionId};
use crate::model::quote;
use crate::model::session::Session;
use crate::model::text::{check_text, headline, some_of};
use crate::os::paths;
use crate::repo::Repo;
use crate::repo::commit::advance;
use crate::repo::commit::scratch::Scratch;
use crate::sentinel::refusal::{NotCommitted, Refusal};
use crate::store::Tx;

/// Whose work, or which, a review shows.
#[derive(Clone, Debug, PartialEq)]
pub enum ReviewScope {
    /// What it has not committed. The operator is a session too.
    Session(SessionId),
    /// All that the lane of this name has done since it left its base.
    Lane(String),
    /// Everybody's uncommitted work in the checkout with this root.
    Checkout(PathBuf),
}

pub fn open(project: &Project, scope: &ReviewScope) -> Result<Review> {
    let Project { store, repo, config, .. } = project;
    let mut review = match scope {
        ReviewScope::Session(session) => Review::of_session(store, repo, *session, &repo.here)?,
        ReviewScope::Checkout(root) => Review::of_checkout(store, root)?,
        ReviewScope::Lane(name) => {
            let base = lookup::base(repo, &config.lanes)?;
            Review::of_lane(store, &lookup::find(repo, name)?.root, &base)?
        }
    };
    seen::recall(store, &mut review)?;
    let log = intents::log(store, config.gate.aggregate_window)?;
    let reasons: HashMap<Seq, &String> =
        log.iter().flat_map(|it| it.changes.iter().map(|&change| (change, &it.text))).collect();
    for hunk in review.files.iter_mut().flat_map(|file| &mut file.hunks) {
        hunk.intent = hunk.change.and_then(|change| reasons.get(&change).copied().cloned());
    }
    Ok(review)
}

/// What the gate finds in the review's files. It parses them, so ask apart from [`open`].
pub fn findings(project: &Project, review: &Review) -> Result<Vec<GateFinding>> {
    let Project { store, repo, config, .. } = project;
    let repo = Repo { here: review.checkout.clone(), ..repo.clone() };
    let mut config = config.clone();
    // Looking at a diff must not start the project's tests.
    config.gate.test_command.clear();
    let range = format!("{}..HEAD", lookup::base(&repo, &config.lanes).unwrap_or_default());
    let committed = (!review.is_uncommitted).then_some(Compared::Range(&range));
    let mut findings = Vec::new();
    for compared in committed.into_iter().chain([Compared::WorkTree]) {
        let options = GateOptions { compared, strict: false, test_command: None };
        let known = Known { store, actor: None };
        findings.extend(report::run(&repo, &config, Some(known), &options)?.findings);
    }
    findings.retain(|finding| review.files.iter().any(|file| file.path == finding.path));
    Ok(findings)
}

/// Which part of a session's work is meant.
#[derive(Default)]
pub struct Extent {
    /// Where to look first, if not in the checkout that the project was opened from.
    pub submodule: Option<PathBuf>,
    /// Files or folders, from the top of the checkout. With none, everything.
    pub paths: Vec<String>,
    pub last_turn: bool,
    /// Its commits too.
    pub committed: bool,
}

impl Extent {
    /// Paths as typed in `folder`. A link stands for itself.
    pub fn typed(repo: &Repo, folder: &Path, typed: &[PathBuf]) -> Result<Self> {
        let place = |path: PathBuf| {
            let link = path.is_symlink().then(|| paths::resolve_parent(&path));
            let link = link.and_then(|link| repo.place_of_resolved(&link));
            link.map_or_else(|| repo.require_place(&path), Ok)
        };
        let places = typed.iter().map(|it| place(folder.join(it))).collect::<Result<Vec<_>>>()?;
        let first = places.first().cloned().or_else(|| repo.place(folder));
        Ok(Self {
            submodule: first.map(|it| it.checkout).filter(|root| repo.is_nested(root)),
            paths: places.into_iter().map(|place| place.path).collect(),
            ..Self::default()
        })
    }
}

fn select(project: &Project, session: &Session, extent: &Extent) -> Result<HunkSelection> {
    let here = extent.submodule.as_ref().unwrap_or(&project.repo.here);
    let review = Review::of_session(&project.store, &project.repo, session.id, here)?;
    let selection = HunkSelection::certain(&review, |path| {
        extent.paths.is_empty() || extent.paths.iter().any(|it| Path::new(path).starts_with(it))
    });
    Ok(if extent.last_turn { selection.since(session.turn) } else { selection })
}

pub fn patch(project: &Project, session: &Session, extent: &Extent) -> Result<Patch> {
    let Project { store, repo, .. } = project;
    let selection = select(project, session, extent)?;
    let mut patch = Patch::default();
    if extent.committed {
        let since = if extent.last_turn { session.turn } else { Seq::default() };
        let paths: Vec<_> = extent.paths.iter().map(|path| format!("./{path}")).collect();
        patch.add_commits(store, session.id, &selection.checkout, &paths, since)?;
    }
    patch.add_hunks(store, repo, &selection).map(|()| patch)
}

/// Just what committing the selection would do.
pub fn patch_of(project: &Project, selection: &HunkSelection) -> Result<Patch> {
    let mut patch = Patch::default();
    patch.add_hunks(&project.store, &project.repo, selection).map(|()| patch)
}

/// A session's hunks within `extent`, provided that it has any and the actor may commit them.
pub fn to_commit(
    project: &Project,
    actor: &Actor,
    session: &Session,
    extent: &Extent,
) -> Result<HunkSelection> {
    if session.id != actor.id() {
        actor.require_operator(&format!("commit {}", session.name))?;
    }
    let selection = select(project, session, extent)?;
    let why = match selection.uncertain.is_empty() {
        _ if !selection.is_empty() => return Ok(selection),
        true => NotCommitted::NoWork(session.name.clone()),
        false => NotCommitted::Uncertain(selection.uncertain),
    };
    Err(Refusal::NotCommitted(why).into())
}

/// Commits the chosen hunks and nothing else. It runs the user's hooks, so it can take long.
pub fn commit(
    project: &Project,
    actor: &Actor,
    selection: &HunkSelection,
    message: &str,
) -> Result<Committed> {
    let Project { store, repo, .. } = project;
    check_text("message", message)?;
    if selection.authors.iter().any(|&author| author != actor.id()) {
        actor.require_operator("commit")?;
    }
    let own = repo.owner_of(&selection.checkout);
    let scratch = Scratch::wait(&own, &selection.checkout)?;
    let draft = Draft::of(store, selection)?;
    draft.require_no_passengers(store, &selection.authors)?;
    let authors = selection.authors.iter().map(|&author| match author == actor.id() {
        true => Ok(actor.clone()),
        false => Actor::of(store, author.head()),
    });
    let authors = authors.collect::<Result<Vec<_>>>()?;
    for author in authors.iter().filter(|author| !author.id().is_operator()) {
        // The gates are on the work, whoever commits it. A pause and a poor message are an agent's own.
        let is_own = author.id() == actor.id();
        let plan = || {
            let commit = Commit {
                checkout: selection.checkout.clone(),
                files: draft.files_of(author.id()),
                message: is_own.then(|| message.to_owned()),
                states_intent: false,
            };
            Ok(Plan { may_write: is_own, ..Plan::of([Effect::Commit(commit)]) })
        };
        judge::command(project, author, "commit", plan, |_| Ok(()))?;
    }
    let (committed, formatted) = draft.commit(store, &scratch, message)?;
    // A `post-commit` hook may commit again.
    drop(scratch);
    for file in &formatted {
        if let Some((place, content)) = file.on_disk()? {
            recovery::write(store, actor, &place, &content, Certainty::Certain)?;
        }
    }
    store.write(|tx| authors.iter().try_for_each(|it| record_commit(tx, actor, it, &committed)))?;
    moved_refs::note_commit(store, &selection.checkout, &committed.commit, &authors)?;
    advance::announce(&selection.checkout);
    Ok(committed)
}

fn record_commit(tx: &Tx<'_>, actor: &Actor, author: &Actor, committed: &Committed) -> Result<()> {
    tx.record(author, EventKind::Commit, &headline(&committed.summary))?;
    if author.id() != actor.id() && !author.id().is_operator() {
        let paths = some_of(committed.files.iter().map(quote::path), 8);
        let summary = headline(&committed.summary);
        let notice =
            format!("NOTICE: the operator has committed work of yours in {paths}: {summary}");
        tx.notify(author.id(), &notice)?;
    }
    Ok(())
}

/// A commit message from what the authors said of their work, or else from what they were asked.
pub fn suggested_message(project: &Project, selection: &HunkSelection) -> Result<Option<String>> {
    let Project { store, config, .. } = project;
    let mut said = Vec::new();
    for &author in &selection.authors {
        let mut stated = intents::stated(store, author)?;
        stated.reverse();
        stated.dedup();
        if stated.is_empty() {
            let latest = intents::latest(store, config.gate.aggregate_window, author)?;
            stated.extend(latest.map(|burst| burst.text).filter(|text| !text.is_empty()));
        }
        said.extend(stated);
    }
    Ok((!said.is_empty()).then(|| said.join("\n\n")))
}

/// Takes the chosen hunks out of their files, and returns the snapshot that puts them back.
pub fn take_back(project: &Project, actor: &Actor, selection: &HunkSelection) -> Result<Seq> {
    let store = &project.store;
    actor.require_operator("undo")?;
    let safety =
        recovery::put_back(store, actor, &selection.taken_back(store)?, "taking back hunks")?;
    let notice = format!(
        "NOTICE: the operator has taken back uncommitted changes of yours in {}. Read the files again, and do not make those changes again unasked.",
        some_of(selection.paths().into_iter().map(quote::path), 8)
    );
    let mut agents = selection.authors.iter().filter(|author| !author.is_operator());
    store.write(|tx| agents.try_for_each(|&author| tx.notify(author, &notice)))?;
    Ok(safety)
}

/// What became of the comments for one reader.
#[derive(Clone, Debug, PartialEq)]
pub struct Posted {
    /// `None` for lines that are nobody's.
    pub reader: Option<String>,
    pub comments: Vec<Comment>,
    /// False if the reader has ended, is the sender or is nobody. Those comments stay unsent.
    pub is_sent: bool,
    /// How far those that were sent have come, in words.
    pub outcome: String,
}

/// Sends each author one message with the comments on its lines, or all of them to `instead`.
pub fn send_comments(
    project: &Project,
    actor: &Actor,
    comments: &[Comment],
    instead: Option<SessionId>,
) -> Result<Vec<Posted>> {
    let store = &project.store;
    let mut by_reader: BTreeMap<Option<SessionId>, Vec<Comment>> = BTreeMap::new();
    for comment in comments {
        by_reader.entry(instead.or(comment.author)).or_default().push(comment.clone());
    }
    let mut posted = Vec::new();
    for (reader, comments) in by_reader {
        let reader = reader.map(|id| store.session(id)).transpose()?;
        let can_read =
            |it: &&Session| it.id != actor.id() && (it.id.is_operator() || !it.has_ended());
        let present = reader.as_ref().filter(can_read);
        let mut outcome = String::new();
        if let Some(reader) = present {
            outcome = deliver(project, actor, reader, &comments::message(&comments))?;
            store.write(|tx| comments::remove(tx, &comments))?;
        }
        let is_sent = present.is_some();
        posted.push(Posted { reader: reader.map(|it| it.name), comments, is_sent, outcome });
    }
    Ok(posted)
}

/// The operator's comments are the session's next prompt, and anybody else's are mail.
fn deliver(project: &Project, actor: &Actor, reader: &Session, message: &str) -> Result<String> {
    let store = &project.store;
    // A reply would be taken for the answer to an open question, and cannot be of any length.
    let is_asking = |it: &Dialog| it.session == reader.id && matches!(it.ask, Ask::Questions(_));
    let fits = check_text("review", message).is_ok() && !store.dialogs()?.iter().any(is_asking);
    if actor.id().is_operator() && fits {
        return Ok(attention::reply(project, actor, reader.id, message)?.to_string());
    }
    let sent =
        store.write(|tx| messages::send(tx, actor, std::slice::from_ref(reader), message))?;
    Ok(sent.to_string())
}
