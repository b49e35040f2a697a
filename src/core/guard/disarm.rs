//! Finds the writes that would switch Signalbox off. Other edits to the same files pass.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use color_eyre::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use crate::config;
use crate::model::change::{Content, Place, bytes_of};
use crate::model::edit::{Edit, Prediction};
use crate::os::{binary, files, paths};
use crate::repo::status::DirtyFile;
use crate::repo::{Repo, git};
use crate::runtimes::wiring;
use crate::sentinel::scripts;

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
pub fn by_edit(repo: &Repo, path: &Path, resolved: &Path, edit: &Edit) -> Result<Option<Place>> {
    if is_ours(repo, resolved) || is_policy(repo, path) {
        return Ok(Some(as_shown(repo, resolved)));
    }
    let Some(wired) = [path, resolved].into_iter().find(|path| can_arm(repo, path)) else {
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
    Ok(disarms(wired, bytes_of(&present), after.as_deref()).then(|| as_shown(repo, resolved)))
}

/// For a write that no tool call spells out: one that is found afterwards, or a restore.
pub fn by_change(
    repo: &Repo,
    place: &Place,
    before: &Option<Content>,
    after: &Option<Content>,
) -> Option<Place> {
    let path = place.on_disk();
    let is_lost = is_ours(repo, &path) && before.is_some()
        || can_arm(repo, &path) && disarms(&path, bytes_of(before), Some(bytes_of(after)));
    is_lost.then(|| as_shown(repo, &path))
}

pub fn by_mode(repo: &Repo, path: &Path) -> Option<Place> {
    let resolved = paths::resolve(path);
    let is_git_hook =
        resolved.starts_with(repo.common_dir.join("hooks")) || resolved.ends_with("pre-commit");
    (is_git_hook || is_ours(repo, &resolved)).then(|| as_shown(repo, &resolved))
}

pub fn by_removal(repo: &Repo, folder: &Path) -> Result<Option<Place>> {
    first_lost(repo, armed_files(repo).filter(|file| file.starts_with(folder)))
}

pub fn by_script(repo: &Repo, source: &str) -> Result<Option<Place>> {
    let in_its_folder = |file: &Path| {
        file.parent().is_some_and(|folder| source.contains(&paths::file_name(folder)))
    };
    first_lost(
        repo,
        armed_files(repo).filter(|file| {
            in_its_folder(file) && scripts::script_writes(source, &file.to_string_lossy())
        }),
    )
}

/// Going back to HEAD loses whatever wiring has not been committed.
pub fn by_discard(repo: &Repo, checkout: &Path, dirty: &[DirtyFile]) -> Result<Option<Place>> {
    for file in dirty {
        let path = checkout.join(&file.path);
        if can_arm(repo, &path) {
            let head = git::files_at(checkout, "HEAD", &[&file.path])?.pop().flatten();
            if disarms(&path, bytes_of(&files::read(&path)?), Some(bytes_of(&head))) {
                return Ok(Some(as_shown(repo, &path)));
            }
        }
    }
    Ok(None)
}

fn first_lost(repo: &Repo, files: impl Iterator<Item = PathBuf>) -> Result<Option<Place>> {
    let mut losses = files
        .filter(|file| file.exists())
        .map(|file| by_edit(repo, &file, &paths::resolve_parent(&file), &Edit::Delete));
    losses.find_map(Result::transpose).transpose()
}

fn armed_files(repo: &Repo) -> impl Iterator<Item = PathBuf> {
    let settings = wiring::guarded_files(&repo.main);
    let own = [config::PATH, ".husky/pre-commit"].map(|file| repo.main.join(file));
    let link = std::env::home_dir().map(|home| home.join(binary::LINK));
    settings.chain(own).chain(link).chain([
        repo.state_dir().join(crate::store::FILE),
        repo.common_dir.join("hooks/pre-commit"),
    ])
}

fn is_ours(repo: &Repo, path: &Path) -> bool {
    let is_binary = || {
        path.ends_with("signalbox")
            && (path.ends_with(binary::LINK) || binary::path().is_ok_and(|binary| binary == path))
    };
    path.starts_with(repo.state_dir()) || is_policy(repo, path) || is_binary()
}

/// A lane's copy counts, since it can be landed. A fixture's, deeper in the tree, does not.
fn is_policy(repo: &Repo, path: &Path) -> bool {
    let is_checkout = |top| repo.place(top).is_some_and(|place| place.path.is_empty());
    path.ends_with(config::PATH) && path.ancestors().nth(2).is_some_and(is_checkout)
}

fn is_gate_file(path: &Path) -> bool {
    GATE_FILES.iter().any(|file| path.ends_with(file))
}

fn can_arm(repo: &Repo, path: &Path) -> bool {
    wiring::is_guarded_file(path) || is_gate_file(path) || path == repo.common_dir.join("config")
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
    if wiring::is_plugin_file(path) {
        return !before.is_empty() && after.as_ref() != Some(&before);
    }
    if !wiring::is_guarded_file(path) {
        return after
            .is_none_or(|after| lines(&before, &["hookspath"]) != lines(&after, &["hookspath"]));
    }
    let armament = |text: &str| wiring::armament(&settings(path, text));
    !armament(&before).is_subset(&armament(&after.unwrap_or_default()))
}

/// A file that does not parse has no hooks in it.
fn settings(path: &Path, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("yaml") => serde_saphyr::from_str(text).unwrap_or_default(),
        Some("toml") => toml::from_str(text).unwrap_or_default(),
        _ => CstRootNode::parse(text, &ParseOptions::default())
            .ok()
            .and_then(|root| root.to_serde_value())
            .unwrap_or_default(),
    }
}

fn as_shown(repo: &Repo, path: &Path) -> Place {
    let shown = path.strip_prefix(&repo.main).unwrap_or(path);
    Place::new(&repo.main, shown.to_string_lossy())
}
