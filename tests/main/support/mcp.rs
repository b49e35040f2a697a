//! The client's side of `signalbox mcp`.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{World, binary};

pub struct McpClient {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl World {
    /// Connects as the client of this name, such as `claude-code`.
    pub fn mcp(&self, client: &str) -> McpClient {
        self.mcp_server().greeted(client)
    }

    /// Starts a server, and says nothing to it yet.
    pub fn mcp_server(&self) -> McpClient {
        let mut server = self.command(binary());
        server.arg("mcp");
        McpClient::start(server)
    }
}

impl McpClient {
    pub fn start(mut server: Command) -> Self {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        Self { server, replies }
    }

    pub fn greeted(mut self, client: &str) -> Self {
        let client = json!({"name": client, "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        self.request("initialize", hello);
        self.say(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    pub fn say(&mut self, message: &dyn Display) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.say(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.reply()
    }

    pub fn reply(&mut self) -> Value {
        serde_json::from_str(&self.replies.next().expect("the server has gone").unwrap()).unwrap()
    }

    /// Closes the server's stdin. Its replies can still be read.
    pub fn hang_up(&mut self) {
        self.server.stdin.take();
    }

    /// How many threads the server has, where the system shows that.
    pub fn threads(&self) -> Option<usize> {
        Some(std::fs::read_dir(format!("/proc/{}/task", self.server.id())).ok()?.count())
    }

    /// The tool's text, as an error if it says that it is one.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.call_with(tool, arguments, json!({}))
    }

    pub fn call_with(
        &mut self,
        tool: &str,
        arguments: Value,
        meta: Value,
    ) -> Result<String, String> {
        let reply = self
            .request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta}));
        let text = reply["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // Closes its stdin first, which is what ends it.
        self.server.wait().ok();
    }
}
