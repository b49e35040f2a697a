//! Typed row ids, so that one kind cannot be passed for another.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }
    )*};
}

ids! {
    /// A session has the number of the conversation that heads it.
    SessionId,
    ConversationId,
    ZoneId,
    RequestId,
    CollisionId,
    HandoffId,
    NoteId,
    RunId,
    LandingId,
    /// An event's place in the log. It orders everything, because wall clocks jump.
    Seq,
}

impl SessionId {
    /// The operator is a party like any other, so that every join has a row to find.
    pub const OPERATOR: Self = Self(0);

    pub fn head(self) -> ConversationId {
        ConversationId(self.0)
    }

    pub fn is_operator(self) -> bool {
        self == Self::OPERATOR
    }
}

impl From<SessionId> for ConversationId {
    fn from(session: SessionId) -> Self {
        session.head()
    }
}

/// A short hash that stands for a call or a file's content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::of_parts([bytes])
    }

    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self::from_hasher(&hasher)
    }

    fn from_hasher(hasher: &blake3::Hasher) -> Self {
        let mut digest = Self::default();
        hasher.finalize_xof().fill(&mut digest.0);
        digest
    }

    pub fn hex(self) -> String {
        format!("{:032x}", u128::from_be_bytes(self.0))
    }
}

/// [`Digest::of`], for bytes that come a piece at a time.
pub struct RunningDigest(blake3::Hasher);

impl RunningDigest {
    pub fn new(length: u64) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&length.to_le_bytes());
        Self(hasher)
    }

    pub fn add(&mut self, piece: &[u8]) {
        self.0.update(piece);
    }

    pub fn add_all(&mut self, source: impl std::io::Read) -> std::io::Result<()> {
        self.0.update_reader(source).map(drop)
    }

    pub fn finish(&self) -> Digest {
        Digest::from_hasher(&self.0)
    }
}
