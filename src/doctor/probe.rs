//! Runs an installed hook command against a claim in a throwaway repository, to see it refuse.

use color_eyre::eyre::{Result, ensure};

use super::exam::Exam;
use super::trial::{as_from_desktop, hear, start, throwaway_repository};
use crate::model::health::{Finding, Repair};
use crate::model::ids::SessionId;
use crate::model::pattern::Pattern;
use crate::model::text::shell_word;
use crate::model::zone::{DEFAULT_TERM, Mode, Terms};
use crate::os::files;
use crate::os::program::Program;
use crate::repo::roll::SPARE_LINK;
use crate::runtimes::wiring::{self, Hooks};
use crate::runtimes::{Profile, pitfalls};
use crate::setup::HookFile;
use crate::store::Store;

const CLAIMED: &str = "claimed.txt";

pub fn run(exam: &Exam<'_>, profile: &Profile, file: &HookFile) -> Option<Finding> {
    let check = format!("{}.probe", profile.runtime);
    let name = exam.site.name_of(&file.path);
    // A cloned repository can put any command in its hook file.
    let (command, is_ours) = match profile.wiring.hooks {
        Hooks::Listed { entry, .. } => {
            let gate = pitfalls::gate_entry(profile, file.settings.as_ref().ok()?)?;
            let installed = wiring::our_command(gate)?;
            let is_ours = wiring::our_command(&entry(profile.probe.event)) == Some(installed)
                || wiring::is_earlier_command(installed, exam.site.binary);
            (installed.to_owned(), is_ours)
        }
        Hooks::Plugin { .. } => {
            let launcher = wiring::launcher().map(|word| shell_word(&word)).join(" ");
            let command = format!("{launcher} --hook {}", profile.runtime);
            (command, file.is_up_to_date(exam.site, profile))
        }
    };
    if !is_ours {
        let message = format!(
            "The command in {name} is not the one that `init` would write, so it was not run."
        );
        let finding = Finding::warn(&check, message, "`signalbox doctor --fix` replaces it.");
        return Some(finding.repaired_by(Repair::RefreshFiles));
    }
    Some(match expect_refusal(exam, profile, &command) {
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
    Store::open(&repo)?.write(|tx| tx.add_zone(SessionId::OPERATOR.head(), &zone))?;
    // The link in the home folder comes first, so that is what is tried wherever there is one.
    files::replace_link(&repo.main.join(SPARE_LINK), exam.site.binary)?;
    let shell = Program::shell(command, exam.loaded.config.doctor.timeout);
    let mut hook = start(as_from_desktop(shell, &repo).env("HOME", exam.site.home))?;
    hook.say(&profile.probe.payload(&repo.main, CLAIMED));
    let reply = hear(&mut hook)?;
    ensure!(profile.is_refusal(&reply), "it answered {reply}");
    Ok(())
}
