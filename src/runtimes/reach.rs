//! How each client is started, given a prompt and answered from outside.

use super::transcripts::{self, CountRow};
use crate::model::session::Runtime;

/// In an argument, it stands for the prompt or for the chat's id.
const VALUE: &str = "{}";

pub struct Reach {
    pub start: Option<Start>,
    /// The program's arguments for handing a running chat a prompt, with no pane.
    pub enqueue: Option<fn(chat: &str, prompt: &str) -> Vec<String>>,
    /// Its own dialog stays usable while a permission hook waits, and an idle chat can be woken by one.
    pub hook_can_wait: bool,
    pub command_dialog: Option<CommandDialog>,
    pub count_row: Option<CountRow>,
}

/// The command line of an interactive session.
pub struct Start {
    pub program: &'static str,
    resume: &'static [&'static str],
    /// Written so that a prompt which starts with a dash is no option.
    prompt: &'static [&'static str],
}

/// How the dialog that asks about a command looks in a pane, and its keys as tmux names them.
pub struct CommandDialog {
    /// On a line above the command.
    pub opening: &'static str,
    /// On a line below it.
    pub choice: &'static str,
    pub allow: &'static str,
    pub deny: &'static str,
}

const NONE: Reach = Reach {
    start: None,
    enqueue: None,
    hook_can_wait: false,
    command_dialog: None,
    count_row: None,
};

const CLAUDE: Reach = Reach {
    start: Some(Start { program: "claude", resume: &["--resume={}"], prompt: &["--", VALUE] }),
    enqueue: None,
    hook_can_wait: true,
    command_dialog: Some(CommandDialog {
        opening: "Bash command",
        choice: "1. Yes",
        allow: "1",
        deny: "Escape",
    }),
    count_row: Some(transcripts::claude),
};

const CODEX: Reach = Reach {
    start: Some(Start { program: "codex", resume: &["resume", VALUE], prompt: &["--", VALUE] }),
    enqueue: Some(|chat, prompt| {
        vec!["queue".to_owned(), format!("--thread={chat}"), format!("--message={prompt}")]
    }),
    hook_can_wait: false,
    command_dialog: Some(CommandDialog {
        opening: "Would you like to run the following command?",
        choice: "1. Yes, proceed (y)",
        allow: "y",
        deny: "Escape",
    }),
    count_row: Some(transcripts::codex),
};

const GEMINI: Start =
    Start { program: "gemini", resume: &["--resume={}"], prompt: &["--prompt-interactive={}"] };
const COPILOT: Start =
    Start { program: "copilot", resume: &["--resume={}"], prompt: &["--interactive={}"] };
const CURSOR: Start =
    Start { program: "cursor-agent", resume: &["--resume={}"], prompt: &["--", VALUE] };

/// A client's own non-interactive mode, with no flag that widens what it may do.
pub struct Headless {
    mode: &'static [&'static str],
    start: Start,
    /// Where its user says what it may do unasked.
    pub permissions: &'static str,
}

pub fn headless(runtime: Runtime) -> Option<Headless> {
    let with_prompt = |start| Start { prompt: &["--prompt={}"], ..start };
    let (mode, start, permissions): (&[&str], _, _) = match runtime {
        Runtime::Claude => (
            &["--print", "--output-format=json"],
            CLAUDE.start?,
            "`permissions.allow` in .claude/settings.json",
        ),
        Runtime::Codex => (&["exec"], CODEX.start?, "`sandbox_mode` in ~/.codex/config.toml"),
        Runtime::Gemini => (&[], with_prompt(GEMINI), "`tools.allowed` in .gemini/settings.json"),
        _ => return None,
    };
    Some(Headless { mode, start, permissions })
}

impl Headless {
    pub fn arguments(&self, chat: Option<&str>, prompt: &str) -> Vec<String> {
        let mode = self.mode.iter().map(|word| (*word).to_owned());
        mode.chain(self.start.arguments(chat, Some(prompt))).collect()
    }
}

pub fn reach(runtime: Runtime) -> &'static Reach {
    match runtime {
        Runtime::Claude => &CLAUDE,
        Runtime::Codex => &CODEX,
        Runtime::Gemini => &Reach { start: Some(GEMINI), ..NONE },
        Runtime::Copilot => &Reach { start: Some(COPILOT), ..NONE },
        Runtime::Cursor => &Reach { start: Some(CURSOR), ..NONE },
        Runtime::Hermes | Runtime::Openclaw => &NONE,
    }
}

impl Start {
    pub fn arguments(&self, chat: Option<&str>, prompt: Option<&str>) -> Vec<String> {
        let filled = |words: &[&str], value: Option<&str>| -> Vec<String> {
            let Some(value) = value else { return Vec::new() };
            words.iter().map(|word| word.replace(VALUE, value)).collect()
        };
        [filled(self.resume, chat), filled(self.prompt, prompt)].concat()
    }
}
