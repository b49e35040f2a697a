//! Each wired runtime: whether it will load our hooks, and whether it ever has.

use std::time::Duration;

use color_eyre::Result;
use rustix::fs::{Access, access};

use super::exam::{Depth, Exam};
use super::{lanes, probe, servers};
use crate::model::health::{Finding, Health, Repair};
use crate::model::text::some_of;
use crate::model::time::{Time, brief};
use crate::runtimes::pitfalls::{self, Wired};
use crate::runtimes::wiring::{self, Hooks};
use crate::runtimes::{self, Profile};
use crate::setup::HookFile;

/// What a hook needs besides its wait for the operator: a locked store can take this long.
const ANSWER_TIME: Duration = Duration::from_secs(3);
const REFRESH: &str = "Run `signalbox doctor --fix`.";

/// Whether every runtime that the project uses is wired.
pub fn coverage(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for profile in runtimes::all() {
        let Profile { runtime, title, wiring, .. } = profile;
        let is_used = wiring.markers.iter().any(|marker| exam.site.repo.main.join(marker).exists());
        if is_used && exam.wired.iter().all(|(wired, _)| wired.runtime != *runtime) {
            let message = format!("This project uses {title}, which has no Signalbox hooks.");
            let fix = format!("Run `signalbox init --runtime {runtime}`.");
            findings.push(Finding::warn(&format!("{runtime}.hooks"), message, fix));
        }
    }
    if exam.wired.is_empty() {
        let message = "No runtime has Signalbox's hooks, so no edit is checked.";
        findings.push(Finding::fail("runtimes", message, "Run `signalbox init`."));
    }
    Ok(findings)
}

pub fn each_runtime(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (profile, files) in &exam.wired {
        let Profile { runtime, title, .. } = profile;
        let around = exam.surroundings(profile);
        findings.extend(files.iter().flat_map(|file| hook_file(exam, profile, file)));
        let wired = files.iter().filter_map(HookFile::wired);
        findings.extend(wired.filter_map(|file| (profile.pitfalls.trust)(&file, &around)));
        // Trust in a folder is the same for the project's file and the user's.
        findings.dedup();
        if let Some(path) = pitfalls::switched_off_in(profile, &around) {
            let message = format!("{} turns {title}'s hooks off.", exam.site.name_of(&path));
            findings.push(Finding::fail(
                &format!("{runtime}.disabled"),
                message,
                "Remove that setting.",
            ));
        }
        findings.extend(lanes::unwired(exam, profile, files));
        findings.extend(seen(exam, profile));
        findings.extend(match pitfalls::server_excluded_in(profile, &around) {
            Some(path) => Some(Finding::warn(
                &format!("{runtime}.mcp"),
                format!("{} keeps Signalbox's MCP server from {title}.", exam.site.name_of(&path)),
                "Change that setting.",
            )),
            None => servers::wiring(exam, profile),
        });
        findings.extend((profile.pitfalls.others)(&around, &exam.loaded.config.doctor));
    }
    Ok(findings)
}

fn hook_file(exam: &Exam<'_>, profile: &Profile, file: &HookFile) -> Vec<Finding> {
    let runtime = profile.runtime;
    let check = format!("{runtime}.hooks");
    let name = exam.site.name_of(&file.path);
    let Some(wired) = file.wired() else {
        let broken = |error| Finding::fail(&check, format!("{name}: {error}"), "Mend that line.");
        return Vec::from_iter(file.settings.as_ref().err().map(broken));
    };
    let dropped = file.dropped(exam.site, profile).into_iter();
    let mut findings: Vec<_> =
        dropped.map(|message| Finding::fail(&check, message, "Change that in the file.")).collect();
    let gaps = gap(profile, file, &wired)
        .map(|gap| Finding::fail(&check, format!("{name} {gap}."), REFRESH));
    findings.extend(gaps.map(|finding| finding.repaired_by(Repair::RefreshFiles)));
    if findings.is_empty() {
        findings.push(Finding::ok(&check, format!("Installed in {name}.")));
        if exam.depth == Depth::Thorough {
            findings.extend(probe::run(exam, profile, file));
        }
    }
    findings.extend((profile.pitfalls.departures)(&wired).into_iter().map(|departure| {
        let message = format!("{name} is not as {} documents it: {departure}.", profile.title);
        Finding::warn(&format!("{runtime}.format"), message, "Change that in the file.")
    }));
    findings.extend(timeout(exam, profile, &wired));
    findings
}

/// What lets some calls pass a file that the runtime does load.
fn gap(profile: &Profile, file: &HookFile, wired: &Wired<'_>) -> Option<String> {
    let Hooks::Listed { events, .. } = profile.wiring.hooks else { return None };
    let named = wiring::binary_in(file.command()?).filter(|binary| binary.is_absolute());
    if let Some(binary) = named.filter(|binary| access(binary, Access::EXEC_OK).is_err()) {
        return Some(format!("runs {}, which is missing or not executable", binary.display()));
    }
    let lacks = |event: &&&str| {
        !wiring::OPTIONAL_EVENTS.contains(event)
            && !wiring::is_our_entry(&wired.settings["hooks"][**event])
    };
    if events.iter().any(|event| lacks(&event)) {
        return Some(format!(
            "has no Signalbox hook for {}",
            some_of(events.iter().filter(lacks), 4)
        ));
    }
    let matcher = pitfalls::gate_entry(profile, wired.settings)?["matcher"].as_str()?;
    (!matches!(matcher, "" | "*" | ".*"))
        .then(|| format!("shows Signalbox only the tools that match `{matcher}`"))
}

fn timeout(exam: &Exam<'_>, profile: &Profile, wired: &Wired<'_>) -> Option<Finding> {
    let given = pitfalls::timeout(profile, pitfalls::gate_entry(profile, wired.settings)?)?;
    let needed = exam.loaded.config.sentinel.wait_for_operator.min(profile.patience) + ANSWER_TIME;
    let message = format!(
        "{} reads the timeout in {} as {given:?}, and then lets the tool run. The hook can need {needed:?}.",
        profile.title,
        exam.site.name_of(wired.path),
    );
    let level = if given < ANSWER_TIME { Health::Fail } else { Health::Warn };
    let finding = Finding::warn(&format!("{}.timeout", profile.runtime), message, REFRESH);
    (given < needed).then_some(Finding { level, repair: Some(Repair::RefreshFiles), ..finding })
}

fn seen(exam: &Exam<'_>, profile: &Profile) -> Option<Finding> {
    let Profile { runtime, title, .. } = profile;
    let check = format!("{runtime}.seen");
    // A store that cannot say has a finding of its own.
    Some(match exam.store.as_ref().ok()?.last_hook(*runtime).ok()? {
        Some(at) => {
            Finding::ok(&check, format!("Seen firing {} ago.", brief(Time::now().since(at))))
        }
        None => Finding::warn(
            &check,
            format!("{title}'s hooks are installed, but have not been seen firing."),
            format!("Start a new {title} chat in this repository, and have it run a tool."),
        ),
    })
}
