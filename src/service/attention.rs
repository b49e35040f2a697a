//! Running agents from one place: the queue of what needs the operator, and the ways to answer it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};

use super::courier;
use super::project::Project;
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::core::sessions::life;
use crate::features::attention::item::{QueueItem, QueueSource};
use crate::features::attention::launch::{self, Launch, Started};
use crate::features::attention::outbox::{self, Delivery};
use crate::features::attention::queue::{self, LaneNews};
use crate::features::attention::{alerts, dialogs, panes, usage};
use crate::features::lanes;
use crate::features::lanes::make::{self, Wire};
use crate::model::dialog::DialogAnswer;
use crate::model::forecast::Conflict;
use crate::model::ids::{RequestId, SessionId};
use crate::model::prompt::Voice;
use crate::model::session::Runtime;
use crate::model::time::Time;
use crate::sentinel::refusal::Refusal;
use crate::store::{Setting, Store, faults, unless_read_only};

/// What needs the operator, oldest first. It runs no program, so a screen may ask at every change.
pub fn queue(project: &Project) -> Result<Vec<QueueItem>> {
    queue::items(&project.store, &lane_news(project)?)
}

/// Takes an item that [`QueueItem::can_be_dismissed`] off the queue.
pub fn dismiss(project: &Project, actor: &Actor, item: &QueueItem) -> Result<()> {
    queue::dismiss(&project.store, &lane_news(project)?, actor, item)
}

/// Allows or denies a [`QueueSource::Dialog`], and says so. It may take a few seconds.
pub fn answer(
    project: &Project,
    actor: &Actor,
    id: RequestId,
    answer: &DialogAnswer,
) -> Result<String> {
    let session = dialogs::answer(&project.store, actor, id, answer)?;
    courier::summon(project);
    let verb = if *answer == DialogAnswer::Allow { "Allowed" } else { "Denied" };
    Ok(format!("{verb} prompt {id} of {}", session.name))
}

/// Gives a session its next prompt, as the user's own words, or answers the question that it is
/// asking. It may take a few seconds.
pub fn reply(project: &Project, actor: &Actor, to: SessionId, text: &str) -> Result<Delivery> {
    let delivery = outbox::reply(&project.store, actor, &project.store.session(to)?, text)?;
    dismiss_news_of(project, actor, to)?;
    courier::summon(project);
    Ok(delivery)
}

/// Goes to a session's pane, and says so. Its finished turn then no longer needs the operator.
pub fn open(project: &Project, actor: &Actor, id: SessionId) -> Result<String> {
    actor.require_operator("open")?;
    let session = project.store.session(id)?;
    let pane = panes::open(&session)?;
    dismiss_news_of(project, actor, id)?;
    Ok(format!("{} is in pane {} of {}", session.name, pane.id, pane.terminal))
}

fn dismiss_news_of(project: &Project, actor: &Actor, session: SessionId) -> Result<()> {
    let is_its_turn = |item: &&QueueItem| {
        item.session_id == Some(session) && matches!(item.source, QueueSource::Turn(_))
    };
    queue(project)?.iter().filter(is_its_turn).try_for_each(|item| dismiss(project, actor, item))
}

/// What the operator asks `start` for.
pub struct NewAgent<'a> {
    pub runtime: Runtime,
    pub prompt: Option<&'a str>,
    /// It is made if it is new.
    pub lane: Option<&'a str>,
    pub resume: Option<SessionId>,
}

/// Starts an agent in a new window. To give one a prompt that is not the operator's own, call
/// [`launch::start`] with another [`Voice`].
pub fn start(
    project: &Project,
    actor: &Actor,
    agent: &NewAgent<'_>,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Started> {
    actor.require_operator("start")?;
    let Project { store, repo, .. } = project;
    let NewAgent { runtime, prompt, .. } = *agent;
    launch::check(runtime, prompt)?;
    let resume = agent.resume.map(|id| store.session(id)).transpose()?;
    resume.iter().try_for_each(|session| launch::check_resumable(runtime, session))?;
    let former_root = resume.as_ref().and_then(|it| it.root.clone()).filter(|root| root.is_dir());
    let dir = match agent.lane {
        Some(name) => free_lane(project, actor, name, wire, progress)?,
        None => former_root.unwrap_or_else(|| repo.here.clone()),
    };
    let launch =
        Launch { runtime, prompt, voice: Voice::Operator, resume: resume.as_ref(), dir: &dir };
    launch::start(store, &repo.state_dir(), &launch)
}

fn free_lane(
    Project { store, repo, config, .. }: &Project,
    actor: &Actor,
    name: &str,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<PathBuf> {
    let Ok(lane) = lanes::lookup::find(repo, name) else {
        let made = make::new(store, repo, &config.lanes, actor, name, wire, progress)?;
        made.problems.iter().for_each(|problem| progress(problem));
        return Ok(made.path);
    };
    ensure!(!lane.gone, "the folder of the lane {name} is gone; `signalbox lane prune` forgets it");
    let holder = lane_holder(store, &lane.root)?;
    match holder.filter(|it| !it.id.is_operator() && life::why_gone(it).is_none()) {
        Some(holder) => bail!(Refusal::LaneHeld { lane: lane.name, holder: holder.name }),
        None => Ok(lane.root),
    }
}

/// Takes in what no hook reports: token counts, and dialogs that were answered in their panes.
pub fn refresh(Project { store, .. }: &Project) -> Result<()> {
    unless_read_only(usage::catch_up(store).and_then(|()| dialogs::close_abandoned(store)))
}

/// The slow part of keeping everybody informed: it does a [`refresh`], runs `[ui] notify` for each new
/// item, and sees that queued replies and wakes go out. Every round of upkeep does it.
pub fn catch_up(project: &Project) -> Result<()> {
    refresh(project)?;
    courier::summon_for_prompts(project);
    notify(project)
}

/// The whole life of a [`courier`]. Nobody reads its output, so its failure is left for the doctor.
pub fn run_errands(project: &Project) -> Result<()> {
    notify(project).and_then(|()| courier::carry(project)).inspect_err(|error| {
        faults::report(&project.repo.state_dir(), &format!("the courier failed: {error:#}"))
    })
}

fn notify(project: &Project) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    match config.ui.notify() {
        Some(line) => alerts::notify(store, repo, line, &queue(project)?),
        None => Ok(()),
    }
}

fn lane_news(Project { store, repo, .. }: &Project) -> Result<LaneNews> {
    if !repo.has_lanes() {
        return Ok(LaneNews::default());
    }
    let mut landings = lanes::queue::list(store, repo)?;
    landings.retain(|landing| landing.root.exists());
    let (forecast, _) = lanes::watch::latest(store, repo)?;
    Ok(LaneNews { landings, conflicts: dated(store, forecast.conflicts)? })
}

/// A forecast does not say since when it has had a conflict, so the first to see one notes the time.
fn dated(store: &Store, conflicts: Vec<Conflict>) -> Result<Vec<(Time, Conflict)>> {
    let known: BTreeMap<String, i64> = store.get(Setting::ConflictsSince)?.unwrap_or_default();
    let since =
        |conflict: &Conflict| known.get(&conflict.key()).map_or_else(Time::now, |at| Time(*at));
    let dated: Vec<_> = conflicts.into_iter().map(|it| (since(&it), it)).collect();
    let standing: BTreeMap<_, _> = dated.iter().map(|(at, it)| (it.key(), at.0)).collect();
    if standing != known {
        unless_read_only(store.write(|tx| Ok(tx.set(Setting::ConflictsSince, &standing)?)))?;
    }
    Ok(dated)
}
