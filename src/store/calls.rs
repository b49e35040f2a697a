//! Deliveries already answered, and tool calls in flight.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::error::Result;
use super::settings::Setting;
use super::sql::{Json, Store, Tx, json, record};
use crate::model::ids::{ConversationId, Digest, Seq, SessionId};
use crate::model::refs::Refs;
use crate::model::time::Time;

pub struct HookDelivery {
    pub at: Time,
    /// The last event before it was answered.
    pub seq: Seq,
    pub call: Option<String>,
    pub refusal: Option<String>,
}

#[derive(Clone, Debug)]
pub struct OpenCall {
    pub fingerprint: Digest,
    pub conversation: ConversationId,
    pub session: SessionId,
    pub at: Time,
    pub seq: Seq,
    pub id: Option<String>,
    pub input: Digest,
    pub purpose: Purpose,
}

/// What has to be remembered about a call until it ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Purpose {
    /// It runs a subagent, of this role if one was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The arguments of each Signalbox command that it runs, or the MCP tool that it calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub announces: Vec<Vec<String>>,
    /// The checkouts that it may write in ways that we cannot foresee.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<PathBuf>,
    /// It runs `git commit`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub commits: bool,
    /// The files that those commits were foreseen to take, and were judged for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub committing: BTreeSet<String>,
    /// It may put back content that was stashed or snapshotted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restores: bool,
    /// The stash's entries before a call that may add one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stash: Option<Vec<String>>,
    /// It runs git to make commits or to move branches.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub moves_refs: bool,
    /// How the refs stood before a shell command, in each checkout that is watched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<(PathBuf, Refs)>,
}

/// A command that may still be running, though its call has ended.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct BackgroundJob {
    /// Its call, under which the checkouts' baselines stay.
    seq: Seq,
    conversation: ConversationId,
    pub session: SessionId,
    pub watches: Vec<PathBuf>,
    /// In Unix milliseconds.
    until: i64,
}

impl BackgroundJob {
    pub fn of(call: &OpenCall, until: Time) -> Self {
        let &OpenCall { seq, conversation, session, .. } = call;
        Self { seq, conversation, session, watches: call.purpose.watches.clone(), until: until.0 }
    }

    pub fn may_run(&self, at: Time) -> bool {
        at.0 <= self.until
    }

    pub fn as_call(&self) -> OpenCall {
        OpenCall {
            fingerprint: Digest::default(),
            conversation: self.conversation,
            session: self.session,
            at: Time::now(),
            seq: self.seq,
            id: None,
            input: Digest::default(),
            purpose: Purpose { watches: self.watches.clone(), ..Purpose::default() },
        }
    }
}

record!(HookDelivery, |row| { at, seq, call, refusal });
record!(OpenCall, |row| {
    fingerprint, conversation, session, at, seq, id, input; purpose: json(row, "purpose")?
});

impl Store {
    pub fn delivery(&self, fingerprint: Digest) -> Result<Option<HookDelivery>> {
        self.one("SELECT * FROM deliveries WHERE fingerprint = ?", [fingerprint])
    }

    pub fn background_jobs(&self) -> Result<Vec<BackgroundJob>> {
        Ok(self.get(Setting::BackgroundJobs)?.unwrap_or_default())
    }

    /// Oldest first.
    pub fn open_calls(&self) -> Result<Vec<OpenCall>> {
        let sql = "SELECT o.*, session FROM open_calls o CROSS JOIN conversations c ON c.id = conversation";
        self.all(sql, [])
    }
}

impl Tx<'_> {
    pub fn add_delivery(
        &self,
        fingerprint: Digest,
        call: Option<&str>,
        refusal: Option<&str>,
    ) -> Result<()> {
        let sql =
            "REPLACE INTO deliveries VALUES (?, ?, (SELECT ifnull(max(seq), 0) FROM events), ?, ?)";
        self.run(sql, params![fingerprint, Time::now(), call, refusal]).map(drop)
    }

    pub fn set_background_jobs(&self, jobs: &[BackgroundJob]) -> Result<()> {
        self.set(Setting::BackgroundJobs, &jobs)
    }

    pub fn drop_background_job(&self, job: &BackgroundJob) -> Result<()> {
        let mut jobs = self.background_jobs()?;
        jobs.retain(|it| it != job);
        self.run("DELETE FROM baselines WHERE seq = ?", [job.seq])?;
        self.set_background_jobs(&jobs)
    }

    pub fn open_call(&self, c: &OpenCall) -> Result<()> {
        self.run(
            "INSERT INTO open_calls VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![c.fingerprint, c.conversation, c.at, c.seq, c.id, c.input, Json(&c.purpose)],
        )?;
        Ok(())
    }

    pub fn set_purpose(&self, call: Seq, purpose: &Purpose) -> Result<()> {
        let sql = "UPDATE open_calls SET purpose = ? WHERE seq = ?";
        self.run(sql, params![Json(purpose), call]).map(drop)
    }

    /// Takes its reservations and baselines with it. False if another process closed it first.
    pub fn close_call(&self, call: &OpenCall) -> Result<bool> {
        self.run("DELETE FROM reservations WHERE seq = ?", [call.seq])?;
        if !call.purpose.watches.is_empty() {
            self.run("DELETE FROM baselines WHERE seq = ?", [call.seq])?;
        }
        Ok(self.run("DELETE FROM open_calls WHERE seq = ?", [call.seq])? > 0)
    }
}
