//! The board of runs: where each stands, and what each gate showed.

use color_eyre::Result;
use color_eyre::eyre::ensure;
use ratatui::text::{Line, Span};

use crate::app::actions::{Action, Confirmation, NextStep};
use crate::app::keys::Key;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::core::history::undo;
use crate::features::runs::start::{self, NewRun};
use crate::features::runs::view::{self, GateView, RunView, StageState, StageView};
use crate::features::runs::{advance, gates, ownership, trace};
use crate::model::ids::RunId;
use crate::model::quote;
use crate::model::run::{Run, RunState};
use crate::model::text::{headline, some_of};
use crate::model::workflow::Gate;
use crate::os::files;
use crate::report;
use crate::service::project::Project;
use crate::service::{requests, runs};
use crate::setup::new_lane;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const TRACE_SHOWN: u32 = 40;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::AllowAll,
        "approve all",
        "Approve all of the run's stages in advance",
        approve_all,
    ),
    Action::on_row(Key::Try, "try gates", "Try the stage's gates", try_gates),
    Action::on_row(Key::Waive, "waive", "Move the run on without its gates", waive),
    Action::on_row(Key::Drop, "cancel", "Cancel the run", cancel),
    Action::in_view(Key::New, "new run", "Start a run for an agent to take", begin),
];

pub fn panel(scene: Scene<'_>) -> Result<Panel> {
    let mut panel = Panel::new(
        "Runs",
        [fit("#"), fill("Title"), fit("Stages"), spare("Owner"), spare("Workflow")],
        "None. An agent starts one with `signalbox run start`; n starts one for it.",
    );
    let mut runs = view::list(&scene.project.store, &scene.project.repo)?;
    // A stable sort keeps the finished ones newest first.
    runs.sort_by_key(|run| match run.state {
        RunState::Active => (false, run.parent.unwrap_or(run.id)),
        _ => (true, RunId::default()),
    });
    for run in runs {
        let indent = if run.parent.is_some() { "└ " } else { "" };
        let cells = [
            ink::faint(run.id.to_string()).into(),
            Line::from(vec![ink::faint(indent), ink::plain(&run.title)]),
            track(&run),
            run.owner.as_ref().map_or(owner(&run).into(), |name| scene.party_named(name)),
            ink::faint(&run.workflow).into(),
        ];
        panel.push(RowSubject::Run(run.id), cells);
    }
    Ok(panel)
}

/// A dot for each stage, and the name of the one that it is in.
fn track(run: &RunView) -> Line<'static> {
    let dot = |stage: &StageView| match stage.state {
        StageState::Passed => ink::good("●"),
        StageState::Current => ink::accent("◐"),
        StageState::Ahead => ink::faint("○"),
    };
    let standing = match (run.state, run.request) {
        (RunState::Active, Some(id)) => ink::warn(format!(" {}, request {id}", run.stage)),
        (RunState::Active, None) => ink::plain(format!(" {}", run.stage)),
        (state, _) => ink::faint(format!(" {state}")),
    };
    run.stages.iter().map(dot).chain([standing]).collect()
}

fn owner(run: &RunView) -> Span<'static> {
    run.owner.as_deref().map_or_else(|| ink::faint("nobody"), ink::owner)
}

pub fn detail(project: &Project, id: RunId) -> Result<Detail> {
    let Project { store, repo, config, .. } = project;
    let stored = ownership::find(store, id)?;
    let view::RunDetail { run, needs, .. } = view::detail(store, repo, config, &stored)?;
    let mut detail = Detail::live(format!("Run {id}: {}", run.title));
    if run.request.is_some() {
        proposal(project, &stored, &mut detail)?;
        detail.gap();
    }
    detail.field("Owner", [owner(&run)]);
    if let Some(lane) = &run.lane {
        detail.field("Lane", [ink::plain(quote::path(lane))]);
    }
    needs.iter().for_each(|need| detail.field("Needs", [ink::warn(need)]));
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

/// The step for a selected run that is still going.
fn while_active(
    scene: Scene<'_>,
    subject: &RowSubject,
    step: impl FnOnce(Run) -> NextStep,
) -> Result<Option<NextStep>> {
    let RowSubject::Run(id) = *subject else { return Ok(None) };
    let run = ownership::find(&scene.project.store, id)?;
    Ok(Some(match run.state {
        RunState::Active => step(run),
        state => NextStep::Unavailable(format!("it is already {state}")),
    }))
}

fn question(run: &Run, title: String, consequence: &str) -> Detail {
    let mut question = Detail::new(title);
    question.text(&format!("{}\n{consequence}", run.headline()));
    question
}

fn approve_all(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| {
        let title = "Approve every stage in advance?".to_owned();
        let question = question(&run, title, "Its other gates still hold.");
        NextStep::confirm(question, move |project, operator| {
            requests::approve_run(project, operator, run.id, None)
                .map(|_| "Approved in advance".to_owned())
        })
    })
}

fn try_gates(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |Run { id, .. }| {
        NextStep::run(move |project, operator| {
            let attempt = runs::advance(project, operator, id)?;
            let evidence = attempt.run.progress.evidence.get(attempt.stage).into_iter().flatten();
            let tried = attempt.run.stage().gates.iter().zip(evidence);
            let unmet = tried.filter(|(_, it)| !it.passed).map(|(gate, it)| {
                format!("until {} ({})", attempt.run.describe(gate), headline(&it.detail))
            });
            ensure!(attempt.passed, "Run {id} is held {}", some_of(unmet, 3));
            Ok(attempt.run.headline())
        })
    })
}

fn waive(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| {
        let title = format!("Waive the gates of {}?", run.stage().name.0);
        NextStep::confirm(
            question(&run, title, "They stay on record as waived."),
            move |project, operator| {
                Ok(advance::waive(&project.store, operator, run.id)?.run.headline())
            },
        )
    })
}

fn cancel(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| {
        let title = format!("Cancel run {}?", run.id);
        let consequence = "Its child runs end with it. Their work stays as it is.";
        NextStep::confirm(question(&run, title, consequence), move |project, operator| {
            Ok(ownership::cancel(&project.store, operator, run.id)?.headline())
        })
    })
}

fn begin(_: Scene<'_>) -> Result<NextStep> {
    let questions = [
        Confirmation::with_default("Workflow", "feature"),
        Confirmation::line("Title", ""),
        Confirmation::text("Tickets, one a line, if it has child runs", ""),
    ];
    Ok(NextStep::ask("Start a run", questions, |project, operator, [workflow, title, tickets]| {
        let tickets = tickets.lines().map(str::to_owned).collect();
        let wish = NewRun { workflow, title, tickets, ..NewRun::default() };
        let id = start::start(
            &project.store,
            &project.repo,
            &project.config,
            operator,
            &wish,
            new_lane::wire,
            &mut |_| {},
        )?
        .id;
        Ok(format!("Started. An agent takes it with `signalbox run take {id}`"))
    }))
}
