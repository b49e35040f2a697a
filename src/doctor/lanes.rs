//! Lanes that lack hooks, and lanes and claims that nobody is using.

use std::time::Duration;

use color_eyre::Result;

use super::exam::Exam;
use crate::model::health::{Finding, Repair};
use crate::model::lane::Checkout;
use crate::model::text::{shell_word, some_of};
use crate::model::time::{Time, brief};
use crate::os::process;
use crate::runtimes::Profile;
use crate::setup::{self, HookFile, InstallLevel};
use crate::store::Store;

const LANE_STALE_AFTER: Duration = Duration::from_hours(7 * 24);
const CLAIM_STALE_AFTER: Duration = Duration::from_mins(30);

fn lanes(exam: &Exam<'_>) -> impl Iterator<Item = Checkout> {
    exam.site.repo.checkouts().into_iter().filter(|lane| lane.root != exam.site.repo.main)
}

/// The lanes in which this runtime's sessions would start unguarded.
pub fn unwired(exam: &Exam<'_>, profile: &Profile, files: &[HookFile]) -> Vec<Finding> {
    let is_unreadable = |file: &HookFile| file.settings.is_err();
    if !profile.wiring.is_per_checkout
        || files.iter().any(|file| file.scope == InstallLevel::User || is_unreadable(file))
    {
        return Vec::new();
    }
    let Profile { runtime, title, .. } = profile;
    let warn = |lane: Checkout| {
        let message =
            format!("{title} sessions started in the lane {} have no Signalbox hooks.", lane.name);
        let fix = format!(
            "Run `signalbox doctor --fix`, or `signalbox init --runtime {runtime} --user`."
        );
        Finding::warn(&format!("{runtime}.lanes"), message, fix)
            .repaired_by(Repair::WireLane(lane.root))
    };
    let lacks_hooks =
        |lane: &Checkout| setup::hook_file(profile, InstallLevel::Project, &lane.root).is_none();
    lanes(exam).filter(|lane| !lane.gone && lacks_hooks(lane)).map(warn).collect()
}

pub fn stale(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let Ok(store) = &exam.store else { return Ok(Vec::new()) };
    let mut findings = Vec::new();
    for lane in lanes(exam) {
        let name = &lane.name;
        if lane.gone {
            let message = format!("The folder of the lane {name} is gone.");
            let fix = "If it or the repository was moved, run `git worktree repair NEW_FOLDER`. If not, `signalbox lane prune`.";
            findings.push(Finding::warn("lanes.stale", message, fix));
            continue;
        }
        let idle = idle_time(exam, store, &lane)?;
        if idle > LANE_STALE_AFTER {
            let message = format!("The lane {name} has not been used for {}.", brief(idle));
            let fix = format!(
                "Run `signalbox lane land {0}` or `signalbox lane remove {0}`.",
                shell_word(name)
            );
            findings.push(Finding::warn("lanes.stale", message, fix));
        }
    }
    Ok(findings)
}

/// How long ago git or a session last did anything in a lane.
fn idle_time(exam: &Exam<'_>, store: &Store, lane: &Checkout) -> Result<Duration> {
    // Git makes a lock file in this folder whenever it stages, commits or switches.
    let git_dir = exam.site.repo.common_dir.join("worktrees").join(&lane.name);
    let by_git = Time(0) + git_dir.metadata()?.modified()?.duration_since(std::time::UNIX_EPOCH)?;
    let holder = store.lane_holder(&lane.root)?;
    let mut users = store.sessions()?;
    users.retain(|session| Some(session.id) == holder || session.root.as_ref() == Some(&lane.root));
    let last = users.iter().map(|session| session.last_seen).fold(by_git, Time::max);
    Ok(Time::now().since(last))
}

pub fn stale_claims(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let Ok(store) = &exam.store else { return Ok(Vec::new()) };
    let (now, mut findings) = (Time::now(), Vec::new());
    for session in store.sessions()? {
        let mut zones = store.zones_of(session.id)?;
        zones.retain(|zone| zone.expires > now);
        let silence = now.since(session.last_seen);
        let has_left =
            || silence > CLAIM_STALE_AFTER || session.process.is_some_and(process::is_dead);
        if !zones.is_empty() && has_left() {
            let patterns = some_of(zones.iter().map(|zone| &zone.pattern), 5);
            let message = format!(
                "{} still claims {patterns}, and was last seen {} ago.",
                session.name,
                brief(silence)
            );
            let fix = format!("Run `signalbox release --session {}`.", session.name);
            findings.push(Finding::warn("claims.stale", message, fix));
        }
    }
    Ok(findings)
}
