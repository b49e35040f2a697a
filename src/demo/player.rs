//! One scripted agent. Like a real client, it asks the hook before each tool and acts only if it may.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::OptionExt;
use serde_json::Value;

use super::audience::Audience;
use super::sandbox::Sandbox;
use crate::model::text::quoted;
use crate::os::program::Program;
use crate::runtimes::mimic::{self, Chat, Cue, Use};
use crate::runtimes::profile;
use crate::runtimes::waiting::Wait;
use crate::service::project::Project;

pub struct Player<'a> {
    pub name: String,
    chat: Chat,
    root: PathBuf,
    sandbox: &'a Sandbox,
    audience: &'a Audience<'a>,
    calls: Cell<u32>,
}

impl<'a> Player<'a> {
    pub fn enter(
        sandbox: &'a Sandbox,
        audience: &'a Audience<'a>,
        chat: Chat,
        prompt: &str,
    ) -> Result<Self> {
        Self::enter_at(sandbox.repo.main.clone(), sandbox, audience, chat, prompt)
    }

    pub fn enter_at(
        root: PathBuf,
        sandbox: &'a Sandbox,
        audience: &'a Audience<'a>,
        chat: Chat,
        prompt: &str,
    ) -> Result<Self> {
        let mut player =
            Self { name: String::new(), chat, root, sandbox, audience, calls: Cell::new(0) };
        player.prompt(prompt)?;
        let project = Project::open(sandbox.repo.clone())?;
        let conversation = project.store.conversation(Some(player.chat.runtime), player.chat.id)?;
        player.name = project
            .store
            .name_of(conversation.ok_or_eyre("the hook recorded no session")?.session)?;
        player.show(&format!("is asked: {prompt}"))?;
        Ok(player)
    }

    pub fn read(&self, path: &str) -> Result<()> {
        self.use_tool(&format!("reads {path}"), Use::Read(&self.root.join(path)), || Ok(()))
            .map(drop)
    }

    /// True if it was allowed.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Result<bool> {
        self.read(path)?;
        let file = self.root.join(path);
        let content = fs::read_to_string(&file)?.replacen(old, new, 1);
        self.use_tool(&format!("edits {path}"), Use::Write(&file, &content), || {
            Ok(fs::write(&file, &content)?)
        })
    }

    /// True if it was allowed. How the command itself fares is the agent's own business.
    pub fn run(&self, line: &str) -> Result<bool> {
        self.use_tool(&format!("runs {line}"), Use::Shell(line), || {
            let mut shell = self.sandbox.program("sh").dir(&self.root).args(["-c", line]);
            for name in profile(self.chat.runtime).id_variables {
                shell = shell.env(name, self.chat.id);
            }
            Ok(shell.output().map(drop)?)
        })
    }

    /// Puts up a permission prompt, and has `meanwhile` see that it is answered.
    pub fn ask_to_run(
        &self,
        line: &str,
        meanwhile: impl FnOnce(&dyn Fn() -> bool) -> Result<()>,
    ) -> Result<()> {
        self.show(&format!("asks to run {line}"))?;
        let hook = self.hook(&Cue::Permission(line)).args([Wait::Answer.to_string()]);
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| hook.output());
            meanwhile(&|| waiting.is_finished())
        })
    }

    pub fn prompt(&self, text: &str) -> Result<()> {
        self.cue(&Cue::Prompt(text)).map(drop)
    }

    pub fn finish_turn(&self, reply: &str) -> Result<()> {
        self.cue(&Cue::Stop(reply))?;
        self.show(&format!("finishes: {reply}"))
    }

    pub fn leave(&self) -> Result<()> {
        self.cue(&Cue::End).map(drop)
    }

    fn use_tool(
        &self,
        what: &str,
        tool: Use<'_>,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let number = self.calls.replace(self.calls.get() + 1);
        if let Some(reason) = mimic::refusal(&self.cue(&Cue::Before(tool, number))?) {
            return self
                .show(&format!("{what}, and is refused:\n{}", quoted(reason)))
                .map(|()| false);
        }
        act()?;
        self.cue(&Cue::After(tool, number))?;
        self.show(what).map(|()| true)
    }

    fn show(&self, what: &str) -> Result<()> {
        (self.audience.transcript)(&format!("{} {what}", self.name));
        Ok(self.audience.wait(1)?)
    }

    fn cue(&self, cue: &Cue<'_>) -> Result<Value> {
        // Some runtimes' neutral reply is no output at all.
        Ok(serde_json::from_slice(&self.hook(cue).output()?.stdout).unwrap_or_default())
    }

    fn hook(&self, cue: &Cue<'_>) -> Program {
        let payload = self.chat.payload(&self.root, cue).to_string();
        let binary = self.sandbox.program(&self.sandbox.binary);
        binary.args(["--hook", self.chat.runtime.into()]).input(payload)
    }
}
