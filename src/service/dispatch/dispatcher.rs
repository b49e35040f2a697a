//! Fills the free slots, until no run can go on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use color_eyre::Result;
use color_eyre::eyre::eyre;

use super::control;
use super::orders::{Orders, caveat};
use super::shepherd::{self, Shepherd};
use super::summary::{Ending, Summary, TaskOutcome};
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::presence;
use crate::features::runs::readiness::{Readiness, Traffic};
use crate::features::runs::{attempts, ownership};
use crate::model::attempt::{Attempt, Phase};
use crate::model::ids::RunId;
use crate::model::run::Run;
use crate::model::session::Runtime;
use crate::os::files;
use crate::sentinel::refusal::Refusal;
use crate::service::project::Project;
use crate::service::runs;

/// How often it looks for new tasks and for approvals. A slot that comes free is filled at once.
const TICK: Duration = Duration::from_millis(500);

enum Message {
    Progress(String),
    Ended(RunId, Result<(TaskOutcome, String)>),
    Interrupt,
}

/// Has a dispatcher start nothing more, and return.
pub struct Interrupter(Sender<Message>);

impl Interrupter {
    pub fn interrupt(&self) {
        self.0.send(Message::Interrupt).ok();
    }
}

pub struct Dispatcher<'a> {
    project: &'a Project,
    orders: Orders,
    runtime: Runtime,
    busy: BTreeSet<RunId>,
    paused: BTreeSet<Runtime>,
    endings: BTreeMap<RunId, (TaskOutcome, String)>,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    _lock: File,
}

impl<'a> Dispatcher<'a> {
    /// A repository has one at a time.
    pub fn new(project: &'a Project, actor: &Actor, orders: Orders) -> Result<Self> {
        let runtime = orders.prepare(project, actor)?;
        let lock = files::lock_file(&project.repo.state_dir().join("dispatch.lock"))?;
        lock.try_lock().map_err(|_| Refusal::Dispatching)?;
        let (sender, messages) = channel();
        let (busy, paused, endings) = Default::default();
        Ok(Self { project, orders, runtime, busy, paused, endings, sender, messages, _lock: lock })
    }

    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.sender.clone())
    }

    pub fn run(mut self, progress: &mut dyn FnMut(&str)) -> Result<Summary> {
        control::come_on(self.project)?;
        caveat(&self.project.config).into_iter().for_each(&mut *progress);
        loop {
            self.fill()?;
            if self.busy.is_empty() && !self.expects_an_answer()? {
                control::go_off(&self.project.store)?;
                return self.summary(false);
            }
            let next_look = Instant::now() + TICK;
            while let Some(left) = next_look.checked_duration_since(Instant::now())
                && let Ok(message) = self.messages.recv_timeout(left)
            {
                match message {
                    Message::Progress(line) => progress(&line),
                    Message::Interrupt => return self.summary(true),
                    Message::Ended(id, ending) => {
                        self.note(id, ending, progress)?;
                        break;
                    }
                }
            }
        }
    }

    /// With the control room open, a request is about to be answered, and the queue can then go on.
    fn expects_an_answer(&self) -> Result<bool> {
        let Project { store, repo, .. } = self.project;
        let is_asking = |run: &Run| matches!(run.phase(), Some(Phase::Asking(_)));
        Ok(presence::operator_is_present(repo) && store.runs_under_way()?.iter().any(is_asking))
    }

    fn fill(&mut self) -> Result<()> {
        let Project { store, repo, .. } = self.project;
        runs::catch_up(self.project)?;
        for run in store.runs_under_way()?.iter().filter(|run| run.is_dispatched()) {
            let can_go_on = match run.phase() {
                Some(Phase::Asking(request)) if queue::open(store, *request).is_ok() => false,
                // An earlier dispatcher's agent is at work, whether or not there is room for it.
                Some(Phase::Working(_)) => true,
                _ => self.busy.len() < self.orders.max,
            };
            if can_go_on && !self.busy.contains(&run.id) {
                self.see_through(run.id)?;
            }
        }
        while self.busy.len() < self.orders.max {
            let client = |run: &Run| {
                let runtime = run.runtime().unwrap_or(self.runtime);
                (!self.paused.contains(&runtime) && !self.busy.contains(&run.id)).then_some(runtime)
            };
            let Some(run) = attempts::begin(store, repo.case(), client)? else { break };
            self.see_through(run.id)?;
        }
        Ok(())
    }

    fn see_through(&mut self, id: RunId) -> Result<()> {
        let (repo, sender) = (self.project.repo.clone(), self.sender.clone());
        let (orders, runtime) = (self.orders, self.runtime);
        std::thread::Builder::new().spawn(move || {
            let say =
                |line: &str| drop(sender.send(Message::Progress(format!("Run {id}: {line}"))));
            let work = || {
                let project = &Project::open(repo)?;
                Shepherd { project, orders, runtime, id, say: &say }.see_through()
            };
            // A thread that said nothing would keep its slot for ever.
            let ending = catch_unwind(AssertUnwindSafe(work));
            let ending = ending.unwrap_or_else(|_| Err(eyre!("Signalbox met a fault of its own")));
            sender.send(Message::Ended(id, ending)).ok();
        })?;
        self.busy.insert(id);
        Ok(())
    }

    /// A failure is put on record here, so that one which Ctrl-C caused never is.
    fn note(
        &mut self,
        id: RunId,
        ending: Result<(TaskOutcome, String)>,
        progress: &mut dyn FnMut(&str),
    ) -> Result<()> {
        self.busy.remove(&id);
        let run = ownership::find(&self.project.store, id)?;
        let (outcome, detail) = match ending {
            Ok(ending) => ending,
            Err(error) => shepherd::give_up(self.project, &run, format!("{error:#}"))?,
        };
        if outcome == TaskOutcome::Paused {
            self.paused.extend(run.progress.attempt.map(|attempt| attempt.runtime));
        }
        progress(&format!("Run {id}: {outcome}: {detail}"));
        self.endings.insert(id, (outcome, detail));
        Ok(())
    }

    fn summary(mut self, interrupted: bool) -> Result<Summary> {
        let Project { store, repo, .. } = self.project;
        let traffic = Traffic::read(store, repo.case(), None)?;
        for run in [store.active_runs()?, store.runs_under_way()?].concat() {
            if self.busy.contains(&run.id) {
                let agent = match run.progress.attempt {
                    Some(Attempt { runtime, phase: Phase::Working(shift), .. }) => {
                        format!("{runtime} (pid {}) works on; ", shift.process.pid)
                    }
                    _ => String::new(),
                };
                let detail = format!("{agent}`signalbox dispatch` takes it up");
                self.endings.insert(run.id, (TaskOutcome::Running, detail));
                continue;
            }
            let left = match (run.failure(), traffic.standing(&run)?) {
                (Some(halt), _) => (TaskOutcome::Failed, halt.why.clone()),
                (_, Readiness::Waiting(sentence)) => (TaskOutcome::Waiting, sentence),
                (_, Readiness::Ready) => (TaskOutcome::Waiting, "It was not started.".to_owned()),
                (_, Readiness::NotQueued) => continue,
            };
            self.endings.entry(run.id).or_insert(left);
        }
        let ending = |(id, (outcome, detail))| {
            Ok(Ending { id, title: ownership::find(store, id)?.title, outcome, detail })
        };
        Ok(Summary {
            runs: self.endings.into_iter().map(ending).collect::<Result<_>>()?,
            interrupted,
        })
    }
}
