//! MCP servers: ours, as each runtime has it, and those that the project requires.

use color_eyre::eyre::{Result, bail, ensure};
use serde_json::{Value, json};
use strum::VariantArray;

use super::exam::{Exam, settings};
use super::trial;
use crate::model::health::Finding;
use crate::model::text::{count, headline};
use crate::model::time::{Time, brief};
use crate::os::program::{Dialogue, Program};
use crate::runtimes::Profile;
use crate::runtimes::wiring::SERVER_NAME;
use crate::setup::InstallLevel;
use crate::store::Store;

const PROTOCOL_VERSION: &str = "2025-06-18";

/// Whether a runtime is told of our server, and whether it has ever connected.
pub fn wiring(exam: &Exam<'_>, profile: &Profile) -> Option<Finding> {
    let runtime = profile.runtime;
    let mcp = profile.wiring.mcp.as_ref()?;
    let check = format!("{runtime}.mcp");
    let mut files = InstallLevel::VARIANTS
        .iter()
        .filter_map(|scope| Some(scope.root(exam.site).join(scope.pick(mcp.file)?)));
    let listed = files.find(|file| {
        let settings = settings(file);
        mcp.table.iter().fold(&settings, |table, key| &table[key])[SERVER_NAME].is_object()
    });
    let seen = exam.store.as_ref().ok().and_then(|store| store.last_mcp_client(runtime).ok()?);
    let reach = if mcp.file.project.is_some() { "" } else { " --user" };
    Some(match (seen, listed) {
        (_, None) => Finding::warn(
            &check,
            format!("{} is not told of Signalbox's MCP server.", profile.title),
            format!("Run `signalbox init --runtime {runtime} --only mcp{reach}`."),
        ),
        (Some(at), _) => {
            Finding::ok(&check, format!("Seen connecting {} ago.", brief(Time::now().since(at))))
        }
        (None, Some(file)) => Finding::ok(
            &check,
            format!("Listed in {}, and not yet seen connecting.", exam.site.name_of(&file)),
        ),
    })
}

pub fn own(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let (_folder, repo) = trial::throwaway_repository()?;
    let server = Program::new(exam.site.binary, exam.loaded.config.doctor.timeout).args(["mcp"]);
    let server = trial::as_from_desktop(server, &repo);
    Ok(vec![examine("mcp.server", SERVER_NAME, server, "Install Signalbox again.")])
}

pub fn required(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    const CHECK: &str = "mcp.required";
    let mut findings = Vec::new();
    for (name, line) in &exam.loaded.config.doctor.mcp_servers {
        if Store::open(exam.site.repo)?.is_trusted(line)? {
            let server =
                Program::shell(line, exam.loaded.config.doctor.timeout).dir(&exam.site.repo.main);
            let fix = format!("Run `{}` to see why.", headline(line));
            findings.push(examine(CHECK, name, server, &fix));
        } else {
            let message =
                format!("The MCP server {name} was not started, since its command is not trusted.");
            findings.push(Finding::warn(
                CHECK,
                message,
                "Read and allow it with `signalbox trust`.",
            ));
        }
    }
    Ok(findings)
}

fn examine(check: &str, name: &str, server: Program, fix: &str) -> Finding {
    match trial::start(server).and_then(count_tools) {
        Ok(tools) => {
            Finding::ok(check, format!("The MCP server {name} offers {}.", count(tools, "tool")))
        }
        Err(error) => {
            Finding::fail(check, format!("The MCP server {name} does not work: {error:#}."), fix)
        }
    }
}

fn count_tools(mut server: Dialogue) -> Result<usize> {
    let client = json!({"name": "signalbox-doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello =
        json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client});
    ask(&mut server, 0, "initialize", &hello)?;
    server.say(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let mut tools = 0;
    let mut params = json!({});
    for id in 1.. {
        let page = ask(&mut server, id, "tools/list", &params)?;
        tools += page["tools"].as_array().map_or(0, Vec::len);
        let Some(cursor) = page["nextCursor"].as_str() else { break };
        params = json!({"cursor": cursor});
    }
    ensure!(tools > 0, "it offers no tools");
    Ok(tools)
}

fn ask(server: &mut Dialogue, id: u64, method: &str, params: &Value) -> Result<Value> {
    server.say(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    loop {
        let message = trial::hear(server)?;
        match (message.get("result"), message["error"]["message"].as_str()) {
            _ if message["id"] != id => {}
            (Some(result), _) => return Ok(result.clone()),
            (None, Some(error)) => bail!("it answered `{method}` with: {error}"),
            (None, None) => {}
        }
    }
}
