//! Makes a lane, and gives a lane its holder.

use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::{bail, eyre};
use serde::Serialize;

use super::{base, find, require_free, watch};
use crate::model::event::EventKind;
use crate::model::ids::CollisionId;
use crate::model::lane::Checkout;
use crate::model::request::{Collision, RequestState, Rule};
use crate::model::session::{Runtime, Session};
use crate::model::text::{headline, inline, some_of};
use crate::ops::{Actor, Project, requests, sessions, trust};
use crate::os::program;
use crate::repo::{Repo, worktree};

/// Wires a new lane for hooks. That is a job for the layer above, so the door passes it in.
pub type Wire = fn(&Repo, &Path) -> Result<()>;

#[derive(Debug, Serialize)]
pub struct Opened {
    pub name: String,
    pub path: PathBuf,
    pub holder: Option<String>,
    /// How the holder should work there.
    pub advice: Option<String>,
    /// The steps of its preparation that failed or were left out. The lane is usable regardless.
    pub problems: Vec<String>,
}

/// Makes the lane and prepares it. An agent that makes one holds it.
pub fn new(
    project: &Project,
    actor: &Actor,
    name: &str,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Opened> {
    let lane = create(project, actor, &actor.session, name)?;
    Ok(opened(&actor.session, &lane, prepare(project, &lane, wire, progress)))
}

/// Holds an existing lane. The operator takes it from its holder, and leaves it free.
pub fn take(project: &Project, actor: &Actor, name: &str) -> Result<Opened> {
    let lane = find(project, name)?;
    if lane.gone {
        bail!("the folder of the lane {} is gone; `signalbox lane prune` forgets it", lane.name);
    }
    project.write(|| {
        require_free(project, actor, &lane)?;
        let former = sessions::lane_holder(project, &lane.root)?;
        if let Some(former) = former.filter(|former| former.id != actor.id()) {
            let notice = format!("NOTICE: the operator has taken your lane {}.", lane.name);
            project.store.notify(former.id, &notice)?;
        }
        hold(project, &actor.session, &lane)?;
        project.record(actor, EventKind::Lane, &format!("took the lane {}", lane.name))
    })?;
    Ok(opened(&actor.session, &lane, Vec::new()))
}

/// Why a lane for the newcomer would not settle `collision`, if it would not.
pub fn obstacle_to_parting(collision: &Collision) -> Option<&'static str> {
    match collision.rule {
        _ if collision.resolution.is_some() => Some("it is already settled"),
        _ if collision.is_loss() => Some("the write has already happened"),
        _ if collision.zone.is_some() => Some("a zone spans every lane"),
        Rule::Hold | Rule::Lane | Rule::StaleWrite | Rule::Discard | Rule::Sweep => None,
        _ => Some("this is not about sharing a checkout"),
    }
}

/// Settles a collision by giving the newcomer a lane of its own, unless it has one already.
pub fn part(
    project: &Project,
    actor: &Actor,
    id: CollisionId,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Opened> {
    actor.require_operator("approve")?;
    let collision = project.store.collision(id)?;
    let collision = collision.ok_or_else(|| eyre!("that collision is no longer on record"))?;
    if let Some(obstacle) = obstacle_to_parting(&collision) {
        bail!(obstacle);
    }
    let newcomer = project.store.session(collision.newcomer)?;
    let mut held = project.store.lanes_held_by(newcomer.id)?;
    held.retain(|root| *root != collision.place.checkout);
    let own = project.repo.checkouts().into_iter().find(|it| !it.gone && held.contains(&it.root));
    let (lane, problems) = match own {
        Some(lane) => (lane, Vec::new()),
        None => {
            let name = worktree::free_name(&project.repo, &newcomer.name)?;
            let lane = create(project, actor, &newcomer, &name)?;
            let problems = prepare(project, &lane, wire, progress);
            (lane, problems)
        }
    };
    project.write(|| announce_parting(project, &collision, &newcomer, &lane))?;
    Ok(opened(&newcomer, &lane, problems))
}

fn announce_parting(
    project: &Project,
    collision: &Collision,
    newcomer: &Session,
    lane: &Checkout,
) -> Result<()> {
    const OUTCOME: &str = "given a lane";
    let (store, Collision { claim, holder, .. }) = (&project.store, collision);
    store.resolve_collision(collision.id, OUTCOME)?;
    if let Some(request) = collision.request.and_then(|id| requests::open(project, id).ok()) {
        for other in store.collisions_behind(request.id)? {
            store.resolve_collision(other.id, OUTCOME)?;
        }
        requests::settle(project, &request, RequestState::Rejected, OUTCOME)?;
    }
    let notice = format!(
        "NOTICE: {claim} stays with {}, and the operator has given you a lane of your own. {} \
         Your uncommitted edits elsewhere were not moved.",
        project.name_of(*holder)?,
        advice(newcomer, lane),
    );
    store.notify(newcomer.id, &notice)?;
    let news = format!("{} wanted {claim}, and now works in the lane {}", newcomer.name, lane.name);
    store.notify(*holder, &format!("NOTICE: {news}."))?;
    project.record(&Actor::operator(project)?, EventKind::Collision, &news).map(drop)
}

fn create(project: &Project, actor: &Actor, holder: &Session, name: &str) -> Result<Checkout> {
    let lane = worktree::create(&project.repo, name, &base(project)?)?;
    project.write(|| {
        hold(project, holder, &lane)?;
        project.record(actor, EventKind::Lane, &format!("made the lane {name}"))
    })?;
    Ok(lane)
}

/// The operator holds nothing, since a held lane refuses every other session.
fn hold(project: &Project, holder: &Session, lane: &Checkout) -> Result<()> {
    Ok(match holder.id.is_operator() {
        true => project.store.free_lane(&lane.root),
        false => project.store.hold_lane(&lane.root, holder.id.head()),
    }?)
}

/// Takes every step whatever becomes of the others, and returns what went wrong.
fn prepare(
    project: &Project,
    lane: &Checkout,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Vec<String> {
    let setup = project.config.lanes.setup();
    let steps = [
        ("Hooks were not wired", wire(&project.repo, &lane.root)),
        ("Ignored files were not copied", copy_ignored(project, &lane.root, progress)),
        (
            "Setup was not done",
            setup.map_or(Ok(()), |it| run_trusted(project, it, &[], &lane.root, progress)),
        ),
        // Its first look reads the whole checkout, which the first edit should not wait for.
        ("It is not in the forecast", watch::catch_up(project)),
    ];
    let problem = |(step, outcome): (_, Result<()>)| Some(format!("{step}: {:#}", outcome.err()?));
    steps.into_iter().filter_map(problem).collect()
}

pub(super) fn copy_ignored(
    project: &Project,
    to: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    let main = project.repo.checkouts().into_iter().find(|it| it.is_main);
    let from = main.filter(worktree::has_files).map_or(project.repo.here.clone(), |it| it.root);
    let copied = worktree::copy_ignored(&from, to, &project.config.lanes.copy)?;
    if !copied.is_empty() {
        progress(&format!("Copied {}", inline(&some_of(&copied, 5))));
    }
    Ok(())
}

pub(super) fn run_trusted(
    project: &Project,
    command: &str,
    arguments: &[String],
    dir: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    trust::require(project, command)?;
    let shown = headline(command);
    progress(&format!("$ {shown}"));
    program::run_line(command, arguments, dir, project.config.lanes.timeout, |line| progress(&line))
        .map_err(|error| eyre!("`{shown}` {error}"))
}

fn opened(holder: &Session, lane: &Checkout, problems: Vec<String>) -> Opened {
    let agent = Some(holder).filter(|holder| !holder.id.is_operator());
    Opened {
        name: lane.name.clone(),
        path: lane.root.clone(),
        holder: agent.map(|agent| agent.name.clone()),
        advice: agent.map(|agent| advice(agent, lane)),
        problems,
    }
}

fn advice(holder: &Session, lane: &Checkout) -> String {
    let is_elsewhere = holder.root.as_ref() != Some(&lane.root);
    // Moving a Cursor chat's root gives it a new id, and can cost it its hooks.
    let root = match holder.runtime == Some(Runtime::Cursor) && is_elsewhere {
        true => " Keep this chat rooted on the main checkout: do not move its root to the lane.",
        false => "",
    };
    format!(
        "Edit files under {} by their absolute paths, and run commands there.{root} \
         When the work is committed, run `signalbox lane land {}`.",
        inline(&lane.root.to_string_lossy()),
        lane.name
    )
}
