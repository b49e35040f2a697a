//! Stated intents, and the events that the intent log is made from.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, record};
use crate::model::ids::{Seq, SessionId};
use crate::model::intent::IntentStep;

const STEPS: &str = "SELECT e.seq, at, session, kind, ifnull(intent, summary) AS text";
const IS_STEP: &str =
    "(kind IN ('intent', 'change', 'commit') OR kind = 'prompt' AND link IN ('head', 'remount'))";

record!(IntentStep, |row| { seq, at, session, kind, text });

impl Store {
    /// Everybody's last `most` steps, newest first.
    pub fn steps(&self, most: u32) -> Result<Vec<IntentStep>> {
        let sql = format!(
            "{STEPS} FROM events e CROSS JOIN conversations c ON c.id = conversation
             WHERE {IS_STEP} ORDER BY e.seq DESC LIMIT ?"
        );
        self.all(&sql, [most])
    }

    /// A session's last `most` steps, newest first.
    pub fn steps_of(&self, session: SessionId, most: u32) -> Result<Vec<IntentStep>> {
        let sql = format!(
            "{STEPS} FROM conversations c CROSS JOIN events e ON c.id = conversation
             WHERE session = ? AND {IS_STEP} ORDER BY e.seq DESC LIMIT ?"
        );
        self.all(&sql, params![session, most])
    }
}

impl Tx<'_> {
    pub fn add_intent(&self, event: Seq, text: &str) -> Result<()> {
        self.run("UPDATE events SET intent = ? WHERE seq = ?", params![text, event]).map(drop)
    }
}
