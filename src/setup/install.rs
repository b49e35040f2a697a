//! `init` and `uninstall`: which pieces each takes, and what the user must then be told.

use std::io;

use color_eyre::eyre::{Result, WrapErr};
use strum::VariantArray;

use super::catalog::{self, InstallLevel};
use super::files::{Direction, FilePlan};
use super::hook_files::installed;
use super::options::{SetupOptions, SetupPart};
use super::report::{FileReport, SetupReport};
use super::site::SetupSite;
use super::{git_hook, lanes, protocol, workflows};
use crate::model::quote;
use crate::model::session::Runtime;
use crate::os::{binary, paths};
use crate::repo::roll;
use crate::runtimes;
use crate::runtimes::wiring::Wiring;
use crate::store::Store;

/// The runtimes that this project or this machine shows signs of.
fn detect(site: SetupSite<'_>) -> Vec<Runtime> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_marked = |wiring: &Wiring, marker: &str| {
        site.repo.main.join(marker).exists() || wiring.in_home(site.home, marker).exists()
    };
    let is_on_path = |runtime: Runtime| {
        std::env::split_paths(&path).any(|folder| folder.join(runtime.to_string()).is_file())
    };
    let in_use = runtimes::all().filter(|profile| {
        profile.wiring.markers.iter().any(|marker| is_marked(&profile.wiring, marker))
            || is_on_path(profile.runtime)
    });
    in_use.map(|profile| profile.runtime).collect()
}

pub fn init(site: SetupSite<'_>, options: &SetupOptions) -> Result<SetupReport> {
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
    if options.includes(SetupPart::Rules) {
        advice.push(
            "Commit the protocol text, and .mcp.json if there is one, so that worktrees have them."
                .to_owned(),
        );
    }
    let mut pieces = vec![catalog::policy(site)];
    pieces.extend(catalog::pieces(site, &runtimes, options));
    if options.includes(SetupPart::Hooks) {
        pieces.extend(lanes::pieces_for_all(site, &runtimes, options.parts()));
    }
    if options.workflows {
        pieces.extend(workflows::sources(&site.repo.main));
        pieces.extend(workflows::generated(&site.repo.main, &runtimes));
    }
    let gate = options.includes(SetupPart::Git).then(|| git_hook::chain(site)).transpose()?;
    let gate_file = gate.as_ref().and_then(|gate| Some(gate.piece.as_ref()?.path.clone()));
    if let Some(gate) = gate {
        advice.extend(gate.advice);
        pieces.extend(gate.piece);
    }
    if let Some(volume) = paths::unsafe_volume(&site.repo.common_dir) {
        advice.push(format!("This repository is on {volume}, where the store can be corrupted. Move it to a local disk."));
    }
    if !options.dry_run {
        Store::open(site.repo).wrap_err("cannot create the store")?;
        advice.extend(enrol(site).err().map(|error| {
            format!(
                "~/{} cannot be made ({error}), so hooks may need `signalbox` on PATH.",
                binary::LINK
            )
        }));
    }
    let files = FilePlan::new(site.repo, Direction::Add, pieces).run(options.dry_run)?;
    let is_chained =
        |file: &FileReport| Some(&file.path) == gate_file.as_ref() && file.reason.is_none();
    if options.includes(SetupPart::Git) && !files.iter().any(is_chained) {
        advice.push(format!("Add this line to your pre-commit hook: {}", git_hook::line()));
    }
    for profile in runtimes.iter().map(|&runtime| runtimes::profile(runtime)) {
        advice.extend(installed(site, profile).iter().flat_map(|file| file.dropped(site, profile)));
    }
    Ok(SetupReport { runtimes, dry_run: options.dry_run, files, advice })
}

/// Takes out what [`init`] put in. The store stays.
pub fn uninstall(site: SetupSite<'_>, options: &SetupOptions) -> Result<SetupReport> {
    let is_partial = !options.runtimes.is_empty();
    let runtimes = if is_partial { options.runtimes.clone() } else { Runtime::VARIANTS.to_vec() };
    let mut pieces = catalog::pieces(site, &runtimes, options);
    if options.includes(SetupPart::Hooks) {
        pieces.extend(lanes::pieces_for_all(site, &runtimes, SetupPart::VARIANTS));
    }
    if options.includes(SetupPart::Rules) {
        let profiles = runtimes.iter().map(|&runtime| runtimes::profile(runtime));
        pieces.extend(profiles.flat_map(|profile| protocol::ever_written(site, profile)));
    }
    let staying: Vec<_> =
        wired_runtimes(site).filter(|runtime| !runtimes.contains(runtime)).collect();
    let mut shared = catalog::pieces(site, &staying, options);
    if options.only.is_empty() || options.workflows {
        pieces.extend(workflows::generated(&site.repo.main, &runtimes));
        shared.extend(workflows::generated(&site.repo.main, &staying));
    }
    pieces.retain(|piece| shared.iter().all(|other| other.path != piece.path));
    if options.includes(SetupPart::Git) && (!is_partial || !options.only.is_empty()) {
        pieces.extend(git_hook::candidates(site)?);
    }
    if !is_partial && options.only.is_empty() {
        pieces.push(catalog::policy(site));
        pieces.extend(workflows::sources(&site.repo.main));
    }
    let files = FilePlan::new(site.repo, Direction::Remove, pieces).run(options.dry_run)?;
    let mut advice = vec![format!("The store is kept, in {}.", quote::path(site.repo.state_dir()))];
    let is_machine_wide = |&runtime: &Runtime| {
        installed(site, runtimes::profile(runtime))
            .iter()
            .any(|file| file.scope == InstallLevel::User)
    };
    if !options.user && runtimes.iter().any(is_machine_wide) {
        advice.push(
            "Machine-wide hooks remain. `signalbox uninstall --user` removes them.".to_owned(),
        );
    }
    if !is_partial && options.only.is_empty() && !options.dry_run {
        withdraw(site).wrap_err("cannot take this repository off the machine's list")?;
    }
    Ok(SetupReport { runtimes, dry_run: options.dry_run, files, advice })
}

/// Has hooks run this very binary, and lists the repository for `--all`.
fn enrol(site: SetupSite<'_>) -> io::Result<()> {
    let linked = binary::link(site.home);
    roll::enrol(site.home, site.repo).and(linked)
}

/// The link to the binary goes with the last thing that runs it.
fn withdraw(site: SetupSite<'_>) -> io::Result<()> {
    roll::strike(site.home, &site.repo.main)?;
    let is_needed = !roll::listed(site.home).is_empty() || wired_runtimes(site).next().is_some();
    if is_needed { Ok(()) } else { roll::close(site.home) }
}

/// Sets the approval mode of Cursor's CLI. It is the user's choice, so `uninstall` leaves it.
pub fn set_cursor_approval(site: SetupSite<'_>, mode: &str) -> Result<Vec<FileReport>> {
    FilePlan::new(site.repo, Direction::Add, vec![catalog::cursor_approval(site.home, mode)])
        .run(false)
}

fn wired_runtimes(site: SetupSite<'_>) -> impl Iterator<Item = Runtime> {
    let wired = runtimes::all().filter(move |profile| !installed(site, profile).is_empty());
    wired.map(|profile| profile.runtime)
}
