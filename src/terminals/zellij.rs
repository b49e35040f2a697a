//! Goes to a pane of Zellij, which can only move its focus to the next pane or the next tab.

use std::collections::HashSet;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail};

/// `action` runs `zellij action` with a name, and returns what that prints.
pub(super) fn focus(id: &str, action: impl Fn(&str) -> Result<String>) -> Result<()> {
    let wanted = format!("terminal_{id}");
    let focused = || -> Result<String> {
        let clients = action("list-clients")?;
        let first = clients.lines().nth(1).and_then(|client| client.split_whitespace().nth(1));
        Ok(first.ok_or_eyre("nobody is attached to its Zellij session")?.to_owned())
    };
    for _ in action("query-tab-names")?.lines() {
        let mut passed = HashSet::new();
        loop {
            let pane = focused()?;
            if pane == wanted {
                return Ok(());
            }
            if !passed.insert(pane) {
                break;
            }
            action("focus-next-pane")?;
        }
        action("go-to-next-tab")?;
    }
    bail!("Zellij has no such pane, or it is floating")
}
