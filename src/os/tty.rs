//! Which terminal device a process is reading.

use std::time::Duration;

use super::process;
use super::program::Program;
use crate::model::session::Process;

const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The device whose keys go to this process now, such as `/dev/pts/3`. `None` if it has ended, is
/// stopped or in the background, or has no terminal.
pub fn in_foreground(process: Process) -> Option<String> {
    let columns = ["-o", "pgid=", "-o", "tpgid=", "-o", "stat=", "-o", "tty="];
    let ps = Program::new("ps", TIME_LIMIT).args(columns).args(["-p", &process.pid.to_string()]);
    let printed = String::from_utf8(ps.output().ok()?.stdout).ok()?;
    let [group, foreground, state, device] = printed.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let is_reading = group == foreground && !state.starts_with(['T', 'Z']);
    (is_reading && !process::is_dead(process)).then(|| format!("/dev/{device}"))
}
