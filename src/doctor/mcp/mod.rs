//! Asks an MCP server for its tools, in whichever revision of the protocol it speaks.

mod handshake;
mod http;

use std::time::Duration;

use color_eyre::Result;
use serde_json::Value;

use self::handshake::McpChannel;
use self::http::HttpChannel;
pub use self::http::WantsLogin;
use super::trial;
use crate::os::program::{Dialogue, Program};

pub fn is_url(server: &str) -> bool {
    let scheme = server.trim_start().split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

/// `program` may be started twice.
pub fn count_tools_of_program(program: impl Fn() -> Program) -> Result<usize> {
    handshake::count_tools(|| trial::start(program()))
}

pub fn count_tools_at(url: &str, limit: Duration) -> Result<usize> {
    handshake::count_tools(|| HttpChannel::new(url, limit))
}

impl McpChannel for Dialogue {
    fn say(&mut self, message: &Value) -> Result<()> {
        Self::say(self, message);
        Ok(())
    }

    fn hear(&mut self) -> Result<Value> {
        trial::hear(self)
    }
}
