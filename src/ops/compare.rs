//! Sees what the parser cannot, by comparing a checkout before and after a command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::guard::write::{self, Intent, Rivals};
use super::guard::{disarm, verdict};
use super::work::{self, digest, digest_of};
use super::{Actor, Project, settle};
use crate::model::change::{Certainty, Content, FileKind, Place, Version};
use crate::model::edit::Prediction;
use crate::model::event::EventKind;
use crate::model::gate::ChangedFile;
use crate::model::ids::{Seq, SessionId};
use crate::model::request::{Collision, Rule};
use crate::model::text::{headline, shell_word};
use crate::model::time::Time;
use crate::os::files;
use crate::repo::status::{self, DirtyFile};
use crate::repo::{changeset, git};
use crate::sentinel::{Finding, conduct};
use crate::store::Setting;
use crate::store::calls::{Baseline, OpenCall};

/// Past this much new content in one survey, files are told apart but not kept.
const KEEP_BYTES: usize = 64 << 20;
const KEEP_FILES: usize = 2000;

/// A checkout's uncommitted files at one moment.
pub struct Survey {
    pub dirty: Vec<DirtyFile>,
    pub baseline: Baseline,
    /// The content that the store does not have from the last survey.
    fresh: Vec<Content>,
    is_as_last: bool,
}

impl Survey {
    pub fn take(project: &Project, checkout: &Path) -> Result<Self> {
        let status = status::status(checkout)?;
        let last: Baseline =
            project.store.get(Setting::LastBaseline(checkout))?.unwrap_or_default();
        let (mut baseline, mut fresh, mut bytes) =
            (Baseline { head: status.head, ..Baseline::default() }, Vec::new(), 0);
        for file in &status.files {
            let path = checkout.join(&file.path);
            let stamp = files::stamp(&path);
            let version = match last.files.get(&file.path) {
                Some((known, version)) if *known == stamp => *version,
                _ => {
                    let content = match bytes < KEEP_BYTES && fresh.len() < KEEP_FILES {
                        true => files::read(&path)?,
                        false => stamp.map(|stamp| Content {
                            bytes: stamp.0.to_vec(),
                            kind: FileKind::Oversize,
                        }),
                    };
                    bytes += content.as_ref().map_or(0, |content| content.bytes.len());
                    let version = content.as_ref().map(Content::id);
                    fresh.extend(content);
                    version
                }
            };
            baseline.files.insert(file.path.clone(), (stamp, version));
        }
        Ok(Self { dirty: status.files, is_as_last: baseline == last, baseline, fresh })
    }

    pub fn keep(&self, project: &Project, checkout: &Path) -> Result<()> {
        self.fresh.iter().try_for_each(|content| project.store.keep(Some(content)).map(drop))?;
        if !self.is_as_last {
            project.store.set(Setting::LastBaseline(checkout), &self.baseline)?;
        }
        Ok(())
    }
}

/// What a call left behind, ready to be recorded.
#[derive(Default)]
pub struct Comparison {
    surveys: Vec<(PathBuf, Survey)>,
    writes: Vec<Found>,
    commits: Vec<String>,
    stashed: Vec<String>,
    /// What was committed during it, and in which checkout.
    pub committed: Vec<(PathBuf, Vec<ChangedFile>)>,
}

struct Found {
    intent: Intent,
    after: Option<Content>,
    certainty: Certainty,
    /// The claims that would have refused it.
    trespasses: Vec<Finding>,
    /// Its holders whose own commands were running, and may or may not have made it.
    unsure: Vec<SessionId>,
}

pub fn after(project: &Project, call: &OpenCall) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    for checkout in call.purpose.watches.iter().filter(|checkout| checkout.join(".git").exists()) {
        let Some(before) = project.store.get::<Baseline>(Setting::Baseline(call.seq, checkout))?
        else {
            continue;
        };
        let survey = Survey::take(project, checkout)?;
        let mut committed = BTreeSet::new();
        if let Some(head) = before.head.as_ref().filter(|_| survey.baseline.head != before.head) {
            for made in changeset::Comparison::made_since(checkout, head)? {
                let files = made.files(checkout)?;
                committed.extend(files.iter().map(|file| file.path.clone()));
                comparison.committed.push((checkout.clone(), files));
            }
        }
        for (place, old, new) in
            differences(project, call, checkout, &before, &survey.baseline, &committed)?
        {
            let is_clean = !survey.baseline.files.contains_key(&place.path);
            let mut found = examine(project, call, place, old, new)?;
            if is_clean && !found.trespasses.is_empty() && may_discard(project, call, checkout)? {
                found.trespasses.clear();
            }
            comparison.writes.push(found);
        }
        if call.purpose.commits && survey.baseline.head != before.head {
            comparison.commits.extend(git::commits_since(checkout, before.head.as_deref())?);
        }
        if let Some(known) = &call.purpose.stash {
            comparison
                .stashed
                .extend(git::stash(checkout)?.into_iter().filter(|commit| !known.contains(commit)));
        }
        comparison.surveys.push((checkout.clone(), survey));
    }
    Ok(comparison)
}

/// Whether the operator has approved a discard by this session here.
fn may_discard(project: &Project, call: &OpenCall, checkout: &Path) -> Result<bool> {
    let grants = project.store.grants(call.session)?;
    Ok(grants
        .iter()
        .any(|(rule, file)| *rule == Rule::Discard && Path::new(file).starts_with(checkout)))
}

type Difference = (Place, Option<Content>, Option<Content>);

/// The files that changed during the call and that no other call accounts for.
fn differences(
    project: &Project,
    call: &OpenCall,
    checkout: &Path,
    before: &Baseline,
    now: &Baseline,
    committed: &BTreeSet<String>,
) -> Result<Vec<Difference>> {
    let reservations = project.store.reservations()?;
    let paths: BTreeSet<&str> =
        before.files.keys().chain(now.files.keys()).chain(committed).map(String::as_str).collect();
    let is_reserved =
        |path: &str| reservations.iter().any(|it| it.place == Place::new(checkout, path));
    let stamp = |baseline: &Baseline, path: &str| baseline.files.get(path).map(|file| file.0);
    let paths: Vec<_> = paths
        .into_iter()
        .filter(|path| stamp(before, path) != stamp(now, path) || committed.contains(*path))
        .filter(|path| !is_reserved(path))
        .collect();
    let committed = match &before.head {
        Some(head) => work::committed(checkout, head, &paths)?,
        None => vec![None; paths.len()],
    };
    let mut found = Vec::new();
    for (path, committed) in paths.into_iter().zip(committed) {
        let place = Place::new(checkout, path);
        let meanwhile = project.store.last_change(&place)?.filter(|change| change.seq > call.seq);
        let known: Option<Version> =
            meanwhile.map(|change| change.after).or(before.files.get(path).map(|file| file.1));
        let old = known.map_or(Ok(committed), |version| project.store.content(version))?;
        let is_untouched =
            before.files.get(path).is_some_and(|file| file.0 == files::stamp(&place.on_disk()));
        let new = match now.files.get(path) {
            _ if is_untouched => continue,
            Some((Some(stamp), Some(id))) if id.kind == FileKind::Oversize => {
                Some(Content { bytes: stamp.0.to_vec(), kind: id.kind })
            }
            _ => files::read(&place.on_disk())?,
        };
        if digest(&old) != digest(&new) {
            found.push((place, old, new));
        }
    }
    Ok(found)
}

fn examine(
    project: &Project,
    call: &OpenCall,
    place: Place,
    old: Option<Content>,
    new: Option<Content>,
) -> Result<Found> {
    let actor = Actor::of(project, call.conversation)?;
    let mut running = Vec::new();
    for other in project
        .store
        .open_calls()?
        .iter()
        .filter(|it| it.session != call.session && it.purpose.watches.contains(&place.checkout))
    {
        running.extend(
            project
                .store
                .session(other.session)?
                .state(Time::now())
                .is_active()
                .then_some(other.session),
        );
    }
    let certainty = match running.is_empty() {
        _ if call.purpose.restores => Certainty::Restored,
        true => Certainty::Certain,
        false => Certainty::Uncertain,
    };
    let prediction =
        new.as_ref().map_or(Prediction::Gone, |content| Prediction::Content(content.bytes.clone()));
    let intent = Intent { place, present: old, prediction, wholesale: false };
    let mut trespasses = Vec::new();
    if certainty != Certainty::Restored {
        let rivals = Rivals::at(project, &actor, &intent.place)?;
        let mut findings = write::findings(project, &actor, &intent, &rivals)?;
        findings.extend(disarm::by_change(project, &intent).map(conduct::as_trespass));
        trespasses = verdict::weigh(project, &actor, findings, false)?;
        // A holder whose own command was running may well have made the write itself.
        trespasses.retain(|it| {
            it.stance.refuses() && it.met.as_ref().is_some_and(|met| !running.contains(&met.peer))
        });
        trespasses.dedup_by_key(|it| it.met.as_ref().map(|met| met.peer));
    }
    let mut unsure = Vec::new();
    if certainty == Certainty::Uncertain {
        for hold in project.store.hold_candidates_at(&intent.place)? {
            let was_running = hold.owner == call.session || running.contains(&hold.owner);
            let is_theirs = project
                .store
                .change(hold.seq)?
                .is_some_and(|it| it.certainty == Certainty::Certain);
            unsure.extend((was_running && is_theirs).then_some(hold.owner));
        }
    }
    Ok(Found { intent, after: new, certainty, trespasses, unsure })
}

impl Comparison {
    pub fn record(&self, project: &Project, call: &OpenCall) -> Result<()> {
        let store = &project.store;
        for checkout in &call.purpose.watches {
            store.unset(Setting::Baseline(call.seq, checkout))?;
        }
        self.surveys.iter().try_for_each(|(checkout, survey)| survey.keep(project, checkout))?;
        self.stashed.iter().try_for_each(|commit| {
            store.set(Setting::StashMaker(commit), &(call.conversation, call.seq))
        })?;
        for found in &self.writes {
            let (actor, place) = (Actor::of(project, call.conversation)?, &found.intent.place);
            let versions =
                (store.keep(found.intent.present.as_ref())?, store.keep(found.after.as_ref())?);
            // Two commands that end together both find the same write.
            if store.last_change(place)?.is_none_or(|last| {
                last.seq < call.seq || digest_of(last.after) != digest_of(versions.1)
            }) {
                settle::record(project, &actor, place, versions, found.certainty)?;
                let change = store.last_seq()?;
                for finding in &found.trespasses {
                    report_overwrite(project, &actor, call, (found, change), finding)?;
                }
                for &holder in &found.unsure {
                    store.notify(holder, &format!(
                        "NOTICE: {} changed while your command and another session's were both running. \
                         If yours did not do it, `signalbox restore {change}` puts your version back.", place.path
                    ))?;
                }
            }
        }
        self.commits.iter().try_for_each(|commit| {
            store.record(call.conversation, EventKind::Commit, &headline(commit)).map(drop)
        })?;
        Ok(())
    }
}

fn report_overwrite(
    project: &Project,
    actor: &Actor,
    call: &OpenCall,
    (found, change): (&Found, Seq),
    finding: &Finding,
) -> Result<()> {
    let Some(met) = &finding.met else { return Ok(()) };
    let (store, path) = (&project.store, &finding.place.path);
    let holder = project.name_of(met.peer)?;
    let doubt = if found.certainty == Certainty::Uncertain { "probably " } else { "" };
    let summary = format!("a command {doubt}wrote {path}, in {holder}'s claim {}", met.claim);
    let seq = store.record(actor.conversation.id, EventKind::Collision, &summary)?;
    let action = verdict::Action {
        line: store.summary(call.seq)?,
        seq,
        intents: std::slice::from_ref(&found.intent),
    };
    store.note_collision(&Collision {
        rule: Rule::Overwrite,
        ..verdict::collision(project, actor, finding, met, &action)?
    })?;
    let (name, path_word) = (&actor.session.name, shell_word(path));
    store.notify(actor.id(), &format!(
        "SENTINEL COLLISION: your command {doubt}wrote {path}, in {holder}'s claim {}. Do not run it on that file again. \
         `signalbox restore {change}` puts the file back, and the operator has been shown.", met.claim
    ))?;
    store.notify(met.peer, &format!(
        "SENTINEL COLLISION: a command {doubt}run by {name} wrote {path}, in your claim {}. Read it again. \
         `signalbox restore {change}` puts your version back; `signalbox snapshots {path_word}` lists the others.", met.claim
    ))?;
    Ok(())
}
