//! Taking, landing and removing lanes: each is judged, and a landing meets the gates.

use color_eyre::Result;

use super::project::Project;
use super::{judge, upkeep};
use crate::config::Approval;
use crate::core::guard::plan::{Effect, Plan};
use crate::core::sessions::actor::Actor;
use crate::features::gate;
use crate::features::gate::intents;
use crate::features::lanes::land;
use crate::features::lanes::lookup::find;
use crate::features::lanes::make::{self, Opened};
use crate::features::lanes::pull_request::{self, Description, PullRequest};
use crate::features::lanes::remove::{self, Removed};
use crate::features::runs::delivery;
use crate::model::ids::LandingId;
use crate::model::landing::{Landing, LandingState, Manner};
use crate::model::lane::Checkout;
use crate::model::text::{check_text, cut, printable};
use crate::repo::landing::Candidate;
use crate::store::Tx;

/// Within what both GitHub and one argument of a program can take.
const BODY_LIMIT: usize = 30_000;

/// Holds an existing lane. The operator takes it from its holder, and leaves it free.
pub fn take(project: &Project, actor: &Actor, name: &str) -> Result<Opened> {
    let lane = find(&project.repo, name)?;
    with_leave(project, actor, "take", &lane, |tx| make::take(tx, actor, &lane))
}

/// Removes a lane that has nothing left in it.
pub fn remove(project: &Project, actor: &Actor, name: &str) -> Result<Removed> {
    let Project { store, repo, config, .. } = project;
    let lane = find(repo, name)?;
    upkeep::tidy(project, Some(actor))?;
    with_leave(project, actor, "remove", &lane, |_| Ok(()))?;
    // While the lane is there, it can show that amended work has landed.
    delivery::catch_up(store, repo, &config.lanes)?;
    remove::remove(store, repo, &config.lanes, actor, &lane)
}

/// Removes a lane whatever is in it, after a snapshot.
pub fn force_remove(project: &Project, actor: &Actor, name: &str) -> Result<Removed> {
    let Project { store, repo, config, .. } = project;
    actor.require_operator("lane remove --force")?;
    let lane = find(repo, name)?;
    delivery::catch_up(store, repo, &config.lanes)?;
    // A lane that git can no longer read still has to go.
    delivery::note_all_in(store, repo, &config.lanes, &lane.root).ok();
    let removed = remove::take_away(store, repo, &config.lanes, actor, &lane)?;
    delivery::catch_up(store, repo, &config.lanes).map(|()| removed)
}

/// Forgets the lanes whose folder is gone.
pub fn prune(Project { store, repo, config, .. }: &Project, actor: &Actor) -> Result<Vec<Removed>> {
    let gone = repo.checkouts().into_iter().filter(|lane| lane.gone && !lane.is_main);
    gone.map(|lane| remove::take_away(store, repo, &config.lanes, actor, &lane)).collect()
}

/// Removes a lane that has landed, and says so. It has landed regardless, so one that stays is only news.
pub(super) fn clear_away(project: &Project, actor: &Actor, lane: &Checkout) -> String {
    let Project { store, repo, config, .. } = project;
    let removal = remove::remove(store, repo, &config.lanes, actor, lane);
    removal.map_or_else(|error| format!("{error:#}"), |removed| removed.to_string())
}

/// The message of a squashed landing: the one `given`, or else one made from the lane's commits.
pub fn squash_message(project: &Project, name: &str, given: Option<String>) -> Result<String> {
    let Project { repo, config, .. } = project;
    match given {
        Some(message) => check_text("message", &message).map(|()| message),
        None => land::squash_message(repo, &config.lanes, &find(repo, name)?),
    }
}

/// Lands a lane in this process, or asks the operator to where the policy or a collision calls for that.
pub fn land(
    project: &Project,
    actor: &Actor,
    name: &str,
    manner: Manner,
    progress: &mut dyn FnMut(&str),
) -> Result<Landing> {
    let Project { store, repo, config, .. } = project;
    let lane = find(repo, name)?;
    with_leave(project, actor, "land", &lane, |_| Ok(()))?;
    // A write into another's claim that was only found afterwards would otherwise land unseen.
    let has_trespass = store.open_losses()?.iter().any(|loss| loss.place.checkout == lane.root);
    if !actor.id().is_operator() && (config.lanes.approval == Approval::Operator || has_trespass) {
        return land::request(store, repo, &config.lanes, actor, &lane, manner);
    }
    let ticket = land::enqueue(store, repo, actor, &lane, manner)?;
    run_landing(project, ticket.id, progress)
}

/// Queues a landing that carries on whatever becomes of this process.
pub fn start_landing(project: &Project, actor: &Actor, name: &str) -> Result<()> {
    let Project { store, repo, .. } = project;
    actor.require_operator("approve")?;
    land::enqueue(store, repo, actor, &find(repo, name)?, Manner::default())?.hand_off(repo)
}

/// Carries out a queued landing when its turn comes, and returns it as it ended.
pub fn run_landing(
    project: &Project,
    id: LandingId,
    progress: &mut dyn FnMut(&str),
) -> Result<Landing> {
    let Project { store, repo, config, config_error } = project;
    let gates = |candidate: &Candidate, landing: &Landing| {
        gate::landing::judge(store, config, repo.case(), candidate, &landing.root)
    };
    let policy = config_error.as_deref().map_or(Ok(config), Err);
    let mut landing = land::run(store, repo, policy, id, &gates, progress)?;
    super::courier::summon(project);
    if landing.state != LandingState::Landed {
        return Ok(landing);
    }
    delivery::catch_up(store, repo, &config.lanes)?;
    if landing.manner.remove {
        let asker = Actor::of(store, landing.asker.head())?;
        let news = clear_away(project, &asker, &find(repo, &landing.lane)?);
        landing.outcome = format!("{} {news}", landing.outcome);
        store.write(|tx| tx.save_landing(&landing))?;
    }
    Ok(landing)
}

/// Pushes a lane, and opens a pull request that tells of its task, its intents and its commits.
pub fn open_pull_request(project: &Project, actor: &Actor, name: &str) -> Result<PullRequest> {
    let Project { store, repo, config, .. } = project;
    let lane = find(repo, name)?;
    with_leave(project, actor, "pr", &lane, |_| Ok(()))?;
    pull_request::open(store, repo, &config.lanes, actor, &lane, describe(project, &lane)?)
}

fn describe(Project { store, repo, config, .. }: &Project, lane: &Checkout) -> Result<Description> {
    let holder = store.lane_holder(&lane.root)?;
    let run = store.runs_under_way()?.into_iter().rfind(|run| match &run.progress.lane {
        Some(own) => *own == lane.root,
        None => holder.is_some() && run.owner == holder,
    });
    let author = holder.or(run.as_ref().and_then(|run| run.owner));
    let intents = author.map(|it| intents::stated(store, it)).transpose()?.unwrap_or_default();
    let messages = land::messages(repo, &config.lanes, lane)?;
    let subjects = Vec::from_iter(messages.iter().flat_map(|it| it.lines().next()).map(Into::into));
    let title = run.as_ref().map(|run| &run.title).or(subjects.first()).unwrap_or(&lane.name);
    let list = |heading: &str, items: &[String]| {
        let lines: String = items.iter().map(|item| format!("\n- {item}")).collect();
        (!items.is_empty()).then(|| format!("## {heading}\n{lines}"))
    };
    let task = run.as_ref().map(|run| &run.progress.task);
    let issue = task.and_then(|it| it.source.as_deref()?.strip_prefix('#')?.parse::<u64>().ok());
    let parts = [
        task.map(|task| task.details.clone()).filter(|details| !details.is_empty()),
        issue.map(|number| format!("Closes #{number}")),
        list("Intents", &intents),
        list("Commits", &subjects),
    ];
    let body = Vec::from_iter(parts.into_iter().flatten()).join("\n\n");
    Ok(Description { title: printable(title), body: cut(&printable(&body), BODY_LIMIT) })
}

/// Runs `apply` in the transaction that finds that the actor may have the lane.
fn with_leave<T>(
    project: &Project,
    actor: &Actor,
    verb: &str,
    lane: &Checkout,
    apply: impl Fn(&Tx<'_>) -> Result<T>,
) -> Result<T> {
    if actor.id().is_operator() {
        return project.store.write(apply);
    }
    let plan = || Ok(Plan::of([Effect::TakeLane(lane.root.clone())]));
    judge::command(project, actor, &format!("lane {verb} {}", lane.name), plan, apply)
}
