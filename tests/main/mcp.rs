//! The MCP server: its limits, whose call is whose, and the client that has no hooks.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Agent, McpClient, World, assert_has};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

fn world() -> World {
    World::with(&[("src/a.rs", "fn a() {}\n"), ("docs/guide.md", "x\n")])
}

fn claim(pattern: &str) -> Value {
    json!({"patterns": [pattern]})
}

/// Tells the hook of a Claude Code call, and returns the metadata that the server would get with it.
fn announce(agent: &Agent<'_>, tool: &str, arguments: &Value) -> Value {
    let call = agent.begin(&format!("mcp__signalbox__{tool}"), arguments.clone()).unwrap();
    json!({"claudecode/toolUseId": call["tool_use_id"]})
}

fn name_of(client: &mut McpClient) -> String {
    let status = client.call("status", json!({})).unwrap();
    status.strip_prefix("You are ").unwrap().split('.').next().unwrap().to_owned()
}

#[test]
fn the_tools_are_few_and_their_definitions_short() {
    let tools = world().mcp("any").request("tools/list", json!({}))["result"]["tools"].take();
    let names: Vec<_> = tools.as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    for name in ["status", "check", "snapshot", "claim", "release", "send", "inbox", "handoff"] {
        assert!(names.contains(&&json!(name)), "{name} is missing");
    }
    assert!(names.len() <= 13, "{names:?}");
    let size = tools.to_string().chars().count();
    assert!(size <= 6600, "the definitions have {size} characters");
}

#[test]
fn each_client_s_captured_opening_and_call_are_answered() {
    let captures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/payloads/mcp");
    for runtime in ["claude", "codex", "gemini"] {
        let world = world();
        let captured = |name: &str| {
            let text = std::fs::read_to_string(captures.join(runtime).join(name)).ok()?;
            Some(serde_json::from_str::<Value>(&text).unwrap()["params"].take())
        };
        if let Some(discover) = captured("server-discover.json") {
            let reply = world.mcp_server().request("server/discover", discover);
            assert!(reply["result"]["capabilities"]["tools"].is_object(), "{reply}");
        }
        let mut server = world.mcp_server();
        let reply = server.request("initialize", captured("initialize.json").unwrap());
        assert_eq!(reply["result"]["serverInfo"]["name"], "signalbox");
        let meta = captured("tools-call.json").unwrap()["_meta"].take();
        assert_has(
            &server.call_with("status", json!({}), meta).unwrap(),
            &[&format!("You are {runtime}-")],
        );
    }
}

#[test]
fn claude_s_calls_go_by_their_id_even_when_two_chats_make_the_same_one() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    let mut server = world.mcp("claude-code");
    let (of_a, of_b) = (announce(&a, "claim", &claim("src")), announce(&b, "claim", &claim("src")));
    assert_has(&server.call_with("claim", claim("src"), of_b).unwrap(), &[&b.name()]);
    assert_has(&server.call_with("claim", claim("src"), of_a).unwrap_err(), &[&b.name()]);
    assert_eq!(world.listed("claims", "owner"), [b.name()]);
}

#[test]
fn codex_s_calls_go_by_their_metadata_and_a_subagent_s_take_no_mail() {
    let world = world();
    let (a, b) = (world.agent("codex", "a").prompted(), world.agent("codex", "b").prompted());
    a.event("SubagentStart", json!({"agent_id": "child"}));
    world.signalbox(&format!("send {} hello", a.name())).ok();
    let mut server = world.mcp("codex-mcp-client");
    let mut claim_as = |pattern, chat, thread| {
        let meta = json!({"sessionId": chat, "threadId": thread});
        server.call_with("claim", claim(pattern), meta).unwrap()
    };
    assert!(!(claim_as("one", "b", "b") + &claim_as("two", "a", "child")).contains("hello"));
    assert_has(&claim_as("three", "a", "a"), &["> hello"]);
    assert_eq!(world.listed("claims", "owner"), [b.name(), a.name(), a.name()]);
}

#[test]
fn calls_without_metadata_go_by_the_hook_that_announced_them() {
    let world = world();
    for (runtime, client, event, tool) in [
        ("gemini", "gemini-cli-mcp-client", "BeforeTool", "mcp_signalbox_claim"),
        ("copilot", "copilot-cli", "PreToolUse", "signalbox-claim"),
        ("hermes", "mcp", "pre_tool_call", "mcp__signalbox__claim"),
        ("openclaw", "openclaw-bundle-mcp", "before_tool_call", "signalbox__claim"),
    ] {
        let ids = [format!("{runtime}-a"), format!("{runtime}-b")];
        let chats = ids.each_ref().map(|id| world.agent(runtime, id));
        let context = (runtime == "gemini").then(|| json!({"tool_name": "claim"}));
        for chat in &chats {
            let input = claim(&chat.id);
            chat.event(
                event,
                json!({"tool_name": tool, "tool_input": input, "mcp_context": context}),
            );
        }
        let mut server = world.mcp(client);
        for chat in &chats {
            assert_has(&server.call("claim", claim(&chat.id)).unwrap(), &[&chat.name()]);
        }
    }
}

#[test]
fn one_call_that_two_chats_announce_is_given_to_neither() {
    let world = world();
    for id in ["a", "b"] {
        world.cursor(id).begin("MCP:claim", claim("src")).unwrap();
    }
    let error = world.mcp("cursor-vscode").call("claim", claim("src")).unwrap_err();
    assert_has(&error, &["two chats", "Nothing was done"]);
    assert!(world.listed("claims", "id").is_empty());
}

#[test]
fn a_client_without_hooks_is_a_full_participant() {
    let world = world();
    let (hooked, mut guest) = (world.claude("a"), world.mcp("some-editor"));
    let name = name_of(&mut guest);
    assert_ne!(name, name_of(&mut world.mcp("some-editor")));

    guest.call("claim", json!({"patterns": ["docs"], "reason": "rewrite"})).unwrap();
    hooked.write("docs/guide.md", "y").refused(&["ZONE BLOCKED", &name, "rewrite"]);
    hooked.edit("src/a.rs", "{}", "{ 1 }").allowed();
    let checked = guest.call("check", json!({"path": "src/a.rs"})).unwrap();
    assert_has(&checked, &["blocked", &hooked.name()]);

    hooked.signalbox(&format!("send {name} 'are you done?'")).ok();
    assert_has(&guest.call("status", json!({})).unwrap(), &["> are you done?"]);
    assert_eq!(guest.call("inbox", json!({})).unwrap(), "No unread mail.");
    guest.call("send", json!({"to": "claude", "text": "nearly"})).unwrap();
    assert_has(&hooked.hears(), &[&format!("Message from {name}"), "> nearly"]);

    let kept = guest.call("snapshot", json!({"path": "docs/guide.md"})).unwrap();
    guest.call("handoff", json!({"to": hooked.name(), "summary": "half done"})).unwrap();
    world.signalbox(&format!("approve {}", world.listed("requests", "id").pop().unwrap())).ok();
    hooked.write("docs/guide.md", "y").noticed(&["HANDOFF", "half done"]);
    hooked.end();
    world.sh(&format!("{} --yes", kept.split('`').nth(1).unwrap()));
    assert_eq!(world.read("docs/guide.md"), "x\n");
}

#[test]
fn a_hookless_client_s_calls_renew_its_zones() {
    let world = world();
    let meta = json!({"sessionId": "a"});
    world.mcp("codex").call_with("claim", claim("src"), meta.clone()).unwrap();
    world.skip_minutes(45);
    world.mcp("codex").call_with("inbox", json!({}), meta).unwrap();
    world.skip_minutes(45);
    assert_eq!(world.listed("claims", "pattern"), ["src"]);
}

#[test]
fn a_client_that_reconnects_is_not_locked_out_by_its_former_self() {
    for client in ["some-editor", "gemini-cli-mcp-client"] {
        let world = world();
        for _ in 0..2 {
            world.mcp(client).call("claim", claim("src")).unwrap();
        }
    }
}

#[test]
fn bad_arguments_are_named_and_change_nothing() {
    let world = world();
    let mut client = world.mcp("any");
    client
        .call("claim", json!({"patterns": ["src"], "reason": null, "wait_for_previous": true}))
        .unwrap();
    for (tool, arguments, cause) in [
        ("release", json!({"pattern": "docs"}), "no argument `pattern`; it takes patterns"),
        ("release", claim("docs"), "you have no zone docs"),
        ("claim", json!({}), "needs `patterns`"),
        ("claim", json!({"patterns": "docs"}), "`patterns` has to be a list"),
        ("claim", json!({"patterns": []}), "pattern"),
        ("claim", json!({"patterns": [7]}), "expected a string"),
        ("claim", claim("../elsewhere"), "outside"),
        ("claim", json!({"patterns": ["docs"], "mode": "hard"}), "`block` or `warn`"),
        ("claim", json!({"patterns": ["docs"], "for": "soon"}), "soon"),
        ("claim", json!({"patterns": ["docs"], "for": true}), "`for` has to be a string"),
        ("check", json!({"path": "../elsewhere"}), "outside"),
        ("snapshot", json!({"path": "nothing.rs"}), "nothing.rs"),
        ("send", json!({"to": "nobody\u{1b}[2J", "text": "hi"}), "no session is called"),
        ("send", json!({"to": "operator", "text": " "}), "is empty"),
        ("send", json!({"to": "operator", "text": "x".repeat(1 << 20)}), "16 KiB"),
        ("handoff", json!({"to": "claude", "summary": ""}), "summary is empty"),
    ] {
        let error = client.call(tool, arguments).unwrap_err();
        assert_has(&error, &[cause]);
        assert!(!error.contains('\u{1b}'));
    }
    assert_eq!(world.listed("claims", "pattern"), ["src"]);
    assert_has(&client.call("release", json!({})).unwrap(), &["Released 1 zone"]);
}

#[test]
fn the_server_outlives_an_unknown_tool_and_a_broken_line() {
    let world = world();
    let mut client = world.mcp("any");
    let reply = client.request("tools/call", json!({"name": "approve", "arguments": {"id": 1}}));
    assert_eq!(reply["error"]["message"], "there is no tool `approve`");
    client.say(&"{\"jsonrpc\": ");
    assert_eq!(client.reply()["error"]["code"], PARSE_ERROR);
    assert_has(&name_of(&mut client), &["agent-"]);
    assert_eq!(world.signalbox("mcp").ok(), "", "a client that leaves at once is no error");
}

#[test]
fn where_init_has_not_run_it_says_so_and_leaves_no_store() {
    let world = World::unmanaged(&[]);
    let mut client = world.mcp("claude-code");
    assert!(client.request("tools/list", json!({}))["result"]["tools"].is_array());
    assert_has(&client.call("status", json!({})).unwrap_err(), &["signalbox init"]);
    drop(client);
    assert!(!world.path(".git/signalbox").exists());
}

#[test]
fn every_bad_line_gets_an_error_with_its_id_where_that_is_sure() {
    let world = world();
    let mut client = world.mcp("any");
    let too_long = json!({"jsonrpc": "2.0", "id": 9, "method": "x".repeat(5 << 20)}).to_string();
    for (line, code, id) in [
        (r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"na"#, PARSE_ERROR, json!(7)),
        (r#"{"jsonrpc":"2.0","params":{"id":3},"id":12"#, PARSE_ERROR, Value::Null),
        ("hello", PARSE_ERROR, Value::Null),
        (&"[".repeat(100_000), PARSE_ERROR, Value::Null),
        ("[]", INVALID_REQUEST, Value::Null),
        (r#"{"id":"a","method":"ping"}"#, INVALID_REQUEST, json!("a")),
        (r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, INVALID_REQUEST, Value::Null),
        (&too_long, INVALID_REQUEST, json!(9)),
    ] {
        client.say(&line);
        let reply = client.reply();
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), &id), "{line:.80}");
    }
    // These want no reply, so the next one is the call's.
    for line in ["", r#"{"method":"$/progress"}"#, r#"{"jsonrpc":"2.0","id":4,"result":{}}"#] {
        client.say(&line);
    }
    assert_has(&name_of(&mut client), &["agent-"]);
}

#[test]
fn half_of_a_surrogate_pair_is_read_as_the_hook_reads_it() {
    let world = world();
    let mut client = world.mcp("any");
    let params = r#"{"name":"send","arguments":{"to":"operator","text":"cut \ud83d"}}"#;
    client.say(&format!(r#"{{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{params}}}"#));
    assert_eq!(client.reply()["result"]["content"][0]["text"], "Sent to operator");
    assert_has(&world.signalbox("inbox").ok(), &["cut \u{fffd}"]);
}

#[test]
fn a_flood_of_calls_is_answered_from_a_few_threads_even_after_the_input_ends() {
    const CALLS: usize = 2000;
    let world = world();
    let mut client = world.mcp("any");
    for id in 0..CALLS {
        let params = json!({"name": "inbox", "arguments": {}});
        client.say(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
    }
    client.hang_up();
    let mut answered = HashSet::new();
    for _ in 0..CALLS {
        let reply = client.reply();
        assert_eq!(reply["result"]["content"][0]["text"], "No unread mail.", "{reply}");
        assert!(client.threads().is_none_or(|threads| threads <= 10));
        answered.insert(reply["id"].as_u64());
    }
    assert_eq!(answered.len(), CALLS);
}

#[test]
fn a_long_answer_is_cut_and_says_where_the_rest_is() {
    let world = world();
    world.signalbox("run start feature 'One of very many runs'").ok();
    let copy =
        "WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < 3000)
        INSERT INTO runs (state, title, progress, definition)
        SELECT state, title, progress, definition FROM runs, copies";
    let store = world.store();
    store.execute(copy, []).unwrap();

    let mut client = world.mcp("any");
    let list = client.call("run", json!({"action": "list"})).unwrap();
    assert!(list.len() < 25_000, "{} bytes", list.len());
    assert_has(&list, &["One of very many runs\n… and ", "`signalbox run list`"]);
    assert_eq!(world.signalbox("run list").ok().lines().count(), 3000);

    let long = "é".repeat(100_000);
    for reply in [
        client.request(&long, json!({})),
        client.request("tools/call", json!({"name": long})),
        client.request("tools/call", json!({"name": "run", "arguments": {"action": long}})),
    ] {
        assert!(reply.to_string().len() < 25_000, "{:.200}", reply.to_string());
    }
}

#[test]
fn mail_that_one_answer_cannot_hold_comes_with_the_next() {
    let world = world();
    let mut client = world.mcp("any");
    let name = name_of(&mut client);
    for number in 0..10 {
        world.signalbox(&format!("send {name} '{} end {number}'", "x".repeat(8000))).ok();
    }
    let answers: Vec<_> = (0..10).map(|_| client.call("inbox", json!({})).unwrap()).collect();
    assert!(answers.iter().all(|answer| answer.len() < 25_000));
    (0..10).for_each(|number| assert_has(&answers.concat(), &[&format!("end {number}")]));
}
