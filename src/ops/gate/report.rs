//! Every gate over one whole change, as `signalbox gate` runs them. It needs no store.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::path::Path;

use color_eyre::Result;
use serde::Serialize;

use super::cases::{Inquiry, apply_decisions};
use super::{bounds, changed_by, test_run};
use crate::config::{self, Config};
use crate::model::change::Place;
use crate::model::edit::Prediction;
use crate::model::gate::{ChangedFile, Check, Finding, Level};
use crate::model::ids::SessionId;
use crate::model::pattern::Case;
use crate::model::request::{RequestState, Rule};

use crate::model::text::headline;
use crate::ops::guard::write::Intent;
use crate::ops::guard::{verdict, write};
use crate::ops::{Actor, Project, caller, control, intents, trust};
use crate::repo::Repo;
use crate::repo::changeset::Comparison;
use crate::sentinel::gate::{self, Context, intent, review};
use crate::store;

pub enum Compared<'a> {
    WorkTree,
    Staged,
    Range(&'a str),
}

pub struct Options<'a> {
    pub compared: Compared<'a>,
    pub strict: bool,
    /// Given by the caller, and so in no need of trust.
    pub test_command: Option<&'a str>,
    /// The command line, by which an agent's call is known.
    pub arguments: &'a [String],
}

#[derive(Default, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// What could not be done.
    pub warnings: Vec<String>,
    /// Git is asking about a commit that it is making.
    #[serde(skip)]
    pub is_commit: bool,
    /// It is a person's commit, which findings do not stop.
    #[serde(skip)]
    pub only_warns: bool,
}

impl Report {
    pub fn fails(&self) -> bool {
        !self.only_warns && self.findings.iter().any(|finding| finding.level == Level::Fail)
    }
}

pub fn run(repo: Repo, options: &Options<'_>) -> Result<Report> {
    let (checkout, case) = (repo.here.clone(), repo.case());
    let comparison = match options.compared {
        Compared::WorkTree => Comparison::WorkTree,
        Compared::Staged => Comparison::staged(),
        Compared::Range(range) => Comparison::range(&checkout, range)?,
    };
    let config::Loaded { config, error, .. } = config::load(&repo.main);
    let mut report = Report { is_commit: comparison.is_commit(), ..Report::default() };
    report.warnings.extend(error.map(|error| format!("the default policy was used: {error}")));
    let project = match repo.state_dir().join(store::FILE).exists().then(|| Project::open(repo)) {
        Some(Err(error)) => {
            report.warnings.push(format!("approvals and zones were not read: {error:#}"));
            None
        }
        opened => opened.transpose()?,
    };
    // An agent that cannot be placed answers for everything, and is never taken for a person.
    let actor = project.as_ref().map(|project| caller::of_command(project, options.arguments).ok());
    let is_person =
        actor.as_ref().is_none_or(|actor| actor.as_ref().is_some_and(|it| it.id().is_operator()));
    report.only_warns = comparison.is_commit() && is_person && !config.gate.block_operator;
    let known = project.as_ref().zip(actor.flatten());

    let files = comparison.files(&checkout)?;
    // Listing a large repository is slow, and few changes call for it.
    let listing = OnceCell::new();
    let paths = || {
        listing.get_or_init(|| comparison.paths(&checkout)).as_ref().cloned().unwrap_or_default()
    };
    let named =
        known.as_ref().map(|(project, actor)| project.store.remit(actor.id())).transpose()?;
    let context = Context {
        strict: options.strict || config.gate.strict,
        named: &named.unwrap_or_default().named,
        paths: &paths,
        search: &|globs, texts| comparison.search(&checkout, globs, texts),
    };
    let findings = &mut report.findings;
    *findings = gate::judge(&files, &context);
    findings.extend(second_look(&files, &paths, &checkout));
    findings.extend(frozen(&config, &files, case));
    let is_uncommitted = !matches!(comparison, Comparison::Commits { .. });
    findings.extend(if is_uncommitted { review::vanished(&files) } else { Vec::new() });
    if let Some(project) = &project {
        drop_explained(project, &checkout, &files, findings)?;
    }
    if let Some((project, actor)) = known.as_ref().filter(|_| is_uncommitted) {
        if comparison.is_commit() && !is_person {
            soften_for_commit(project, actor, &checkout, &context, findings)?;
        }
        findings.extend(in_zones(project, actor, &checkout, &files)?);
        findings.extend(
            unrelated(project, actor.id(), &checkout)?
                .into_iter()
                .filter(|it| files.iter().any(|file| file.path == it.path)),
        );
    }
    apply_policy(&config, findings);

    let configured = config.gate.command().map(|(_, line)| line);
    let trusted = project
        .as_ref()
        .zip(configured.as_ref())
        .map(|(project, line)| trust::is_trusted(project, line));
    match (options.test_command, configured, trusted.transpose()?) {
        (Some(line), ..) => findings.extend(test_run::run(line, &checkout, &files, &paths())?),
        (None, Some(line), Some(true)) => {
            findings.extend(test_run::run(&line, &checkout, &files, &paths())?)
        }
        (None, Some(line), _) => report.warnings.push(format!(
            "`{}` was not run: allow it with `signalbox trust`, or pass it as --test-command",
            headline(&line)
        )),
        (None, None, _) => {}
    }
    listing.into_inner().transpose()?;
    findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(report)
}

/// What deserves a second look in a session's uncommitted work.
pub fn of_session(project: &Project, session: SessionId) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for checkout in project.repo.checkouts().iter().filter(|checkout| !checkout.gone) {
        let files = changed_by(project, session, &checkout.root)?;
        findings.extend(second_look(&files, &Vec::new, &checkout.root));
        findings.extend(unrelated(project, session, &checkout.root)?);
    }
    Ok(findings)
}

/// An import is satisfied by one of `paths`, or by a file that only the disk has, as built ones are.
fn second_look(
    files: &[ChangedFile],
    paths: &dyn Fn() -> Vec<String>,
    checkout: &Path,
) -> Vec<Finding> {
    let listed = LazyCell::new(|| {
        paths()
            .iter()
            .flat_map(|path| Path::new(path).ancestors())
            .map(Path::to_owned)
            .collect::<HashSet<_>>()
    });
    review::review(files, &|path| checkout.join(path).exists() || listed.contains(Path::new(path)))
}

pub fn unrelated(project: &Project, session: SessionId, checkout: &Path) -> Result<Vec<Finding>> {
    let stated = intents::stated(project, session)?.join("\n");
    if stated.is_empty() {
        return Ok(Vec::new());
    }
    Ok(intent::unrelated_changes(&changed_by(project, session, checkout)?, &stated))
}

pub(super) fn frozen(config: &Config, files: &[ChangedFile], case: Case) -> Vec<Finding> {
    let finding = |file: &ChangedFile| {
        let message =
            format!("it is frozen by policy ({})", bounds::freezing(config, &file.path, case)?);
        Some(failure(Check::FrozenPath, &file.path, &message))
    };
    files.iter().filter_map(finding).collect()
}

fn failure(rule: Check, path: &str, message: &str) -> Finding {
    Finding { level: Level::Fail, ..Finding::new(rule, path, 1, message, ["", ""]) }
}

/// Drops what the operator has approved, and the files that a recorded call deleted.
pub(super) fn drop_explained(
    project: &Project,
    checkout: &Path,
    files: &[ChangedFile],
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let flagged: HashSet<_> = findings.iter().map(|finding| finding.path.clone()).collect();
    for file in files.iter().filter(|file| flagged.contains(&file.path)) {
        let place = Place::new(checkout, &file.path);
        let last = project.store.last_change(&place)?;
        let author = last.as_ref().map_or(SessionId::OPERATOR, |change| change.session);
        apply_decisions(project, author, &place, findings)?;
        let was_thawed = bounds::was_thawed(project, author, &place)?;
        findings.retain(|finding| match finding.rule {
            _ if finding.path != file.path => true,
            Check::FrozenPath => !was_thawed,
            Check::VanishedFile => last.as_ref().is_none_or(|change| change.after.is_some()),
            _ => true,
        });
    }
    Ok(())
}

/// An agent's commit fails as its hook would have it: only on what it did itself, and not while `off`.
fn soften_for_commit(
    project: &Project,
    actor: &Actor,
    checkout: &Path,
    context: &Context<'_>,
    findings: &mut [Finding],
) -> Result<()> {
    let inquiry = Inquiry { project, session: actor.id(), checkout };
    let is_off = control::off_until(project)?.is_some();
    let mut failing: Vec<_> = findings.iter_mut().filter(|it| it.level == Level::Fail).collect();
    if failing.is_empty() {
        return Ok(());
    }
    // Code that the session commits separately still explains its tests.
    let mut explained = gate::judge(&changed_by(project, actor.id(), checkout)?, context);
    failing.sort_by(|a, b| a.path.cmp(&b.path));
    for in_file in failing.chunk_by_mut(|a, b| a.path == b.path) {
        let place = Place::new(checkout, &in_file[0].path);
        apply_decisions(project, actor.id(), &place, &mut explained)?;
        let is_own = inquiry.ownership(&place, true)?;
        for finding in in_file {
            let is_explained = explained
                .iter()
                .any(|it| it.fingerprint == finding.fingerprint && it.level == Level::Review);
            if is_off || is_explained || !is_own(finding) {
                finding.level = Level::Review;
            }
        }
    }
    Ok(())
}

/// The changed files in others' zones. They fail unless the zone's owner or the operator changed them.
fn in_zones(
    project: &Project,
    actor: &Actor,
    checkout: &Path,
    files: &[ChangedFile],
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for file in files {
        let place = Place::new(checkout, &file.path);
        let author = project.store.last_change(&place)?.map(|change| change.session);
        let prediction = file
            .new
            .as_ref()
            .map_or(Prediction::Gone, |new| Prediction::Content(new.bytes.clone()));
        let intent = Intent { place, present: file.old.clone(), prediction, wholesale: false };
        let mut met = write::findings(project, actor, &intent, &write::Rivals::default())?;
        met.retain(|it| it.rule == Rule::Zone && it.met.as_ref().map(|met| met.peer) != author);
        let request = project.store.last_request(actor.id(), Rule::Zone, &intent.place)?;
        let had_leave = request.is_some_and(|it| it.state == RequestState::Approved);
        for objection in verdict::weigh(project, actor, met, false)? {
            let is_trespass = objection.stance.refuses()
                && !had_leave
                && author.unwrap_or(SessionId::OPERATOR) == actor.id();
            let level = if is_trespass { Level::Fail } else { Level::Review };
            findings.push(Finding { level, ..failure(Check::Zone, &file.path, &objection.cause) });
        }
    }
    Ok(findings)
}

pub(super) fn apply_policy(config: &Config, findings: &mut Vec<Finding>) {
    findings.retain_mut(|finding| {
        let level = match finding.rule {
            Check::FrozenPath => config.rules.level(Rule::Frozen.setting()),
            rule if rule.weakens_a_test() => config.rules.level(Rule::Test.setting()),
            _ => return true,
        };
        if level == config::Level::Warn {
            finding.level = Level::Review;
        }
        level != config::Level::Off
    });
}
