//! The conversation itself, over any transport.

use color_eyre::eyre::{Result, bail, ensure};
use serde_json::{Value, json};

/// It has no `initialize`: each request says who is asking.
const STATELESS_REVISION: &str = "2026-07-28";
const EARLIER_REVISION: &str = "2025-06-18";

pub trait McpChannel {
    fn say(&mut self, message: &Value) -> Result<()>;
    fn hear(&mut self) -> Result<Value>;
    /// For a transport that repeats the revision beside each message.
    fn speak(&mut self, _revision: &str) {}
}

pub fn count_tools<C: McpChannel>(open: impl Fn() -> Result<C>) -> Result<usize> {
    let client = json!({"name": "signalbox-doctor", "version": env!("CARGO_PKG_VERSION")});
    let stateless = json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
        "io.modelcontextprotocol/clientInfo": client,
        "io.modelcontextprotocol/clientCapabilities": {},
    }});
    let mut server = open()?;
    server.speak(STATELESS_REVISION);
    if let Ok(found) = ask(&mut server, 0, "server/discover", &stateless)
        && let Some(revisions) = found["supportedVersions"].as_array()
        && revisions.contains(&STATELESS_REVISION.into())
    {
        return list(&mut server, stateless);
    }
    // An earlier server may refuse that request, ignore it or exit, so it gets a fresh start.
    drop(server);
    let mut server = open()?;
    let hello =
        json!({"protocolVersion": EARLIER_REVISION, "capabilities": {}, "clientInfo": client});
    let agreed = ask(&mut server, 0, "initialize", &hello)?;
    server.speak(agreed["protocolVersion"].as_str().unwrap_or(EARLIER_REVISION));
    server.say(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
    list(&mut server, json!({}))
}

fn list(server: &mut impl McpChannel, mut params: Value) -> Result<usize> {
    let mut tools = 0;
    for id in 1.. {
        let page = ask(server, id, "tools/list", &params)?;
        tools += page["tools"].as_array().map_or(0, Vec::len);
        let Some(cursor) = page["nextCursor"].as_str() else { break };
        params["cursor"] = cursor.into();
    }
    ensure!(tools > 0, "it offers no tools");
    Ok(tools)
}

fn ask(server: &mut impl McpChannel, id: u64, method: &str, params: &Value) -> Result<Value> {
    server.say(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
    loop {
        let message = server.hear()?;
        match (message.get("result"), message["error"]["message"].as_str()) {
            (Some(result), _) if message["id"] == id => return Ok(result.clone()),
            // A server that could not read a request does not know its id.
            (None, Some(error)) if message["id"] == id || message["id"].is_null() => {
                bail!("it answered `{method}` with: {error}")
            }
            _ => {}
        }
    }
}
