//! Lenient access to hook JSON, in which any field may be absent, null or empty.

use std::borrow::Cow;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::model::edit::{Edit, FileEdit, Replacement};
use crate::model::hook::{Call, Details, HookAction, HookEvent, Lineage, Moment};
use crate::model::ids::Digest;
use crate::model::session::Runtime;
use crate::syntax::patch;

const PATH: [&str; 5] = ["file_path", "path", "filePath", "notebook_path", "absolute_path"];

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the payload has no `{0}`")]
    Missing(&'static str),
    #[error("`{0}` is not an event that this version knows")]
    UnknownEvent(String),
}

/// `None` for an event that says nothing about any session.
pub type Decoded = Result<Option<HookEvent>, DecodeError>;

/// What a tool does with its input. The runtimes name the same few keys, so one reader serves all.
#[derive(Clone, Copy)]
pub enum ToolKind {
    Write,
    Replace,
    /// Changes the named file in a way that we do not follow.
    Alter,
    Delete,
    Patch,
    Shell,
    /// A command that goes on after its call has returned.
    Job,
    /// Types into a command that is running, which may be a shell.
    Typing,
    Read,
    Task,
    /// Writes no file.
    Harmless,
    /// Any tool that is not known.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Payload<'a>(pub &'a Value);

impl<'a> Payload<'a> {
    pub fn get(self, key: &str) -> Self {
        Self(&self.0[key])
    }

    pub fn text(self, key: &str) -> Option<&'a str> {
        self.0[key].as_str().filter(|text| !text.is_empty())
    }

    pub fn owned(self, key: &str) -> Option<String> {
        self.text(key).map(str::to_owned)
    }

    pub fn required(self, key: &'static str) -> Result<&'a str, DecodeError> {
        self.text(key).ok_or(DecodeError::Missing(key))
    }

    pub fn path(self, key: &str) -> Option<PathBuf> {
        let text = self.text(key)?;
        let at_home =
            text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        Some(at_home.unwrap_or_else(|| native_path(text)))
    }

    /// The first of `keys` that holds a string, even an empty one.
    fn any(self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().find_map(|key| self.0[key].as_str())
    }

    fn has_any(self, flags: &[&str]) -> bool {
        flags.iter().any(|flag| self.0[flag] == true)
    }

    /// The value itself, or the JSON inside it if it is a string of JSON.
    pub fn unwrapped(self) -> Value {
        self.0
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_else(|| self.0.clone())
    }

    /// Reads this as a tool's input.
    pub fn action(self, tool: ToolKind) -> Result<HookAction, DecodeError> {
        let path =
            || PATH.iter().find_map(|key| self.path(key)).ok_or(DecodeError::Missing(PATH[0]));
        let edit = match tool {
            ToolKind::Write => self
                .any(&["content", "contents", "file_text"])
                .map(|text| Edit::Write(text.to_owned())),
            ToolKind::Replace => match self.0["edits"].as_array() {
                Some(edits) => edits.iter().map(|edit| Payload(edit).replacement()).collect(),
                None => self.replacement().map(|replacement| vec![replacement]),
            }
            .map(Edit::Replace),
            ToolKind::Alter => None,
            ToolKind::Delete => Some(Edit::Delete),
            ToolKind::Patch => {
                match self.0.as_str().or(self.any(&["command", "patch", "patchText", "input"])) {
                    Some(text) => return Ok(HookAction::Edit(patch::parse(text))),
                    None => None,
                }
            }
            ToolKind::Shell | ToolKind::Job => return Ok(self.command(&["command"])),
            ToolKind::Typing => return Ok(self.command(&["chars", "input"])),
            ToolKind::Read => return Ok(path().map_or(HookAction::Other, HookAction::Read)),
            ToolKind::Task => {
                let role = self.any(&["subagent_type", "agent_name", "agent_type", "agentName"]);
                return Ok(HookAction::Task(role.unwrap_or_default().to_owned()));
            }
            ToolKind::Harmless => return Ok(HookAction::Other),
            ToolKind::Opaque => return Ok(HookAction::Opaque),
        };
        Ok(HookAction::Edit(vec![FileEdit { path: path()?, edit: edit.unwrap_or(Edit::Unknown) }]))
    }

    fn command(self, keys: &[&str]) -> HookAction {
        HookAction::Shell(self.any(keys).unwrap_or_default().to_owned())
    }

    /// The payload with the path in its tool's input as the tool will take it, if that differs.
    pub fn with_path(self, taken: impl Fn(&str) -> Option<String>) -> Cow<'a, Value> {
        let input = self.get("tool_input");
        let named = PATH.iter().find_map(|key| Some((key, input.text(key)?)));
        let mut payload = Cow::Borrowed(self.0);
        if let Some((key, path)) = named.and_then(|(key, path)| Some((key, taken(path)?))) {
            payload.to_mut()["tool_input"][key] = path.into();
        }
        payload
    }

    pub fn replacement(self) -> Option<Replacement> {
        Some(Replacement {
            old: self.any(&["old_string", "old_str", "oldText", "oldString"])?.to_owned(),
            new: self.any(&["new_string", "new_str", "newText", "newString"])?.to_owned(),
            everywhere: self.has_any(&["replace_all", "replaceAll", "allow_multiple"]),
        })
    }

    /// Reads this as the input of a call to `tool`, which does `action`.
    pub fn call(self, id: Option<String>, tool: &str, action: HookAction) -> Call {
        let input = match &action {
            HookAction::Shell(command) => Digest::of(command.as_bytes()),
            HookAction::Mcp(name) => Call::mcp_input(name, self.0),
            _ => Digest::of(self.0.to_string().as_bytes()),
        };
        let in_background = self.has_any(&[
            "run_in_background",
            "is_background",
            "isBackground",
            "background",
            "detach",
        ]);
        Call { id, tool: tool.to_owned(), second_gate: false, in_background, input, action }
    }

    /// An event of a top-level chat that carries no text; callers fill in what they know better.
    pub fn event(
        self,
        runtime: Runtime,
        conversation: &str,
        name: &str,
        moment: Moment,
    ) -> HookEvent {
        let fingerprint = match &moment {
            Moment::BeforeTool(Call { id: Some(id), input, .. })
            | Moment::AfterTool(Call { id: Some(id), input, .. }, _) => Digest::of_parts([
                conversation.as_bytes(),
                name.as_bytes(),
                id.as_bytes(),
                &input.0,
            ]),
            _ => Digest::of_parts([name.as_bytes(), self.0.to_string().as_bytes()]),
        };
        HookEvent {
            runtime,
            conversation: conversation.to_owned(),
            lineage: Lineage::Chat,
            cwd: self.path("cwd"),
            roots: Vec::new(),
            details: Details { model: self.owned("model"), ..Details::default() },
            fingerprint,
            carries_text: false,
            may_carry_text: false,
            moment,
        }
    }
}

/// An editor may name a file by its URL. Under WSL a Windows client names files `C:\repo` and
/// roots `/c:/repo`.
pub fn native_path(text: &str) -> PathBuf {
    let in_url = text.strip_prefix("file://").map(|rest| rest.trim_start_matches("localhost"));
    let decoded = in_url.map(|path| percent_decode_str(path).decode_utf8_lossy());
    let text = decoded.as_deref().unwrap_or(text);
    match text.strip_prefix('/').unwrap_or(text).split_at_checked(3) {
        Some((drive, rest))
            if matches!(drive.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\']) =>
        {
            format!("/mnt/{}/{}", drive[..1].to_lowercase(), rest.replace('\\', "/")).into()
        }
        _ => text.into(),
    }
}
