//! How a client is started, given a prompt and answered from outside.

use super::transcripts::CountRow;

/// In an argument, it stands for the prompt or for the chat's id.
pub(super) const VALUE: &str = "{}";

pub struct Reach {
    pub start: Option<Start>,
    pub headless: Option<Headless>,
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
    pub(super) resume: &'static [&'static str],
    /// Written so that a prompt which starts with a dash is no option.
    pub(super) prompt: &'static [&'static str],
}

/// How the dialog that asks about a command looks in a pane, and its keys as tmux names them.
pub struct CommandDialog {
    /// On a line above the command. With none, the command stands right above the choice.
    pub opening: Option<&'static str>,
    /// On a line below it.
    pub choice: &'static str,
    pub allow: &'static str,
    pub deny: &'static str,
}

impl Reach {
    pub(super) const NONE: Self = Self {
        start: None,
        headless: None,
        enqueue: None,
        hook_can_wait: false,
        command_dialog: None,
        count_row: None,
    };
}

/// A client's own non-interactive mode, with no flag that widens what it may do.
pub struct Headless {
    pub(super) mode: &'static [&'static str],
    pub(super) start: Start,
    /// Where its user says what it may do unasked.
    pub permissions: &'static str,
}

impl Headless {
    pub fn arguments(&self, chat: Option<&str>, prompt: &str) -> Vec<String> {
        let mode = self.mode.iter().map(|word| (*word).to_owned());
        mode.chain(self.start.arguments(chat, Some(prompt))).collect()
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
