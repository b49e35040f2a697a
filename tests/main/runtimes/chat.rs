//! A stand-in for a client: a process of its name, under which hooks and shell commands run.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};
use std::rc::Rc;

use serde_json::{Value, json};
use uuid::Uuid;

use crate::support::{Outcome, World, assert_has};

pub struct Dialect {
    pub runtime: &'static str,
    /// What it calls a session's start, a prompt, before and after a tool, a stop and the end.
    events: [&'static str; 6],
    /// What it calls its shell, and its tool for replacing text.
    tools: [&'static str; 2],
    /// The arguments of a replacement: the path, the old text and the new.
    replace: [&'static str; 3],
    /// What its shell's environment has, where `ID` stands for the chat's.
    environment: &'static str,
}

const CLAUDE_EVENTS: [&str; 6] =
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"];

#[rustfmt::skip]
pub static DIALECTS: [Dialect; 9] = [
    Dialect {
        runtime: "claude",
        events: CLAUDE_EVENTS,
        tools: ["Bash", "Edit"],
        replace: ["file_path", "old_string", "new_string"],
        environment: "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=ID",
    },
    Dialect {
        runtime: "codex",
        events: CLAUDE_EVENTS,
        tools: ["Bash", "apply_patch"],
        replace: ["", "", ""],
        environment: "CODEX_SESSION_ID=ID CODEX_THREAD_ID=ID",
    },
    Dialect {
        runtime: "gemini",
        events: ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"],
        tools: ["run_shell_command", "replace"],
        replace: ["file_path", "old_string", "new_string"],
        environment: "GEMINI_CLI=1",
    },
    Dialect {
        runtime: "copilot",
        events: ["sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop", "sessionEnd"],
        tools: ["bash", "edit"],
        replace: ["path", "old_str", "new_str"],
        environment: "COPILOT_CLI=1 COPILOT_AGENT_SESSION_ID=ID",
    },
    Dialect {
        runtime: "hermes",
        events: ["on_session_start", "pre_llm_call", "pre_tool_call", "post_tool_call", "pre_verify", "on_session_finalize"],
        tools: ["terminal", "patch"],
        replace: ["path", "old_string", "new_string"],
        environment: "HERMES_SESSION_ID=ID",
    },
    Dialect {
        runtime: "openclaw",
        events: ["session_start", "before_prompt_build", "before_tool_call", "after_tool_call", "before_agent_finalize", "session_end"],
        tools: ["exec", "edit"],
        replace: ["path", "oldText", "newText"],
        environment: "OPENCLAW_SHELL=exec SIGNALBOX_OPENCLAW_SESSION=ID",
    },
    Dialect {
        runtime: "opencode",
        events: CLAUDE_EVENTS,
        tools: ["bash", "edit"],
        replace: ["filePath", "oldString", "newString"],
        environment: "OPENCODE=1 SIGNALBOX_OPENCODE_SESSION=ID",
    },
    Dialect {
        runtime: "pi",
        events: CLAUDE_EVENTS,
        tools: ["bash", "edit"],
        replace: ["path", "oldText", "newText"],
        environment: "PI_CODING_AGENT=true PI_SESSION_ID=ID",
    },
    Dialect {
        runtime: "qwen",
        events: CLAUDE_EVENTS,
        tools: ["run_shell_command", "edit"],
        replace: ["file_path", "old_string", "new_string"],
        environment: "QWEN_CODE=1 QWEN_CODE_AGENT_ID= QWEN_CODE_SESSION_ID=ID",
    },
];

impl Dialect {
    pub fn of(runtime: &str) -> &'static Self {
        DIALECTS.iter().find(|dialect| dialect.runtime == runtime).unwrap()
    }

    /// A chat in a process of its own, in the middle of a turn.
    pub fn chat<'a>(&'static self, world: &'a World, id: &str) -> Chat<'a> {
        let host = Rc::new(RefCell::new(Host::start(world, self.runtime)));
        Chat { world, dialect: self, host, id: id.to_owned(), subagent: None }.begun("startup")
    }
}

/// The reason in a refusal, if it has the one shape that this runtime honours.
#[track_caller]
pub fn refusal(runtime: &str, reply: &Value) -> Option<String> {
    let (verdict, no, reason) = match runtime {
        _ if reply.is_null() => return None,
        "copilot" => ("permissionDecision", "deny", "permissionDecisionReason"),
        "qwen" => {
            let reason = &reply["hookSpecificOutput"]["permissionDecisionReason"];
            let denial = json!({
                "hookEventName": "PreToolUse", "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            });
            assert_eq!(*reply, json!({"hookSpecificOutput": denial}));
            return reason.as_str().map(str::to_owned);
        }
        _ => ("decision", "block", "reason"),
    };
    assert_eq!(*reply, json!({verdict: no, reason: reply[reason]}));
    reply[reason].as_str().map(str::to_owned)
}

#[derive(Clone)]
pub struct Chat<'a> {
    world: &'a World,
    dialect: &'static Dialect,
    host: Rc<RefCell<Host>>,
    id: String,
    subagent: Option<String>,
}

impl Chat<'_> {
    fn begun(self, source: &str) -> Self {
        self.event(self.dialect.events[0], json!({"source": source}));
        self.prompt(&format!("Task of {}", self.id));
        self
    }

    /// Another chat in the same process, whose start names this source.
    pub fn beside(&self, id: &str, source: &str) -> Self {
        Self { id: id.to_owned(), ..self.clone() }.begun(source)
    }

    pub fn subagent(&self, id: &str) -> Self {
        let subagent = Self { subagent: Some(id.to_owned()), ..self.clone() };
        match self.dialect.runtime {
            "hermes" => self.event("subagent_start", json!({"child_session_id": id})),
            "copilot" => subagent.event("subagentStart", json!({"sessionId": self.id})),
            _ => subagent.event("SubagentStart", json!({})),
        };
        subagent
    }

    /// Sends an event whose `fields` are spelled as Claude Code would.
    pub fn event(&self, event: &str, fields: Value) -> Value {
        let speaker = self.subagent.as_ref().unwrap_or(&self.id);
        let mut payload = match self.dialect.runtime {
            "copilot" => json!({
                "sessionId": speaker, "agentId": self.subagent, "parentAgentId": self.id,
                "toolName": fields["tool_name"], "toolArgs": fields["tool_input"],
            }),
            "hermes" => json!({"hook_event_name": event, "session_id": speaker, "extra": {
                "user_message": fields["prompt"], "tool_call_id": fields["tool_use_id"],
                "child_session_id": fields["child_session_id"], "turn_id": Uuid::new_v4().to_string(),
            }}),
            "gemini" => json!({
                "hook_event_name": event, "session_id": self.id, "timestamp": Uuid::new_v4().to_string(),
            }),
            _ => {
                json!({"hook_event_name": event, "session_id": self.id, "agent_id": self.subagent})
            }
        };
        payload["cwd"] = json!(self.world.root);
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let (runtime, payload) = (self.dialect.runtime, payload.to_string());
        let line = format!("signalbox --hook {runtime} {event} <<< {}", quote(&payload));
        let reply = self.host.borrow_mut().run(&line);
        if reply.is_empty() { Value::Null } else { serde_json::from_str(&reply).unwrap() }
    }

    /// What an event puts into the context, in the one shape that this runtime reads.
    pub fn context(&self, event: &str, fields: Value) -> String {
        let reply = self.event(event, fields);
        let text = match self.dialect.runtime {
            _ if reply.is_null() => return String::new(),
            "copilot" => &reply["additionalContext"],
            "hermes" | "openclaw" => &reply["context"],
            _ => {
                assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
                &reply["hookSpecificOutput"]["additionalContext"]
            }
        };
        text.as_str().unwrap_or_else(|| panic!("no context in {reply}")).to_owned()
    }

    pub fn prompt(&self, text: &str) -> String {
        self.context(self.dialect.events[1], json!({"prompt": text, "submitted_prompt": text}))
    }

    /// Returns the text that the turn is continued with.
    pub fn stop(&self) -> Option<String> {
        self.stop_with(json!({"stop_hook_active": false}))
    }

    pub fn stop_with(&self, fields: Value) -> Option<String> {
        refusal("claude", &self.event(self.dialect.events[4], fields))
    }

    pub fn end(&self) {
        self.event(self.dialect.events[5], json!({}));
    }

    /// Ends its process, which no hook reports.
    pub fn crash(&self) {
        self.host.borrow_mut().stop();
    }

    pub fn tool(&self, tool: &str, input: Value, act: impl FnOnce()) -> Outcome {
        let id = Uuid::new_v4().to_string();
        let mut call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        let reply = self.event(self.dialect.events[2], call.clone());
        if let refusal @ Some(_) = refusal(self.dialect.runtime, &reply) {
            return Outcome { refusal, ..Outcome::default() };
        }
        act();
        call["carries_text"] = json!(true);
        Outcome { context: self.context(self.dialect.events[3], call), ..Outcome::default() }
    }

    /// `old` and `new` are whole lines.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Outcome {
        let before = self.world.read(path);
        assert_has(&before, &[old]);
        let [path_key, old_key, new_key] = self.dialect.replace;
        let input = match self.dialect.runtime {
            "codex" => json!({"command": format!("*** Update File: {path}\n@@\n-{old}\n+{new}\n")}),
            "openclaw" | "pi" => json!({path_key: path, "edits": [{old_key: old, new_key: new}]}),
            _ => json!({path_key: path, old_key: old, new_key: new}),
        };
        self.tool(self.dialect.tools[1], input, || self.world.write(path, before.replace(old, new)))
    }

    pub fn shell(&self, line: &str) -> Outcome {
        self.tool(self.dialect.tools[0], json!({"command": line}), || drop(self.run(line)))
    }

    /// Runs a line in its shell with no hook seeing it, and returns what it printed.
    pub fn run(&self, line: &str) -> String {
        let environment = self.dialect.environment.replace("=ID", &format!("={}", self.id));
        self.host.borrow_mut().run(&format!("{environment} bash -c {}", quote(line)))
    }

    /// All that reaches it by its next chance to hear.
    pub fn hears(&self) -> String {
        match self.dialect.runtime {
            "hermes" => self.prompt("Go on"),
            _ => self.tool("search", json!({"for": Uuid::new_v4().to_string()}), || ()).context,
        }
    }

    /// One key of its session in `status`.
    #[track_caller]
    pub fn shows(&self, key: &str) -> String {
        let status = self.world.status();
        let mut sessions = status["sessions"].as_array().unwrap().iter();
        let own = sessions.find(|it| it["conversations"][0] == self.id);
        own.expect("it has no session")[key].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn name(&self) -> String {
        self.shows("name")
    }
}

/// A shell that goes by the client's name, and runs each line that it is given.
struct Host {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Host {
    fn start(world: &World, name: &str) -> Self {
        const SERVE: &str = r#"export CLAUDE_PID=$$ SIGNALBOX_OPENCLAW_PID=$$
            export SIGNALBOX_CLIENT_PID=$$ QWEN_CODE_LAUNCHER_PID=$$
            while read -r line; do eval "$line" 2>&1 < /dev/null; printf '\0'; done"#;
        let mut shell = world.command("bash");
        shell.arg0(name).args(["-c", SERVE]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = shell.spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    fn run(&mut self, line: &str) -> String {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
        let mut printed = Vec::new();
        self.output.read_until(0, &mut printed).unwrap();
        String::from_utf8(printed).unwrap().trim_end_matches(['\0', '\n']).to_owned()
    }

    /// Waiting closes its stdin first, which is what ends it.
    fn stop(&mut self) {
        self.process.wait().ok();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.stop();
    }
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}
