//! Runs, and the two marks on a session that spare an uneventful hook from asking about them.

use rusqlite::params;
use serde::Deserialize;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, record};
use crate::model::ids::{RunId, Seq, SessionId};
use crate::model::run::{Run, Task};

const RUNS: &str = "SELECT r.id, parent, title, state, progress, definition, c.session AS owner
    FROM runs r LEFT JOIN conversations c ON c.id = r.owner";

record!(Run, |row| {
    id, parent, title, state, owner;
    progress: json(row, "progress")?, definition: json(row, "definition")?
});

impl Store {
    pub fn find_run(&self, id: RunId) -> Result<Option<Run>> {
        self.one(&format!("{RUNS} WHERE r.id = ?"), [id])
    }

    /// Oldest first.
    pub fn active_runs(&self) -> Result<Vec<Run>> {
        self.all(&format!("{RUNS} WHERE state = 'active' ORDER BY r.id"), [])
    }

    /// What the next few active runs after this one were queued with, oldest first.
    pub fn tasks_after(&self, id: RunId) -> Result<Vec<(RunId, Task)>> {
        #[derive(Deserialize)]
        struct Queued {
            #[serde(default)]
            task: Task,
        }
        let sql =
            "SELECT id, progress FROM runs WHERE state = 'active' AND id > ? ORDER BY id LIMIT 32";
        self.rows(sql, [id], |row| Ok((row.get("id")?, json::<Queued>(row, "progress")?.task)))
    }

    /// Those of which [`Run::is_under_way`] holds, oldest first.
    pub fn runs_under_way(&self) -> Result<Vec<Run>> {
        self.all(&format!("{RUNS} WHERE under_way ORDER BY r.id"), [])
    }

    /// The runs that were read from a list, each with what that list knows it by.
    pub fn listed_runs(&self) -> Result<Vec<(String, RunId)>> {
        let sql =
            "SELECT progress ->> '$.task.source' AS source, id FROM runs WHERE source NOT NULL";
        self.rows(sql, [], |row| row.try_into())
    }

    /// The files that a session changed between two events.
    pub fn paths_changed_between(
        &self,
        session: SessionId,
        from: Seq,
        to: Seq,
    ) -> Result<Vec<String>> {
        let sql =
            "SELECT DISTINCT path FROM changes CROSS JOIN conversations c ON c.id = conversation
                   WHERE seq BETWEEN ? AND ? AND session = ?";
        self.column(sql, params![from, to, session])
    }

    /// Those that are done or cancelled, newest first.
    pub fn past_runs(&self, most: u32) -> Result<Vec<Run>> {
        self.all(&format!("{RUNS} WHERE state != 'active' ORDER BY r.id DESC LIMIT ?"), [most])
    }

    /// The active runs that a session owns, newest first: a child comes before its parent.
    pub fn runs_of(&self, session: SessionId) -> Result<Vec<Run>> {
        // Each of them is under way, and that index spares it the rest of the queue.
        let own = "under_way AND state = 'active' AND c.session = ?";
        self.all(&format!("{RUNS} WHERE {own} ORDER BY r.id DESC"), [session])
    }

    /// Oldest first.
    pub fn child_runs(&self, parent: &Run) -> Result<Vec<Run>> {
        if parent.definition.children.is_empty() {
            return Ok(Vec::new());
        }
        self.all(&format!("{RUNS} WHERE parent = ? ORDER BY r.id"), [parent.id])
    }
}

impl Tx<'_> {
    pub fn add_run(&self, run: &Run) -> Result<RunId> {
        let Run { state, parent, title, progress, definition, .. } = run;
        let values = params![state, parent, title, Json(progress), Json(definition)];
        self.insert("INSERT INTO runs VALUES (NULL, ?, NULL, ?, ?, ?, ?, 0)", values).map(RunId)
    }

    pub fn save_run(&self, run: &Run) -> Result<()> {
        let Run { id, state, owner, title, progress, .. } = run;
        let sql = "UPDATE runs SET state = ?, owner = ?, title = ?, progress = ?, under_way = ?
                   WHERE id = ?";
        self.run(sql, params![state, owner, title, Json(progress), run.is_under_way(), id])?;
        self.run("UPDATE sessions SET has_owned_run = 1 WHERE id = ?", [run.owner]).map(drop)
    }

    /// True if that is a change.
    pub fn set_oriented(&self, session: SessionId, oriented: bool) -> Result<bool> {
        let sql = "UPDATE sessions SET oriented = ?1 WHERE id = ?2 AND oriented != ?1";
        Ok(self.run(sql, params![oriented, session])? > 0)
    }
}
