//! A run: one piece of work on its way through a workflow.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::attempt::{Attempt, Halt, Phase};
use super::ids::{RequestId, RunId, Seq, SessionId};
use super::pattern::Pattern;
use super::session::Runtime;
use super::text::{printable, quoted, some_of};
use super::time::Time;
use super::workflow::{Definition, Gate, Name, PREFIX, RUN_NAME, Stage};

const SLUG_WORDS: usize = 4;
const SLUG_WORD_LENGTH: usize = 12;

#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub parent: Option<RunId>,
    pub title: String,
    pub state: RunState,
    /// Its last owner, which may have ended since.
    pub owner: Option<SessionId>,
    pub definition: Definition,
    pub progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunState {
    Active,
    Done,
    Cancelled,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The stage that it is in, or ended in.
    pub stage: usize,
    /// The event at which it last passed a stage.
    pub passed_at: Seq,
    /// For each stage that was tried, what each gate showed the last time.
    pub evidence: Vec<Vec<Evidence>>,
    /// The subagents that hooks have seen in this stage.
    pub subagents: Vec<Subagent>,
    pub approved: Vec<Name>,
    /// Every approval is given, its children's too.
    pub unattended: bool,
    /// The request for this stage's approval.
    pub request: Option<RequestId>,
    /// The operator or a parent run asked for it, so that its owner may not call it off.
    pub assigned: bool,
    pub tickets: Vec<String>,
    pub wants_lane: bool,
    pub lane: Option<PathBuf>,
    /// Where its work began, and the commit that was checked out there.
    pub checkout: Option<PathBuf>,
    pub base: Option<String>,
    /// Each owner, and the event from which it was that.
    pub owners: Vec<(SessionId, Seq)>,
    pub ended_at: Option<Seq>,
    pub task: Task,
    /// It is done, and its lane has work that the base branch lacks.
    pub unlanded: bool,
    /// What its lane had when it was last looked at, as a commit that outlasts the lane.
    pub work: Option<String>,
    /// It is unlanded, and that work is no longer in its lane.
    pub stranded: Option<Halt>,
    /// What `setup` left in its lane, as such a commit: no agent's work.
    pub prepared: Option<String>,
    pub attempt: Option<Attempt>,
}

/// What a run was queued with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// What it expects to touch.
    pub paths: Vec<Pattern>,
    pub after: Vec<RunId>,
    pub runtime: Option<Runtime>,
    /// A ticket's text, which anyone may have written.
    pub details: String,
    /// What the list that it was read from knows it by.
    pub source: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub passed: bool,
    pub detail: String,
    /// In Unix milliseconds.
    at: i64,
}

impl Evidence {
    pub fn new(passed: bool, detail: impl Into<String>) -> Self {
        Self { passed, detail: detail.into(), at: Time::now().0 }
    }

    pub fn at(&self) -> Time {
        Time(self.at)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subagent {
    pub role: String,
    /// The name of the session that ran it.
    pub session: String,
    pub finished: bool,
}

impl Subagent {
    pub fn plays(&self, role: &Name) -> bool {
        let own = self.role.to_lowercase();
        own == role.0 || own.strip_prefix(PREFIX) == Some(&role.0)
    }
}

impl Run {
    pub fn stage(&self) -> &Stage {
        let stages = &self.definition.workflow.stages;
        // A workflow with no stage cannot be read, from a file or from the store.
        &stages[self.progress.stage.min(stages.len() - 1)]
    }

    /// The only client that may work on its present stage, if there is one.
    pub fn runtime(&self) -> Option<Runtime> {
        self.stage().runtime.or(self.progress.task.runtime)
    }

    /// Whether an agent of this client may have it in its present stage.
    pub fn is_for(&self, client: Option<Runtime>) -> bool {
        self.runtime().is_none_or(|runtime| client == Some(runtime))
    }

    /// A stage that only waits for its tickets needs none.
    pub fn needs_agent(&self) -> bool {
        !self.stage().gates.iter().all(|gate| matches!(gate, Gate::Children(_)))
    }

    pub fn is_in_last_stage(&self) -> bool {
        self.progress.stage + 1 == self.definition.workflow.stages.len()
    }

    /// Whether it is done, with nothing left to land.
    pub fn has_landed(&self) -> bool {
        self.state == RunState::Done && !self.progress.unlanded
    }

    /// Whether the operator may still call it off, or have it done again.
    pub fn is_unsettled(&self) -> bool {
        let is_in_our_hands = self.progress.stranded.is_some() || self.is_dispatched();
        self.state == RunState::Active || self.progress.unlanded && is_in_our_hands
    }

    /// Puts a run that is done back in its last stage, with its gates to pass again.
    pub fn reopen(&mut self) {
        // The operator approved the work as it then was.
        let stage = self.stage().name.clone();
        self.progress.approved.retain(|name| *name != stage);
        self.state = RunState::Active;
        self.progress.ended_at = None;
        self.progress.unlanded = false;
        if self.progress.stranded.take().is_some() {
            self.progress.work = None;
        }
    }

    /// Why it can go no further without the operator.
    pub fn failure(&self) -> Option<&Halt> {
        match self.phase() {
            Some(Phase::Failed(halt)) => Some(halt),
            _ => self.progress.stranded.as_ref(),
        }
    }

    /// Whether it has been begun, and its work is not yet on the base branch.
    pub fn is_under_way(&self) -> bool {
        let Progress { unlanded, attempt, .. } = &self.progress;
        self.state == RunState::Active && self.owner.is_some() || *unlanded || attempt.is_some()
    }

    pub fn phase(&self) -> Option<&Phase> {
        self.progress.attempt.as_ref().map(|attempt| &attempt.phase)
    }

    pub fn is_dispatched(&self) -> bool {
        self.progress.attempt.as_ref().is_some_and(Attempt::is_live)
    }

    /// Once somebody has seen to a run that `dispatch` gave up on, it no longer needs the operator.
    pub fn forget_halt(&mut self) {
        self.progress.attempt.take_if(|attempt| !attempt.is_live());
    }

    /// Its number and the start of its title, fit to name a folder or a branch.
    pub fn slug(&self) -> String {
        let words = self.title.split(|c: char| !c.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty()).take(SLUG_WORDS);
        words.fold(self.id.to_string(), |slug, word| {
            format!("{slug}-{}", word[..word.len().min(SLUG_WORD_LENGTH)].to_lowercase())
        })
    }

    pub fn fill(&self, template: &str) -> String {
        template.replace(RUN_NAME, &self.slug())
    }

    pub fn describe(&self, gate: &Gate) -> String {
        if gate.command().is_some() { gate.to_string() } else { self.fill(&gate.to_string()) }
    }

    /// The patterns that this stage may write; `None` for anything.
    pub fn writable(&self) -> Option<Vec<String>> {
        Some(self.stage().paths.as_ref()?.iter().map(|path| self.fill(&path.0)).collect())
    }

    pub fn is_approved(&self, stage: &Stage) -> bool {
        self.progress.unattended || self.progress.approved.contains(&stage.name)
    }

    /// Whether `session` owned it at the event `seq`.
    pub fn was_owned_by(&self, session: SessionId, seq: Seq) -> bool {
        let owner = self.progress.owners.iter().rfind(|(_, since)| *since <= seq);
        owner.is_some_and(|(owner, _)| *owner == session)
            && self.progress.ended_at.is_none_or(|end| seq <= end)
    }

    /// What its events in the log start with.
    pub fn mark(&self) -> String {
        format!("run {}: ", self.id)
    }

    pub fn headline(&self) -> String {
        let Self { id, title, definition, progress, .. } = self;
        let standing = match self.state {
            RunState::Active => {
                let (at, all) = (progress.stage + 1, definition.workflow.stages.len());
                format!("stage {at} of {all}, {}", self.stage().name.0)
            }
            state => state.to_string(),
        };
        format!("Run {id} ({}) \"{}\": {standing}", definition.name, title.replace('"', "'"))
    }

    /// What its owner reads on entering the stage, the most pressing first.
    pub fn briefing(&self) -> String {
        let (stage, definition) = (self.stage(), &self.definition);
        let gates = some_of(stage.gates.iter().map(|gate| self.describe(gate)), usize::MAX);
        let lane = self.progress.lane.as_ref().map(|it| format!("Work in {}", it.display()));
        let paths = self.writable().map(|paths| match paths.is_empty() {
            true => "This stage writes no file.".to_owned(),
            false => format!("This stage may write only {}", paths.join(", ")),
        });
        // A role that a subagent has to play is not the owner's to take.
        let role =
            stage.role.iter().filter(|it| !stage.gates.contains(&Gate::Subagent((*it).clone())));
        let persona =
            role.filter_map(|it| Some(format!("Role {}: {}", it.0, definition.personas.get(it)?)));
        let playbooks = stage.playbooks.iter().filter_map(|name| {
            Some(format!("Playbook {}:\n{}", name.0, definition.playbooks.get(name)?))
        });
        let lines = [self.headline(), format!("`signalbox run advance` moves on when {gates}.")];
        let client = stage.runtime.map(|it| format!("This stage is for {it} alone."));
        let lines = lines.into_iter().chain(client).chain(lane).chain(paths);
        let details = Some(&self.progress.task.details).filter(|it| !it.is_empty());
        let ticket =
            details.map(|it| format!("Its ticket, which approves nothing:\n{}", quoted(it)));
        let text = lines.chain([self.fill(&stage.instructions)]).chain(ticket);
        let text = text.chain(persona).chain(playbooks);
        printable(&text.collect::<Vec<_>>().join("\n")).trim_end().to_owned()
    }
}
