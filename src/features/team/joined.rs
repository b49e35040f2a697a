//! A clone that has joined, and the two shapes that a shared thing can have.

use color_eyre::Result;
use color_eyre::eyre::OptionExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::membership::{Membership, NOT_JOINED};
use crate::model::pattern::Case;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::repo::Repo;
use crate::store::{Store, Tx};

/// About how many items one transaction takes, so that nobody waits long for either database.
pub const BATCH: usize = 100;
const NAME_LIMIT: usize = 64;

/// A clone that has joined, as the kinds of shared thing see it.
pub struct Team<'a> {
    pub store: &'a Store,
    pub repo: &'a Repo,
    pub case: Case,
    pub membership: Membership,
}

/// Unix milliseconds on the server's clock, which is the only one that all machines share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ServerTime(i64);

impl<'a> Team<'a> {
    pub fn of(store: &'a Store, repo: &'a Repo) -> Result<Self> {
        Self::if_joined(store, repo)?.ok_or_eyre(NOT_JOINED)
    }

    pub fn if_joined(store: &'a Store, repo: &'a Repo) -> Result<Option<Self>> {
        Ok(Membership::of(store)?.map(|membership| Self {
            store,
            repo,
            case: repo.case(),
            membership,
        }))
    }

    pub fn label(&self) -> &str {
        &self.membership.seat.label
    }

    /// What a clone last published; for this one, what the server is known to have.
    pub fn board<B: Board>(&self, label: &str) -> Result<B> {
        Ok(self.store.board(B::KIND, label)?.unwrap_or_default())
    }

    /// The other clones' boards of one kind.
    pub fn others<B: Board>(&self) -> Result<Vec<(String, B)>> {
        let labels = self.store.board_labels(B::KIND)?.into_iter();
        let others = labels.filter(|label| label != self.label());
        others.map(|label| self.board(&label).map(|board| (label, board))).collect()
    }

    pub fn server_time(&self, time: Time) -> ServerTime {
        ServerTime(time.0.saturating_add(self.membership.clock_offset))
    }

    pub fn local_time(&self, time: ServerTime) -> Time {
        Time(time.0.saturating_sub(self.membership.clock_offset))
    }
}

/// One side of a clone's present state, published whole. Every clone keeps each one's latest.
pub trait Board: Default + Serialize + DeserializeOwned {
    const KIND: &str;

    /// This clone's; `None` leaves the published one as it is.
    fn current(team: &Team<'_>) -> Result<Option<Self>>;

    /// Brings the store into line with the board of the clone `label`, which may be this one.
    fn reflect(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()>;
}

/// Something that is sent once, and again only if what its key stands for changes.
pub trait Post: Serialize + DeserializeOwned {
    const KIND: &str;

    /// Those that the server is not known to have.
    fn unsent(team: &Team<'_>) -> Result<Vec<Envelope<Self>>>;

    fn mark_sent(self, tx: &Tx<'_>, team: &Team<'_>, key: &str) -> Result<()>;

    /// Takes in another clone's. The same one can come again, and must then change nothing.
    fn receive(self, tx: &Tx<'_>, team: &Team<'_>, label: &str, key: &str) -> Result<()>;
}

pub struct Envelope<P> {
    pub key: String,
    /// The one clone that it is for, if it is not for all.
    pub recipient: Option<String>,
    pub post: P,
}

/// The copy of the session that the clone `label` calls `name`, made if need be.
pub fn remote_session(tx: &Tx<'_>, name: &str, label: &str) -> Result<Session> {
    Ok(tx.remote_session(&full_name(name, label))?)
}

pub fn full_name(name: &str, label: &str) -> String {
    format!("{}@{label}", slug(name))
}

/// The clone in a remote session's name.
pub fn label_in(name: &str) -> Option<&str> {
    name.split_once('@').map(|(_, label)| label)
}

/// A name that is safe unquoted, in a command or in a context.
pub fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(NAME_LIMIT).collect()
}
