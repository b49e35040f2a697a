//! Runs a shell line from the repository's config, passing on its output as it comes.

use std::path::Path;
use std::time::Duration;

use super::command::Program;
use super::error::ProgramError;
use crate::model::text::printable;

/// Runs a command beside a watcher that kills their process group when our end of stdin closes,
/// which it does however we die.
const TETHER: &str = r#"exec 3<&0 </dev/null
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
exec /bin/sh -c "$@" 3<&- 2>&1"#;
/// A longer line arrives in pieces.
const LINE_LIMIT: usize = 16 << 10;
/// Of a flood, this much of the start is passed on, and of the end, where failures are summed up.
const HEAD: usize = 16 << 20;
const TAIL: usize = 64 << 10;

/// Runs `line` in `dir`, with `arguments` as its `"$@"`.
/// Whatever it leaves in the background ends with it.
///
/// `on_line` gets stdout and stderr in the order written, made printable.
pub fn run_line(
    line: &str,
    arguments: &[String],
    dir: &Path,
    limit: Duration,
    on_line: impl FnMut(String),
) -> Result<(), ProgramError> {
    run_line_with(&[], line, arguments, dir, limit, on_line)
}

/// As [`run_line`], with more in its environment.
pub fn run_line_with(
    variables: &[(&str, String)],
    line: &str,
    arguments: &[String],
    dir: &Path,
    limit: Duration,
    on_line: impl FnMut(String),
) -> Result<(), ProgramError> {
    let shell = Program::shell(TETHER, limit).args(["sh", line, "sh"]).args(arguments);
    let shell = variables.iter().fold(shell, |shell, (name, value)| shell.env(name, value));
    let mut running = shell.dir(dir).start()?;
    let mut relay = Relay { on_line, passed: 0, is_cut: false };
    let outcome = loop {
        match running.advance() {
            Ok(true) => relay.pass_whole_lines(running.stdout()),
            Ok(false) => break running.wait(),
            Err(error) => break Err(error),
        }
    };
    relay.pass_rest(running.stdout());
    let status = outcome?;
    if status.success() { Ok(()) } else { Err(ProgramError::Failed(status)) }
}

/// Turns output into lines.
struct Relay<F> {
    on_line: F,
    passed: usize,
    is_cut: bool,
}

impl<F: FnMut(String)> Relay<F> {
    fn pass_whole_lines(&mut self, output: &mut Vec<u8>) {
        if self.passed >= HEAD {
            let excess = output.len().saturating_sub(TAIL);
            self.is_cut |= excess > 0;
            output.drain(..excess);
            return;
        }
        let whole = output.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let unfinished = output.len() - whole;
        let ready = output.len() - unfinished % LINE_LIMIT;
        self.pass(&output[..ready]);
        output.drain(..ready);
    }

    fn pass_rest(&mut self, output: &[u8]) {
        if self.is_cut {
            (self.on_line)(format!(
                "[output past {} MiB is left out, but for its end]",
                HEAD >> 20
            ));
        }
        self.pass(output);
    }

    fn pass(&mut self, output: &[u8]) {
        self.passed = self.passed.saturating_add(output.len());
        let lines = output.split_inclusive(|&byte| byte == b'\n');
        for piece in lines.flat_map(|line| line.chunks(LINE_LIMIT)) {
            (self.on_line)(printable(String::from_utf8_lossy(piece).trim_end()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript(command: &str, limit: Duration) -> String {
        let dir = tempfile::tempdir().unwrap();
        let mut lines = Vec::new();
        let outcome =
            run_line(command, &["a; b".to_owned()], dir.path(), limit, |line| lines.push(line));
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

    #[test]
    fn a_flood_is_cut_in_the_middle_and_says_so() {
        let flood = "echo first; yes $(printf %0999d 0) | head -n 20000; echo last";
        let said = transcript(flood, Duration::MAX);
        assert!(said.starts_with("first|") && said.ends_with("|last"));
        assert_eq!(said.matches("is left out").count(), 1);
        assert!(said.len() < 18 << 20);
    }
}
