//! Zones that overlap because one was claimed out of the server's reach. Each operator is asked
//! about their own.

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::Team;
use super::zones::{Stored, Zones};
use crate::model::event::EventKind;
use crate::model::ids::RequestId;
use crate::model::request::{Request, RequestKind, Rule};
use crate::model::text::inline;
use crate::model::time::Time;
use crate::ops::{Actor, Project, requests, zones};
use crate::sentinel::zone_subject;
use crate::store::Setting;

/// It is remembered for as long as both zones stand, so that it is asked only once.
#[derive(Serialize, Deserialize)]
struct Clash {
    own: String,
    other: String,
    request: RequestId,
}

/// Opens a request for each new clash, and closes those whose zones no longer meet.
pub(super) fn review(team: &Team<'_>) -> Result<()> {
    let (project, mut pairs) = (team.project, Vec::new());
    for claim in team.board::<Zones>(team.label())?.0 {
        pairs.extend(
            claim.clashes.into_iter().map(|first| (claim.uid.clone(), first, Turn::Second)),
        );
    }
    for claim in team.others::<Zones>()?.into_iter().flat_map(|(_, board)| board.0) {
        pairs
            .extend(claim.clashes.into_iter().map(|first| (first, claim.uid.clone(), Turn::First)));
    }
    let mut known = known(project)?;
    if pairs.is_empty() && known.is_empty() {
        return Ok(());
    }
    let (stored, mut standing) = (Stored::in_force(project)?, Vec::new());
    for (own, other, turn) in pairs {
        let Some(zones) = find(&stored, &own, &other) else { continue };
        standing.push(match known.iter().position(|it| it.own == own && it.other == other) {
            Some(at) => known.swap_remove(at),
            None => Clash { request: ask(project, zones, turn)?, own, other },
        });
    }
    for over in known {
        if let Some(request) = project.store.request(over.request)? {
            requests::close(project, &request, "one of the zones has gone")?;
        }
    }
    Ok(project.store.set(Setting::TeamClashes, &standing)?)
}

/// When this clone's zone reached the server.
#[derive(Clone, Copy)]
enum Turn {
    First,
    Second,
}

fn ask(project: &Project, [own, other]: [&Stored; 2], turn: Turn) -> Result<RequestId> {
    let order = match turn {
        Turn::First => "later",
        Turn::Second => "first",
    };
    let cause = inline(&format!(
        "zone {} clashes with {}'s zone {}, which reached the team {order}",
        own.zone.pattern, other.owner, other.zone.pattern
    ));
    let (owner, summary) =
        (own.zone.owner, format!("{cause}. Approve keeps it; reject releases it"));
    let id = project.store.add_request(&Request::new(RequestKind::Clash, owner, summary))?;
    project.store.record(owner.head(), EventKind::Collision, &cause)?;
    let notice = format!("NOTICE: your {cause}. The operator decides: request {id}");
    project.store.notify(owner, &notice)?;
    Ok(id)
}

/// Lets the zone's owner work in it, whatever the other machine's operator decides.
pub fn keep(project: &Project, request: &Request) -> Result<()> {
    with_zones(project, request, |[own, other]| {
        let owner = own.zone.owner;
        project.store.grant(owner, Rule::Zone, &zone_subject(other.zone.id), Time::NEVER)?;
        let notice = format!(
            "NOTICE: the operator has kept your zone {}. {} may be working there too.",
            own.zone.pattern, other.owner
        );
        Ok(project.store.notify(owner, &notice)?)
    })
}

pub fn give_way(project: &Project, operator: &Actor, request: &Request) -> Result<()> {
    with_zones(project, request, |[own, _]| {
        zones::take_away(project, operator, std::slice::from_ref(&own.zone))
    })
}

/// Does nothing if either zone has gone meanwhile.
fn with_zones(
    project: &Project,
    request: &Request,
    act: impl FnOnce([&Stored; 2]) -> Result<()>,
) -> Result<()> {
    let stored = Stored::in_force(project)?;
    let clash = known(project)?.into_iter().find(|clash| clash.request == request.id);
    clash.and_then(|clash| find(&stored, &clash.own, &clash.other)).map_or(Ok(()), act)
}

fn find<'a>(stored: &'a [Stored], own: &str, other: &str) -> Option<[&'a Stored; 2]> {
    let own = stored.iter().find(|it| it.uid == own && !it.is_copy())?;
    Some([own, stored.iter().find(|it| it.uid == other && it.is_copy())?])
}

fn known(project: &Project) -> Result<Vec<Clash>> {
    Ok(project.store.get(Setting::TeamClashes)?.unwrap_or_default())
}
