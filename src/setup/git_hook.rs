//! Chains `signalbox gate --staged` into whatever already runs before a commit.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use color_eyre::eyre::Result;
use serde_json::{Value, json};
use strum::{Display, VariantArray};

use super::block::Style;
use super::entry::{ClientEntry, EntryKind};
use super::files::{is_installed, read_config};
use super::piece::{PieceContent, SetupPiece};
use super::site::SetupSite;
use crate::model::quote;
use crate::os::paths;
use crate::repo::git;
use crate::runtimes::wiring::{FOUND, SERVER_NAME, search, strings};

const HOOK: &str = "pre-commit";
const GATE: &str = "gate --staged";
const HUSKY: &str = ".husky";
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

/// A tool that writes the git hook itself, from a config of its own.
#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Runner {
    Lefthook,
    PreCommit,
}

pub struct Chain {
    /// `None` where the user has to add the line.
    pub piece: Option<SetupPiece>,
    pub advice: Option<String>,
}

/// Only a refusal stops the commit: a missing binary or a fault of ours does not.
pub fn line() -> String {
    format!("if {}; then {FOUND} {GATE} || [ $? -ne 1 ] || exit 1; fi", search())
}

pub fn chain(site: SetupSite<'_>) -> Result<Chain> {
    let hook = hook_path(site)?;
    let text = read_config(&hook);
    let by_hand =
        |why: &str| Chain { piece: None, advice: Some(format!("{} {why}.", quote::path(&hook))) };
    for runner in Runner::VARIANTS {
        let is_in_charge = text.as_ref().is_none_or(|text| text.contains(runner.signature()));
        if let Some(piece) = runner.piece(site).filter(|_| is_in_charge) {
            let file = paths::file_name(&piece.path);
            let install = if text.is_none() {
                format!(", and run `{runner} install`")
            } else {
                String::new()
            };
            return Ok(Chain {
                piece: Some(piece),
                advice: Some(format!("Commit {file}{install}.")),
            });
        }
    }
    let folder = paths::resolve(hook.parent().unwrap_or(&hook));
    Ok(if !folder.starts_with(&site.repo.main) && !folder.starts_with(&site.repo.common_dir) {
        by_hand("is outside this repository, and other repositories may share it")
    } else if text.as_deref().is_some_and(|text| !is_shell_script(text))
        || text.is_none() && hook.exists()
    {
        by_hand("is not a shell script")
    } else if text.is_some() && !can_run(&hook) {
        by_hand("is not executable, so git skips it")
    } else {
        Chain { piece: Some(script(hook)), advice: None }
    })
}

/// Whether a commit runs `signalbox gate`, as far as the hook files show.
pub fn is_gate_chained(site: SetupSite<'_>) -> Result<bool> {
    let hook = hook_path(site)?;
    let by_hand = read_config(&hook).is_some_and(|text| text.contains(GATE));
    // A runner's config does nothing until the runner has installed its hook.
    Ok(can_run(&hook) && (by_hand || chain(site)?.piece.as_ref().is_some_and(is_installed)))
}

/// Git skips a hook that is not executable. Husky hands its scripts to a shell.
fn can_run(hook: &Path) -> bool {
    let is_huskys = hook.parent().is_some_and(|folder| paths::resolve(folder).ends_with(HUSKY));
    fs::metadata(hook).is_ok_and(|hook| is_huskys || hook.mode() & 0o100 != 0)
}

/// Every place that [`chain`] may have chosen.
pub fn candidates(site: SetupSite<'_>) -> Result<Vec<SetupPiece>> {
    let mut pieces = in_usual_places(site);
    pieces.push(script(hook_path(site)?));
    pieces.retain(|piece| read_config(&piece.path).is_some());
    Ok(pieces)
}

/// The [`candidates`] that can be named without asking git.
pub fn in_usual_places(site: SetupSite<'_>) -> Vec<SetupPiece> {
    let folders = [site.repo.common_dir.join("hooks"), site.repo.main.join(HUSKY)];
    let scripts = folders.map(|folder| script(folder.join(HOOK)));
    Runner::VARIANTS.iter().filter_map(|runner| runner.piece(site)).chain(scripts).collect()
}

/// The script that the user keeps. Husky generates what is in `.husky/_`, which calls it.
fn hook_path(site: SetupSite<'_>) -> Result<PathBuf> {
    let folder = git::hooks_dir(&site.repo.main)?;
    let kept = folder.parent().filter(|parent| parent.ends_with(HUSKY) && folder.ends_with("_"));
    Ok(kept.unwrap_or(&folder).join(HOOK))
}

fn script(path: PathBuf) -> SetupPiece {
    SetupPiece { path, content: PieceContent::Block(Style::Script, line()) }
}

fn is_shell_script(text: &str) -> bool {
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    shebang.is_none_or(|shebang| shebang.split(['/', ' ']).any(|word| SHELLS.contains(&word)))
}

impl Runner {
    /// Its config in `root`, if it has one.
    pub fn config(self, root: &Path) -> Option<PathBuf> {
        let names: &[&str] = match self {
            Self::Lefthook => &[
                "lefthook.yml",
                "lefthook.yaml",
                ".lefthook.yml",
                ".lefthook.yaml",
                "lefthook.toml",
                "lefthook.json",
            ],
            Self::PreCommit => &[".pre-commit-config.yaml"],
        };
        names.iter().map(|name| root.join(name)).find(|path| path.is_file())
    }

    /// What shows that it wrote a git hook.
    fn signature(self) -> &'static str {
        match self {
            Self::Lefthook => "lefthook",
            Self::PreCommit => "pre-commit.com",
        }
    }

    fn piece(self, site: SetupSite<'_>) -> Option<SetupPiece> {
        let entry = match self {
            Self::Lefthook => ClientEntry {
                keys: vec![HOOK, "commands", SERVER_NAME],
                value: json!({"run": line()}),
                kind: EntryKind::Table(&["run"]),
            },
            Self::PreCommit => ClientEntry {
                keys: vec!["repos"],
                value: json!({"repo": "local", "hooks": [{
                    "id": SERVER_NAME,
                    "name": "signalbox gate",
                    "entry": format!("sh -c '{}'", line()),
                    "language": "system",
                    "pass_filenames": false,
                    "always_run": true,
                }]}),
                kind: EntryKind::Item(runs_gate),
            },
        };
        Some(SetupPiece {
            path: self.config(&site.repo.main)?,
            content: PieceContent::Entries(vec![entry]),
        })
    }
}

fn runs_gate(entry: &Value) -> bool {
    let strings = strings(entry);
    strings.contains(&SERVER_NAME) && strings.iter().any(|text| text.contains(GATE))
}
