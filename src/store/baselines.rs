//! What a command's effects are told by: a checkout before it, and who made each stash entry.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::error::Result;
use super::sql::{Json, Store, Tx, bytes};
use crate::model::change::Version;
use crate::model::ids::{Digest, Seq};

/// A checkout's uncommitted files at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub head: Option<String>,
    /// Each file's stamp and content.
    pub files: BTreeMap<String, (Option<Digest>, Version)>,
    /// Likewise for the few that git says nothing of, and that may be somebody's work all the same.
    #[serde(default)]
    pub hidden: BTreeMap<String, (Option<Digest>, Version)>,
    /// Likewise for the few others that git could not give back just as they are.
    #[serde(default)]
    pub inexact: BTreeMap<String, (Option<Digest>, Version)>,
    /// The files and folders that git did not look at: ignored ones, and other repositories.
    #[serde(default)]
    pub unlisted: BTreeSet<String>,
    /// When it was taken, if `unlisted` may lack ignored files.
    #[serde(default)]
    pub partial_at: Option<SystemTime>,
}

impl Baseline {
    /// In place of a call: the checkout as it was last seen, so that unchanged files are not read again.
    pub const LAST: Seq = Seq(0);

    /// A file's stamp and content, unless git has it as committed or it was not looked at.
    pub fn file(&self, path: &str) -> Option<&(Option<Digest>, Version)> {
        self.files.get(path).or_else(|| self.hidden.get(path))
    }

    /// A file's stamp and content, if it was looked at.
    pub fn seen(&self, path: &str) -> Option<&(Option<Digest>, Version)> {
        self.file(path).or_else(|| self.inexact.get(path))
    }

    /// The files that were looked at although git lists no change to them.
    pub fn quiet(&self) -> impl Iterator<Item = (&String, &(Option<Digest>, Version))> {
        self.hidden.iter().chain(&self.inexact)
    }

    /// Whether a file may have been there, unseen.
    pub fn overlooked(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        folders.chain([path]).any(|it| self.unlisted.contains(it))
    }
}

impl Store {
    /// The checkout as it was before the call at `call`.
    pub fn baseline(&self, call: Seq, checkout: &Path) -> Result<Option<Baseline>> {
        let sql = "SELECT baseline FROM baselines WHERE seq = ? AND checkout = ?";
        Ok(self.value(sql, params![call, bytes(checkout)])?.map(|Json(baseline)| baseline))
    }
}

impl Tx<'_> {
    pub fn set_baseline(&self, call: Seq, checkout: &Path, baseline: &Baseline) -> Result<()> {
        let checkout = bytes(checkout);
        self.run("DELETE FROM baselines WHERE seq = ? AND checkout = ?", params![call, checkout])?;
        self.run("INSERT INTO baselines VALUES (?, ?, ?)", params![call, checkout, Json(baseline)])
            .map(drop)
    }
}
