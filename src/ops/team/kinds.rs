//! What is shared. To share another thing, make it a [`Board`] or a [`Post`] and list it in [`KINDS`].
//!
//! These types are all that leaves the machine. Nothing queues them: what is to be sent is worked
//! out from the store each time, and stops being so when it comes back from the server. A crash at
//! any point therefore loses nothing.

use color_eyre::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Team;
use super::handoffs::Handoffs;
use super::mail::Letter;
use super::notes::Edition;
use super::presence::Presence;
use super::work::Work;
use super::zones::Zones;
use crate::postgres::{Arrival, Item};
use crate::store::faults;

/// About how many items one transaction takes, so that nobody waits long for either database.
pub(super) const BATCH: usize = 100;

/// In the order of taking in. A handoff lets go of its zones before their new owner's are copied.
const KINDS: &[Kind] = &[
    Kind::board::<Presence>(),
    Kind::board::<Handoffs>(),
    Kind::board::<Zones>(),
    Kind::board::<Work>(),
    Kind::post::<Letter>(),
    Kind::post::<Edition>(),
];

/// One side of a clone's present state, published whole. Every clone keeps each one's latest.
pub(super) trait Board: Default + Serialize + DeserializeOwned {
    const KIND: &str;

    /// This clone's; `None` leaves the published one as it is.
    fn current(team: &Team<'_>) -> Result<Option<Self>>;

    /// Brings the store into line with the board of the clone `label`, which may be this one.
    fn reflect(self, team: &Team<'_>, label: &str) -> Result<()>;
}

/// Something that is sent once, and again only if what its key stands for changes.
pub(super) trait Post: Serialize + DeserializeOwned {
    const KIND: &str;

    /// Those that the server is not known to have.
    fn unsent(team: &Team<'_>) -> Result<Vec<Envelope<Self>>>;

    fn mark_sent(self, team: &Team<'_>, key: &str) -> Result<()>;

    /// Takes in another clone's. The same one can come again, and must then change nothing.
    fn receive(self, team: &Team<'_>, label: &str, key: &str) -> Result<()>;
}

pub(super) struct Envelope<P> {
    pub key: String,
    /// The one clone that it is for, if it is not for all.
    pub recipient: Option<String>,
    pub post: P,
}

struct Kind {
    name: &'static str,
    outgoing: fn(&Team<'_>) -> Result<Vec<Item>>,
    intake: Intake,
}

enum Intake {
    Board(Reflect),
    Post(fn(&Team<'_>, &Arrival) -> Result<()>),
}

impl Kind {
    const fn board<B: Board>() -> Self {
        let intake = Intake::Board(|team, label| team.board::<B>(label)?.reflect(team, label));
        Self { name: B::KIND, outgoing: changed_board::<B>, intake }
    }

    const fn post<P: Post>() -> Self {
        Self { name: P::KIND, outgoing: unsent_posts::<P>, intake: Intake::Post(open_post::<P>) }
    }
}

/// The first batch of what the server lacks.
pub(super) fn outgoing(team: &Team<'_>) -> Result<Vec<Item>> {
    let kinds = KINDS.iter().map(|kind| (kind.outgoing)(team)).collect::<Result<Vec<_>>>()?;
    Ok(kinds.into_iter().flatten().take(BATCH).collect())
}

/// The items that take all of this clone's boards down.
pub(super) fn farewell() -> Vec<Item> {
    boards().map(|(name, _)| board_item(name, Value::Null)).collect()
}

/// Kinds that a later version has added are passed over.
pub(super) fn take_in(team: &Team<'_>, arrivals: &[Arrival]) -> Result<()> {
    let of = |name| arrivals.iter().filter(move |arrival| arrival.kind == name);
    for arrival in boards().flat_map(|(name, _)| of(name)) {
        team.project.store.set_board(&arrival.kind, &arrival.from, &arrival.body)?;
    }
    KINDS.iter().try_for_each(|kind| {
        of(kind.name).try_for_each(|arrival| match kind.intake {
            Intake::Board(reflect) => reflect(team, &arrival.from),
            Intake::Post(open) => open(team, arrival),
        })
    })
}

/// Reflects every board again, as is needed when the clock has moved.
pub(super) fn reflect_all(team: &Team<'_>) -> Result<()> {
    boards().try_for_each(|(name, reflect)| {
        team.project.store.board_labels(name)?.iter().try_for_each(|label| reflect(team, label))
    })
}

/// Takes down every board, and with them the copies of other clones' sessions and zones.
pub(super) fn forget_all(team: &Team<'_>) -> Result<()> {
    for (name, reflect) in boards() {
        for label in team.project.store.board_labels(name)? {
            team.project.store.set_board(name, &label, &Value::Null)?;
            reflect(team, &label)?;
        }
    }
    Ok(())
}

type Reflect = fn(&Team<'_>, &str) -> Result<()>;

fn boards() -> impl Iterator<Item = (&'static str, Reflect)> {
    KINDS.iter().filter_map(|kind| match kind.intake {
        Intake::Board(reflect) => Some((kind.name, reflect)),
        Intake::Post(_) => None,
    })
}

fn board_item(kind: &str, body: Value) -> Item {
    Item { kind: kind.to_owned(), key: String::new(), recipient: None, body }
}

fn changed_board<B: Board>(team: &Team<'_>) -> Result<Vec<Item>> {
    let Some(current) = B::current(team)? else { return Ok(Vec::new()) };
    let (body, published) = (serde_json::to_value(current)?, team.board::<B>(team.label())?);
    let has_changed = body != serde_json::to_value(published)?;
    Ok(has_changed.then(|| board_item(B::KIND, body)).into_iter().collect())
}

fn unsent_posts<P: Post>(team: &Team<'_>) -> Result<Vec<Item>> {
    let item = |Envelope { key, recipient, post }| {
        Ok(Item {
            kind: P::KIND.to_owned(),
            key,
            recipient,
            body: serde_json::to_value::<P>(post)?,
        })
    };
    P::unsent(team)?.into_iter().map(item).collect()
}

fn open_post<P: Post>(team: &Team<'_>, arrival: &Arrival) -> Result<()> {
    let Arrival { from, key, body, .. } = arrival;
    match P::deserialize(body) {
        Ok(post) if from == team.label() => post.mark_sent(team, key),
        Ok(post) => post.receive(team, from, key),
        // It must not hold up all that comes after it.
        Err(error) => {
            let fault = format!("{} from {from} cannot be read: {error}", P::KIND);
            faults::report(&team.project.repo.state_dir(), &fault);
            Ok(())
        }
    }
}
