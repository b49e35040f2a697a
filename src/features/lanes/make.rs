//! Makes a lane, and gives a lane its holder.

use std::path::{Path, PathBuf};

use color_eyre::eyre::{bail, eyre};
use color_eyre::{Report, Result};
use serde::Serialize;

use super::lookup::base;
use super::{ports, watch};
use crate::config::LanesSection;
use crate::core::requests::{collisions, queue, trust};
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::model::event::EventKind;
use crate::model::ids::{CollisionId, SessionId};
use crate::model::lane::Checkout;
use crate::model::request::{Collision, RequestState};
use crate::model::rule::Rule;
use crate::model::session::{Runtime, Session};
use crate::model::text::{headline, inline, some_of};
use crate::os::program;
use crate::repo::{Repo, worktree};
use crate::store::{Store, Tx};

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
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    name: &str,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Opened> {
    let lane = create(store, repo, policy, actor, &actor.session, name)?;
    Ok(opened(&actor.session, &lane, prepare(store, repo, policy, &lane, wire, progress)))
}

/// Holds an existing lane. The operator takes it from its holder, and leaves it free.
pub fn take(tx: &Tx<'_>, actor: &Actor, lane: &Checkout) -> Result<Opened> {
    if lane.gone {
        bail!("the folder of the lane {} is gone; `signalbox lane prune` forgets it", lane.name);
    }
    if let Some(former) = lane_holder(tx, &lane.root)?.filter(|former| former.id != actor.id()) {
        let taker = if actor.id().is_operator() { "the operator" } else { &actor.session.name };
        tx.notify(former.id, &format!("NOTICE: {taker} has taken your lane {}.", lane.name))?;
    }
    hold(tx, &actor.session, lane)?;
    let verb = if actor.id().is_operator() { "freed" } else { "took" };
    tx.record(actor, EventKind::Lane, &format!("{verb} the lane {}", lane.name))?;
    Ok(opened(&actor.session, lane, Vec::new()))
}

/// Why a lane for the newcomer would not settle `collision`, if it would not.
pub fn obstacle_to_parting(collision: &Collision) -> Option<&'static str> {
    match collision.rule {
        _ if collision.resolution.is_some() => Some("it is already settled"),
        _ if collision.is_loss() => Some("the write has already happened"),
        _ if collision.zone.is_some() => Some("a zone spans every lane"),
        Rule::HOLD | Rule::LANE | Rule::STALE_WRITE | Rule::DISCARD | Rule::SWEEP => None,
        _ => Some("this is not about sharing a checkout"),
    }
}

/// Settles a collision by giving the newcomer a lane of its own, unless it has one already.
pub fn part(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    id: CollisionId,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Opened> {
    actor.require_operator("approve")?;
    let collision = collisions::find(store, id)?;
    if let Some(obstacle) = obstacle_to_parting(&collision) {
        bail!(obstacle);
    }
    let newcomer = store.session(collision.newcomer)?;
    let mut held = store.lanes_held_by(newcomer.id)?;
    held.retain(|root| *root != collision.place.checkout);
    let own = repo.checkouts().into_iter().find(|it| !it.gone && held.contains(&it.root));
    let (lane, problems) = match own {
        Some(lane) => (lane, Vec::new()),
        None => {
            let name = worktree::free_name(repo, &newcomer.name)?;
            let lane = create(store, repo, policy, actor, &newcomer, &name)?;
            let problems = prepare(store, repo, policy, &lane, wire, progress);
            (lane, problems)
        }
    };
    store.write(|tx| announce_parting(tx, &collision, &newcomer, &lane))?;
    Ok(opened(&newcomer, &lane, problems))
}

fn announce_parting(
    tx: &Tx<'_>,
    collision: &Collision,
    newcomer: &Session,
    lane: &Checkout,
) -> Result<()> {
    const OUTCOME: &str = "given a lane";
    let Collision { claim, holder, .. } = collision;
    tx.resolve_collision(collision.id, OUTCOME)?;
    if let Some(request) = collision.request.and_then(|id| queue::open(tx, id).ok()) {
        for other in tx.collisions_behind(request.id)? {
            tx.resolve_collision(other.id, OUTCOME)?;
        }
        queue::settle(tx, &request, RequestState::Rejected, OUTCOME)?;
    }
    let notice = format!(
        "NOTICE: {claim} stays with {}, and the operator has given you a lane of your own. {} \
         Your uncommitted edits elsewhere were not moved.",
        tx.name_of(*holder)?,
        advice(newcomer, lane),
    );
    tx.notify(newcomer.id, &notice)?;
    let news = format!("{} wanted {claim}, and now works in the lane {}", newcomer.name, lane.name);
    tx.notify(*holder, &format!("NOTICE: {news}."))?;
    tx.record(SessionId::OPERATOR, EventKind::Collision, &news)?;
    Ok(())
}

fn create(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    holder: &Session,
    name: &str,
) -> Result<Checkout> {
    let lane = worktree::create(repo, name, &base(repo, policy)?)?;
    store.write(|tx| {
        hold(tx, holder, &lane)?;
        tx.record(actor, EventKind::Lane, &format!("made the lane {name}")).map_err(Report::from)
    })?;
    Ok(lane)
}

/// The operator holds nothing, since a held lane refuses every other session.
fn hold(tx: &Tx<'_>, holder: &Session, lane: &Checkout) -> Result<()> {
    Ok(match holder.id.is_operator() {
        true => tx.free_lane(&lane.root),
        false => tx.hold_lane(&lane.root, holder.id.head()),
    }?)
}

/// Takes every step whatever becomes of the others, and returns what went wrong.
fn prepare(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    lane: &Checkout,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Vec<String> {
    let setup = policy.setup();
    let steps = [
        ("Hooks were not wired", wire(repo, &lane.root)),
        ("It has no ports", ports::of(store, &lane.root).map(drop)),
        ("Ignored files were not copied", copy_ignored(repo, policy, &lane.root, progress)),
        (
            "Setup was not done",
            setup.map_or(Ok(()), |it| run_trusted(store, policy, it, &[], &lane.root, progress)),
        ),
        // Its first look reads the whole checkout, which the first edit should not wait for.
        ("It is not in the forecast", watch::catch_up(store, repo, policy)),
    ];
    let problem = |(step, outcome): (_, Result<()>)| Some(format!("{step}: {:#}", outcome.err()?));
    steps.into_iter().filter_map(problem).collect()
}

pub fn copy_ignored(
    repo: &Repo,
    policy: &LanesSection,
    to: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    let main = repo.checkouts().into_iter().find(|it| it.is_main);
    let from = main.filter(worktree::has_files).map_or(repo.here.clone(), |it| it.root);
    let copied = worktree::copy_ignored(&from, to, &policy.copy)?;
    if !copied.is_empty() {
        progress(&format!("Copied {}", inline(&some_of(&copied, 5))));
    }
    Ok(())
}

pub fn run_trusted(
    store: &Store,
    policy: &LanesSection,
    command: &str,
    arguments: &[String],
    dir: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    trust::require(store, command)?;
    let shown = headline(command);
    progress(&format!("$ {shown}"));
    let ports = ports::of(store, dir)?.variables();
    program::run_line_with(&ports, command, arguments, dir, policy.timeout, |line| progress(&line))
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
