//! Wires Signalbox into runtimes and git, and takes it out again, without damaging a config.
//!
//! [`catalog`] says which pieces go in which files. A [`Piece`] turns a file's text into the text
//! with or without it. [`files`] alone reads and writes.

mod block;
mod catalog;
mod document;
mod entry;
mod files;
mod git_hook;
mod hook_files;
mod lanes;
pub mod new_lane;
mod piece;
mod report;
#[cfg(test)]
mod tests;
mod workflows;

use std::path::{Path, PathBuf};

use color_eyre::eyre::{OptionExt, Result, WrapErr, ensure};
use strum::{EnumString, IntoStaticStr, VariantArray};

use self::files::{Direction, Plan};
use self::piece::Piece;
use crate::model::session::Runtime;
use crate::os::paths;
use crate::repo::Repo;
use crate::runtimes::{self, wiring};
use crate::store::Store;

pub use self::catalog::{PROTOCOL, Scope};
pub use self::document::Format;
pub use self::git_hook::Runner;
pub use self::hook_files::{HookFile, hook_file, installed};
pub use self::report::{FileReport, Outcome, Report};

/// Where Signalbox is being set up.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub repo: &'a Repo,
    pub home: &'a Path,
    /// The absolute path that hooks will run.
    pub binary: &'a Path,
}

/// What a [`Site`] borrows besides its repository.
pub struct Machine {
    home: PathBuf,
    binary: PathBuf,
}

impl Machine {
    pub fn current() -> Result<Self> {
        let home = std::env::home_dir().ok_or_eyre("there is no home folder; set HOME")?;
        let binary = std::env::current_exe().wrap_err("cannot tell where this program is")?;
        // Linux says this of a program that has been upgraded while it runs.
        let upgraded = binary.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
        Ok(Self { home, binary: paths::resolve(upgraded.map_or(&binary, Path::new)) })
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn site<'a>(&'a self, repo: &'a Repo) -> Site<'a> {
        Site { repo, home: &self.home, binary: &self.binary }
    }
}

impl Site<'_> {
    /// A path as people write it: from the project's root, or else from `~`.
    pub fn name_of(self, path: &Path) -> String {
        let in_home = || Some(Path::new("~").join(path.strip_prefix(self.home).ok()?));
        let short = path.strip_prefix(&self.repo.main).ok().map(Path::to_owned).or_else(in_home);
        short.as_deref().unwrap_or(path).display().to_string()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Empty for those that [`detect`] finds, or for all of them when uninstalling.
    pub runtimes: Vec<Runtime>,
    /// Empty for every part.
    pub only: Vec<Part>,
    /// The home folder's files as well as the project's.
    pub user: bool,
    /// The workflows, with their skill, personas and commands.
    pub workflows: bool,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Part {
    Hooks,
    Mcp,
    Rules,
    Git,
}

impl Options {
    fn parts(&self) -> &[Part] {
        if self.only.is_empty() { Part::VARIANTS } else { &self.only }
    }

    fn includes(&self, part: Part) -> bool {
        self.parts().contains(&part)
    }
}

/// The runtimes that this project or this machine shows signs of.
pub fn detect(site: Site<'_>) -> Vec<Runtime> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_marked =
        |marker: &&str| [&site.repo.main, site.home].iter().any(|root| root.join(marker).exists());
    let is_on_path = |runtime: Runtime| {
        std::env::split_paths(&path).any(|folder| folder.join(runtime.to_string()).is_file())
    };
    let in_use = runtimes::all().filter(|profile| {
        profile.wiring.markers.iter().any(is_marked) || is_on_path(profile.runtime)
    });
    in_use.map(|profile| profile.runtime).collect()
}

pub fn init(site: Site<'_>, options: &Options) -> Result<Report> {
    ensure!(
        site.binary.to_str().is_some(),
        "{} is not UTF-8, so no config can name it",
        site.binary.display()
    );
    let mut runtimes =
        if options.runtimes.is_empty() { detect(site) } else { options.runtimes.clone() };
    let mut advice = Vec::new();
    if runtimes.is_empty() {
        runtimes.push(Runtime::Cursor);
        advice.push(
            "No runtime was found, so Cursor is assumed. `--runtime` names others.".to_owned(),
        );
    }
    advice.extend(catalog::advice(site, &runtimes, options));
    if options.includes(Part::Rules) {
        advice.push(
            "Commit the protocol text, and .mcp.json if there is one, so that worktrees have them."
                .to_owned(),
        );
    }
    let mut pieces = vec![catalog::policy(site)];
    pieces.extend(catalog::pieces(site, &runtimes, options));
    if options.includes(Part::Hooks) {
        pieces.extend(lanes::pieces_for_all(site, &runtimes, options.parts()));
    }
    if options.workflows {
        pieces.extend(workflows::sources(&site.repo.main));
        pieces.extend(workflows::generated(&site.repo.main, &runtimes));
    }
    let gate = options.includes(Part::Git).then(|| git_hook::chain(site)).transpose()?;
    let gate_file = gate.as_ref().and_then(|gate| Some(gate.piece.as_ref()?.path.clone()));
    if let Some(gate) = gate {
        advice.extend(gate.advice);
        pieces.extend(gate.piece);
    }
    if let Some(volume) = paths::unsafe_volume(&site.repo.common_dir) {
        advice.push(format!("This repository is on {volume}, where the store can be corrupted. Move it to a local disk."));
    }
    if !options.dry_run {
        Store::open(&site.repo.state_dir()).wrap_err("cannot create the store")?;
    }
    let files = Plan::new(site.repo, Direction::Add, pieces).run(options.dry_run)?;
    let is_chained =
        |file: &FileReport| Some(&file.path) == gate_file.as_ref() && file.reason.is_none();
    if options.includes(Part::Git) && !files.iter().any(is_chained) {
        advice.push(format!(
            "Add this line to your pre-commit hook: {}",
            git_hook::line(site.binary)
        ));
    }
    for profile in runtimes.iter().map(|&runtime| runtimes::profile(runtime)) {
        advice.extend(installed(site, profile).iter().flat_map(|file| file.dropped(site, profile)));
    }
    Ok(Report { runtimes, dry_run: options.dry_run, files, advice })
}

/// Takes out what [`init`] put in. The store stays.
pub fn uninstall(site: Site<'_>, options: &Options) -> Result<Report> {
    let is_partial = !options.runtimes.is_empty();
    let runtimes = if is_partial { options.runtimes.clone() } else { Runtime::VARIANTS.to_vec() };
    let mut pieces = catalog::pieces(site, &runtimes, options);
    if options.includes(Part::Hooks) {
        pieces.extend(lanes::pieces_for_all(site, &runtimes, Part::VARIANTS));
    }
    let staying: Vec<_> =
        wired_runtimes(site).filter(|runtime| !runtimes.contains(runtime)).collect();
    let mut shared = catalog::pieces(site, &staying, options);
    if options.only.is_empty() || options.workflows {
        pieces.extend(workflows::generated(&site.repo.main, &runtimes));
        shared.extend(workflows::generated(&site.repo.main, &staying));
    }
    pieces.retain(|piece| shared.iter().all(|other| other.path != piece.path));
    if options.includes(Part::Git) && (!is_partial || !options.only.is_empty()) {
        pieces.extend(git_hook::candidates(site)?);
    }
    if !is_partial && options.only.is_empty() {
        pieces.push(catalog::policy(site));
        pieces.extend(workflows::sources(&site.repo.main));
    }
    let files = Plan::new(site.repo, Direction::Remove, pieces).run(options.dry_run)?;
    let mut advice = vec![format!("The store is kept, in {}.", site.repo.state_dir().display())];
    let is_machine_wide = |&runtime: &Runtime| {
        installed(site, runtimes::profile(runtime)).iter().any(|file| file.scope == Scope::User)
    };
    if !options.user && runtimes.iter().any(is_machine_wide) {
        advice.push(
            "Machine-wide hooks remain. `signalbox uninstall --user` removes them.".to_owned(),
        );
    }
    Ok(Report { runtimes, dry_run: options.dry_run, files, advice })
}

/// Gives a worktree the hook files that the main checkout has and it lacks, hidden from git.
pub fn wire_lane(repo: &Repo, lane_root: &Path) -> Result<Vec<FileReport>> {
    let mut pieces = Vec::new();
    for profile in runtimes::all() {
        let main = hook_file(profile, Scope::Project, &repo.main);
        if let Some(binary) = main.as_ref().and_then(HookFile::command).and_then(wiring::binary_in)
        {
            pieces.extend(lanes::pieces(repo, lane_root, profile, &binary, &[]));
        }
    }
    Plan::new(repo, Direction::Add, pieces).run(false)
}

/// Sets the approval mode of Cursor's CLI. It is the user's choice, so `uninstall` leaves it.
pub fn set_cursor_approval(site: Site<'_>, mode: &str) -> Result<Vec<FileReport>> {
    Plan::new(site.repo, Direction::Add, vec![catalog::cursor_approval(site.home, mode)]).run(false)
}

/// The files that hold something of ours in another form than [`init`] would write today.
pub fn drifted(site: Site<'_>) -> Vec<PathBuf> {
    refreshment(site).changing()
}

/// Rewrites our part of the [`drifted`] files.
pub fn refresh(site: Site<'_>) -> Result<Vec<FileReport>> {
    refreshment(site).run(false)
}

fn refreshment(site: Site<'_>) -> Plan<'_> {
    let everywhere = Options { user: true, ..Options::default() };
    let mut pieces = catalog::pieces(site, Runtime::VARIANTS, &everywhere);
    pieces.extend(lanes::pieces_for_all(site, Runtime::VARIANTS, &[]));
    pieces.extend(git_hook::in_usual_places(site));
    pieces.extend(workflows::generated(&site.repo.main, Runtime::VARIANTS));
    pieces.retain(is_installed);
    Plan::new(site.repo, Direction::Add, pieces)
}

fn is_installed(piece: &Piece) -> bool {
    matches!(files::read(&piece.path), Ok(Some(text)) if piece.is_in(&text))
}

fn wired_runtimes(site: Site<'_>) -> impl Iterator<Item = Runtime> {
    let wired = runtimes::all().filter(move |profile| !installed(site, profile).is_empty());
    wired.map(|profile| profile.runtime)
}

/// Whether a commit runs `signalbox gate`, as far as the hook files show.
pub fn is_gate_chained(site: Site<'_>) -> Result<bool> {
    git_hook::is_chained(site)
}

/// The text of a config file, if it is a regular file of a sensible size.
pub fn read_config(path: &Path) -> Option<String> {
    files::read(path).ok().flatten()
}
