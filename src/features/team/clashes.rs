//! Zones that overlap because one was claimed out of the server's reach. Each operator is asked
//! about their own.

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::joined::Team;
use super::zones::{StoredZone, Zones};
use crate::core::claims::zones;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::grant::{Cover, Grant};
use crate::model::ids::RequestId;
use crate::model::pattern::Case;
use crate::model::request::{Request, Subject};
use crate::model::rule::Rule;
use crate::model::text::inline;
use crate::model::time::Time;
use crate::store::team::TeamState;
use crate::store::{Store, Tx};

/// It is remembered for as long as both zones stand, so that it is asked only once.
#[derive(Serialize, Deserialize)]
struct Clash {
    own: String,
    other: String,
    request: RequestId,
}

/// Opens a request for each new clash, and closes those whose zones no longer meet.
pub fn review(tx: &Tx<'_>, team: &Team<'_>) -> Result<()> {
    let mut pairs = Vec::new();
    for claim in team.board::<Zones>(team.label())?.0 {
        pairs.extend(
            claim.clashes.into_iter().map(|first| (claim.uid.clone(), first, ZoneArrival::Second)),
        );
    }
    for claim in team.others::<Zones>()?.into_iter().flat_map(|(_, board)| board.0) {
        pairs.extend(
            claim.clashes.into_iter().map(|first| (first, claim.uid.clone(), ZoneArrival::First)),
        );
    }
    let mut known = known(tx)?;
    if pairs.is_empty() && known.is_empty() {
        return Ok(());
    }
    let (stored, mut standing) = (StoredZone::in_force(tx)?, Vec::new());
    for (own, other, turn) in pairs {
        let Some(zones) = find(&stored, &own, &other) else { continue };
        standing.push(match known.iter().position(|it| it.own == own && it.other == other) {
            Some(at) => known.swap_remove(at),
            None => Clash { request: ask(tx, zones, turn)?, own, other },
        });
    }
    for over in known {
        if let Some(request) = tx.request(over.request)? {
            queue::close(tx, &request, "one of the zones has gone")?;
        }
    }
    Ok(tx.set_team_state(TeamState::Clashes, &standing)?)
}

/// When this clone's zone reached the server.
#[derive(Clone, Copy)]
enum ZoneArrival {
    First,
    Second,
}

fn ask(tx: &Tx<'_>, [own, other]: [&StoredZone; 2], turn: ZoneArrival) -> Result<RequestId> {
    let order = match turn {
        ZoneArrival::First => "later",
        ZoneArrival::Second => "first",
    };
    let cause = inline(&format!(
        "zone {} clashes with {}'s zone {}, which reached the team {order}",
        own.zone.pattern, other.owner, other.zone.pattern
    ));
    let (owner, summary) =
        (own.zone.owner, format!("{cause}. Approve keeps it; reject releases it"));
    let id = tx.add_request(&Request::new(Subject::Clash, owner, summary))?;
    tx.record(owner.head(), EventKind::Collision, &cause)?;
    let notice = format!("NOTICE: your {cause}. The operator decides: request {id}");
    tx.notify(owner, &notice)?;
    Ok(id)
}

/// Lets the zone's owner work in it, whatever the other machine's operator decides.
pub fn keep(tx: &Tx<'_>, request: &Request) -> Result<()> {
    with_zones(tx, request, |[own, other]| {
        let owner = own.zone.owner;
        tx.grant(
            owner,
            &Grant { rule: Rule::ZONE, cover: Cover::Zone(other.zone.id) },
            Time::NEVER,
        )?;
        let notice = format!(
            "NOTICE: the operator has kept your zone {}. {} may be working there too.",
            own.zone.pattern, other.owner
        );
        Ok(tx.notify(owner, &notice)?)
    })
}

pub fn give_way(tx: &Tx<'_>, case: Case, operator: &Actor, request: &Request) -> Result<()> {
    with_zones(tx, request, |[own, _]| {
        zones::release(tx, operator, &own.zone)?;
        queue::close_moot_against(tx, case, own.zone.owner)
    })
}

/// Does nothing if either zone has gone meanwhile.
fn with_zones(
    store: &Store,
    request: &Request,
    act: impl FnOnce([&StoredZone; 2]) -> Result<()>,
) -> Result<()> {
    let stored = StoredZone::in_force(store)?;
    let clash = known(store)?.into_iter().find(|clash| clash.request == request.id);
    clash.and_then(|clash| find(&stored, &clash.own, &clash.other)).map_or(Ok(()), act)
}

fn find<'a>(stored: &'a [StoredZone], own: &str, other: &str) -> Option<[&'a StoredZone; 2]> {
    let own = stored.iter().find(|it| it.uid == own && !it.is_copy())?;
    Some([own, stored.iter().find(|it| it.uid == other && it.is_copy())?])
}

fn known(store: &Store) -> Result<Vec<Clash>> {
    Ok(store.team_state(TeamState::Clashes)?.unwrap_or_default())
}
