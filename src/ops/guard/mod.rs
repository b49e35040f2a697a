//! Judges a tool call before it runs.
//!
//! Facts that need git or a parser are gathered outside the transaction. The transaction checks
//! that no rival has come since, and then judges and reserves in one step.

mod commit;
pub(super) mod delivery;
pub(super) mod disarm;
mod folders;
mod plan;
mod selection;
mod shell;
mod stakes;
mod tree;
pub(super) mod verdict;
pub(super) mod write;

use std::time::Duration;

use color_eyre::Result;

use self::plan::Plan;
use super::gate::checkpoints;
use super::hook::describe_call;
use super::{Actor, Project, presence, sessions, settle};
use crate::model::change::Reservation;
use crate::model::event::EventKind;
use crate::model::hook::{Call, HookEvent, Reply};
use crate::model::ids::{RequestId, Seq};
use crate::model::request::RequestState;
use crate::model::shell::Reading;
use crate::model::time::Time;
use crate::runtimes;
use crate::sentinel::Finding;
use crate::store::Setting;
use crate::store::calls::OpenCall;

/// After losing this many races, the facts are gathered inside the transaction.
const OPTIMISTIC_TRIES: usize = 3;
const POLL: Duration = Duration::from_millis(25);

/// One call, and who makes it.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    project: &'a Project,
    actor: &'a Actor,
    event: &'a HookEvent,
    call: &'a Call,
    reading: &'a Reading,
}

enum Verdict {
    Allow,
    Refuse { reason: String, request: Option<RequestId> },
}

pub fn before_tool(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
    call: &Call,
    reading: &Reading,
) -> Result<Reply> {
    let attempt = Attempt { project, actor, event, call, reading };
    let deadline = Time::now()
        + project.config.sentinel.wait_for_operator.min(runtimes::profile(event.runtime).patience);
    loop {
        match attempt.judge()? {
            Verdict::Allow => return Ok(Reply::Neutral),
            Verdict::Refuse { request: Some(request), .. }
                if wait_for_operator(project, request, deadline)? => {}
            Verdict::Refuse { reason, .. } => return Ok(Reply::Refuse(reason)),
        }
    }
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

impl Attempt<'_> {
    fn judge(self) -> Result<Verdict> {
        for _ in 0..OPTIMISTIC_TRIES {
            let plan = Plan::gather(self)?;
            if self.outlived_rivals(&plan.findings)? {
                continue;
            }
            let decide = || plan.is_current(self)?.then(|| self.decide(&plan)).transpose();
            if let Some(verdict) = self.project.write(decide)? {
                return Ok(verdict);
            }
        }
        self.project.write(|| self.decide(&Plan::gather(self)?))
    }

    /// Ends any session in the way whose process has died. True if one had.
    fn outlived_rivals(self, findings: &[Finding]) -> Result<bool> {
        for met in findings.iter().filter(|it| it.stance.refuses()).filter_map(|it| it.met.as_ref())
        {
            if sessions::end_if_gone(self.project, &self.project.store.session(met.peer)?)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn decide(self, plan: &Plan) -> Result<Verdict> {
        let Self { project, actor, event, call, .. } = self;
        let earlier = delivery::earlier(project, actor, event)?;
        if earlier.as_ref().is_some_and(|earlier| earlier.refusal.is_none()) {
            return Ok(Verdict::Allow);
        }
        let is_duplicate = earlier.is_some();
        let findings = verdict::weigh(project, actor, plan.findings.clone(), is_duplicate)?;
        let mut action = verdict::Action {
            line: describe_call(project, event, call),
            seq: Seq(0),
            intents: &plan.intents,
        };
        let Some(first) = findings.first().filter(|finding| finding.stance.refuses()) else {
            action.seq = sessions::observe(project, actor, event, EventKind::Tool, &action.line)?;
            verdict::allow(project, actor, &findings, &action)?;
            plan.docket.allow(project, actor)?;
            self.reserve(plan, &action)?;
            delivery::note(project, event, None)?;
            return Ok(Verdict::Allow);
        };
        action.seq = match is_duplicate {
            true => project.store.last_seq()?,
            false => sessions::observe(
                project,
                actor,
                event,
                EventKind::Refused,
                &format!("{}: {}", action.line, first.cause),
            )?,
        };
        let (reason, request) = plan.docket.refuse(project, actor, &findings, &action)?;
        if !is_duplicate {
            delivery::note(project, event, Some(&reason))?;
            // No post-tool event need follow a refusal, and it has no tool running.
            let session = project.store.session(actor.id())?;
            project
                .store
                .save_session(&crate::model::session::Session { tool: None, ..session })?;
        }
        Ok(Verdict::Refuse { reason, request })
    }

    fn reserve(self, plan: &Plan, action: &verdict::Action<'_>) -> Result<()> {
        let (store, seq, conversation) =
            (&self.project.store, action.seq, self.actor.conversation.id);
        for place in &plan.reads {
            store.note_read(conversation, place, seq)?;
            checkpoints::after_read(self.project, self.actor)?;
        }
        if let Some(dir) = &plan.shell_dir {
            store.set_shell_dir(conversation, dir)?;
        }
        if !plan.at_stake.is_empty() {
            let files = plan
                .at_stake
                .iter()
                .map(|(place, content)| Ok((place.clone(), store.keep(content.as_ref())?)));
            store.add_snapshot(
                conversation,
                &format!("before {}", action.line),
                &files.collect::<Result<Vec<_>>>()?,
            )?;
        }
        for (checkout, survey) in &plan.surveys {
            survey.keep(self.project, checkout)?;
            store.set(Setting::Baseline(seq, checkout), &survey.baseline)?;
        }
        let (call, session) = (self.event.fingerprint, self.actor.id());
        for intent in &plan.intents {
            let (before, after) = intent.versions(self.project)?;
            let (place, appends) = (intent.place.clone(), intent.appends());
            store.reserve(&Reservation {
                call,
                seq,
                conversation,
                session,
                place,
                before,
                after,
                appends,
            })?;
        }
        if settle::has_an_end(self.call) {
            let (id, input, purpose) =
                (self.call.id.clone(), self.call.input, plan.purpose.clone());
            store.open_call(&OpenCall {
                fingerprint: call,
                conversation,
                session,
                at: Time::now(),
                seq,
                id,
                input,
                purpose,
            })?;
        }
        Ok(())
    }
}
