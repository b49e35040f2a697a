//! The board of runs: where each stands, and what each gate showed.

use color_eyre::Result;
use ratatui::text::{Line, Span};

use crate::app::actions::{AppliesTo, KeyBinding, NextStep, Question};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::Subject;
use crate::features::runs::start::{self, NewRun};
use crate::features::runs::view::{self, GateView, RunView, StageState, StageView};
use crate::features::runs::{advance, ownership, trace};
use crate::model::ids::RunId;
use crate::model::quote;
use crate::model::request::RequestKind;
use crate::model::run::{Run, RunState};
use crate::report;
use crate::service::project::Project;
use crate::service::{requests, runs};
use crate::setup::new_lane;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit, spare};

const TRACE_SHOWN: u32 = 40;

pub static PAGE: Page = Page {
    name: "Runs",
    help: "Workflow runs, with each gate's evidence",
    panels,
    detail: |project, subject| match subject {
        Subject::Run(id) => Some(detail(project, *id)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'a',
            label: "approve",
            help: "Approve the stage that waits, or else all stages in advance",
            applies_to: AppliesTo::Row(approve),
        },
        KeyBinding {
            key: 'v',
            label: "advance",
            help: "Try the stage's gates",
            applies_to: AppliesTo::Row(try_gates),
        },
        KeyBinding {
            key: 'W',
            label: "waive",
            help: "Move the run on without its gates",
            applies_to: AppliesTo::Row(waive),
        },
        KeyBinding {
            key: 'd',
            label: "cancel",
            help: "Cancel the run",
            applies_to: AppliesTo::Row(cancel),
        },
        KeyBinding {
            key: 'n',
            label: "new run",
            help: "Start a run for an agent to take",
            applies_to: AppliesTo::View(begin),
        },
    ],
    badge: |board| {
        board.requests.iter().filter(|it| it.subject.kind() == RequestKind::Stage).count()
    },
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut panel = Panel::new(
        "Runs",
        [fit("#"), fill("Title"), fit("Stages"), spare("Owner"), spare("Workflow")],
        "None. An agent starts one with `signalbox run start`; n starts one for it.",
    );
    let mut runs = view::list(&scene.project.store)?;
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
            owner(&run).into(),
            ink::faint(&run.workflow).into(),
        ];
        panel.push(Subject::Run(run.id), cells);
    }
    Ok(vec![panel])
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

fn detail(project: &Project, id: RunId) -> Result<Detail> {
    let view::RunDetail { run, needs, .. } = view::detail(
        &project.store,
        &project.repo,
        &project.config,
        &ownership::find(&project.store, id)?,
    )?;
    let mut detail = Detail::new(format!("Run {id}: {}", run.title));
    detail.is_live = true;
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
    subject: &Subject,
    step: impl FnOnce(Run) -> NextStep,
) -> Result<Option<NextStep>> {
    let Subject::Run(id) = *subject else { return Ok(None) };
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

fn approve(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |run| {
        let mut open = scene.board.requests.iter().map(|request| request.id);
        match open.find(|id| run.progress.request == Some(*id)) {
            Some(id) => NextStep::run(move |project, operator| {
                requests::approve(project, operator, id).map(|_| format!("Approved request {id}"))
            }),
            None => NextStep::confirm(
                question(
                    &run,
                    "Approve every stage in advance?".to_owned(),
                    "Its other gates still hold.",
                ),
                move |project, operator| {
                    requests::approve_run(project, operator, run.id, None)
                        .map(|_| "Approved in advance".to_owned())
                },
            ),
        }
    })
}

fn try_gates(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    while_active(scene, subject, |Run { id, .. }| {
        NextStep::run(move |project, operator| {
            let attempt = runs::advance(project, operator, id)?;
            Ok(if attempt.passed { attempt.run.headline() } else { format!("Run {id} is held") })
        })
    })
}

fn waive(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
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

fn cancel(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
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
        Question::line("Workflow", "feature"),
        Question::line("Title", ""),
        Question::text("Tickets, one a line, if it has child runs", ""),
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
