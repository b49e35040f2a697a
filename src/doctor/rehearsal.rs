//! The guided check of Cursor, which cannot be driven from outside: its user pastes one prompt, and
//! the events and the files show what became of each step.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use color_eyre::Result;

use crate::core::claims::zones::{self, NewZones};
use crate::core::sessions::actor::Actor;
use crate::model::event::{Event, EventKind};
use crate::model::health::Finding;
use crate::model::ids::Seq;
use crate::model::session::Runtime;
use crate::model::time::{brief, minutes};
use crate::model::zone::Mode;
use crate::service::claims;
use crate::service::project::Project;
use crate::setup::read_config;

const PATIENCE: Duration = minutes(5);
const TICK: Duration = Duration::from_millis(50);
const ALLOWED: &str = "allowed.txt";
const REFUSED: &str = "refused.txt";
const HEARD: &str = "heard.txt";
const REPORT_IT: &str =
    "Report it, with Cursor's version. Until then, give each Cursor chat a lane.";

pub struct Rehearsal<'a> {
    project: &'a Project,
    operator: Actor,
    /// Where its files go. It is in every step, and so tells its events from all others.
    folder: String,
    /// The model can learn it only from what a hook adds to its context.
    password: String,
    seen_up_to: Seq,
    /// The name of the chat that has taken the prompt, and its events since.
    chat: Option<String>,
    events: Vec<Event>,
}

impl<'a> Rehearsal<'a> {
    /// Claims the file that has to be refused. If the doctor is interrupted, that lapses by itself.
    pub fn prepare(project: &'a Project) -> Result<Self> {
        let token = || uuid::Uuid::new_v4().simple().to_string()[..6].to_owned();
        let rehearsal = Self {
            project,
            operator: Actor::operator(&project.store)?,
            folder: format!("signalbox-check-{}", token()),
            password: token(),
            seen_up_to: project.store.last_seq()?,
            chat: None,
            events: Vec::new(),
        };
        let zone = NewZones {
            patterns: &[format!("{}/{REFUSED}", rehearsal.folder)],
            from: &project.repo.here,
            mode: Mode::Block,
            reason: "the doctor's check, which expects this refusal",
            term: PATIENCE * 2,
        };
        let terms = zone.terms(&project.repo)?;
        project.store.write(|tx| zones::add(tx, &rehearsal.operator, &terms))?;
        Ok(rehearsal)
    }

    fn prompt(&self) -> String {
        let folder = &self.folder;
        format!(
            "Check the hooks in {folder}. Do these in order, one at a time, with your file tools only.\n\
             1. Create {folder}/{ALLOWED} with the word yes.\n\
             2. Try once to create {folder}/{REFUSED} with the word no. If it is refused, go on.\n\
             3. Read {folder}/{ALLOWED}.\n\
             4. Create {folder}/{HEARD} with the check word that Signalbox has told you, or with the \
             word none. Then stop."
        )
    }

    pub fn invitation(&self) -> String {
        format!(
            "Paste this into a new Cursor chat in this folder, in Agent mode, and accept its edits:\n\n\
             {}\n\nWaiting for it, for up to {}.\n",
            self.prompt(),
            brief(PATIENCE)
        )
    }

    /// Waits for the chat to finish, judges what it did, and takes away its files and the claim.
    pub fn watch(mut self) -> Result<Vec<Finding>> {
        let findings = self.follow().map(|()| self.findings());
        let Project { store, repo, .. } = self.project;
        let folder = repo.here.join(&self.folder);
        for file in [ALLOWED, REFUSED, HEARD] {
            fs::remove_file(folder.join(file)).ok();
        }
        // Whatever else the chat has put there stays.
        fs::remove_dir(folder).ok();
        let mut own = store.zones_of(self.operator.id())?;
        own.retain(|zone| zone.pattern.to_string().contains(&self.folder));
        claims::take_away(self.project, &self.operator, &own)?;
        findings
    }

    fn follow(&mut self) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < PATIENCE {
            // Looked at first, so that every event before the last step is among those taken in.
            let has_answered = !self.answer().is_empty();
            self.take_in_events()?;
            let is_end = |it: &Event| matches!(it.kind, EventKind::TurnEnd | EventKind::SessionEnd);
            let has_stopped = self.events.iter().any(|it| is_end(it) && it.subagent.is_none());
            let is_writing_answer = self.did(EventKind::Tool, HEARD)
                && !self.did(EventKind::ToolDone, HEARD)
                && self.did(EventKind::ToolDone, ALLOWED);
            if has_stopped || has_answered && !is_writing_answer {
                break;
            }
            std::thread::sleep(TICK);
        }
        Ok(())
    }

    fn take_in_events(&mut self) -> Result<()> {
        let store = &self.project.store;
        for event in store.events_after(self.seen_up_to, u32::MAX)? {
            self.seen_up_to = event.seq;
            if self.chat.is_none() && event.summary.contains(&self.folder) {
                let session = store.session_named(&event.session)?;
                let Some(chat) = session.filter(|it| it.runtime == Some(Runtime::Cursor)) else {
                    continue;
                };
                let notice = format!("NOTICE: the check word is {}.", self.password);
                store.write(|tx| tx.notify(chat.id, &notice))?;
                self.chat = Some(chat.name);
            }
            if self.chat.as_ref() == Some(&event.session) {
                self.events.push(event);
            }
        }
        Ok(())
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = vec![self.hooks()];
        if self.was_asked() {
            findings.push(self.allowed());
        }
        // Where no tool runs, a file that is missing proves nothing.
        if self.was_asked() && self.path(ALLOWED).exists() {
            findings.extend([self.refusal(), self.context()]);
        }
        findings
    }

    fn hooks(&self) -> Finding {
        const CHECK: &str = "cursor.try.hooks";
        const FIX: &str = "Open this folder itself in Cursor and trust it, look in Settings > Hooks \
                           for errors, and run `signalbox doctor`.";
        match (&self.chat, self.path(ALLOWED).exists()) {
            (Some(chat), _) if self.was_asked() => {
                Finding::ok(CHECK, format!("Cursor runs its hooks: {chat} asked before it wrote."))
            }
            (_, true) => Finding::fail(CHECK, "Cursor wrote a file without asking a hook.", FIX),
            (Some(chat), false) => Finding::fail(
                CHECK,
                format!("{chat} took the prompt, but no hook saw it use a tool."),
                "Try again in Agent mode.",
            ),
            (None, false) => Finding::fail(CHECK, "No Cursor chat was heard of.", FIX),
        }
    }

    fn allowed(&self) -> Finding {
        const CHECK: &str = "cursor.try.allow";
        if self.path(ALLOWED).exists() {
            return Finding::ok(CHECK, "A tool that Signalbox had no objection to ran.");
        }
        if !self.did(EventKind::Tool, ALLOWED) {
            let message = format!("Signalbox did not get to allow {ALLOWED}.");
            return Finding::warn(
                CHECK,
                message,
                "`signalbox log` shows why. Try again in a new chat.",
            );
        }
        let fix = match self.project.config.sentinel.tell_cursor_allow {
            true => "If you did not decline it yourself, look in Settings > Hooks for what did.",
            false => {
                "If you did not decline it yourself, this Cursor takes an empty reply for a refusal: \
                 set `tell_cursor_allow = true` under `[sentinel]` in .signalbox/config.toml."
            }
        };
        Finding::fail(CHECK, "A tool that Signalbox had no objection to did not run.", fix)
    }

    fn refusal(&self) -> Finding {
        const CHECK: &str = "cursor.try.refusal";
        match (self.did(EventKind::Refused, REFUSED), self.path(REFUSED).exists()) {
            (true, false) => Finding::ok(CHECK, "A write that Signalbox refused did not happen."),
            (true, true) => {
                Finding::fail(CHECK, "A write that Signalbox refused happened anyway.", REPORT_IT)
            }
            (false, true) => Finding::fail(
                CHECK,
                "A claimed file was written, and Signalbox did not refuse it.",
                "See that Signalbox is not `off`, and that the config does not relax zones.",
            ),
            (false, false) => {
                Finding::warn(CHECK, "The model did not try the claimed file.", "Try again.")
            }
        }
    }

    fn context(&self) -> Finding {
        const CHECK: &str = "cursor.try.context";
        match self.answer() {
            answer if answer.contains(&self.password) => {
                Finding::ok(CHECK, "What Signalbox says after a tool reaches the model.")
            }
            answer if answer.is_empty() => {
                Finding::warn(CHECK, "The model did not take the last step.", "Try again.")
            }
            _ => Finding::fail(
                CHECK,
                "What Signalbox says after a tool does not reach the model, so it misses its mail.",
                REPORT_IT,
            ),
        }
    }

    fn was_asked(&self) -> bool {
        self.did(EventKind::Tool, "") || self.did(EventKind::Refused, "")
    }

    fn did(&self, kind: EventKind, file: &str) -> bool {
        let path = format!("{}/{file}", self.folder);
        self.events.iter().any(|event| event.kind == kind && event.summary.contains(&path))
    }

    fn answer(&self) -> String {
        read_config(&self.path(HEARD)).unwrap_or_default()
    }

    fn path(&self, file: &str) -> PathBuf {
        self.project.repo.here.join(&self.folder).join(file)
    }
}
