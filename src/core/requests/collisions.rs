//! The operator's ways out of a collision. Both parties are told of each.

use color_eyre::Result;
use color_eyre::eyre::OptionExt;

use super::queue;
use crate::core::sessions::actor::require_local;
use crate::model::event::EventKind;
use crate::model::grant::{APPROVAL_LASTS, Cover, Grant};
use crate::model::ids::{CollisionId, SessionId};
use crate::model::request::{Collision, RequestState};
use crate::model::rule::Rule;
use crate::model::text::quoted;
use crate::model::time::Time;
use crate::store::{GrantQuestion, Store, Tx};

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
        let is_claim = matches!(collision.rule, Rule::ZONE | Rule::LANE | Rule::HOLD);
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

pub fn find(store: &Store, id: CollisionId) -> Result<Collision> {
    store.collision(id)?.ok_or_eyre("that collision is no longer on record")
}

/// Lets the newcomer do what it was refused, and no more.
pub fn let_through(tx: &Tx<'_>, collision: &Collision) -> Result<()> {
    pass(tx, collision)?;
    conclude(tx, collision, "let through", |_, newcomer| {
        format!("has let {newcomer} into {}.", collision.claim)
    })
}

pub fn keep(tx: &Tx<'_>, collision: &Collision, reason: &str) -> Result<()> {
    conclude(tx, collision, "kept", |_, _| {
        format!("has left {} as it is.\n{}", collision.claim, quoted(reason))
    })
}

pub fn give(tx: &Tx<'_>, collision: &Collision) -> Result<()> {
    let Collision { place, claim, newcomer, holder, .. } = collision;
    require_local(tx, *holder)?;
    conclude(tx, collision, "given", |holder, newcomer| {
        format!("has taken {claim} from {holder} and given it to {newcomer}.")
    })?;
    if let Some(zone) = collision.zone {
        tx.give_zone(zone, *newcomer)?;
    }
    if collision.rule == Rule::LANE {
        tx.hold_lane(&place.checkout, newcomer.head())?;
    }
    for hold in tx.hold_candidates_at(place)?.iter().filter(|hold| hold.owner == *holder) {
        tx.give_hold(hold, *newcomer, hold.seq)?;
    }
    pass(tx, collision)
}

pub fn share(tx: &Tx<'_>, collision: &Collision) -> Result<()> {
    let Collision { rule, place, claim, newcomer, holder, .. } = collision;
    let claimed = match collision.zone {
        Some(zone) => Some(Cover::Zone(zone)),
        None => (*rule == Rule::LANE).then(|| Cover::Lane(place.checkout.clone())),
    };
    if let Some(cover) = claimed {
        tx.grant(*newcomer, &Grant { rule: *rule, cover }, Time::NEVER)?;
    }
    for (party, other) in [(newcomer, holder), (holder, newcomer)] {
        let cover = Cover::File { place: place.clone(), holder: Some(*other) };
        tx.grant(*party, &Grant { rule: Rule::HOLD, cover }, Time::NEVER)?;
    }
    conclude(tx, collision, "shared", |holder, newcomer| {
        format!(
            "lets {holder} and {newcomer} share {claim}. Read a file again before you edit it there."
        )
    })
}

fn pass(tx: &Tx<'_>, collision: &Collision) -> Result<()> {
    let question =
        collision.request.map_or(GrantQuestion::Collision(collision.id), GrantQuestion::Request);
    Ok(tx.grant_asked(question, Time::now() + APPROVAL_LASTS)?)
}

/// Puts the outcome on record, and tells both what the operator did, given the holder's and the newcomer's names.
fn conclude(
    tx: &Tx<'_>,
    collision: &Collision,
    outcome: &str,
    did: impl Fn(&str, &str) -> String,
) -> Result<()> {
    let holder = tx.name_of(collision.holder)?;
    let newcomer = tx.name_of(collision.newcomer)?;
    let summary = format!("{outcome}: {}, between {holder} and {newcomer}", collision.claim);
    tx.record(SessionId::OPERATOR, EventKind::Collision, &summary)?;
    tx.resolve_collision(collision.id, outcome)?;
    let notice = format!("NOTICE: the operator {}", did(&holder, &newcomer));
    tx.tell_decision(collision.newcomer, notice.trim_end())?;
    tx.notify(collision.holder, notice.trim_end())?;
    match collision.request.and_then(|id| queue::open(tx, id).ok()) {
        Some(request) => queue::settle(tx, &request, RequestState::Approved, outcome),
        None => Ok(()),
    }
}
