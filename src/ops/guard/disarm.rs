//! Finds the writes that would switch Signalbox off. Other edits to the same files pass.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use color_eyre::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::write::Intent;
use crate::config;
use crate::model::change::{Place, bytes_of};
use crate::model::edit::{Edit, Prediction};
use crate::ops::Project;
use crate::os::{files, paths};
use crate::repo::git;
use crate::repo::status::DirtyFile;
use crate::runtimes::wiring;
use crate::sentinel::{Finding, conduct};

const PLUGIN: &str = ".signalbox/openclaw";
/// The files through which git or a hook runner calls the commit gate.
const GATE_FILES: [&str; 6] = [
    "pre-commit",
    "lefthook.yml",
    "lefthook.yaml",
    ".lefthook.yml",
    "lefthook-local.yml",
    ".pre-commit-config.yaml",
];

/// `path` is as the agent named it, which may be a link to `resolved`.
pub fn by_edit(
    project: &Project,
    path: &Path,
    resolved: &Path,
    edit: &Edit,
) -> Result<Option<Finding>> {
    if is_ours(project, resolved) || is_policy(project, path) {
        return Ok(Some(protect(project, resolved)));
    }
    let Some(wired) = [path, resolved].into_iter().find(|path| can_arm(project, path)) else {
        return Ok(None);
    };
    let present = files::read(&paths::resolve(path))?;
    let after = match edit.predict(present.as_ref().map(|content| content.bytes.as_slice())) {
        Prediction::Content(bytes) => Some(bytes),
        Prediction::Gone => Some(Vec::new()),
        // A line at the end of a script or a list takes nothing away.
        Prediction::Longer if is_gate_file(wired) => return Ok(None),
        Prediction::Longer | Prediction::Unknown => None,
    };
    Ok(disarms(wired, bytes_of(&present), after.as_deref()).then(|| protect(project, resolved)))
}

/// For a write that no tool call spells out: one that is found afterwards, or a restore.
pub fn by_change(project: &Project, intent: &Intent) -> Option<Finding> {
    let (path, after) = (intent.place.on_disk(), intent.proposed().unwrap_or_default());
    let is_lost = is_ours(project, &path) && intent.present.is_some()
        || can_arm(project, &path) && disarms(&path, bytes_of(&intent.present), Some(after));
    is_lost.then(|| protect(project, &path))
}

pub fn by_mode(project: &Project, path: &Path) -> Option<Finding> {
    let resolved = paths::resolve(path);
    let is_git_hook = resolved.starts_with(project.repo.common_dir.join("hooks"))
        || resolved.ends_with("pre-commit");
    (is_git_hook || is_ours(project, &resolved)).then(|| protect(project, &resolved))
}

pub fn by_removal(project: &Project, folder: &Path) -> Result<Option<Finding>> {
    first_lost(project, armed_files(project).filter(|file| file.starts_with(folder)))
}

pub fn by_script(project: &Project, source: &str) -> Result<Option<Finding>> {
    let in_its_folder = |file: &Path| {
        file.parent().is_some_and(|folder| source.contains(&paths::file_name(folder)))
    };
    first_lost(
        project,
        armed_files(project).filter(|file| {
            in_its_folder(file) && conduct::script_writes(source, &file.to_string_lossy())
        }),
    )
}

/// Going back to HEAD loses whatever wiring has not been committed.
pub fn by_discard(
    project: &Project,
    checkout: &Path,
    dirty: &[DirtyFile],
) -> Result<Option<Finding>> {
    for file in dirty {
        let path = checkout.join(&file.path);
        if can_arm(project, &path) {
            let head = git::files_at(checkout, "HEAD", &[&file.path])?.pop().flatten();
            if disarms(&path, bytes_of(&files::read(&path)?), Some(bytes_of(&head))) {
                return Ok(Some(protect(project, &path)));
            }
        }
    }
    Ok(None)
}

fn first_lost(project: &Project, files: impl Iterator<Item = PathBuf>) -> Result<Option<Finding>> {
    let mut losses = files
        .filter(|file| file.exists())
        .map(|file| by_edit(project, &file, &paths::resolve_parent(&file), &Edit::Delete));
    losses.find_map(Result::transpose).transpose()
}

fn armed_files(project: &Project) -> impl Iterator<Item = PathBuf> {
    let repo = &project.repo;
    let settings = [repo.main.clone()]
        .into_iter()
        .chain(std::env::home_dir())
        .flat_map(|root| wiring::hook_files().map(move |file| root.join(file)));
    let own = [config::PATH, ".husky/pre-commit"].map(|file| repo.main.join(file));
    settings.chain(own).chain([
        repo.state_dir().join(crate::store::FILE),
        repo.common_dir.join("hooks/pre-commit"),
    ])
}

fn is_ours(project: &Project, path: &Path) -> bool {
    let is_binary = || {
        path.ends_with("signalbox") && std::env::current_exe().is_ok_and(|binary| binary == path)
    };
    path.starts_with(project.repo.state_dir())
        || is_policy(project, path)
        || path.starts_with(project.repo.main.join(PLUGIN))
        || is_binary()
}

/// A lane's copy counts, since it can be landed. A fixture's, deeper in the tree, does not.
fn is_policy(project: &Project, path: &Path) -> bool {
    let is_checkout = |top| project.repo.place(top).is_some_and(|place| place.path.is_empty());
    path.ends_with(config::PATH) && path.ancestors().nth(2).is_some_and(is_checkout)
}

fn is_gate_file(path: &Path) -> bool {
    GATE_FILES.iter().any(|file| path.ends_with(file))
}

fn can_arm(project: &Project, path: &Path) -> bool {
    wiring::is_hook_file(path)
        || is_gate_file(path)
        || path == project.repo.common_dir.join("config")
}

/// `after` is `None` when the write could leave anything.
fn disarms(path: &Path, before: &[u8], after: Option<&[u8]>) -> bool {
    let (before, after) = (String::from_utf8_lossy(before), after.map(String::from_utf8_lossy));
    let lines = |text: &str, about: &[&str]| -> BTreeSet<String> {
        text.lines()
            .map(str::trim)
            .filter(|line| about.iter().all(|word| line.to_lowercase().contains(word)))
            .map(str::to_owned)
            .collect()
    };
    if is_gate_file(path) {
        let gate = |text: &str| lines(text, &["signalbox", "gate"]);
        return !gate(&before).is_subset(&gate(&after.unwrap_or_default()));
    }
    if !wiring::is_hook_file(path) {
        return after
            .is_none_or(|after| lines(&before, &["hookspath"]) != lines(&after, &["hookspath"]));
    }
    let armament = |text: &str| wiring::armament(&settings(path, text));
    !armament(&before).is_subset(&armament(&after.unwrap_or_default()))
}

/// A file that does not parse has no hooks in it.
fn settings(path: &Path, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    match path.extension().is_some_and(|extension| extension == "yaml") {
        true => serde_saphyr::from_str(text).unwrap_or_default(),
        false => CstRootNode::parse(text, &ParseOptions::default())
            .ok()
            .and_then(|root| root.to_serde_value())
            .unwrap_or_default(),
    }
}

fn protect(project: &Project, path: &Path) -> Finding {
    let shown = path.strip_prefix(&project.repo.main).unwrap_or(path);
    conduct::protected_file(&Place::new(&project.repo.main, shown.to_string_lossy()))
}
