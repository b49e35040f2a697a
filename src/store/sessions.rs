//! Sessions, conversations, the session map, and who holds each lane.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::params;

use super::error::Result;
use super::sql::{self, Json, Store, Tx, json, record};
use crate::model::ids::{ConversationId, Digest, SessionId};
use crate::model::session::{Conversation, Link, Pane, Runtime, Session, ShellDir};
use crate::os::slow;

pub const MAP_DIR: &str = "session-map";

record!(Session, |row| {
    id, name, runtime, phase, turn, started_at, last_seen, model, surface, task, tool, tokens,
    context_percent, paused, unlinked, launcher, continued, oriented, has_owned_run, scoped, title,
    wakes;
    root: sql::optional_path(row, "root")?, process: json(row, "process")?, pane: json(row, "pane")?
});
record!(Conversation, |row| { id, runtime, key, session, link, role; shell_dir: json(row, "shell_dir")? });

impl Store {
    pub fn session(&self, id: SessionId) -> Result<Session> {
        let found = self.one("SELECT * FROM sessions WHERE id = ?", [id])?;
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn name_of(&self, id: SessionId) -> Result<String> {
        Ok(self.session(id)?.name)
    }

    pub fn session_named(&self, name: &str) -> Result<Option<Session>> {
        self.one("SELECT * FROM sessions WHERE name = ?", [name])
    }

    /// Every local agent's session that has not been folded into another, oldest first.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        let sql = "SELECT s.* FROM sessions s JOIN conversations c USING (id)
                   WHERE c.session = s.id AND s.id > 0 AND NOT instr(name, '@') ORDER BY s.id";
        self.all(sql, [])
    }

    pub fn conversation(
        &self,
        runtime: Option<Runtime>,
        key: &str,
    ) -> Result<Option<Conversation>> {
        self.one(
            "SELECT * FROM conversations WHERE key = ? AND runtime IS ?",
            params![key, runtime],
        )
    }

    pub fn conversation_by_id(&self, id: ConversationId) -> Result<Conversation> {
        let found = self.one("SELECT * FROM conversations WHERE id = ?", [id])?;
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn conversations(&self, session: SessionId) -> Result<Vec<Conversation>> {
        self.all("SELECT * FROM conversations WHERE session = ? ORDER BY id", [session])
    }

    /// The main checkouts of the other repositories that a session has acted in.
    pub fn elsewhere(&self, session: SessionId) -> Result<Vec<PathBuf>> {
        let found = self.value("SELECT elsewhere FROM sessions WHERE id = ?", [session])?;
        Ok(found.map(|Json(roots)| roots).unwrap_or_default())
    }

    /// Writes the session map's file for each of a session's conversations.
    pub fn map_session(&self, session: &Session) -> Result<()> {
        slow::announce("writing the session map");
        let dir = self.dir.join(MAP_DIR);
        fs::create_dir_all(&dir)?;
        for conversation in self.conversations(session.id)? {
            let entry =
                serde_json::json!({"conversation": conversation.key, "session": session.name});
            let file = tempfile::NamedTempFile::new_in(&self.dir)?;
            fs::write(&file, format!("{entry}\n"))?;
            file.persist(self.map_file(&conversation.key)).map_err(|failure| failure.error)?;
        }
        Ok(())
    }

    pub fn is_mapped(&self, key: &str) -> bool {
        self.map_file(key).exists()
    }

    /// An id that would not be a plain file name is hashed into one.
    pub(super) fn map_file(&self, key: &str) -> PathBuf {
        let is_plain = (1..=128).contains(&key.len())
            && !key.starts_with('.')
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let name = if is_plain { key.to_owned() } else { Digest::of(key.as_bytes()).hex() };
        self.dir.join(MAP_DIR).join(name)
    }

    pub fn lane_holder(&self, root: &Path) -> Result<Option<SessionId>> {
        let sql = "SELECT session FROM lanes JOIN conversations ON id = holder WHERE root = ?";
        self.value(sql, [sql::bytes(root)])
    }

    pub fn lanes_held_by(&self, session: SessionId) -> Result<Vec<PathBuf>> {
        let sql = "SELECT root FROM lanes JOIN conversations ON id = holder WHERE session = ?";
        self.rows(sql, [session], |row| sql::path(row, "root"))
    }
}

impl Tx<'_> {
    /// Makes the session that `conversation` heads, unless it had one before.
    pub fn add_session(&self, conversation: &Conversation, session: &Session) -> Result<()> {
        let sql =
            "INSERT OR IGNORE INTO sessions (id, name, runtime, started_at) VALUES (?, ?, ?, ?)";
        self.run(sql, params![session.id, session.name, conversation.runtime, session.started_at])?;
        self.save_session(session)
    }

    pub fn save_session(&self, s: &Session) -> Result<()> {
        self.run(
            "UPDATE sessions SET phase = ?, turn = ?, last_seen = ?, root = ?, model = ?, surface = ?,
                task = ?, tool = ?, tokens = ?, context_percent = ?, paused = ?, unlinked = ?,
                launcher = ?, process = ?, continued = ? WHERE id = ?",
            params![
                s.phase, s.turn, s.last_seen, s.root.as_deref().map(sql::bytes), s.model, s.surface,
                s.task, s.tool, s.tokens, s.context_percent, s.paused, s.unlinked, s.launcher,
                Json(s.process), s.continued, s.id
            ],
        )?;
        Ok(())
    }

    /// Adds a conversation that heads a session of its own until it is linked elsewhere.
    pub fn add_conversation(&self, runtime: Option<Runtime>, key: &str) -> Result<Conversation> {
        let sql = "INSERT INTO conversations (id, session, runtime, key, link)
                   SELECT max(id) + 1, max(id) + 1, ?, ?, 'head' FROM conversations";
        self.conversation_by_id(ConversationId(self.insert(sql, params![runtime, key])?))
    }

    /// Moves a conversation to `session`, along with any that were folded into it.
    pub fn link(&self, id: ConversationId, session: SessionId, link: Link) -> Result<()> {
        self.run(
            "UPDATE conversations SET session = ?2 WHERE id = ?1 OR session = ?1",
            params![id, session],
        )?;
        self.run("UPDATE conversations SET link = ? WHERE id = ?", params![link, id])?;
        Ok(())
    }

    pub fn set_elsewhere(&self, session: SessionId, roots: &[PathBuf]) -> Result<()> {
        self.run("UPDATE sessions SET elsewhere = ? WHERE id = ?", params![Json(roots), session])
            .map(drop)
    }

    pub fn set_title(&self, session: SessionId, title: &str) -> Result<()> {
        self.run("UPDATE sessions SET title = ? WHERE id = ?", params![title, session]).map(drop)
    }

    pub fn set_pane(&self, session: SessionId, pane: Option<&Pane>) -> Result<()> {
        self.run("UPDATE sessions SET pane = ? WHERE id = ?", params![Json(pane), session])
            .map(drop)
    }

    pub fn set_wakes(&self, session: SessionId, wakes: u32) -> Result<()> {
        self.run("UPDATE sessions SET wakes = ? WHERE id = ?", params![wakes, session]).map(drop)
    }

    pub fn set_role(&self, id: ConversationId, role: &str) -> Result<()> {
        self.run("UPDATE conversations SET role = ? WHERE id = ?", params![role, id]).map(drop)
    }

    pub fn set_shell_dir(&self, id: ConversationId, dir: &ShellDir) -> Result<()> {
        self.run("UPDATE conversations SET shell_dir = ? WHERE id = ?", params![Json(dir), id])
            .map(drop)
    }

    pub fn hold_lane(&self, root: &Path, holder: ConversationId) -> Result<()> {
        self.run("REPLACE INTO lanes VALUES (?, ?)", params![sql::bytes(root), holder]).map(drop)
    }

    pub fn free_lane(&self, root: &Path) -> Result<()> {
        self.run("DELETE FROM lanes WHERE root = ?", [sql::bytes(root)]).map(drop)
    }
}
