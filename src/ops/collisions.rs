//! The operator's ways out of a collision. Both parties are told of each.

use color_eyre::Result;
use color_eyre::eyre::{bail, eyre};

use super::{Actor, Project, recovery, requests, team};
use crate::model::event::EventKind;
use crate::model::ids::CollisionId;
use crate::model::request::{APPROVAL_LASTS, Collision, RequestState, Rule};
use crate::model::text::quoted;
use crate::model::time::Time;
use crate::sentinel::{file_subject, zone_subject};

#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    LetThrough,
    /// The claim becomes the newcomer's.
    Give,
    /// Both may write there from now on.
    Share,
    /// The holder keeps it, for this reason.
    Keep(String),
    /// Puts back what was lost.
    Restore,
}

impl Resolution {
    /// Why it cannot settle `collision`, if it cannot.
    pub fn obstacle(&self, collision: &Collision) -> Option<&'static str> {
        let is_claim = matches!(collision.rule, Rule::Zone | Rule::Lane | Rule::Hold);
        match self {
            _ if collision.resolution.is_some() => Some("it is already settled"),
            Self::Restore => (!collision.is_loss()).then_some("nothing was overwritten"),
            Self::Keep(_) => None,
            _ if collision.is_loss() => Some("the write has already happened"),
            Self::LetThrough => {
                (!collision.refused).then_some("it was only warned, and went ahead")
            }
            Self::Give => {
                (!is_claim && collision.zone.is_none()).then_some("this is not about one claim")
            }
            Self::Share => (!is_claim).then_some("this is not about one claim"),
        }
    }
}

pub fn resolve(
    project: &Project,
    actor: &Actor,
    id: CollisionId,
    resolution: &Resolution,
) -> Result<()> {
    actor.require_operator("approve")?;
    let collision = project
        .store
        .collision(id)?
        .ok_or_else(|| eyre!("that collision is no longer on record"))?;
    if let Some(obstacle) = resolution.obstacle(&collision) {
        bail!(obstacle);
    }
    let request = collision.request.and_then(|id| requests::open(project, id).ok());
    let (newcomer, holder) =
        (project.name_of(collision.newcomer)?, project.name_of(collision.holder)?);
    let claim = &collision.claim;
    let decide = |outcome: &str, said: String, apply: &dyn Fn() -> Result<()>| {
        project.write(|| {
            project.record(
                actor,
                EventKind::Collision,
                &format!("{outcome}: {claim}, between {holder} and {newcomer}"),
            )?;
            apply()?;
            project.store.resolve_collision(id, outcome)?;
            for party in [collision.newcomer, collision.holder] {
                project.store.notify(party, format!("NOTICE: the operator {said}").trim_end())?;
            }
            request.iter().try_for_each(|request| {
                requests::settle(project, request, RequestState::Approved, outcome)
            })
        })
    };
    let pass = || {
        Ok(project.store.grant(
            collision.newcomer,
            collision.rule,
            &file_subject(&collision.place),
            Time::now() + APPROVAL_LASTS,
        )?)
    };
    match (resolution, &request) {
        (Resolution::LetThrough, Some(request)) => {
            requests::approve(project, actor, request.id).map(drop)
        }
        (Resolution::Keep(reason), Some(request)) => {
            requests::reject(project, actor, request.id, reason).map(drop)
        }
        (Resolution::Restore, _) => {
            let content = project.store.content(collision.before)?;
            recovery::put_back(project, actor, &[(collision.place.clone(), content)], "a restore")
                .map(drop)
        }
        (Resolution::LetThrough, None) => {
            decide("let through", format!("has let {newcomer} into {claim}."), &pass)
        }
        (Resolution::Keep(reason), None) => {
            decide("kept", format!("has left {claim} as it is.\n{}", quoted(reason)), &|| Ok(()))
        }
        (Resolution::Give, _) => {
            let said = format!("has taken {claim} from {holder} and given it to {newcomer}.");
            decide("given", said, &|| give(project, &collision).and_then(|()| pass()))
        }
        (Resolution::Share, _) => {
            let said = format!(
                "lets {holder} and {newcomer} share {claim}. Read a file again before you edit it there."
            );
            decide("shared", said, &|| share(project, &collision))
        }
    }
}

fn give(project: &Project, collision: &Collision) -> Result<()> {
    let (store, Collision { place, newcomer, holder, .. }) = (&project.store, collision);
    team::require_local(project, *holder)?;
    if let Some(zone) = collision.zone {
        store.give_zone(zone, *newcomer)?;
    }
    if collision.rule == Rule::Lane {
        store.hold_lane(&place.checkout, newcomer.head())?;
    }
    for hold in store.hold_candidates_at(place)?.iter().filter(|hold| hold.owner == *holder) {
        store.give_hold(hold, *newcomer, store.last_seq()?)?;
    }
    Ok(())
}

fn share(project: &Project, collision: &Collision) -> Result<()> {
    let file = file_subject(&collision.place);
    let subject = match collision.zone {
        Some(zone) => zone_subject(zone),
        None if collision.rule == Rule::Lane => collision.place.checkout.display().to_string(),
        None => file.clone(),
    };
    project.store.grant(collision.newcomer, collision.rule, &subject, Time::NEVER)?;
    for party in [collision.newcomer, collision.holder] {
        project.store.grant(party, Rule::Hold, &file, Time::NEVER)?;
    }
    Ok(())
}
