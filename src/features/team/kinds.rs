//! What is shared. To share another thing, make it a [`Board`] or a [`Post`] and list it in [`KINDS`].
//!
//! These types are all that leaves the machine. Nothing queues them: what is to be sent is worked
//! out from the store each time, and stops being so when it comes back from the server. A crash at
//! any point therefore loses nothing.

use color_eyre::Result;
use serde_json::Value;

use super::clashes;
use super::handoffs::Handoffs;
use super::joined::{BATCH, Board, Envelope, Post, Team};
use super::mail::RemoteMail;
use super::notes::Edition;
use super::presence::Roster;
use super::work::WorkBoard;
use super::zones::Zones;
use crate::core::requests::queue;
use crate::postgres::{Arrival, SharedItem};
use crate::store::Tx;

/// In the order of taking in. A handoff lets go of its zones before their new owner's are copied.
const KINDS: &[SharedKind] = &[
    SharedKind::board::<Roster>(),
    SharedKind::board::<Handoffs>(),
    SharedKind { intake: Intake::Board(reflect_zones), ..SharedKind::board::<Zones>() },
    SharedKind::board::<WorkBoard>(),
    SharedKind::post::<RemoteMail>(),
    SharedKind::post::<Edition>(),
];

struct SharedKind {
    name: &'static str,
    outgoing: fn(&Team<'_>) -> Result<Vec<SharedItem>>,
    intake: Intake,
}

enum Intake {
    Board(Reflect),
    Post(fn(&Tx<'_>, &Team<'_>, &Arrival) -> Result<Option<String>>),
}

impl SharedKind {
    const fn board<B: Board>() -> Self {
        let intake =
            Intake::Board(|tx, team, label| team.board::<B>(label)?.reflect(tx, team, label));
        Self { name: B::KIND, outgoing: changed_board::<B>, intake }
    }

    const fn post<P: Post>() -> Self {
        Self { name: P::KIND, outgoing: unsent_posts::<P>, intake: Intake::Post(open_post::<P>) }
    }
}

/// The first batch of what the server lacks. `survey` is what this clone is changing, if that has just
/// been looked at.
pub fn outgoing(team: &Team<'_>, survey: Option<&WorkBoard>) -> Result<Vec<SharedItem>> {
    let kinds = KINDS.iter().map(|kind| (kind.outgoing)(team)).collect::<Result<Vec<_>>>()?;
    let surveyed = survey.map(|work| if_changed(team, work)).transpose()?;
    Ok(surveyed.into_iter().chain(kinds).flatten().take(BATCH).collect())
}

/// The items that take all of this clone's boards down.
pub fn farewell() -> Vec<SharedItem> {
    boards().map(|(name, _)| board_item(name, Value::Null)).collect()
}

/// Kinds that a later version has added are passed over. Returns what could not be read, which must
/// not hold up all that comes after it.
pub fn take_in(tx: &Tx<'_>, team: &Team<'_>, arrivals: &[Arrival]) -> Result<Vec<String>> {
    let of = |name| arrivals.iter().filter(move |arrival| arrival.kind == name);
    for arrival in boards().flat_map(|(name, _)| of(name)) {
        tx.set_board(&arrival.kind, &arrival.from, &arrival.body)?;
    }
    let mut unreadable = Vec::new();
    for kind in KINDS {
        for arrival in of(kind.name) {
            match kind.intake {
                Intake::Board(reflect) => reflect(tx, team, &arrival.from)?,
                Intake::Post(open) => unreadable.extend(open(tx, team, arrival)?),
            }
        }
    }
    Ok(unreadable)
}

/// Reflects every board again, as is needed when the clock has moved.
pub fn reflect_all(tx: &Tx<'_>, team: &Team<'_>) -> Result<()> {
    boards().try_for_each(|(name, reflect)| {
        tx.board_labels(name)?.iter().try_for_each(|label| reflect(tx, team, label))
    })
}

/// Takes down every board, and with them the copies of other clones' sessions and zones.
pub fn forget_all(tx: &Tx<'_>, team: &Team<'_>) -> Result<()> {
    for (name, reflect) in boards() {
        for label in tx.board_labels(name)? {
            tx.set_board(name, &label, &Value::Null)?;
            reflect(tx, team, &label)?;
        }
    }
    Ok(())
}

type Reflect = fn(&Tx<'_>, &Team<'_>, &str) -> Result<()>;

/// Zones that come or go also open and close requests.
fn reflect_zones(tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
    team.board::<Zones>(label)?.reflect(tx, team, label)?;
    clashes::review(tx, team)?;
    queue::close_moot_among(tx, team.case, &tx.open_requests()?)
}

fn boards() -> impl Iterator<Item = (&'static str, Reflect)> {
    KINDS.iter().filter_map(|kind| match kind.intake {
        Intake::Board(reflect) => Some((kind.name, reflect)),
        Intake::Post(_) => None,
    })
}

fn board_item(kind: &str, body: Value) -> SharedItem {
    SharedItem { kind: kind.to_owned(), key: String::new(), recipient: None, body }
}

fn changed_board<B: Board>(team: &Team<'_>) -> Result<Vec<SharedItem>> {
    B::current(team)?.map_or(Ok(Vec::new()), |current| if_changed(team, &current))
}

fn if_changed<B: Board>(team: &Team<'_>, current: &B) -> Result<Vec<SharedItem>> {
    let (body, published) = (serde_json::to_value(current)?, team.board::<B>(team.label())?);
    let has_changed = body != serde_json::to_value(published)?;
    Ok(has_changed.then(|| board_item(B::KIND, body)).into_iter().collect())
}

fn unsent_posts<P: Post>(team: &Team<'_>) -> Result<Vec<SharedItem>> {
    let item = |Envelope { key, recipient, post }| {
        Ok(SharedItem {
            kind: P::KIND.to_owned(),
            key,
            recipient,
            body: serde_json::to_value::<P>(post)?,
        })
    };
    P::unsent(team)?.into_iter().map(item).collect()
}

/// Returns why it cannot be read, if it cannot.
fn open_post<P: Post>(tx: &Tx<'_>, team: &Team<'_>, arrival: &Arrival) -> Result<Option<String>> {
    let Arrival { from, key, body, .. } = arrival;
    match P::deserialize(body) {
        Ok(post) if from == team.label() => post.mark_sent(tx, team, key)?,
        Ok(post) => post.receive(tx, team, from, key)?,
        Err(error) => return Ok(Some(format!("{} from {from} cannot be read: {error}", P::KIND))),
    }
    Ok(None)
}
