//! A tool call before it runs: its verdict, and the wait for the operator that may turn it.

use std::path::PathBuf;
use std::time::Duration;

use color_eyre::Result;

use super::hearing::{self, Hearing};
use super::project::Project;
use super::{judge, worker};
use crate::config::Config;
use crate::core::claims::tenure;
use crate::core::guard::plan::Plan;
use crate::core::guard::planner::Planner;
use crate::core::guard::verdict::{self, JudgedAction, Refused, Versions};
use crate::core::guard::{reserve, shell};
use crate::core::history::survey::Survey;
use crate::core::sessions::life::Sign;
use crate::core::sessions::{duplicates, presence};
use crate::features::gate::checkpoints;
use crate::model::event::EventKind;
use crate::model::hook::{Call, HookAction, HookEvent, Reply};
use crate::model::ids::RequestId;
use crate::model::request::RequestState;
use crate::model::session::Session;
use crate::model::shell::ParsedCommand;
use crate::model::text::{headline, some_of};
use crate::model::time::Time;
use crate::repo::Repo;
use crate::runtimes;
use crate::sentinel::refusal::Refusal;
use crate::store::Tx;

const POLL: Duration = Duration::from_millis(25);

/// `reading` is what the call's command would do, if it is a shell's.
pub fn before(
    project: &Project,
    sign: &Sign<'_>,
    call: &Call,
    reading: &ParsedCommand,
) -> Result<Reply> {
    // Planning a command compares the checkout, which a call that is allowed already has had done.
    if (reading.may_write || matches!(call.action, HookAction::Opaque))
        && duplicates::earlier(&project.store, sign.actor, sign.event)?
            .is_some_and(|it| it.refusal.is_none())
    {
        return Ok(Reply::Neutral);
    }
    let patience = project
        .config
        .sentinel
        .wait_for_operator
        .min(runtimes::profile(sign.event.runtime).patience);
    let deadline = Time::now() + patience;
    let line = describe(&project.repo, sign.event, call);
    loop {
        let plan = || plan(project, sign, call, reading);
        let decide = |tx: &Tx<'_>, hearing: &Hearing, versions: &Versions| {
            decide(tx, &project.config, sign, &line, hearing, versions)
        };
        let refused = match judge::hear(project, sign.actor, plan, decide) {
            Ok(None) => return Ok(Reply::Neutral),
            Ok(Some(refused)) => refused,
            // Any other error lets the call through, and one that is only unjudged must not be.
            Err(error) => return Ok(Reply::Refuse(error.downcast::<Refusal>()?.to_string())),
        };
        if !refused.request.map_or(Ok(false), |id| wait_for_operator(project, id, deadline))? {
            return Ok(Reply::Refuse(refused.words));
        }
    }
}

fn plan(project: &Project, sign: &Sign<'_>, call: &Call, reading: &ParsedCommand) -> Result<Plan> {
    let mut planner = Planner::new(&project.store, &project.repo);
    match &call.action {
        HookAction::Shell(_) => shell::plan(&mut planner, sign.actor, sign.event, reading)?,
        action => planner.tool(action, sign.event.start_dir().unwrap_or(&project.repo.here))?,
    }
    let plan = planner.finish();
    if plan.surveys.values().any(Survey::missed_the_worker) {
        worker::summon(&project.repo);
    }
    tracing::debug!(effects = plan.effects.len(), plan.may_write, watches = ?plan.purpose.watches, "planned");
    Ok(plan)
}

/// `None` if the call may go ahead.
fn decide(
    tx: &Tx<'_>,
    config: &Config,
    sign: &Sign<'_>,
    line: &str,
    hearing: &Hearing,
    versions: &Versions,
) -> Result<Option<Refused>> {
    let Sign { actor, event, .. } = *sign;
    let Hearing { plan, gathered, tests } = hearing;
    let earlier = duplicates::earlier(tx, actor, event)?;
    if earlier.as_ref().is_some_and(|earlier| earlier.refusal.is_none()) {
        return Ok(None);
    }
    let is_duplicate = earlier.is_some();
    let verdict = verdict::reach(tx, &config.rules, actor.id(), &gathered.facts, is_duplicate)?;
    let Some(ruling) = verdict.refusal() else {
        let seq = tenure::observe(tx, sign, EventKind::Tool, line)?;
        let attempt = JudgedAction { actor, line, seq, versions };
        hearing::allow(tx, &attempt, &verdict, tests)?;
        reserve::reserve(tx, &attempt, event, plan, gathered)?;
        if !plan.reads.is_empty() {
            checkpoints::after_read(tx, actor.id(), config.gate.read_budget)?;
        }
        duplicates::note(tx, event, None)?;
        return Ok(None);
    };
    let seq = match is_duplicate {
        true => tx.last_seq()?,
        false => {
            tenure::observe(tx, sign, EventKind::Refused, &format!("{line}: {}", ruling.cause))?
        }
    };
    let attempt = JudgedAction { actor, line, seq, versions };
    let refused = hearing::refuse(tx, gathered.facts.case, &attempt, &verdict, ruling, tests)?;
    if !is_duplicate {
        duplicates::note(tx, event, Some(&refused.words))?;
        // No post-tool event need follow a refusal, and it has no tool running.
        tx.save_session(&Session { tool: None, ..tx.session(actor.id())? })?;
    }
    Ok(Some(refused))
}

/// True once the request is settled; false if nobody is there to settle it in time.
fn wait_for_operator(project: &Project, id: RequestId, deadline: Time) -> Result<bool> {
    while let Some(request) = project.store.request(id)? {
        // Only a new request is waited for: an agent that keeps trying must not stall on each try.
        let deadline = deadline.min(request.opened_at + project.config.sentinel.wait_for_operator);
        if Time::now() >= deadline {
            break;
        }
        if request.state != RequestState::Open {
            return Ok(true);
        }
        if !presence::operator_is_present(&project.repo) {
            break;
        }
        std::thread::sleep(POLL);
    }
    Ok(false)
}

/// The call in a line that is fit for the log.
pub fn describe(repo: &Repo, event: &HookEvent, call: &Call) -> String {
    let short = |path: &PathBuf| {
        let mut roots = [&repo.here].into_iter().chain(event.start_dir());
        roots.find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path).display().to_string()
    };
    let object = match &call.action {
        HookAction::Edit(edits) => some_of(edits.iter().map(|edit| short(&edit.path)), 3),
        HookAction::Read(path) => short(path),
        HookAction::Shell(text) | HookAction::Task(text) => headline(text),
        HookAction::Mcp(_) | HookAction::Opaque | HookAction::Other => String::new(),
    };
    format!("{} {object}", headline(&call.tool)).trim_end().to_owned()
}
