//! The doctor's check of the MCP servers that a project requires, in each revision and transport.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::{World, assert_has};

const MOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/main/support/mcp_server.py");

/// The mock on loopback. The path of a URL says how it is to behave.
struct WebServer {
    child: Child,
    origin: String,
}

impl WebServer {
    fn start(world: &World) -> Self {
        let mut mock = world.command("python3");
        let mut child = mock.args([MOCK, "http"]).stdout(Stdio::piped()).spawn().unwrap();
        let origin = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, origin }
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The level and the message of the finding on one required server.
fn finding(world: &World) -> String {
    let report = world.signalbox("doctor --json").json();
    let is_it = |finding: &&Value| finding["check"] == "mcp.required";
    let finding = report["findings"].as_array().unwrap().iter().find(is_it).unwrap();
    format!("{}: {}", finding["level"].as_str().unwrap(), finding["message"].as_str().unwrap())
}

fn require(world: &World, server: &str, timeout: &str) {
    let config = format!("[doctor]\ntimeout = '{timeout}'\nmcp_servers.docs = '{server}'");
    world.write(".signalbox/config.toml", config);
}

fn examined(world: &World, server: &str, timeout: &str) -> String {
    require(world, server, timeout);
    world.signalbox("trust --yes").ok();
    finding(world)
}

#[test]
fn a_program_may_speak_only_the_stateless_revision_or_only_an_earlier_one() {
    let world = World::with(&[]);
    for manner in ["stateless", "earlier", "brittle"] {
        let found = examined(&world, &format!("python3 {MOCK} {manner}"), "60s");
        assert_eq!(found, "ok: The MCP server docs offers 3 tools.", "{manner}");
    }
}

#[test]
fn a_server_at_a_url_is_asked_for_its_tools() {
    let world = World::with(&[]);
    let server = WebServer::start(&world);
    for path in ["stateless", "earlier", "earlier/streaming", "moved", "standing"] {
        let found = examined(&world, &format!("{}/{path}", server.origin), "60s");
        assert_eq!(found, "ok: The MCP server docs offers 3 tools.", "{path}");
    }
}

#[test]
fn what_is_wrong_with_a_url_is_named() {
    let world = World::with(&[]);
    let server = WebServer::start(&world);
    let at = |path| format!("{}/{path}", server.origin);
    require(&world, &at("untrusted"), "60s");
    assert_has(&finding(&world), &["warn", "not trusted"]);
    assert!(!world.path("requests.log").exists());
    for (url, timeout, parts) in [
        (at("private"), "60s", ["warn", "401"]),
        (at("absent"), "60s", ["fail", "404"]),
        (at("elsewhere"), "60s", ["fail", "another server"]),
        (at("mute"), "300ms", ["fail", "did not answer within 300ms"]),
        ("http://a b".to_owned(), "60s", ["fail", "its URL is wrong"]),
    ] {
        assert_has(&examined(&world, &url, timeout), &parts);
    }
    assert_has(&world.read("requests.log"), &["/private"]);
}
