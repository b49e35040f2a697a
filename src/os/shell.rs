//! Runs a command from the repository's config, passing on its output line by line.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::model::text::printable;
use crate::model::time::brief;

/// Set by git for its own hooks, where they would point every command at one checkout.
pub const GIT_HOOK_VARIABLES: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
/// Runs a command beside a watcher that kills their process group when our end of stdin closes,
/// which it does however we die.
const TETHER: &str = r#"exec 3<&0 </dev/null
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
exec /bin/sh -c "$@" 3<&-"#;
/// A longer line arrives in pieces.
const LINE_LIMIT: u64 = 16 * 1024;
const POLL: Duration = Duration::from_millis(20);
/// A process that left the group may hold the pipe open, silent or not.
const LAST_WORDS: Duration = Duration::from_millis(500);
const LAST_LINES: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum ShellError {
    #[error("ended with {0}")]
    Failed(ExitStatus),
    #[error("was stopped after {}", brief(*.0))]
    TimedOut(Duration),
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
}

/// Runs `command` in `dir`, with `arguments` as its `"$@"`.
/// Whatever it leaves in the background ends with it.
///
/// `on_line` gets stdout and stderr in the order written, made printable.
pub fn run(
    command: &str,
    arguments: &[String],
    dir: &Path,
    limit: Duration,
    mut on_line: impl FnMut(String),
) -> Result<(), ShellError> {
    let (reader, writer) = io::pipe()?;
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", TETHER, "sh", command, "sh"])
        .args(arguments)
        .current_dir(dir)
        .process_group(0);
    for name in GIT_HOOK_VARIABLES {
        shell.env_remove(name);
    }
    let mut child =
        shell.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // It holds copies of the pipe, which would keep the reader from seeing the end.
    drop(shell);
    let (tether, lines, started) = (child.stdin.take(), read_lines(reader), Instant::now());
    let outcome = loop {
        if let Some(status) = child.try_wait()? {
            break if status.success() { Ok(()) } else { Err(ShellError::Failed(status)) };
        }
        if started.elapsed() > limit {
            child.kill()?;
            break Err(ShellError::TimedOut(limit));
        }
        match lines.recv_timeout(POLL) {
            Ok(line) => on_line(line),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL),
        }
    };
    drop(tether);
    child.wait()?;
    std::iter::from_fn(|| lines.recv_timeout(LAST_WORDS).ok()).take(LAST_LINES).for_each(on_line);
    outcome
}

fn read_lines(pipe: PipeReader) -> Receiver<String> {
    let (sender, lines) = mpsc::sync_channel(256);
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        let mut line = Vec::new();
        while matches!(pipe.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line), Ok(1..))
            && sender.send(printable(String::from_utf8_lossy(&line).trim_end())).is_ok()
        {
            line.clear();
        }
    });
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript(command: &str, limit: Duration) -> String {
        let (dir, mut lines) = (tempfile::tempdir().unwrap(), Vec::new());
        let outcome =
            run(command, &["a; b".to_owned()], dir.path(), limit, |line| lines.push(line));
        lines.extend(outcome.err().map(|error| error.to_string()));
        lines.join("|")
    }

    #[test]
    fn output_and_outcome_are_reported() {
        for (command, expected) in [
            ("echo a; echo b >&2; printf c", "a|b|c"),
            ("echo no; exit 3", "no|ended with exit status: 3"),
            ("cat; printf '\\033[2J\\377\\r\\n'", "\u{fffd}[2J\u{fffd}"),
            ("echo \"$@\"", "a; b"),
            ("sleep 600 & echo left", "left"),
        ] {
            assert_eq!(transcript(command, Duration::MAX), expected);
        }
    }

    #[test]
    fn a_time_limit_stops_it() {
        assert_eq!(transcript("sleep 600 | cat", Duration::ZERO), "was stopped after 0s");
    }
}
