//! Session states, the end of a turn, and starting afresh.

use serde_json::json;

use super::chat::Dialect;
use super::{for_all, for_each, world};
use crate::support::{Agent, assert_has};

#[test]
fn a_session_works_idles_and_ends() {
    for_all(|world, dialect| {
        let chat = dialect.chat(world, "a");
        chat.shell("signalbox claim src").allowed();
        assert_eq!([chat.shows("state"), chat.shows("task")], ["working", "Task of a"]);
        chat.stop();
        assert_eq!(chat.shows("state"), "idle");
        chat.prompt("Task of a");
        assert_eq!(chat.shows("state"), "working");
        chat.end();
        assert_eq!(chat.shows("state"), "ended");
        assert!(world.listed("claims", "id").is_empty());
    });
}

#[test]
fn a_client_that_dies_mid_turn_blocks_nobody() {
    for_all(|world, dialect| {
        let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
        chat.edit("src/lib.rs", "    one();", "    uno();").allowed();
        other.edit("src/lib.rs", "uno", "eins").refused(&["SENTINEL COLLISION"]);
        chat.crash();
        other.edit("src/lib.rs", "uno", "ein").allowed();
        assert_eq!(chat.shows("state"), "ended");
    });
}

#[test]
fn a_permission_prompt_shows_as_waiting_and_is_not_answered() {
    for_each(&["claude", "codex", "gemini", "opencode", "qwen"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        let event = if dialect.runtime == "gemini" { "Notification" } else { "PermissionRequest" };
        assert!(chat.event(event, json!({"notification_type": "ToolPermission"})).is_null());
        assert_eq!(chat.shows("state"), "waiting");
        chat.hears();
        assert_eq!(chat.shows("state"), "working");
    });
}

#[test]
fn unread_mail_continues_a_turn_once() {
    for_each(
        &["claude", "codex", "gemini", "copilot", "hermes", "pi", "qwen"],
        |world, dialect| {
            let chat = dialect.chat(world, "a");
            let send = |text| world.signalbox(&format!("send {} {text}", dialect.runtime)).ok();
            send("first");
            assert_has(&chat.stop().unwrap(), &["Message from operator", "> first"]);
            assert_eq!(chat.shows("state"), "working");
            chat.shell("ls").allowed();
            send("second");
            // Hermes does not say that the turn was continued, and Gemini CLI forgets after a tool.
            let says_so = !matches!(dialect.runtime, "gemini" | "hermes");
            assert_eq!(chat.stop_with(json!({"stop_hook_active": says_so})), None);
            assert_eq!(chat.shows("state"), "idle");
            assert_has(&(chat.prompt("Next") + &chat.hears()), &["> second"]);
            send("third");
            assert_has(&chat.stop().unwrap(), &["> third"]);
        },
    );
}

#[test]
fn mail_outlasts_a_continuation_that_may_be_ignored() {
    for_each(&["openclaw", "opencode"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        world.signalbox(&format!("send {} hello", dialect.runtime)).ok();
        assert_has(&chat.stop().unwrap(), &["signalbox inbox"]);
        assert_eq!(chat.shows("state"), "idle");
        assert_has(&chat.prompt("Next"), &["> hello"]);
    });
}

#[test]
fn another_s_doings_never_hold_a_turn_open() {
    for_all(|world, dialect| {
        let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
        chat.edit("src/lib.rs", "    one();", "    uno();").allowed();
        other.edit("src/lib.rs", "two", "zwei").allowed();
        assert_eq!(chat.stop(), None);
        assert_has(&(chat.prompt("Next") + &chat.hears()), &["NOTICE", &other.name()]);
    });
}

#[test]
fn a_subagent_leaves_its_chat_s_mail_alone() {
    for_each(&["claude", "codex", "copilot", "hermes", "opencode", "qwen"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        let subagent = chat.subagent("child");
        world.signalbox("send all hello").ok();
        assert_eq!((subagent.hears(), subagent.stop()), (String::new(), None));
        assert_eq!(chat.shows("state"), "working");
        assert_has(&chat.hears(), &["> hello"]);
    });
    for_each(&["gemini"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        let task = chat.tool("invoke_agent", json!({"agent_name": "generalist"}), || {
            world.signalbox("send all hello").ok();
            assert_eq!(chat.hears(), "");
        });
        task.noticed(&["> hello"]);
    });
}

#[test]
fn hermes_reviewing_itself_is_no_new_task() {
    let world = world();
    let chat = Dialect::of("hermes").chat(&world, "a");
    chat.stop();
    world.signalbox("send hermes hello").ok();
    assert_eq!(chat.prompt("Review the conversation above and update the skill library."), "");
    assert_eq!([chat.shows("state"), chat.shows("task")], ["idle", "Task of a"]);
    assert_has(&chat.prompt("Next"), &["> hello"]);
}

#[test]
fn a_cleared_chat_is_not_locked_out_by_its_former_self() {
    for_each(&["claude", "codex", "gemini"], |world, dialect| {
        let (former, bystander) = (dialect.chat(world, "former"), dialect.chat(world, "bystander"));
        bystander.shell("signalbox claim docs").allowed();
        former.shell("signalbox claim src").allowed();
        former.edit("src/lib.rs", "    one();", "    uno();").allowed();
        former.stop();
        let cleared = former.beside("cleared", "clear");
        cleared.edit("src/lib.rs", "    uno();", "    eins();").allowed();
        cleared.edit("docs/guide.md", "x", "y").refused(&[&bystander.name()]);
        assert_eq!(cleared.run("signalbox whoami"), cleared.name());
    });
}

#[test]
fn clearing_one_codex_chat_ends_no_other_on_its_server() {
    let world = world();
    let former = Dialect::of("codex").chat(&world, "former");
    let neighbour = former.beside("neighbour", "startup");
    neighbour.shell("signalbox claim docs").allowed();
    former.stop();
    let cleared = former.beside("cleared", "clear");
    assert_eq!(neighbour.shows("state"), "working");
    cleared.edit("docs/guide.md", "x", "y").refused(&[&neighbour.name()]);
}

#[test]
fn compaction_keeps_the_session_its_turn_and_its_claims() {
    for_each(
        &["claude", "codex", "copilot", "openclaw", "opencode", "pi", "qwen"],
        |world, dialect| {
            let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
            chat.shell("signalbox claim docs").allowed();
            chat.edit("src/lib.rs", "    one();", "    uno();").allowed();
            match dialect.runtime {
                "copilot" => chat.event("preCompact", json!({})),
                "openclaw" => chat.event("after_compaction", json!({})),
                _ => {
                    chat.event("SubagentStop", json!({"agent_id": "never-started"}));
                    chat.event("SessionStart", json!({"source": "compact"}))
                }
            };
            assert_eq!(world.log().last().unwrap()["kind"], "compaction");
            other.edit("src/lib.rs", "uno", "eins").refused(&[&chat.name()]);
            chat.edit("src/lib.rs", "    uno();", "    un();").allowed();
            chat.edit("docs/guide.md", "x", "y").allowed();
            assert_eq!(world.listed("sessions", "name").len(), 2);
        },
    );
}

#[test]
fn copilot_s_events_count_once_when_claude_s_settings_deliver_them_too() {
    let world = world();
    let twice = |own: &str, claude_s: &str, fields: serde_json::Value| {
        let own_payload = json!({
            "sessionId": "a", "cwd": world.root, "timestamp": 1,
            "prompt": fields["prompt"], "toolName": fields["tool_name"], "toolArgs": fields["tool_input"],
        });
        let mut payload = json!({
            "hook_event_name": claude_s, "session_id": "a", "cwd": world.root, "timestamp": "1",
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        [world.hook(&format!("copilot {own}"), &own_payload), world.hook("claude", &payload)]
    };
    world.signalbox("claim docs").ok();
    twice("userPromptSubmitted", "UserPromptSubmit", json!({"prompt": "Go"}));
    let call = json!({"tool_name": "Write", "tool_input": {"path": "docs/a.md", "file_text": "x"}});
    let [first, second] = twice("preToolUse", "PreToolUse", call);
    assert_eq!((&first["permissionDecision"], &first), (&json!("deny"), &second));
    twice("agentStop", "Stop", json!({}));
    let kinds: Vec<_> = world.log().iter().map(|event| event["kind"].clone()).collect();
    for kind in ["prompt", "refused", "turn_end"] {
        assert_eq!(kinds.iter().filter(|it| *it == kind).count(), 1, "{kinds:?}");
    }
}

#[test]
fn an_interrupt_ends_the_turn_and_continues_nothing() {
    for_each(&["codex", "opencode", "pi"], |world, dialect| {
        let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
        chat.edit("src/lib.rs", "    one();", "    uno();").allowed();
        world.signalbox(&format!("send {} hello", dialect.runtime)).ok();
        assert!(chat.event("Interrupt", json!({})).is_null());
        assert_eq!(chat.shows("state"), "idle");
        other.edit("src/lib.rs", "uno", "eins").allowed();
    });
}

#[test]
fn a_turn_goes_on_while_a_subagent_works_in_the_background() {
    for_each(&["claude", "qwen"], |world, dialect| {
        let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
        let subagent = chat.subagent("child");
        subagent.edit("src/lib.rs", "    one();", "    uno();").allowed();
        let mut task = json!({"id": "child", "status": "running", "agent_type": "general-purpose"});
        if dialect.runtime == "claude" {
            task["type"] = json!("subagent");
        }
        chat.stop_with(json!({"background_tasks": [task]}));
        subagent.edit("src/lib.rs", "    two();", "    dos();").allowed();
        assert_eq!(chat.shows("state"), "working");
        other.edit("src/lib.rs", "uno", "eins").refused(&["SENTINEL COLLISION"]);

        let server = json!({"type": "shell", "status": "running", "command": "npm start"});
        task["status"] = json!("completed");
        chat.stop_with(json!({"background_tasks": [task, server]}));
        assert_eq!(chat.shows("state"), "idle");
        other.edit("src/lib.rs", "uno", "eins").allowed();
    });
}

#[test]
fn a_prompt_that_nobody_answers_frees_its_holds_and_then_goes_quiet() {
    let world = world();
    let chat = Dialect::of("claude").chat(&world, "a");
    chat.edit("src/lib.rs", "    one();", "    uno();").allowed();
    chat.event(
        "PermissionRequest",
        json!({"tool_name": "Bash", "tool_input": {"command": "make"}}),
    );
    world.skip_minutes(9);
    let other = world.cursor("other");
    other.edit("src/lib.rs", "uno", "eins").refused(&["SENTINEL COLLISION"]);
    world.skip_minutes(2);
    other.edit("src/lib.rs", "uno", "ein").allowed();
    assert_eq!(chat.shows("state"), "waiting");
    world.skip_minutes(20);
    assert_eq!(chat.shows("state"), "quiet");
    assert!(world.listed("needs_you", "kind").contains(&"permission".to_owned()));
}

#[test]
fn a_session_moves_into_claude_s_worktree_and_back() {
    let world = world();
    let chat = world.claude("a");
    let call = chat.begin("EnterWorktree", json!({"name": "w"})).unwrap();
    let chat = chat.rooted(world.worktree(".claude/worktrees/w"));
    chat.finish(call);
    let holders = || world.listed("lanes", "holder");
    assert!(holders().contains(&chat.name()), "{:?}", holders());
    let mut mcp = world.mcp("claude-code");
    let mut checked = |chat: &Agent<'_>| {
        let call = chat.begin("mcp__signalbox__check", json!({"path": "src/lib.rs"})).unwrap();
        let meta = json!({"claudecode/toolUseId": call["tool_use_id"]});
        mcp.call_with("check", json!({"path": "src/lib.rs"}), meta)
            .unwrap_or_else(|refusal| refusal)
    };
    let other = world.cursor("other");
    other.edit("src/lib.rs", "one", "uno").allowed();
    assert!(!checked(&chat).contains(&other.name()));

    let call = chat.begin("ExitWorktree", json!({"action": "keep"})).unwrap();
    let chat = chat.rooted(&world.root);
    chat.finish(call);
    assert!(!holders().contains(&chat.name()));
    assert_has(&checked(&chat), &[&other.name()]);
}

#[test]
fn a_handoff_is_in_the_opening_when_copilot_s_first_two_events_race() {
    let world = world();
    for round in 0..12 {
        world.signalbox(&format!("handoff --to copilot --summary 'round {round}'")).ok();
        let payload =
            json!({"sessionId": format!("chat-{round}"), "cwd": world.root, "prompt": "Go"});
        let opening = std::thread::scope(|scope| {
            scope.spawn(|| world.hook("copilot userPromptSubmitted", &payload));
            world.hook("copilot sessionStart", &payload)
        });
        assert_has(&opening.to_string(), &["You are", "HANDOFF", &format!("round {round}")]);
    }
}

#[test]
fn only_what_the_client_marks_as_typed_is_the_user_s() {
    for_each(&["opencode", "pi", "qwen"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        world.signalbox("claim docs").ok();
        chat.edit("docs/guide.md", "x", "y").refused(&["request 1"]);
        let unmarked = if dialect.runtime == "qwen" { "approve 1" } else { "" };
        chat.event("UserPromptSubmit", json!({"prompt": unmarked}));
        assert_eq!(world.listed("requests", "id"), ["1"]);
        assert_eq!(chat.shows("task"), "Task of a");
        chat.prompt("approve 1");
        chat.edit("docs/guide.md", "x", "y").allowed();
    });
}
