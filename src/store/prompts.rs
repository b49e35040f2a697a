//! The prompts that Signalbox has for a client, kept so that each is known on its return.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, record};
use crate::model::ids::{Digest, SessionId};
use crate::model::prompt::{PromptStage, SentPrompt, Voice};
use crate::model::time::Time;

const SELECT: &str =
    "SELECT rowid AS id, at, session, voice, stage, ifnull(text, '') AS text, obstacle
    FROM sent_prompts";

record!(SentPrompt, |row| { id, at, session, voice, stage, text, obstacle });

impl Store {
    /// What a session's prompt is the return of. The operator's words count once; all else, always.
    pub fn sent_as(&self, session: SessionId, prompt: &str) -> Result<Option<SentPrompt>> {
        let sql = format!(
            "{SELECT} WHERE digest = ? AND ifnull(session, ?2) = ?2
             AND (stage = 'sent' OR stage = 'heard' AND voice != 'operator')
             ORDER BY stage = 'heard', rowid"
        );
        self.one(&sql, params![digest(prompt), session])
    }

    /// Those that no hook has reported yet, oldest first.
    pub fn unheard_prompts(&self) -> Result<Vec<SentPrompt>> {
        self.all(&format!("{SELECT} WHERE stage != 'heard' ORDER BY rowid"), [])
    }

    pub fn sent_prompt(&self, id: i64) -> Result<Option<SentPrompt>> {
        self.one(&format!("{SELECT} WHERE rowid = ?"), [id])
    }
}

impl Tx<'_> {
    /// For text in a hook's reply, which some clients report as a prompt and others never do.
    pub fn note_sent(&self, session: SessionId, prompt: &str) -> Result<()> {
        let sql = "INSERT INTO sent_prompts (session, digest, at) VALUES (?, ?, ?)";
        self.run(sql, params![session, digest(prompt), Time::now()]).map(drop)
    }

    pub fn queue_prompt(&self, to: Option<SessionId>, voice: Voice, text: &str) -> Result<i64> {
        let sql = "INSERT INTO sent_prompts VALUES (?, ?, ?, ?, 'queued', ?, NULL)";
        self.insert(sql, params![to, digest(text), Time::now(), voice, text])
    }

    /// For a prompt that is sent at once, or with `None`, that starts an agent.
    pub fn expect_prompt(&self, to: Option<SessionId>, voice: Voice, text: &str) -> Result<i64> {
        let sql = "INSERT INTO sent_prompts VALUES (?, ?, ?, ?, 'sent', NULL, NULL)";
        self.insert(sql, params![to, digest(text), Time::now(), voice])
    }

    pub fn set_prompt_stage(
        &self,
        id: i64,
        stage: PromptStage,
        obstacle: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE sent_prompts SET at = iif(stage = ?1, at, ?2), stage = ?1, obstacle = ?3,
                   text = iif(?1 = 'queued', text, NULL)
                   WHERE rowid = ?4 AND stage != 'heard'";
        self.run(sql, params![stage, Time::now(), obstacle, id]).map(drop)
    }

    pub fn mark_heard(&self, id: i64, by: SessionId) -> Result<()> {
        let sql = "UPDATE sent_prompts SET stage = 'heard', session = ? WHERE rowid = ?";
        self.run(sql, params![by, id]).map(drop)
    }

    pub fn drop_prompt(&self, id: i64) -> Result<()> {
        self.run("DELETE FROM sent_prompts WHERE rowid = ?", [id]).map(drop)
    }
}

/// Clients trim text and change its line ends on the way.
fn digest(prompt: &str) -> Digest {
    Digest::of_parts(prompt.split_whitespace().map(str::as_bytes))
}
