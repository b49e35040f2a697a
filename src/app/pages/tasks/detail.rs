//! One run: why it is where it is, and what each gate showed.

use color_eyre::Result;

use crate::core::history::undo;
use crate::features::runs::view::{self, GateView};
use crate::features::runs::{gates, ownership, trace};
use crate::model::attempt::Phase;
use crate::model::ids::RunId;
use crate::model::quote;
use crate::model::run::Run;
use crate::model::workflow::Gate;
use crate::os::files;
use crate::report;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

const TRACE_SHOWN: u32 = 40;

pub fn of(project: &Project, id: RunId) -> Result<Detail> {
    let Project { store, repo, config, .. } = project;
    let stored = ownership::find(store, id)?;
    let view::RunDetail { run, needs, .. } = view::detail(store, repo, config, &stored)?;
    let mut detail = Detail::live(format!("Run {id}: {}", run.title));
    if run.request.is_some() {
        proposal(project, &stored, &mut detail)?;
        detail.gap();
    }
    if let Some(halt) = stored.failure() {
        detail.field("Failed", [ink::bad(halt.why.lines().next().unwrap_or_default())]);
        halt.why.lines().skip(1).for_each(|line| detail.field("", [ink::faint(line)]));
    } else if let Some(Phase::Paused(halt)) = stored.phase() {
        detail.field("Paused", [ink::warn(&halt.why)]);
    } else if let Some(sentence) = &run.waits_for {
        detail.field("Waits", [ink::plain(sentence)]);
    }
    let after = Vec::from_iter(run.after.iter().map(|id| format!("run {id}")));
    let facts = [
        ("Paths", run.paths.join(", ")),
        ("After", after.join(", ")),
        ("Client", run.runtime.map(|it| it.to_string()).unwrap_or_default()),
        ("Workflow", run.workflow),
    ];
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        detail.field(label, [ink::plain(value)]);
    }
    if let Some(owner) = &run.owner {
        detail.field("Owner", [ink::owner(owner)]);
    }
    if let Some(lane) = run.lane.filter(|lane| lane.exists()) {
        let short = lane.strip_prefix(&repo.main).unwrap_or(&lane);
        detail.field("Lane", [ink::plain(quote::path(short))]);
    }
    needs.iter().for_each(|need| detail.field("Needs", [ink::warn(need)]));
    if !stored.progress.task.details.is_empty() {
        detail.heading("Ticket");
        detail.text(&stored.progress.task.details);
    }
    for stage in &run.stages {
        detail.heading(format!("{} ({})", stage.name, stage.state));
        stage.gates.iter().for_each(|gate| evidence(gate, &mut detail));
    }
    detail.heading("Trace");
    for event in trace::recent(&project.store, id, TRACE_SHOWN)? {
        let when = ink::faint(format!("{} {} ", event.at.clock(), event.kind));
        detail.line([when, ink::plain(event.summary)]);
    }
    Ok(detail)
}

/// What approving the stage accepts: the files that its gates ask for, or else its owner's changes.
fn proposal(project: &Project, run: &Run, detail: &mut Detail) -> Result<()> {
    let checkout = gates::checkout(&project.store, &project.repo, run)?;
    detail.proposes(&run.stage().name.0);
    let documents = run.stage().gates.iter().filter_map(|gate| match gate {
        Gate::File(path) => Some(run.fill(&path.0)),
        _ => None,
    });
    let documents: Vec<_> = documents.collect();
    for path in &documents {
        let text = files::read(&checkout.join(path))?.and_then(|content| content.text());
        let text = text.as_deref().unwrap_or("(missing, or not text)");
        detail.heading(quote::path(path));
        detail.text(text);
        detail.proposes(text);
    }
    if let Some(owner) = run.owner.filter(|_| documents.is_empty()) {
        for reversal in undo::plan(&project.store, &project.repo, owner)?.reversals {
            let diff = reversal.own_diff();
            detail.heading(quote::path(project.repo.show(&reversal.place)));
            detail.diff(&diff);
            detail.proposes(&diff);
        }
    }
    Ok(())
}

fn evidence(gate: &GateView, detail: &mut Detail) {
    let mark = report::runs::mark(gate);
    let mark = gate.passed.map_or_else(
        || ink::faint(mark),
        |passed| if passed { ink::good(mark) } else { ink::bad(mark) },
    );
    let when = gate.at.map(|at| ink::faint(format!("  {}", at.clock())));
    detail.line([mark, ink::plain(format!(" {}", gate.gate))].into_iter().chain(when));
    for line in gate.evidence.iter().flat_map(|evidence| evidence.lines()) {
        detail.line([ink::faint(format!("  {line}"))]);
    }
}
