//! Runs an installed hook command against a claim in a throwaway repository, to see it refuse.

use std::process::Command;

use color_eyre::eyre::{Result, ensure};
use tempfile::TempDir;

use super::Exam;
use super::child::Child;
use crate::model::health::{Finding, Repair};
use crate::model::ids::SessionId;
use crate::model::pattern::Pattern;
use crate::model::zone::{DEFAULT_TERM, Mode, Terms};
use crate::os::paths;
use crate::repo::Repo;
use crate::repo::git::git;
use crate::runtimes::wiring::{self, Hooks};
use crate::runtimes::{Profile, pitfalls, probe};
use crate::setup::HookFile;
use crate::store::Store;

const CLAIMED: &str = "claimed.txt";

pub fn run(exam: &Exam<'_>, profile: &Profile, file: &HookFile) -> Option<Finding> {
    let Hooks::Listed { entry, .. } = profile.wiring.hooks else { return None };
    let (check, name) = (format!("{}.probe", profile.runtime), exam.site.name_of(&file.path));
    let installed =
        wiring::our_command(pitfalls::gate_entry(profile.runtime, file.settings.as_ref().ok()?)?)?;
    // A cloned repository can put any command in its hook file.
    if wiring::our_command(&entry(exam.site.binary, probe::event(profile.runtime)))
        != Some(installed)
    {
        let message = format!(
            "The command in {name} is not the one that `init` would write, so it was not run."
        );
        let finding = Finding::warn(&check, message, "`signalbox doctor --fix` replaces it.");
        return Some(finding.repaired_by(Repair::RefreshFiles));
    }
    Some(match expect_refusal(exam, profile, installed) {
        Ok(()) => {
            Finding::ok(&check, format!("The command in {name} refused a write into a zone."))
        }
        Err(error) => Finding::fail(
            &check,
            format!("The command in {name} did not refuse a write into a zone: {error:#}."),
            "Install Signalbox again, and run `signalbox init`.",
        ),
    })
}

fn expect_refusal(exam: &Exam<'_>, profile: &Profile, command: &str) -> Result<()> {
    let (_folder, repo) = throwaway_repository()?;
    let zone = Terms {
        pattern: Pattern::detached(CLAIMED)?,
        mode: Mode::Block,
        reason: "the doctor's probe".to_owned(),
        term: DEFAULT_TERM,
    };
    Store::open(&repo.state_dir())?.add_zone(SessionId::OPERATOR.head(), &zone)?;
    // As little as a desktop app gives its hooks.
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).current_dir(&repo.main).env_clear().env("PATH", "/usr/bin:/bin");
    let mut hook = Child::start(shell.env("HOME", &repo.main), exam.loaded.config.doctor.timeout)?;
    hook.say(&probe::payload(profile.runtime, &repo.main, CLAIMED));
    let reply = hook.hear()?;
    ensure!(probe::is_refusal(profile, &reply), "it answered {reply}");
    Ok(())
}

/// A repository with a store, so that what the doctor starts leaves no trace in the real one.
pub fn throwaway_repository() -> Result<(TempDir, Repo)> {
    let folder = tempfile::tempdir()?;
    let root = paths::resolve(folder.path());
    git(&root, &["init", "-q", "--template="]).bytes()?;
    let repo = Repo { common_dir: root.join(".git"), main: root.clone(), here: root };
    Store::open(&repo.state_dir())?;
    Ok((folder, repo))
}
