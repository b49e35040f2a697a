//! The project's policy, what `init` wrote into it, and its git hooks.

use color_eyre::Result;

use super::exam::Exam;
use crate::config::PATH;
use crate::model::health::{Finding, Repair};
use crate::model::text::some_of;
use crate::sentinel::rules::RULES;
use crate::setup::{self, Runner};

pub fn config(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let settings = exam.loaded.config.rules.settings();
    let misspelt = settings.filter(|name| RULES.iter().all(|rule| rule.setting != *name));
    let mut unknown = exam.loaded.unknown_keys.clone();
    unknown.extend(misspelt.map(|name| format!("rules.{name}")));
    let finding = match (&exam.loaded.error, unknown.as_slice()) {
        (Some(error), _) => Finding::fail(
            "config",
            error,
            "Mend it. Until then, what is named here has its default.",
        ),
        (None, []) => Finding::ok("config", "The config is valid."),
        (None, keys) => Finding::warn(
            "config",
            format!("{PATH} has unknown keys, which do nothing: {}.", some_of(keys, 10)),
            "Correct their spelling, or remove them.",
        ),
    };
    Ok(vec![finding])
}

pub fn environment(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let check = |name: &String| match std::env::var_os(name).filter(|value| !value.is_empty()) {
        Some(_) => Finding::ok("environment", format!("{name} is set.")),
        None => Finding::fail(
            "environment",
            format!("{name} is required, and is not set."),
            "Export it in the shell that starts your agents.",
        ),
    };
    Ok(exam.loaded.config.doctor.environment.iter().map(check).collect())
}

pub fn drift(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let drifted = setup::drifted(exam.site);
    if drifted.is_empty() {
        return Ok(vec![Finding::ok("files.drift", "Generated files match their templates.")]);
    }
    let names = some_of(drifted.iter().map(|path| exam.site.name_of(path)), 10);
    let message = format!("Signalbox's part differs from what `init` would write in {names}.");
    let fix = "`signalbox doctor --fix` rewrites that part, and keeps the rest.";
    Ok(vec![Finding::warn("files.drift", message, fix).repaired_by(Repair::RefreshFiles)])
}

pub fn gate(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    Ok(vec![if setup::is_gate_chained(exam.site)? {
        Finding::ok("git.gate", "The pre-commit hook runs `signalbox gate`.")
    } else {
        let message = "The pre-commit hook does not run `signalbox gate`.";
        Finding::warn(
            "git.gate",
            message,
            "Run `signalbox init --only git`, and follow its advice.",
        )
    }])
}

/// These hide unstaged changes while they run, which in a shared checkout are other sessions' work.
pub fn stashing_runners(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let repo = exam.site.repo;
    let scripts = [repo.common_dir.join("hooks/pre-commit"), repo.main.join(".husky/pre-commit")];
    let lefthook = Runner::Lefthook.config(&repo.main);
    let mut text: String = scripts
        .iter()
        .chain(&lefthook)
        .filter_map(|path| setup::read_config(path))
        .collect::<Vec<_>>()
        .join("\n");
    let package = setup::read_settings(&repo.main.join("package.json"));
    for hook in [&package["simple-git-hooks"], &package["husky"]["hooks"], &package["scripts"]] {
        text.extend([
            "\n",
            hook["pre-commit"].as_str().or(hook["precommit"].as_str()).unwrap_or_default(),
        ]);
    }
    let runs = |command: &str| {
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.any(|line| line.contains(command) && !line.contains("--no-stash"))
    };
    let in_lanes = "Give each agent a lane (`signalbox lane new NAME`).";
    let runners = [
        (runs("lint-staged"), "lint-staged", "Pass it `--no-stash`, or give each agent a lane."),
        (runs("git stash"), "The pre-commit hook", in_lanes),
        (Runner::PreCommit.config(&repo.main).is_some(), "pre-commit", in_lanes),
        (lefthook.is_some(), "lefthook", in_lanes),
    ];
    let warn = |(_, name, fix)| {
        let message =
            format!("{name} can stash unstaged changes during a commit, other sessions' included.");
        Finding::warn("git.stash", message, fix)
    };
    Ok(runners.into_iter().filter(|(is_used, ..)| *is_used).map(warn).collect())
}
