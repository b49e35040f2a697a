//! `start` and `open` in the real Zellij and kitty, with a stand-in for the agent.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::Value;

use super::panes::STAND_IN;
use super::text;
use crate::support::{World, eventually};

/// It leaves its environment where the operator's commands can take it up, and stays until told.
const SHELL: &str = "export -p >~/draft; mv ~/draft ~/inside; exec sleep 120";

fn world() -> World {
    let world = World::with(&[]);
    fs::create_dir(world.home.join("heard")).unwrap();
    symlink(STAND_IN, world.home.join("bin/claude")).unwrap();
    world
}

/// Runs a line as if in the terminal's first pane.
#[track_caller]
fn inside(world: &World, line: &str) -> String {
    eventually("the terminal is up", || world.home.join("inside").exists());
    world.sh(&format!(". ~/inside; {line}"))
}

/// Starts two agents, and goes to each. `focused` gives the pane that has the focus.
fn starts_and_opens(world: &World, focused: impl Fn() -> String) {
    for (at, prompt) in ["first; $(x)", "second"].into_iter().enumerate() {
        inside(world, &format!("signalbox start claude '{prompt}'"));
        let reply = || world.status()["sessions"][at]["last_reply"].clone();
        eventually("it answers", || reply() == format!("Did {prompt}"));
    }
    for (at, title) in ["first", "second"].into_iter().enumerate() {
        inside(world, &format!("signalbox open {title}"));
        let pane = world.status()["sessions"][at]["pane"].clone();
        eventually("it has the focus", || focused() == text(&pane));
    }
}

#[test]
#[ignore = "needs Zellij"]
fn zellij_starts_agents_and_goes_to_them() {
    let world = world();
    let zellij = std::env::var("ZELLIJ_PROGRAM").expect("set ZELLIJ_PROGRAM to Zellij's path");
    symlink(zellij, world.home.join("bin/zellij")).unwrap();
    world.write(world.home.join("shell.sh"), SHELL);
    let layout = format!(
        r#"layout {{ pane command="sh" {{ args "{}/shell.sh"; }}; }}"#,
        world.home.display()
    );
    world.write(world.home.join(".config/zellij/layouts/default.kdl"), layout);
    let settings = "show_startup_tips false\nshow_release_notes false\non_force_close \"quit\"\n";
    world.write(world.home.join(".config/zellij/config.kdl"), settings);
    let sockets = format!("ZELLIJ_SOCKET_DIR={}/z", world.home.display());
    let _screen = world.terminal(&["env", &sockets, "zellij"], 160, 50);
    starts_and_opens(&world, || {
        let clients = inside(&world, "zellij action list-clients");
        let pane = clients.split_whitespace().find_map(|word| word.strip_prefix("terminal_"));
        pane.unwrap_or_default().to_owned()
    });
    inside(&world, "zellij action new-tab && signalbox open first");
    inside(&world, r#"zellij kill-session "$ZELLIJ_SESSION_NAME""#);
}

#[test]
#[ignore = "needs kitty and Xvfb"]
fn kitty_starts_agents_and_goes_to_them() {
    let world = world();
    let socket = format!("--listen-on=unix:{}/kitty", world.home.display());
    let mut kitty = world.command("xvfb-run");
    kitty.args(["-a", "kitty", "-o", "allow_remote_control=yes", &socket, "sh", "-c", SHELL]);
    let mut kitty = kitty.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    starts_and_opens(&world, || {
        let listed: Value = serde_json::from_str(&inside(&world, "kitty @ ls")).unwrap();
        let tabs = listed[0]["tabs"].as_array().unwrap();
        let shown = tabs.iter().find(|tab| tab["is_focused"] == true);
        shown.map(|tab| tab["windows"][0]["id"].to_string()).unwrap_or_default()
    });
    inside(&world, r#"kill "$KITTY_PID""#);
    kitty.wait().unwrap();
}
