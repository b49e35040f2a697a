//! Starts Signalbox again, for work that outlives this call.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::os::{binary, slow};

/// Starts our own binary in the background. A lock on `stdin` passes to it, and is never free in between.
pub fn detach(arguments: &[&str], dir: &Path, stdin: Option<File>) -> io::Result<()> {
    start(
        arguments,
        dir,
        [stdin.map_or_else(Stdio::null, Stdio::from), Stdio::null(), Stdio::null()],
    )
}

/// As [`detach`], with nothing to read, and all that it prints going to `log`.
pub fn detach_logged(arguments: &[&str], dir: &Path, log: File) -> io::Result<()> {
    start(arguments, dir, [Stdio::null(), log.try_clone()?.into(), log.into()])
}

fn start(arguments: &[&str], dir: &Path, [stdin, stdout, stderr]: [Stdio; 3]) -> io::Result<()> {
    slow::announce("starting a program");
    // A client may have left a hook more pipes than the usual three, and waits for each to close.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    // With no pipe and a process group of its own, no runtime waits for it or kills it.
    let mut child = Command::new(binary::path()?)
        .args(arguments)
        .current_dir(dir)
        .process_group(0)
        .stdin(stdin)
        .stdout(stdout)
        .stderr(stderr)
        .spawn()?;
    tracing::debug!(child = child.id(), "detached signalbox {}", arguments.join(" "));
    // A control room lives long enough to gather zombies.
    std::thread::Builder::new().spawn(move || child.wait()).ok();
    Ok(())
}
