//! Where a session may not write, whoever else is there: frozen paths, and outside its scope or stage.

use crate::model::change::Place;
use crate::model::pattern::Pattern;
use crate::model::run::Run;
use crate::model::text::some_of;
use crate::sentinel::facts::{Facts, Written};
use crate::sentinel::objection::{Objection, Stance};

/// What was learned can be written down in any stage.
const ALWAYS_OPEN: [&str; 2] = [crate::model::memory::FOLDER, ".signalbox/playbooks"];

/// Whether a verdict on this file would turn on git's ignoring it.
pub fn is_outside(facts: &Facts, path: &str) -> bool {
    !facts.scope.includes(path, facts.case) || !is_in_stage(facts, path)
}

pub fn frozen(facts: &Facts) -> Vec<Objection> {
    let object = |place: &Place| {
        let pattern = freezing(facts, &place.path)?;
        let cause = format!("{} is frozen by this repository's policy ({pattern}).", place.path);
        let remedy = "Keep it as it was committed. If it has to change, tell the user why.";
        Some(Objection::new(Stance::Ask, place, cause).remedy(remedy))
    };
    facts.written.iter().map(|it| &it.place).chain(&facts.committed).filter_map(object).collect()
}

/// The pattern that freezes a file, if one does.
pub fn freezing<'a>(facts: &'a Facts, path: &str) -> Option<&'a Pattern> {
    facts.frozen.iter().find(|pattern| pattern.covers(path, facts.case))
}

pub fn frozen_facts(facts: &Facts) -> Vec<String> {
    facts.frozen.iter().map(|pattern| format!("{pattern} is frozen")).collect()
}

pub fn scope(facts: &Facts) -> Vec<Objection> {
    let is_outside = |it: &&Written| {
        !it.is_ignored && !it.is_lockfile && !facts.scope.includes(&it.place.path, facts.case)
    };
    let object = |Written { place, .. }: &Written| {
        let scope = some_of(facts.scope.written(), 5);
        let cause = format!("{} is outside this session's scope ({scope}).", place.path);
        let remedy = "Keep to the scope. If the task needs this file, say why with `signalbox intent \"...\"` and ask the user.";
        Objection::new(Stance::Ask, place, cause).remedy(remedy)
    };
    facts.written.iter().filter(is_outside).map(object).collect()
}

pub fn scope_facts(facts: &Facts) -> Vec<String> {
    let scope = facts.scope.written().into_iter().map(|pattern| format!("{pattern} is in scope"));
    scope.chain(ignored(facts)).collect()
}

pub fn stage(facts: &Facts) -> Vec<Objection> {
    let Some(run) = &facts.run else { return Vec::new() };
    let is_outside = |it: &&Written| !it.is_ignored && !is_in_stage(facts, &it.place.path);
    let object = |Written { place, .. }: &Written| {
        let cause = format!("{} is outside {}.", place.path, stage_of(run));
        let remedy = "Finish this stage first, and move on with `signalbox run advance`.";
        Objection::new(Stance::Ask, place, cause).remedy(remedy)
    };
    facts.written.iter().filter(is_outside).map(object).collect()
}

pub fn stage_facts(facts: &Facts) -> Vec<String> {
    facts.run.iter().flat_map(|run| [stage_of(run)].into_iter().chain(ignored(facts))).collect()
}

fn is_in_stage(facts: &Facts, path: &str) -> bool {
    let covers = |text: &str| Pattern::detached(text).is_ok_and(|it| it.covers(path, facts.case));
    let writable = facts.run.as_ref().and_then(Run::writable);
    writable.is_none_or(|paths| paths.iter().map(String::as_str).chain(ALWAYS_OPEN).any(covers))
}

fn stage_of(run: &Run) -> String {
    let allowed = match run.writable() {
        None => "any file".to_owned(),
        Some(paths) if paths.is_empty() => "no file".to_owned(),
        Some(paths) => format!("only {}", some_of(&paths, 6)),
    };
    format!("the {} stage of run {}, which writes {allowed}", run.stage().name.0, run.id)
}

fn ignored(facts: &Facts) -> impl Iterator<Item = String> {
    facts
        .written
        .iter()
        .filter(|it| it.is_ignored)
        .map(|it| format!("git ignores {}", it.place.path))
}
