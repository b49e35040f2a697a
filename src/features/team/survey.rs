//! Finds what each checkout has changed and teammates cannot fetch yet. It spawns git and parses.

use std::collections::HashMap;
use std::path::Path;

use color_eyre::Result;

use super::work::{CheckoutWork, FileWork, WorkBoard};
use crate::config::SentinelSection;
use crate::model::change::{Content, Place, bytes_of, is_text};
use crate::model::diff;
use crate::model::ids::Digest;
use crate::model::lane::Checkout;
use crate::os::files;
use crate::repo::Repo;
use crate::repo::git::{self, git};
use crate::sentinel::footprint::{self, ParsedVersion};
use crate::sentinel::impact::ApiChange;
use crate::store::Store;
use crate::syntax::api;
use crate::syntax::symbols::Outline;

/// For one checkout.
const FILE_LIMIT: usize = 300;
const API_BYTES_LIMIT: usize = 256 << 10;
const SYMBOL_LIMIT: usize = 100;

/// Remembers the last survey, so that one edit means one file parsed.
#[derive(Default)]
pub struct Surveyor {
    known: HashMap<SurveyKey, SurveyedFile>,
}

#[derive(Clone, Default)]
struct SurveyedFile {
    file: FileWork,
    api: ApiChange,
    /// The size of `api` as it is sent.
    bytes: usize,
}

/// A path, the commit that it is compared with, and its stamp on disk.
type SurveyKey = (String, String, Option<Digest>);

impl Surveyor {
    pub fn survey(
        &mut self,
        store: &Store,
        repo: &Repo,
        policy: &SentinelSection,
    ) -> Result<WorkBoard> {
        let (earlier, mut checkouts) = (std::mem::take(&mut self.known), Vec::new());
        for Checkout { name, branch, root, .. } in repo.checkouts() {
            // A checkout that is gone, bare or without a commit has no work to speak of.
            let Ok((base, mut paths)) = changes(&root) else { continue };
            paths.retain(|path| !policy.is_lockfile(path));
            let unlisted = paths.split_off(paths.len().min(FILE_LIMIT)).len();
            let (mut files, mut apis, mut room) = (Vec::new(), Vec::new(), API_BYTES_LIMIT);
            for SurveyedFile { file, api, bytes } in self.read(&root, &base, paths, &earlier)? {
                files.push(file);
                if bytes <= room {
                    room -= bytes;
                    apis.push(api);
                }
            }
            let unpushed = unpushed(&root, &base).ok().flatten();
            for file in &mut files {
                file.is_pushed = unpushed.as_ref().is_some_and(|paths| !paths.contains(&file.path));
                let last = store.last_change(&Place::new(&root, &file.path))?;
                let author = last.map(|it| it.session).filter(|it| !it.is_operator());
                file.author = author.map(|id| store.name_of(id)).transpose()?;
            }
            if !files.is_empty() {
                checkouts.push(CheckoutWork {
                    checkout: name,
                    branch,
                    files,
                    unlisted,
                    api: apis.into_iter().collect(),
                });
            }
        }
        Ok(WorkBoard(checkouts))
    }

    fn read(
        &mut self,
        root: &Path,
        base: &str,
        paths: Vec<String>,
        earlier: &HashMap<SurveyKey, SurveyedFile>,
    ) -> Result<Vec<SurveyedFile>> {
        let version = |path: String| {
            let stamp = files::stamp(&root.join(&path));
            (path, base.to_owned(), stamp)
        };
        let versions: Vec<SurveyKey> = paths.into_iter().map(version).collect();
        let (seen, fresh): (Vec<_>, Vec<_>) =
            versions.iter().partition(|it| earlier.contains_key(it));
        self.known.extend(seen.into_iter().map(|it| (it.clone(), earlier[it].clone())));
        let names: Vec<_> = fresh.iter().map(|it| it.0.as_str()).collect();
        for (version, old) in fresh.iter().zip(git::files_at(root, base, &names)?) {
            let (path, new) = (&version.0, files::read(&root.join(&version.0))?);
            self.known.insert((*version).clone(), describe(path, &old, &new)?);
        }
        Ok(versions.iter().filter_map(|it| self.known.get(it).cloned()).collect())
    }
}

/// The last commit that the checkout shares with its remote, and the paths that differ from it.
fn changes(root: &Path) -> git::Result<(String, Vec<String>)> {
    let ask = |args: &[&str]| own_git(root, args);
    let base = ask(&["merge-base", "HEAD", "@{upstream}"])
        .text()
        .or_else(|_| ask(&["merge-base", "HEAD", "origin/HEAD"]).text())
        .or_else(|_| ask(&["rev-parse", "--verify", "HEAD"]).text())?;
    let paths = differing(root, &base)?;
    Ok((base, paths))
}

/// The paths whose changes no remote has, or `None` if that is all of them.
fn unpushed(root: &Path, base: &str) -> git::Result<Option<Vec<String>>> {
    let ahead = format!("{base}..HEAD");
    let any = |more: &[&str]| own_git(root, &[&["rev-list", "-n1", &ahead], more].concat()).text();
    let is_head_pushed = !any(&[])?.is_empty() && any(&["--not", "--remotes"])?.is_empty();
    is_head_pushed.then(|| differing(root, "HEAD")).transpose()
}

fn differing(root: &Path, commit: &str) -> git::Result<Vec<String>> {
    let ask = |args: &[&str]| own_git(root, args);
    let mut paths = ask(&["diff", "--name-only", "-z", "--no-renames", commit, "--"]).fields()?;
    paths.extend(ask(&["ls-files", "-oz", "--exclude-standard"]).fields()?);
    paths.retain(|path| !path.ends_with('/'));
    Ok(paths)
}

/// Without its own `.git`, a lane's folder would answer for the checkout around it.
fn own_git(root: &Path, args: &[&str]) -> git::Git {
    git(root, args).env("GIT_DIR", root.join(".git"))
}

fn describe(path: &str, old: &Option<Content>, new: &Option<Content>) -> Result<SurveyedFile> {
    let (old, new) = (bytes_of(old), bytes_of(new));
    let mut file = FileWork { path: path.to_owned(), ..FileWork::default() };
    let mut api = ApiChange::default();
    if is_text(old) && is_text(new) {
        let [before, after] =
            [old, new].map(|bytes| (diff::split(bytes), Outline::of(path, bytes)));
        let [before, after] = [&before, &after]
            .map(|(lines, outline)| ParsedVersion { lines, symbols: &outline.symbols });
        file.symbols = footprint::of_edit(before, after).symbols;
        file.symbols.truncate(SYMBOL_LIMIT);
        if let Some((old, new)) = api::read(path, old).zip(api::read(path, new)) {
            api = ApiChange::between(old, new);
        }
    }
    Ok(SurveyedFile { file, bytes: serde_json::to_vec(&api)?.len(), api })
}
