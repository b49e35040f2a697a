//! Who made each commit and stash entry, and who began each paused operation.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, record};
use crate::model::ids::{ConversationId, Seq, SessionId};

#[derive(Clone, Debug)]
pub struct Maker {
    pub session: SessionId,
    /// The call in which it was made.
    pub seq: Seq,
    /// The branch that a commit was made on.
    pub branch: Option<String>,
}

record!(Maker, |row| { session, seq, branch });

impl Store {
    /// `object` is a commit's id, or a paused operation's.
    pub fn maker(&self, object: &str) -> Result<Option<Maker>> {
        let sql = "SELECT session, seq, branch FROM makers
                   CROSS JOIN conversations c ON c.id = conversation WHERE object = ?";
        self.one(sql, [object])
    }
}

impl Tx<'_> {
    /// The first to be named stays the maker.
    pub fn add_maker(
        &self,
        object: &str,
        maker: ConversationId,
        call: Seq,
        branch: Option<&str>,
    ) -> Result<()> {
        let values = params![object, maker, call, branch];
        self.run("INSERT OR IGNORE INTO makers VALUES (?, ?, ?, ?)", values).map(drop)
    }
}
