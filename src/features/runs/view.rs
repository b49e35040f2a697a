//! Runs by name rather than by id, with their gates' evidence and what they need of the operator.

use std::path::PathBuf;

use color_eyre::Result;
use serde::Serialize;
use strum::Display;

use super::ownership::holder;
use super::readiness::{Readiness, Traffic};
use super::{delivery, gates, order};
use crate::config::Config;
use crate::core::requests::queue;
use crate::core::requests::trust::DeclaredCommand;
use crate::model::ids::{RequestId, RunId};
use crate::model::run::{Evidence, Run, RunState};
use crate::model::session::Runtime;
use crate::model::text::{headline, some_of};
use crate::model::time::Time;
use crate::model::workflow::{Definition, Gate};
use crate::repo::Repo;
use crate::repo::library::{self, WORKFLOWS};
use crate::store::{Store, unless_read_only};

const PAST_RUNS_LISTED: u32 = 50;

#[derive(Clone, Serialize)]
pub struct RunView {
    pub id: RunId,
    pub workflow: String,
    pub title: String,
    pub state: RunState,
    pub stage: String,
    pub owner: Option<String>,
    pub parent: Option<RunId>,
    pub lane: Option<PathBuf>,
    /// The open request for this stage's approval.
    pub request: Option<RequestId>,
    pub paths: Vec<String>,
    pub after: Vec<RunId>,
    pub runtime: Option<Runtime>,
    /// Whether `run next` or `dispatch` would begin it now.
    pub ready: bool,
    pub waits_for: Option<String>,
    pub stages: Vec<StageView>,
    /// What its owner is told; its headline once it is over.
    pub briefing: String,
}

#[derive(Clone, Serialize)]
pub struct StageView {
    pub name: String,
    pub role: Option<String>,
    pub state: StageState,
    pub gates: Vec<GateView>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StageState {
    Passed,
    Current,
    Ahead,
}

#[derive(Clone, Serialize)]
pub struct GateView {
    pub gate: String,
    /// `None` until it has been tried.
    pub passed: Option<bool>,
    pub evidence: Option<String>,
    pub at: Option<Time>,
}

/// One run in full.
#[derive(Serialize)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: RunView,
    pub children: Vec<RunView>,
    /// What it will need of the operator, each with the command that gives it.
    pub needs: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct WorkflowView {
    pub name: String,
    pub description: String,
    pub stages: Vec<String>,
    /// Why it cannot be run.
    pub error: Option<String>,
}

pub fn workflows(repo: &Repo) -> Vec<WorkflowView> {
    let view = |name: String| match library::definition(&repo.main, &name) {
        Ok(Definition { workflow, .. }) => {
            let stages = workflow.stages.into_iter().map(|stage| stage.name.0).collect();
            WorkflowView { name, description: workflow.description, stages, error: None }
        }
        Err(error) => {
            WorkflowView { name, error: Some(format!("{error:#}")), ..Default::default() }
        }
    };
    WORKFLOWS.names(&repo.main).into_iter().map(view).collect()
}

/// Those that are going, in the order of the queue, and then the latest of the rest.
pub fn fresh_list(store: &Store, repo: &Repo, config: &Config) -> Result<Vec<RunView>> {
    refresh(store, repo, config)?;
    views(store, repo, &[order::queue(store)?, store.past_runs(PAST_RUNS_LISTED)?].concat())
}

/// Looks at which runs have landed, so that none is shown waiting for one that has.
pub fn refresh(store: &Store, repo: &Repo, config: &Config) -> Result<()> {
    unless_read_only(delivery::catch_up(store, repo, &config.lanes))
}

pub fn views(store: &Store, repo: &Repo, runs: &[Run]) -> Result<Vec<RunView>> {
    let traffic = Traffic::read(store, repo.case(), None)?;
    runs.iter().map(|run| view(store, &traffic, run)).collect()
}

pub fn detail(store: &Store, repo: &Repo, config: &Config, run: &Run) -> Result<RunDetail> {
    let traffic = Traffic::read(store, repo.case(), None)?;
    let children = store.child_runs(run)?;
    Ok(RunDetail {
        run: view(store, &traffic, run)?,
        children: children
            .iter()
            .map(|child| view(store, &traffic, child))
            .collect::<Result<_>>()?,
        needs: if run.state == RunState::Active {
            needs(store, repo, config, run)?
        } else {
            Vec::new()
        },
    })
}

fn view(store: &Store, traffic: &Traffic<'_>, run: &Run) -> Result<RunView> {
    let is_active = run.state == RunState::Active;
    let stages = run.definition.workflow.stages.iter().enumerate().map(|(at, stage)| {
        let state = match at.cmp(&run.progress.stage) {
            std::cmp::Ordering::Less => StageState::Passed,
            _ if run.state == RunState::Done => StageState::Passed,
            std::cmp::Ordering::Equal => StageState::Current,
            std::cmp::Ordering::Greater => StageState::Ahead,
        };
        let gate = |(position, gate): (usize, &Gate)| {
            let is_live = *gate == Gate::Approval && state == StageState::Current && is_active;
            let kept = run.progress.evidence.get(at).and_then(|all| all.get(position)).cloned();
            let evidence =
                kept.map(|kept| if is_live { gates::approval(store, run) } else { kept });
            GateView {
                gate: run.describe(gate),
                passed: evidence.as_ref().map(|it| it.passed),
                at: evidence.as_ref().map(Evidence::at),
                evidence: evidence.map(|it| it.detail),
            }
        };
        let gates = stage.gates.iter().enumerate().map(gate).collect();
        StageView {
            name: stage.name.0.clone(),
            role: stage.role.clone().map(|it| it.0),
            state,
            gates,
        }
    });
    let owner = match is_active {
        true => holder(store, run)?.map(|holder| holder.name),
        false => run.owner.map(|owner| store.name_of(owner)).transpose()?,
    };
    let standing = traffic.standing(run)?;
    Ok(RunView {
        paths: run.progress.task.paths.iter().map(ToString::to_string).collect(),
        after: run.progress.task.after.clone(),
        runtime: run.runtime(),
        ready: matches!(standing, Readiness::Ready),
        waits_for: if let Readiness::Waiting(sentence) = standing { Some(sentence) } else { None },
        id: run.id,
        workflow: run.definition.name.clone(),
        title: run.title.clone(),
        state: run.state,
        stage: run.stage().name.0.clone(),
        owner,
        parent: run.parent,
        lane: run.progress.lane.clone(),
        request: run.progress.request.filter(|id| queue::open(store, *id).is_ok()),
        stages: stages.collect(),
        briefing: if is_active { run.briefing() } else { run.headline() },
    })
}

fn needs(store: &Store, repo: &Repo, config: &Config, run: &Run) -> Result<Vec<String>> {
    let own = run.definition.workflow.stages.iter().skip(run.progress.stage);
    let inherited = run.definition.children.values().flat_map(|child| &child.workflow.stages);
    let ahead = own.chain(inherited);
    let asking =
        ahead.clone().filter(|it| it.gates.contains(&Gate::Approval) && !run.is_approved(it));
    let asking = some_of(asking.map(|stage| &stage.name.0), 10);
    let approval = format!("approve {asking}, in advance with `signalbox run approve {}`", run.id);
    let mut needs = Vec::from_iter((!asking.is_empty()).then_some(approval));
    for line in ahead.flat_map(|stage| &stage.gates).filter_map(Gate::command) {
        let need = match library::command(&repo.main, config, line) {
            Some(line) if store.is_trusted(&line)? => continue,
            Some(line) => format!("allow `{}`, with `signalbox trust`", headline(&line)),
            None => "name the test command, as `[workflows] test` in the config".to_owned(),
        };
        if !needs.contains(&need) {
            needs.push(need);
        }
    }
    Ok(needs)
}

/// Each gate's command in the repository's own workflows, and in those that runs have kept.
pub fn commands(store: &Store, repo: &Repo, config: &Config) -> Result<Vec<DeclaredCommand>> {
    let root = &repo.main;
    let written = WORKFLOWS.own(root).into_iter().flat_map(|name| library::definition(root, &name));
    let kept = store.active_runs()?.into_iter().map(|run| run.definition);
    let definitions: Vec<_> = written.chain(kept).collect();
    let mut commands: Vec<DeclaredCommand> = Vec::new();
    for Definition { name, workflow, .. } in definitions.iter().flat_map(Definition::workflows) {
        let lines = workflow.gates().filter_map(Gate::command);
        for line in lines.filter_map(|line| library::command(root, config, line)) {
            let is_configured = config.workflows.test() == Some(&line);
            if !is_configured && commands.iter().all(|known| known.line != line) {
                commands.push(DeclaredCommand { source: format!("workflow {name}"), line });
            }
        }
    }
    Ok(commands)
}
