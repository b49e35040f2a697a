//! Shows text in the user's pager.

use std::io::{self, ErrorKind, Write};
use std::process::{Command, Stdio};

/// Runs the shell line `pager` on our terminal. It has no time limit, since a person is reading.
pub fn page(pager: &str, text: &[u8]) -> io::Result<()> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", pager]).stdin(Stdio::piped());
    // As git does: colours pass, and what fits on the screen is just printed.
    if std::env::var_os("LESS").is_none() {
        command.env("LESS", "FRX");
    }
    let mut child = command.spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut input| input.write_all(text));
    let status = child.wait()?;
    match written {
        _ if status.code() == Some(127) => Err(ErrorKind::NotFound.into()),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
