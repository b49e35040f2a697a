//! Every gate over one whole change, as `signalbox gate` runs them. It needs no store.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::path::Path;

use color_eyre::Result;
use serde::Serialize;

use super::evidence::{changed_by, was_thawed};
use super::inquiry::{Inquiry, apply_decisions};
use super::{excuses, intents, policy, test_run};
use crate::config::Config;
use crate::core::guard::gather::Gatherer;
use crate::core::guard::plan::Writing;
use crate::core::guard::verdict;
use crate::core::guard::write::FileWrite;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::control;
use crate::model::change::Place;
use crate::model::gate::{ChangedFile, Check, GateFinding, GateLevel};
use crate::model::ids::SessionId;
use crate::model::request::RequestState;
use crate::model::rule::Rule;
use crate::model::text::headline;
use crate::repo::Repo;
use crate::repo::changeset::Comparison;
use crate::sentinel::gate::{self, Context, invented, review};
use crate::store::Store;

#[derive(Clone, Copy)]
pub enum Compared<'a> {
    WorkTree,
    Staged,
    /// What `signalbox commit` has staged for this checkout, in the scratch repository at this path.
    Planned(&'a Path),
    Range(&'a str),
}

pub struct GateOptions<'a> {
    pub compared: Compared<'a>,
    pub strict: bool,
    /// Given by the caller, and so in no need of trust.
    pub test_command: Option<&'a str>,
}

#[derive(Default, Serialize)]
pub struct GateReport {
    pub findings: Vec<GateFinding>,
    /// What could not be done.
    pub warnings: Vec<String>,
    /// Git is asking about a commit that it is making.
    #[serde(skip)]
    pub is_commit: bool,
    /// It is a person's commit, which findings do not stop.
    #[serde(skip)]
    pub only_warns: bool,
}

impl GateReport {
    pub fn fails(&self) -> bool {
        !self.only_warns && self.findings.iter().any(|finding| finding.level == GateLevel::Fail)
    }
}

/// A repository's store, and who is calling. An agent that cannot be placed is `None`: it answers
/// for everything, and is never taken for a person.
pub struct Known<'a> {
    pub store: &'a Store,
    pub actor: Option<&'a Actor>,
}

/// Judges a change in `repo.here`.
pub fn run(
    repo: &Repo,
    config: &Config,
    known: Option<Known<'_>>,
    options: &GateOptions<'_>,
) -> Result<GateReport> {
    let checkout = repo.here.clone();
    let comparison = match options.compared {
        Compared::WorkTree => Comparison::WorkTree,
        Compared::Staged | Compared::Planned(_) => Comparison::staged(),
        Compared::Range(range) => Comparison::range(&checkout, range)?,
    };
    let folder =
        if let Compared::Planned(scratch) = options.compared { scratch } else { &checkout };
    let is_person =
        known.as_ref().is_none_or(|known| known.actor.is_some_and(|it| it.id().is_operator()));
    let mut report = GateReport {
        is_commit: comparison.is_commit(),
        only_warns: comparison.is_commit() && is_person && !config.gate.block_operator,
        ..GateReport::default()
    };
    let store = known.as_ref().map(|known| known.store);
    let known = store.zip(known.and_then(|known| known.actor));

    let files = comparison.files(folder)?;
    // Listing a large repository is slow, and few changes call for it.
    let listing = OnceCell::new();
    let paths =
        || listing.get_or_init(|| comparison.paths(folder)).as_ref().cloned().unwrap_or_default();
    let context = Context {
        strict: options.strict || config.gate.strict,
        paths: &|| Ok(paths()),
        search: &|globs, texts| Ok(comparison.search(folder, globs, texts)?),
    };
    let findings = &mut report.findings;
    *findings = gate::judge(&files, &context);
    findings.extend(second_look(&files, &paths, &checkout));
    findings.extend(invented::find(&files, &context));
    findings.extend(policy::frozen(config, repo.case(), &files));
    let is_uncommitted = !matches!(comparison, Comparison::Commits { .. });
    findings.extend(if is_uncommitted { review::vanished(&files) } else { Vec::new() });
    if let Some((store, actor)) = known.filter(|_| is_uncommitted && !is_person && !context.strict)
    {
        // What its running command has written is not on record as its own yet.
        for file in &files {
            excuses::by_word(store, actor.id(), &checkout, file, findings)?;
        }
        excuses::by_code(findings, || excuses::has_code(store, actor.id(), &checkout))?;
    }
    if let Some(store) = store {
        drop_explained(store, &checkout, &files, context.strict, findings)?;
    }
    if let Some((store, actor)) = known.filter(|_| is_uncommitted) {
        if comparison.is_commit() && !is_person {
            soften_for_commit(store, actor, &checkout, context.strict, findings)?;
        }
        findings.extend(in_zones(store, repo, config, actor, &files)?);
        findings.extend(
            intents::unrelated(store, actor.id(), &checkout)?
                .into_iter()
                .filter(|it| files.iter().any(|file| file.path == it.path)),
        );
    }
    policy::weigh_tests(config, findings);

    let configured = config.gate.command().map(|(_, line)| line);
    let trusted =
        store.zip(configured.as_ref()).map(|(store, line)| store.is_trusted(line)).transpose()?;
    let run_tests = |line| test_run::run(line, config.gate.timeout, folder, &files, &paths());
    match (options.test_command, &configured) {
        (Some(line), _) => findings.extend(run_tests(line)?),
        (None, Some(line)) if trusted == Some(true) => findings.extend(run_tests(line)?),
        (None, Some(line)) => report.warnings.push(format!(
            "`{}` was not run: allow it with `signalbox trust`, or pass it as --test-command",
            headline(line)
        )),
        (None, None) => {}
    }
    listing.into_inner().transpose()?;
    findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(report)
}

/// What deserves a second look in a session's uncommitted work.
pub fn of_session(store: &Store, repo: &Repo, session: SessionId) -> Result<Vec<GateFinding>> {
    let mut findings = Vec::new();
    for checkout in repo.checkouts().iter().filter(|checkout| !checkout.gone) {
        let files = changed_by(store, session, &checkout.root)?;
        findings.extend(second_look(&files, &Vec::new, &checkout.root));
        let context = Context {
            strict: false,
            paths: &|| Ok(Comparison::WorkTree.paths(&checkout.root)?),
            search: &|globs, texts| {
                Ok(Comparison::WorkTree.search(&checkout.root, globs, texts)?)
            },
        };
        findings.extend(invented::find(&files, &context));
        findings.extend(intents::unrelated(store, session, &checkout.root)?);
    }
    Ok(findings)
}

/// An import is satisfied by one of `paths`, or by a file that only the disk has, as built ones are.
fn second_look(
    files: &[ChangedFile],
    paths: &dyn Fn() -> Vec<String>,
    checkout: &Path,
) -> Vec<GateFinding> {
    let listed = LazyCell::new(|| {
        paths()
            .iter()
            .flat_map(|path| Path::new(path).ancestors())
            .map(Path::to_owned)
            .collect::<HashSet<_>>()
    });
    review::review(files, &|path| checkout.join(path).exists() || listed.contains(Path::new(path)))
}

/// Drops what the operator has approved, and the files that a recorded call deleted. Unless `strict`,
/// what the user asked a file's writers for is left for review.
pub fn drop_explained(
    store: &Store,
    checkout: &Path,
    files: &[ChangedFile],
    strict: bool,
    findings: &mut Vec<GateFinding>,
) -> Result<()> {
    let flagged: HashSet<_> = findings.iter().map(|finding| finding.path.clone()).collect();
    for file in files.iter().filter(|file| flagged.contains(&file.path)) {
        let place = Place::new(checkout, &file.path);
        let history = store.history(&place)?;
        let writers: HashSet<_> = history.iter().map(|change| change.session).collect();
        for writer in writers.into_iter().filter(|_| !strict) {
            excuses::by_word(store, writer, checkout, file, findings)?;
        }
        let last = history.last();
        let author = last.map_or(SessionId::OPERATOR, |change| change.session);
        apply_decisions(store, author, &place, findings)?;
        let was_thawed = was_thawed(store, author, &place)?;
        findings.retain(|finding| match finding.rule {
            _ if finding.path != file.path => true,
            Check::FrozenPath => !was_thawed,
            Check::VanishedFile => last.is_none_or(|change| change.after.is_some()),
            _ => true,
        });
    }
    Ok(())
}

/// An agent's commit fails as its hook would have it: only on what it did itself, and not while `off`.
fn soften_for_commit(
    store: &Store,
    actor: &Actor,
    checkout: &Path,
    strict: bool,
    findings: &mut [GateFinding],
) -> Result<()> {
    let inquiry = Inquiry { store, strict, session: actor.id(), checkout };
    let is_off = control::off_until(store)?.is_some();
    let mut failing: Vec<_> =
        findings.iter_mut().filter(|it| it.level == GateLevel::Fail).collect();
    failing.sort_by(|a, b| a.path.cmp(&b.path));
    for in_file in failing.chunk_by_mut(|a, b| a.path == b.path) {
        let place = Place::new(checkout, &in_file[0].path);
        let is_own = inquiry.liability_at_commit(&place)?;
        for finding in in_file {
            if is_off || !is_own(finding) {
                finding.level = GateLevel::Review;
            }
        }
    }
    Ok(())
}

/// The changed files in others' zones. They fail unless the zone's owner or the operator changed them.
fn in_zones(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    files: &[ChangedFile],
) -> Result<Vec<GateFinding>> {
    let mut findings = Vec::new();
    for file in files {
        let place = Place::new(&repo.here, &file.path);
        let author = store.last_change(&place)?.map(|change| change.session);
        let write = FileWrite::new(place, file.old.clone(), &Writing::Content(file.new.clone()));
        let mut facts = Gatherer::new(store, repo, &config.sentinel, actor).zones_over(&write)?;
        facts.zones.retain(|it| Some(it.owner.id) != author);
        let request = store.last_request(actor.id(), Rule::ZONE, &write.place)?;
        let had_leave = request.is_some_and(|it| it.state == RequestState::Approved);
        let verdict = verdict::reach(store, &config.rules, actor.id(), &facts, false)?;
        for ruling in verdict.0.iter().filter(|ruling| ruling.rule() == Rule::ZONE) {
            let is_own = author.unwrap_or(SessionId::OPERATOR) == actor.id();
            let is_trespass = ruling.stance.refuses() && !had_leave && is_own;
            findings.push(policy::of_ruling(Check::Zone, &file.path, &ruling.cause, is_trespass));
        }
    }
    Ok(findings)
}
