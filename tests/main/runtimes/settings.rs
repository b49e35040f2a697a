//! Clients' own settings, which decide where we go and whether we are run.

use serde_json::json;

use crate::doctor::{Report, doctor, fix, wired};
use crate::setup::{everything, settings};
use crate::support::{McpClient, World, assert_has};

const PROTOCOL: &str = "Other agents";

#[test]
fn a_variable_that_moves_a_client_s_home_is_followed() {
    for (runtime, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/signalbox.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/signalbox.js"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/signalbox.js"),
        ("qwen", "QWEN_HOME", "settings.json"),
    ] {
        let world = World::unmanaged(&[]);
        let moved = world.home.join("moved");
        let run = |line: &str| world.run(&format!("{variable}=~/moved signalbox {line}"));
        let before = everything(&world);
        run(&format!("init --runtime {runtime} --user")).ok();
        assert_has(&world.read(moved.join(file)), &["--hook"]);
        assert_eq!(world.run(&format!("ls -d ~/.{runtime} ~/.config/{runtime}")).stdout, "");
        Report::from(run("doctor --json")).has(&format!("ok {runtime}.hooks"), "~/moved/");

        let removal = json!({"tool_name": "Bash", "tool_input": {"command": "rm -r ~/moved"}});
        let payload = world.agent("claude", "a").payload("PreToolUse", removal).to_string();
        let mut hook = world.command("signalbox");
        hook.args(["--hook", "claude"]).env(variable, &moved);
        assert_has(&world.feed(&mut hook, payload.as_bytes()), &["PROTECTED"]);

        run("uninstall --user").ok();
        assert_eq!(everything(&world), before, "{runtime}");
    }
}

#[test]
fn a_setting_that_turns_hooks_off_is_refused_to_an_agent_and_found_by_the_doctor() {
    let all_off = r#"{"disableAllHooks": true}"#;
    for (runtime, file, off, harmless) in [
        ("copilot", ".github/copilot/settings.json", all_off, r#"{"model": "x"}"#),
        ("copilot", ".github/copilot/settings.local.json", all_off, "{}"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n", "model = 'x'\n"),
        ("codex", "../home/.codex/config.toml", "features.codex_hooks = false\n", "# Mine\n"),
        ("qwen", "../home/.qwen/settings.json", all_off, "{}"),
    ] {
        let world = wired(runtime);
        let agent = world.cursor("a");
        agent.write(file, harmless).allowed();
        agent.write(file, off).refused(&["PROTECTED"]);
        world.write(file, off);
        doctor(&world).has(&format!("fail {runtime}.disabled"), file.trim_start_matches("../home"));
    }
}

#[test]
fn a_plugin_is_kept_from_agents_mended_and_given_to_lanes() {
    for (runtime, file) in
        [("opencode", ".opencode/plugins/signalbox.js"), ("pi", ".pi/extensions/signalbox.js")]
    {
        let world = wired(runtime);
        let sound = world.read(file);
        let agent = world.cursor("a");
        agent.write(file, "export default () => {};\n").refused(&["PROTECTED"]);
        agent.may_not_run(&[&format!("rm -r .{runtime}"), "git clean -fd"], &["PROTECTED"]);
        agent.write(&file.replace("signalbox", "mine"), "export default () => {};\n").allowed();

        world.write(file, sound.replace("PreToolUse", "Nothing"));
        doctor(&world)
            .has(&format!("warn {runtime}.probe"), "not the one")
            .has("warn files.drift", file);
        fix(&world).has(&format!("ok {runtime}.probe"), "refused");

        world.signalbox("lane new made").ok();
        world.sh("git worktree add -q ../bare");
        doctor(&world).has(&format!("warn {runtime}.lanes"), "bare").lacks("lane made");
        fix(&world).lacks(".lanes");
        assert_eq!(world.read(format!("../bare/{file}")), sound);
        assert_eq!(world.sh("git -C ../bare status --porcelain"), "");
    }
}

#[test]
fn the_doctor_works_out_the_settings_in_effect() {
    let world = wired("claude,codex,gemini");
    let user = "../home/.claude/settings.json";
    world.write(user, r#"{"disableAllHooks": true, "allowManagedHooksOnly": true}"#);
    doctor(&world).has("fail claude.disabled", "~/.claude/settings.json");
    let project = json!({"disableAllHooks": false, "disabledMcpjsonServers": ["signalbox"]});
    world.write(".claude/settings.json", project.to_string());
    doctor(&world).lacks("claude.disabled").has("warn claude.mcp", ".claude/settings.json");

    world.write("../home/.claude/remote-settings.json", r#"{"allowManagedHooksOnly": true}"#);
    let mut hooks = settings(&world, ".codex/hooks.json");
    hooks["description"] = json!("Ours");
    hooks["version"] = json!(1);
    world.write(".codex/hooks.json", hooks.to_string());
    world.write(".codex/config.toml", world.read(".codex/config.toml") + "enabled = false\n");
    world.write("../home/.gemini/settings.json", r#"{"mcp": {"allowed": ["docs"]}}"#);
    doctor(&world)
        .has("fail claude.disabled", "remote-settings.json")
        .has("fail codex.hooks", "`version`")
        .lacks("`description`")
        .has("warn codex.mcp", ".codex/config.toml")
        .has("warn gemini.mcp", "~/.gemini/settings.json");
}

#[test]
fn a_folder_s_trust_is_read_as_each_client_reads_it() {
    let world = wired("gemini,pi,qwen --user");
    world.sh("rm -r .gemini");
    doctor(&world).has("warn gemini.trust", "").has("warn pi.trust", "").has("ok qwen.trust", "");

    let parent = world.root.parent().unwrap().to_str().unwrap();
    let mut qwen = settings(&world, "../home/.qwen/settings.json");
    qwen["security"] = json!({"folderTrust": {"enabled": true}});
    world.write("../home/.qwen/settings.json", qwen.to_string());
    world.write("../home/.gemini/trustedFolders.json", json!({parent: "TRUST_FOLDER"}).to_string());
    world.write("../home/.pi/agent/trust.json", json!({parent: true}).to_string());
    doctor(&world).has("ok gemini.trust", "").has("ok pi.trust", "").has("warn qwen.trust", "");
}

#[test]
fn the_protocol_goes_where_each_client_reads_and_comes_out_again() {
    let named = r#"{"context": {"fileName": ["../outside.md", "CONTEXT.md"]}}"#;
    for (runtime, files, reads, ignores) in [
        ("gemini", &[(".gemini/settings.json", named)][..], "CONTEXT.md", "GEMINI.md"),
        ("gemini", &[("../home/.gemini/settings.json", named)], "CONTEXT.md", "../outside.md"),
        ("qwen", &[(".qwen/settings.json", named)], "CONTEXT.md", "AGENTS.md"),
        ("codex", &[("AGENTS.override.md", "Mine\n")], "AGENTS.override.md", "AGENTS.md"),
        ("pi", &[("CLAUDE.md", "Mine\n")], "CLAUDE.md", "AGENTS.md"),
        ("opencode", &[("CLAUDE.md", "Mine\n")], "CLAUDE.md", "AGENTS.md"),
    ] {
        let world = World::unmanaged(files);
        let before = everything(&world);
        world.signalbox(&format!("init --runtime {runtime}")).ok();
        assert_has(&world.read(reads), &[PROTOCOL]);
        assert!(!world.path(ignores).exists(), "{runtime} made {ignores}");
        doctor(&world).has("ok files.drift", "").has("ok rules.budget", reads);
        world.signalbox("uninstall").ok();
        assert_eq!(everything(&world), before, "{runtime}");
    }
}

#[test]
fn the_protocol_follows_when_codex_stops_reading_it() {
    let world = wired("codex");
    let long = "A rule of some length.\r\n".repeat(1500);
    world
        .write("AGENTS.md", long.clone() + "\r\n" + &world.read("AGENTS.md").replace('\n', "\r\n"));
    doctor(&world).has("warn files.drift", "AGENTS.md");
    fix(&world).has("ok files.drift", "");
    assert!(world.read("AGENTS.md").ends_with(&format!("<!-- signalbox:end -->\r\n{long}")));

    world.write("AGENTS.override.md", "Mine\n");
    doctor(&world).has("warn files.drift", "AGENTS.override.md");
    fix(&world).has("ok files.drift", "");
    assert_has(&world.read("AGENTS.override.md"), &["Mine", PROTOCOL]);
    world.signalbox("uninstall").ok();
    assert_eq!([world.read("AGENTS.md"), world.read("AGENTS.override.md")], [&long, "Mine\n"]);
}

#[test]
fn a_claude_md_of_ours_never_hides_the_user_s_agents_md() {
    let world = World::unmanaged(&[("AGENTS.md", "Mine\n")]);
    let before = everything(&world);
    world.signalbox("init --runtime claude").ok();
    let import = "<!-- signalbox:begin -->\n@AGENTS.md\n<!-- signalbox:end -->\n";
    assert_eq!(world.read("CLAUDE.md"), import);
    assert_has(&world.read("AGENTS.md"), &["Mine", PROTOCOL]);
    doctor(&world).has("ok files.drift", "");
    world.signalbox("uninstall").ok();
    assert_eq!(everything(&world), before);

    let world = wired("claude");
    world.write("AGENTS.md", "Mine\n");
    doctor(&world).has("warn files.drift", "CLAUDE.md");
    fix(&world).has("ok files.drift", "");
    assert_eq!(world.read("CLAUDE.md"), import);
    assert_has(&world.read("AGENTS.md"), &["Mine", PROTOCOL]);
}

#[test]
fn cursor_s_server_finds_the_workspace_from_the_home_folder() {
    let earlier = json!({"mcpServers": {"signalbox": {"command": "x", "env": {"MINE": "1"}}}});
    let world = World::unmanaged(&[(".cursor/mcp.json", &earlier.to_string())]);
    world.signalbox("init --runtime cursor").ok();
    let variables = settings(&world, ".cursor/mcp.json")["mcpServers"]["signalbox"]["env"].take();
    assert_eq!(variables["MINE"], "1");
    let mut server = world.command("signalbox");
    server.arg("mcp").current_dir(&world.home);
    for (name, value) in variables.as_object().unwrap() {
        let root = world.root.to_str().unwrap();
        server.env(name, value.as_str().unwrap().replace("${workspaceFolder}", root));
    }
    let mut client = McpClient::start(server).greeted("cursor-vscode");
    client.call("claim", json!({"patterns": ["src"]})).unwrap();
    assert_eq!(world.listed("claims", "pattern"), ["src"]);
}
