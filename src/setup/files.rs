//! Works out each file's new text, saves it, and keeps the receipts that give the old bytes back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use color_eyre::eyre::{Result, WrapErr, ensure, eyre};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::block::Style;
use super::document::Format;
use super::piece::{PieceContent, SetupPiece};
use super::report::{FileReport, SetupOutcome};
use crate::model::diff;
use crate::model::ids::Digest;
use crate::os::{files, paths};
use crate::repo::Repo;
use crate::runtimes::wiring::SERVER_NAME;

const RECEIPTS: &str = "installed.json";
const SIZE_LIMIT: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Add,
    Remove,
}

pub struct FilePlan<'a> {
    repo: &'a Repo,
    direction: Direction,
    files: Vec<PlannedFile>,
}

struct PlannedFile {
    /// Past any links, so that a link stays one and two names for a file are edited once.
    target: PathBuf,
    pieces: Vec<SetupPiece>,
}

/// A file's text now and as it should be. `None` is no file.
struct TextChange {
    before: Option<String>,
    after: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Receipts {
    files: BTreeMap<String, SetupRecord>,
    /// The folders that were made for them.
    folders: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct SetupRecord {
    original: Option<String>,
    /// The digest of what we left. The original counts only while the file still matches it.
    written: String,
}

impl<'a> FilePlan<'a> {
    pub fn new(repo: &'a Repo, direction: Direction, pieces: Vec<SetupPiece>) -> Self {
        let mut files: Vec<PlannedFile> = Vec::new();
        for piece in pieces {
            let target = paths::resolve(&piece.path);
            match files.iter_mut().find(|file| file.target == target) {
                Some(file) => file.pieces.push(piece),
                None => files.push(PlannedFile { target, pieces: vec![piece] }),
            }
        }
        Self { repo, direction, files }
    }

    pub fn changing(&self) -> Vec<PathBuf> {
        let receipts = self.receipts();
        let changes = |file: &&PlannedFile| {
            self.edit(file, &receipts).is_ok_and(|edit| edit.before != edit.after)
        };
        self.files.iter().filter(changes).map(|file| file.pieces[0].path.clone()).collect()
    }

    pub fn run(&self, dry_run: bool) -> Result<Vec<FileReport>> {
        let found = self.receipts();
        let mut receipts = found.clone();
        let mut reports: Vec<_> =
            self.files.iter().map(|file| self.run_one(file, &mut receipts, dry_run)).collect();
        if self.direction == Direction::Remove {
            reports.retain(|report| report.outcome != SetupOutcome::Unchanged);
            if !dry_run {
                let deepest_first = std::mem::take(&mut receipts.folders).into_iter().rev();
                let stays =
                    |folder: &String| fs::remove_dir(folder).is_err() && Path::new(folder).exists();
                receipts.folders = deepest_first.filter(stays).collect();
            }
        }
        if receipts != found {
            // Private, since settings can hold keys.
            files::replace(&self.receipts_file(), &serde_json::to_vec(&receipts)?, 0o600)
                .wrap_err("cannot record what was installed")?;
        }
        Ok(reports)
    }

    fn run_one(&self, file: &PlannedFile, receipts: &mut Receipts, dry_run: bool) -> FileReport {
        let done = self.edit(file, receipts).and_then(|edit| {
            if edit.before != edit.after && !dry_run {
                file.save(&edit, receipts)?;
            }
            Ok(edit)
        });
        let path = file.pieces[0].path.clone();
        match done {
            Ok(edit) => {
                let diff = (dry_run && edit.before != edit.after).then(|| edit.diff());
                FileReport { path, outcome: edit.outcome(), reason: None, diff }
            }
            // A broken file that we are not in is none of our business.
            Err(_) if self.direction == Direction::Remove && !file.mentions_us() => {
                FileReport { path, outcome: SetupOutcome::Unchanged, reason: None, diff: None }
            }
            Err(error) => {
                let reason = Some(format!("{error:#}"));
                FileReport { path, outcome: SetupOutcome::LeftAlone, reason, diff: None }
            }
        }
    }

    fn edit(&self, file: &PlannedFile, receipts: &Receipts) -> Result<TextChange> {
        let before = read(&file.target)?;
        let after = match self.direction {
            Direction::Add => file.with_ours(before.clone())?,
            Direction::Remove => file.without_ours(before.as_deref(), receipts)?,
        };
        let is_read_only =
            fs::metadata(&file.target).is_ok_and(|file| file.permissions().readonly());
        ensure!(before == after || !is_read_only, "it is read-only");
        Ok(TextChange { before, after })
    }

    /// Without receipts our pieces are still found and removed, so unreadable ones are no error.
    fn receipts(&self) -> Receipts {
        let bytes = fs::read(self.receipts_file()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn receipts_file(&self) -> PathBuf {
        self.repo.state_dir().join(RECEIPTS)
    }
}

impl PlannedFile {
    fn with_ours(&self, text: Option<String>) -> Result<Option<String>> {
        self.pieces.iter().try_fold(text, |text, piece| piece.added(text.as_deref()).map(Some))
    }

    fn without_ours(&self, text: Option<&str>, receipts: &Receipts) -> Result<Option<String>> {
        let strip = |text: Option<&str>| {
            self.pieces.iter().try_fold(text.map(str::to_owned), |text, piece| match text {
                Some(text) => piece.removed(&text),
                None => Ok(None),
            })
        };
        let stripped = strip(text)?;
        let is_seed =
            self.pieces.iter().any(|piece| matches!(piece.content, PieceContent::Seed(_)));
        // Parts of ours that were not asked for must stay, and the original has none of them.
        let mentions = |text: Option<&str>| text.unwrap_or_default().matches(SERVER_NAME).count();
        match self.receipt(text, receipts).map(|receipt| strip(receipt.original.as_deref())) {
            Some(Ok(original))
                if is_seed || mentions(original.as_deref()) == mentions(stripped.as_deref()) =>
            {
                Ok(original)
            }
            _ => Ok(stripped),
        }
    }

    fn receipt<'r>(&self, text: Option<&str>, receipts: &'r Receipts) -> Option<&'r SetupRecord> {
        let written = Digest::of(text?.as_bytes()).hex();
        receipts.files.get(&name(&self.target)).filter(|receipt| receipt.written == written)
    }

    fn save(
        &self,
        TextChange { before, after }: &TextChange,
        receipts: &mut Receipts,
    ) -> Result<()> {
        let receipt = self.receipt(before.as_deref(), receipts);
        let original = receipt.map_or(before, |receipt| &receipt.original).clone();
        let missing = self.target.ancestors().skip(1).take_while(|folder| !folder.exists());
        receipts.folders.extend(missing.map(name));
        match after {
            Some(text) => files::replace(&self.target, text.as_bytes(), self.mode()),
            None => files::remove(&self.target),
        }
        .wrap_err("it cannot be written")?;
        receipts.files.remove(&name(&self.target));
        if let Some(text) = after.as_ref().filter(|_| *after != original) {
            let written = Digest::of(text.as_bytes()).hex();
            receipts.files.insert(name(&self.target), SetupRecord { original, written });
        }
        Ok(())
    }

    fn mentions_us(&self) -> bool {
        let content = files::read(&self.target).ok().flatten().unwrap_or_default();
        String::from_utf8_lossy(&content.bytes).contains(SERVER_NAME)
    }

    fn mode(&self) -> u32 {
        let is_script = matches!(self.pieces[0].content, PieceContent::Block(Style::Script, _));
        fs::metadata(&self.target).map_or(if is_script { 0o755 } else { 0o644 }, |file| file.mode())
    }
}

impl TextChange {
    fn outcome(&self) -> SetupOutcome {
        match (&self.before, &self.after) {
            (before, after) if before == after => SetupOutcome::Unchanged,
            (None, _) => SetupOutcome::Created,
            (_, None) => SetupOutcome::Removed,
            _ => SetupOutcome::Changed,
        }
    }

    fn diff(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        diff::unified(before.as_bytes(), after.as_bytes())
    }
}

pub fn read(path: &Path) -> Result<Option<String>> {
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.wrap_err("it cannot be read")?,
    };
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(metadata.len() <= SIZE_LIMIT, "it is larger than {} MiB", SIZE_LIMIT >> 20);
    let bytes = fs::read(path).wrap_err("it cannot be read")?;
    String::from_utf8(bytes).map(Some).map_err(|_| eyre!("it is not saved as UTF-8"))
}

/// The text of a config file, if it is a regular file of a sensible size.
pub fn read_config(path: &Path) -> Option<String> {
    read(path).ok().flatten()
}

/// What a config file holds, or null.
pub fn read_settings(path: &Path) -> Value {
    read_config(path).and_then(|text| Format::of(path).read(&text).ok()).unwrap_or_default()
}

pub fn is_installed(piece: &SetupPiece) -> bool {
    matches!(read(&piece.path), Ok(Some(text)) if piece.is_in(&text))
}

fn name(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
