//! Wiring runtimes, unwiring them, and checking that it all works.

use std::io::{self, IsTerminal};

use clap::Args;
use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde_json::json;

use super::choices::one_of;
use super::console::Console;
use super::context::{arguments, here};
use super::exit::verdict;
use crate::doctor::{self, Depth, Rehearsal};
use crate::model::health::{Finding, Health};
use crate::model::session::Runtime;
use crate::model::text::{count, inline};
use crate::runtimes;
use crate::runtimes::pitfalls::cursor::APPROVAL_MODES;
use crate::service::caller;
use crate::service::project::{Project, project_around, repo_around};
use crate::setup::{
    self, FileReport, Machine, SetupOptions, SetupOutcome, SetupPart, SetupReport, SetupSite,
};

#[derive(Args, Default)]
pub struct SetupArgs {
    /// Only these runtimes
    #[arg(long, value_name = "A,B", value_delimiter = ',', ignore_case = true, value_parser = one_of::<Runtime>())]
    runtime: Vec<Runtime>,
    /// Only these parts
    #[arg(long, value_name = "PARTS", value_delimiter = ',', ignore_case = true, value_parser = one_of::<SetupPart>())]
    only: Vec<SetupPart>,
    /// Also the machine-wide files in your home folder
    #[arg(long)]
    user: bool,
    /// Also the workflows, with their skill, personas and slash commands
    #[arg(long)]
    workflows: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl SetupArgs {
    pub fn init(self, console: Console) -> Result<()> {
        let repo = repo_around(&here()?)?;
        let machine = Machine::current()?;
        let report = self.run(console, machine.site(&repo), setup::init)?;
        finish(console, machine.site(&repo), &report, "`signalbox doctor` checks the result.")
    }

    pub fn uninstall(self, console: Console) -> Result<()> {
        let repo = repo_around(&here()?)?;
        let machine = Machine::current()?;
        caller::require_operator(&repo, &arguments(), "uninstall")?;
        let report = self.run(console, machine.site(&repo), setup::uninstall)?;
        let closing =
            if report.files.is_empty() { "Nothing was installed." } else { "Uninstalled." };
        finish(console, machine.site(&repo), &report, closing)
    }

    /// Shows a person at a terminal the files first. Scripts are not asked, since each job undoes the other.
    fn run(
        self,
        console: Console,
        site: SetupSite<'_>,
        job: fn(SetupSite<'_>, &SetupOptions) -> Result<SetupReport>,
    ) -> Result<SetupReport> {
        let Self { runtime: runtimes, only, user, workflows, dry_run, yes } = self;
        let options = SetupOptions { runtimes, only, user, workflows, dry_run };
        if options.runtimes.is_empty() && !yes && !dry_run && io::stdin().is_terminal() {
            let plan = job(site, &SetupOptions { dry_run: true, ..options.clone() })?;
            let changing = plan.files.iter().filter(|file| file.diff.is_some());
            let names: Vec<_> =
                changing.map(|file| format!("  {}", site.name_of(&file.path))).collect();
            if !names.is_empty() {
                console.progress(&names.join("\n"))?;
                console.confirm("Change these files?", false)?;
            }
        }
        job(site, &options)
    }
}

fn finish(
    console: Console,
    site: SetupSite<'_>,
    report: &SetupReport,
    closing: &str,
) -> Result<()> {
    console.report(report, || {
        let files = report.files.iter().map(|file| describe_file(site, file));
        let closing =
            if report.dry_run { "This was a dry run: nothing was changed." } else { closing };
        let advice = report.advice.iter().map(String::as_str).chain([closing]);
        let paragraphs =
            [files.collect::<Vec<_>>().join("\n"), advice.collect::<Vec<_>>().join("\n")];
        paragraphs.join("\n\n").trim_start().to_owned()
    })?;
    require_complete(site, &report.files)
}

fn describe_file(site: SetupSite<'_>, file: &FileReport) -> String {
    let line = format!("{:<10}  {}", file.outcome, site.name_of(&file.path));
    file.diff.as_ref().map_or(line.clone(), |diff| format!("{line}\n{diff}"))
}

fn require_complete(site: SetupSite<'_>, files: &[FileReport]) -> Result<()> {
    let left = files.iter().filter(|file| file.outcome == SetupOutcome::LeftAlone);
    let explain = |file: &FileReport| {
        let reason = inline(file.reason.as_deref().unwrap_or_default());
        format!("{} was left as it is: {reason}", site.name_of(&file.path))
    };
    let reasons: Vec<_> = left.map(explain).collect();
    ensure!(reasons.is_empty(), "{}", reasons.join("\n"));
    Ok(())
}

#[derive(Args)]
pub struct DoctorArgs {
    /// Make the repairs that are safe, then check again
    #[arg(long)]
    fix: bool,
    /// First set the approval mode of Cursor's CLI (operator only)
    #[arg(long, value_name = "MODE", value_parser = APPROVAL_MODES)]
    cursor_approval: Option<String>,
    /// Instead, print a prompt for Cursor, and say from that chat whether its hooks work (operator only)
    #[arg(long, conflicts_with = "fix")]
    try_cursor: bool,
}

impl DoctorArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let repo = project_around(&here()?)?;
        let machine = Machine::current()?;
        let site = machine.site(&repo);
        if let Some(mode) = self.cursor_approval {
            caller::require_operator(&repo, &arguments(), "doctor --cursor-approval")?;
            require_complete(site, &setup::set_cursor_approval(site, &mode)?)?;
        }
        let mut findings = match self.try_cursor {
            true => try_cursor(console, site)?,
            false => doctor::examine(site, Depth::Thorough),
        };
        let fixed = if self.fix { doctor::fix(site, &findings) } else { Vec::new() };
        if !fixed.is_empty() {
            findings = doctor::examine(site, Depth::Thorough);
        }
        console.report(&json!({"findings": findings, "fixed": fixed}), || {
            let paragraphs = [describe_findings(&findings), fixed.join("\n"), summary(&findings)];
            paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
        })?;
        verdict(findings.iter().all(|finding| finding.level != Health::Fail))
    }
}

fn try_cursor(console: Console, site: SetupSite<'_>) -> Result<Vec<Finding>> {
    caller::require_operator(site.repo, &arguments(), "doctor --try-cursor")?;
    // Cursor also runs the hooks in Claude Code's settings.
    let is_wired = |runtime| !setup::installed(site, runtimes::profile(runtime)).is_empty();
    ensure!(
        is_wired(Runtime::Cursor) || is_wired(Runtime::Claude),
        "Cursor has no Signalbox hooks; run `signalbox init --runtime cursor`"
    );
    let project = Project::open(site.repo.clone())?;
    let rehearsal = Rehearsal::prepare(&project)?;
    console.progress(&rehearsal.invitation())?;
    rehearsal.watch()
}

/// The worst last, where a terminal still shows it.
fn describe_findings(findings: &[Finding]) -> String {
    let width = findings.iter().map(|finding| finding.check.len()).max().unwrap_or_default();
    let mut findings: Vec<_> = findings.iter().collect();
    findings.sort_by_key(|finding| finding.level);
    let mut lines = Vec::new();
    for Finding { check, level, message, fix, .. } in findings {
        lines.push(format!("{level:<4}  {check:<width$}  {message}"));
        lines.extend(fix.iter().map(|fix| format!("      {:<width$}  Fix: {fix}", "")));
    }
    lines.join("\n")
}

fn summary(findings: &[Finding]) -> String {
    let number = |level| findings.iter().filter(|finding| finding.level == level).count();
    format!(
        "{}, {}.",
        count(number(Health::Fail), "failure"),
        count(number(Health::Warn), "warning")
    )
}
