//! Takes one run from phase to phase.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail, ensure};

use super::agent::{self, AgentStop};
use super::finishing::{self, AttemptEnd};
use super::orders::Orders;
use super::summary::TaskOutcome;
use crate::core::sessions::actor::Actor;
use crate::features::attention::launch;
use crate::features::lanes::{lookup, remove};
use crate::features::runs::{attempts, gates, ownership, start};
use crate::model::attempt::{Attempt, Halt, Phase, Shift};
use crate::model::ids::RunId;
use crate::model::lane::Checkout;
use crate::model::prompt::Voice;
use crate::model::quote;
use crate::model::request::{Request, RequestState};
use crate::model::run::{Run, RunState};
use crate::model::session::Runtime;
use crate::model::text::{count, cut, headline, quoted, some_of};
use crate::model::time::brief;
use crate::os::process;
use crate::repo::merged;
use crate::runtimes::{self, unattended};
use crate::service::project::Project;
use crate::service::sessions;

/// In characters, so that it fits one argument however many bytes each takes.
const PROMPT_LIMIT: usize = 24_000;
const HOW_TO_END: &str = "Nobody is watching this chat. When the work is done, end your turn: \
    Signalbox then tries the gates, commits what is left and lands the lane.";
const INHERITED: &str = "An earlier agent's work is in this lane: see `git status` and `git log`.";

pub struct Shepherd<'a> {
    pub project: &'a Project,
    pub orders: Orders,
    /// For a stage that names none.
    pub runtime: Runtime,
    pub id: RunId,
    pub say: &'a dyn Fn(&str),
}

impl Shepherd<'_> {
    /// Returns once the run can go no further for now. An error is why it needs the operator.
    pub fn see_through(&self) -> Result<(TaskOutcome, String)> {
        let store = &self.project.store;
        loop {
            let run = &ownership::find(store, self.id)?;
            let Some(attempt) = &run.progress.attempt else {
                return Ok((TaskOutcome::Withdrawn, "the operator has taken it".to_owned()));
            };
            let verdict = match &attempt.phase {
                Phase::Working(shift) => {
                    self.watch(run, attempt, *shift)?;
                    continue;
                }
                _ if run.state == RunState::Cancelled => {
                    attempts::close(store, self.id, "its agent has stopped")?;
                    return Ok((TaskOutcome::Withdrawn, "it was cancelled".to_owned()));
                }
                Phase::Due | Phase::Starting { .. } => {
                    self.start(run, attempt)?;
                    continue;
                }
                Phase::Paused(halt) => return Ok((TaskOutcome::Paused, halt.why.clone())),
                Phase::Failed(halt) => return Ok((TaskOutcome::Failed, halt.why.clone())),
                Phase::Finishing => finishing::finish(self.project, run, None, self.say),
                Phase::Asking(id) => match store.request(*id)? {
                    Some(Request { state: RequestState::Open, summary, .. }) => {
                        let what = format!("request {id} needs you: {summary}");
                        return Ok((TaskOutcome::Waiting, what));
                    }
                    Some(Request { state: RequestState::Rejected, answer, .. }) => {
                        ensure!(!answer.trim().is_empty(), "you rejected request {id}");
                        Ok(AttemptEnd::SentBack(format!(
                            "the operator said no:\n{}",
                            quoted(&answer)
                        )))
                    }
                    _ => finishing::finish(self.project, run, Some(*id), self.say),
                },
            };
            end_session(self.project, run)?;
            let now = ownership::find(store, self.id)?;
            let is_withdrawn = now.state == RunState::Cancelled || now.phase() != run.phase();
            if is_withdrawn && !matches!(verdict, Ok(AttemptEnd::Landed(_))) {
                continue;
            }
            match verdict? {
                AttemptEnd::Landed(words) => {
                    attempts::close(store, self.id, &words)?;
                    return Ok((TaskOutcome::Landed, words));
                }
                AttemptEnd::Overtaken => self.enter(run, "lands again", Phase::Finishing)?,
                AttemptEnd::Asked(id) => self.enter(run, "asks the operator", Phase::Asking(id))?,
                AttemptEnd::SentBack(evidence) => self.set_back(run, evidence, true)?,
                AttemptEnd::NextStage => attempts::step(store, run, "needs an agent", |it, _| {
                    (it.phase, it.setbacks, it.news, it.resumes) = (Phase::Due, 0, None, false);
                })?,
            }
        }
    }

    fn start(&self, run: &Run, attempt: &Attempt) -> Result<()> {
        let Project { store, repo, config, .. } = self.project;
        // No agent could mend this.
        gates::require_runnable(store, repo, config, run)?;
        let run = &self.with_lane(run)?;
        if matches!(run.phase(), Some(Phase::Working(_)) | None) {
            return Ok(());
        }
        if !run.needs_agent() {
            return self.enter(run, "has its tickets done", Phase::Finishing);
        }
        let lane = lane_of(run)?;
        let runtime = run.runtime().unwrap_or(self.runtime);
        if let Err(error) = self.orders.require_usable(repo, runtime, lane) {
            return self.pause(run, runtime, &format!("{error:#}"));
        }
        let resumed = run.owner.filter(|_| attempt.resumes && attempt.runtime == runtime);
        let chat =
            resumed.map(|it| store.conversation_by_id(it.head())).transpose()?.map(|it| it.key);
        let found = self.work_in(lane)?;
        let prompt = prompt(run, attempt, chat.is_some(), found != run.progress.prepared);
        let headless = runtimes::headless(runtime).filter(|_| self.orders.headless);
        let arguments = match &headless {
            Some(headless) => headless.arguments(chat.as_deref(), &prompt),
            None => {
                let own = unattended::by_itself(runtime).iter().map(|word| (*word).to_owned());
                own.chain(launch::check(runtime, None)?.arguments(chat.as_deref(), Some(&prompt)))
                    .collect()
            }
        };
        store.write(|tx| tx.expect_prompt(None, Voice::Task, &prompt))?;
        let headless = headless.is_some();
        let mut ordered = None;
        attempts::step(store, run, &format!("starting {runtime}"), |it, key| {
            it.runtime = runtime;
            it.resumes = chat.is_some();
            it.found = found;
            it.denial = None;
            it.phase = Phase::Starting { key, arguments, headless };
            ordered = Some(key);
        })?;
        let Some(key) = ordered else { return Ok(()) };
        agent::start(self.project, self.id, key, lane, headless)?;
        (self.say)(&format!("{runtime} is at work on \"{}\"", headline(&run.title)));
        Ok(())
    }

    fn with_lane(&self, run: &Run) -> Result<Run> {
        let Project { store, repo, config, .. } = self.project;
        if run.progress.lane.as_ref().is_some_and(|lane| lane.exists()) {
            return Ok(run.clone());
        }
        let operator = Actor::operator(store)?;
        // A dispatcher was killed while preparing it, or its folder has been deleted.
        let begun = run.progress.attempt.as_ref().and_then(|it| it.lane_name.as_deref());
        let is_its =
            |it: &Checkout| begun == Some(&it.name) || run.progress.lane.as_ref() == Some(&it.root);
        for remains in repo.checkouts().into_iter().filter(is_its) {
            remove::take_away(store, repo, &config.lanes, &operator, &remains)?;
        }
        let name = start::free_lane_name(repo, run)?;
        attempts::step(store, run, "needs a lane", |it, _| it.lane_name = Some(name))?;
        let progress = &mut |line: &str| (self.say)(line);
        start::settle_in(store, repo, config, &operator, run, self.orders.wire, progress)
    }

    fn work_in(&self, lane: &Path) -> Result<Option<String>> {
        let Project { repo, config, .. } = self.project;
        Ok(merged::sum_up(repo, lane, &lookup::base(repo, &config.lanes)?)?)
    }

    fn watch(&self, run: &Run, attempt: &Attempt, shift: Shift) -> Result<()> {
        let Project { store, repo, config, .. } = self.project;
        let runtime = attempt.runtime;
        let stop = agent::watch(self.project, self.id, shift, self.say)?;
        ownership::end_agent(run);
        let now = ownership::find(store, self.id)?;
        end_session(self.project, &now)?;
        self.report_leftovers(run, runtime, shift)?;
        let log = quote::path(agent::log_path(repo, self.id, shift.key));
        let log = if shift.headless { format!(" Its output is in {log}") } else { String::new() };
        match stop {
            AgentStop::Finished | AgentStop::Withdrawn => {
                self.enter(run, "its agent stopped", Phase::Finishing)
            }
            AgentStop::Died => {
                self.set_back(run, format!("its agent stopped halfway.{log}"), false)
            }
            AgentStop::TimedOut => {
                let limit = brief(config.workflows.attempt_timeout);
                self.set_back(run, format!("its agent was stopped after {limit}.{log}"), false)
            }
            AgentStop::Outage(why) => self.pause(run, runtime, why),
            // It may have died before its first hook, and has left nothing that could land.
            AgentStop::Unheard if self.work_in(lane_of(run)?)? == attempt.found => {
                let news = format!("no hook reported its agent; see `signalbox doctor`.{log}");
                self.set_back(run, news, false)
            }
            AgentStop::Unheard => {
                bail!(
                    "no hook reported its agent, so it does not land; see `signalbox doctor`.{log}"
                )
            }
        }
    }

    /// Says what the agent was denied, and what it left running.
    fn report_leftovers(&self, run: &Run, runtime: Runtime, shift: Shift) -> Result<()> {
        let Project { store, repo, .. } = self.project;
        let denied = unattended::denials(runtime, &agent::output(repo, self.id, shift.key));
        if let Some(client) = runtimes::headless(runtime).filter(|_| !denied.is_empty()) {
            let denial =
                format!("{runtime} was denied {}; see {}", some_of(denied, 5), client.permissions);
            (self.say)(&denial);
            attempts::step(store, run, &denial, |it, _| it.denial = Some(denial.clone()))?;
        }
        let mut strays = process::working_in(lane_of(run)?);
        // These are the forecast's.
        strays.retain(|(name, _)| !matches!(name.as_str(), "git" | "signalbox"));
        if !strays.is_empty() {
            let strays = strays.iter().map(|(name, pid)| format!("{name} (pid {pid})"));
            let news = format!("still running in its lane: {}", some_of(strays, 5));
            (self.say)(&news);
            attempts::step(store, run, &news, |_, _| {})?;
        }
        Ok(())
    }

    /// Spends an attempt. The next goes to the same chat if it `resumes`, and else to a new one.
    fn set_back(&self, run: &Run, news: String, resumes: bool) -> Result<()> {
        let spent = run.progress.attempt.as_ref().map_or(0, |it| it.setbacks) + 1;
        if spent >= self.project.config.workflows.attempts {
            bail!("after {}, {news}", count(spent as usize, "attempt"));
        }
        let what = format!("trying again: {news}");
        (self.say)(&headline(&what));
        attempts::step(&self.project.store, run, &what, |it, _| {
            (it.phase, it.setbacks, it.news, it.resumes) = (Phase::Due, spent, Some(news), resumes);
        })
    }

    fn pause(&self, run: &Run, runtime: Runtime, why: &str) -> Result<()> {
        let title = runtimes::profile(runtime).title;
        let why =
            format!("{title} is given no task until `signalbox dispatch` is run again: {why}");
        attempts::step(&self.project.store, run, "paused", |it, _| {
            (it.runtime, it.phase) = (runtime, Phase::Paused(Halt::now(why)));
        })
    }

    fn enter(&self, run: &Run, what: &str, phase: Phase) -> Result<()> {
        attempts::step(&self.project.store, run, what, |it, _| it.phase = phase)
    }
}

/// Leaves a run, with its lane as it is, for the operator.
pub fn give_up(project: &Project, run: &Run, why: String) -> Result<(TaskOutcome, String)> {
    ownership::end_agent(run);
    end_session(project, run)?;
    let why = match run.progress.attempt.as_ref().and_then(|it| it.denial.as_ref()) {
        Some(denial) => format!("{denial}: {why}"),
        None => why,
    };
    let halt = Halt::now(&why);
    attempts::step(&project.store, run, &format!("needs you: {why}"), |it, _| {
        it.phase = Phase::Failed(halt);
    })?;
    Ok((TaskOutcome::Failed, why))
}

/// A client that is ended from outside may fire no hook.
fn end_session(project: &Project, run: &Run) -> Result<()> {
    let agent = run.owner.filter(|_| run.is_dispatched());
    agent.map_or(Ok(()), |agent| sessions::end(project, agent))
}

fn lane_of(run: &Run) -> Result<&Path> {
    run.progress.lane.as_deref().ok_or_eyre("it has no lane")
}

fn prompt(run: &Run, attempt: &Attempt, resumes: bool, has_work: bool) -> String {
    let news = attempt.news.as_ref().map(|news| format!("The last attempt did not land: {news}"));
    let inherited = (has_work && !resumes).then(|| INHERITED.to_owned());
    let briefing = (!resumes).then(|| cut(&run.briefing(), PROMPT_LIMIT * 3 / 4));
    let news = news.map(|news| cut(&news, PROMPT_LIMIT / 4));
    let parts = [briefing, inherited, news, Some(HOW_TO_END.to_owned())];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}
