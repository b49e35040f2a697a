//! Starts Signalbox again, for work that outlives this call.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::os::slow;

/// Starts our own binary in the background. A lock on `stdin` passes to it, and is never free in between.
pub fn detach(arguments: &[&str], dir: &Path, stdin: Option<File>) -> io::Result<()> {
    slow::announce("starting a program");
    // With no pipe and a process group of its own, no runtime waits for it or kills it.
    let mut child = Command::new(std::env::current_exe()?)
        .args(arguments)
        .current_dir(dir)
        .process_group(0)
        .stdin(stdin.map_or_else(Stdio::null, Stdio::from))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    tracing::debug!(child = child.id(), "detached signalbox {}", arguments.join(" "));
    // A control room lives long enough to gather zombies.
    std::thread::Builder::new().spawn(move || child.wait()).ok();
    Ok(())
}
