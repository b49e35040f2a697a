//! The operator's decisions. Each kind of request is its feature's to carry out.

use color_eyre::Result;
use color_eyre::eyre::bail;
use pulldown_cmark::{Event, Parser, Tag};

use super::project::Project;
use super::{courier, handoffs};
use crate::core::history::recovery;
use crate::core::requests::collisions::{self, Resolution};
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::features::continuity::handoffs::turn_down;
use crate::features::gate;
use crate::features::lanes::land;
use crate::features::runs::ownership;
use crate::features::team::clashes;
use crate::model::ids::{CollisionId, RequestId, RunId};
use crate::model::pattern::Case;
use crate::model::request::{Request, RequestState, Subject};
use crate::model::rule::Rule;
use crate::model::run::Run;
use crate::model::text::check_text;
use crate::model::time::Time;
use crate::repo::Repo;
use crate::store::Tx;

pub fn approve(project: &Project, actor: &Actor, id: RequestId) -> Result<Request> {
    actor.require_operator("approve")?;
    let Project { store, repo, .. } = project;
    let case = repo.case();
    let request = queue::open(store, id)?;
    // It is looked at again, since another may have settled it meanwhile.
    let accept = |tx: &Tx<'_>| accept(tx, repo, case, &queue::open(tx, id)?);
    match request.subject {
        Subject::Landing(_) => land::accept(store, repo, &request, accept)?,
        _ => store.write(accept)?,
    }
    courier::summon(project);
    Ok(request)
}

/// Approves a request, and every other change that its session makes to the tests in that file.
pub fn approve_file(project: &Project, actor: &Actor, id: RequestId) -> Result<Request> {
    actor.require_operator("approve")?;
    let case = project.repo.case();
    project
        .store
        .write(|tx| {
            let request = queue::open(tx, id)?;
            gate::requests::allow_file(tx, &request, Time::now() + project.config.history.keep)?;
            accept(tx, &project.repo, case, &request).map(|()| request)
        })
        .inspect(|_| courier::summon(project))
}

/// Approves a run's stage ahead of its gate; with no stage named, all of them and its children's.
pub fn approve_run(
    project: &Project,
    actor: &Actor,
    id: RunId,
    stage: Option<&str>,
) -> Result<Run> {
    let case = project.repo.case();
    project.store.write(|tx| {
        for request in ownership::approve(tx, actor, id, stage)? {
            accept(tx, &project.repo, case, &request)?;
        }
        ownership::find(tx, id)
    })
}

fn accept(tx: &Tx<'_>, repo: &Repo, case: Case, request: &Request) -> Result<()> {
    match &request.subject {
        Subject::Handoff => return handoffs::accept(tx, repo, case, request),
        Subject::Refusal(Rule::TEST, place) | Subject::Review(place) => {
            gate::requests::tell_of_approval(tx, request, place)?
        }
        Subject::Collision(_, place) | Subject::Refusal(_, place) => {
            queue::let_through(tx, request, place)?
        }
        Subject::Stage => ownership::accept(tx, request)?,
        Subject::Clash => clashes::keep(tx, request)?,
        Subject::Landing(_) => {}
    }
    queue::settle(tx, request, RequestState::Approved, "")
}

pub fn reject(project: &Project, actor: &Actor, id: RequestId, reason: &str) -> Result<Request> {
    actor.require_operator("reject")?;
    if !reason.trim().is_empty() {
        check_text("reason", reason)?;
    }
    let case = project.repo.case();
    project
        .store
        .write(|tx| {
            let request = queue::open(tx, id)?;
            match request.subject {
                Subject::Handoff => turn_down(tx, &request)?,
                Subject::Clash => clashes::give_way(tx, case, actor, &request)?,
                _ => {}
            }
            queue::reject(tx, &request, reason).map(|()| request)
        })
        .inspect(|_| courier::summon(project))
}

/// Takes a line `approve 7` in the user's own words as approval of that chat's own request.
pub(super) fn approve_from_prompt(project: &Project, chat: &Actor, words: &str) -> Result<()> {
    let approved = |line: &str| {
        line.trim().to_lowercase().strip_prefix("approve ")?.trim().parse::<RequestId>().ok()
    };
    for id in unquoted(words).lines().filter_map(approved) {
        if queue::open(&project.store, id).is_ok_and(|request| request.session == chat.id()) {
            approve(project, &Actor::operator(&project.store)?, id)?;
        }
    }
    Ok(())
}

/// A prompt without its code blocks and quotations, which are pasted rather than said.
fn unquoted(words: &str) -> String {
    let mut said = words.trim().to_owned();
    let blocks = Parser::new(words.trim()).into_offset_iter().filter_map(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_))).then_some(range)
    });
    blocks.for_each(|range| said.replace_range(range.clone(), &"\n".repeat(range.len())));
    said
}

pub fn resolve(
    project: &Project,
    actor: &Actor,
    id: CollisionId,
    resolution: &Resolution,
) -> Result<()> {
    actor.require_operator("approve")?;
    let store = &project.store;
    let collision = collisions::find(store, id)?;
    if let Some(obstacle) = resolution.obstacle(&collision) {
        bail!(obstacle);
    }
    let request = collision.request.filter(|id| queue::open(store, *id).is_ok());
    match (resolution, request) {
        (Resolution::LetThrough, Some(request)) => approve(project, actor, request).map(drop),
        (Resolution::Keep(reason), Some(request)) => {
            reject(project, actor, request, reason).map(drop)
        }
        (Resolution::LetThrough, None) => store.write(|tx| collisions::let_through(tx, &collision)),
        (Resolution::Keep(reason), None) => {
            store.write(|tx| collisions::keep(tx, &collision, reason))
        }
        (Resolution::Give, _) => store.write(|tx| collisions::give(tx, &collision)),
        (Resolution::Share, _) => store.write(|tx| collisions::share(tx, &collision)),
        (Resolution::Restore, _) => {
            let lost = (collision.place.clone(), store.content(collision.before)?);
            recovery::put_back(store, actor, &[lost], "a restore").map(drop)
        }
    }
}
