//! Runs, in words.

use super::layout::{section, table};
use crate::features::runs::view::{
    GateView, RunDetail, RunView, StageState, StageView, WorkflowView,
};
use crate::model::run::RunState;
use crate::model::text::cut;

pub fn list(runs: &[RunView]) -> String {
    match runs {
        [] => "There is no run. `signalbox run start WORKFLOW TITLE` starts one.".to_owned(),
        _ => table(runs.iter().map(row)),
    }
}

pub fn workflows(workflows: &[WorkflowView]) -> String {
    let about = |it: &WorkflowView| it.error.clone().unwrap_or_else(|| it.description.clone());
    table(workflows.iter().map(|it| [it.name.clone(), it.stages.join(" > "), about(it)]))
}

fn row(run: &RunView) -> [String; 5] {
    let standing =
        if run.state == RunState::Active { run.stage.clone() } else { run.state.to_string() };
    let owner = run.owner.clone().unwrap_or_else(|| "-".to_owned());
    let parent = run.parent.map(|parent| format!(" (part of run {parent})")).unwrap_or_default();
    let wait = run.waits_for.as_ref().map(|it| format!("  [{it}]")).unwrap_or_default();
    let about = cut(&run.title, 80) + &parent + &wait;
    [run.id.to_string(), run.workflow.clone(), standing, owner, about]
}

/// Everything about a run.
pub fn shown(detail: &RunDetail) -> String {
    let stage = |it: &StageView| {
        format!("{} ({})\n{}", it.name, it.state, gates(it, it.state == StageState::Current))
    };
    let stages = Vec::from_iter(detail.run.stages.iter().map(stage)).join("\n");
    let owner = detail.run.owner.as_ref().map(|owner| format!("Owner: {owner}\n"));
    format!("{}\n\n{}{stages}", entered(detail), owner.unwrap_or_default())
}

/// What whoever has started or taken a run needs to know.
pub fn entered(detail: &RunDetail) -> String {
    let RunDetail { run, needs, .. } = detail;
    let vacancy = (run.state == RunState::Active && run.owner.is_none())
        .then(|| format!("Nobody has it. An agent takes it with `signalbox run take {}`", run.id));
    let needs = section("The operator will have to", needs.iter().map(|need| [need.clone()]));
    let paths = (!run.paths.is_empty()).then(|| format!("Paths: {}", run.paths.join(", ")));
    let vacancy = run.waits_for.clone().or(vacancy);
    paragraphs([Some(run.briefing.clone()), paths, children(detail), needs, vacancy])
}

/// What came of trying the stage at `position`.
pub fn tried(detail: &RunDetail, position: usize, passed: bool) -> String {
    let run = &detail.run;
    let verdict = run.stages.get(position).map(|stage| {
        let verb = if passed { "has passed" } else { "is held at" };
        format!("Run {} {verb} {}:\n{}", run.id, stage.name, gates(stage, !passed))
    });
    let is_done = run.state == RunState::Done;
    let lane = run.lane.as_deref().filter(|_| is_done).and_then(|lane| lane.file_name());
    let landing =
        lane.map(|name| format!("`signalbox lane land {}` lands its work.", name.display()));
    let parent = run.parent.filter(|_| is_done);
    let parent = parent.map(|id| format!("It was part of run {id}: `signalbox run show {id}`"));
    paragraphs([verdict, passed.then(|| run.briefing.clone()), children(detail), landing, parent])
}

fn children(detail: &RunDetail) -> Option<String> {
    section("Child runs", detail.children.iter().map(row))
}

/// With `in_full`, a failed gate shows all of its evidence rather than the first line.
fn gates(stage: &StageView, in_full: bool) -> String {
    let line = |gate: &GateView| {
        let most = if in_full && gate.passed == Some(false) { usize::MAX } else { 1 };
        let lines: Vec<_> = gate.evidence.iter().flat_map(|it| it.lines()).take(most).collect();
        let colon = if lines.is_empty() { "" } else { ": " };
        format!("  {} {}{colon}{}", mark(gate), gate.gate, lines.join("\n      "))
    };
    Vec::from_iter(stage.gates.iter().map(line)).join("\n")
}

pub fn mark(gate: &GateView) -> &'static str {
    match gate.passed {
        Some(true) => "✓",
        Some(false) => "✗",
        None => "·",
    }
}

fn paragraphs<const N: usize>(parts: [Option<String>; N]) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}
