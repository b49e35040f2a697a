//! Which process reads which terminal device.

use std::path::Path;
use std::time::Duration;

use super::process;
use super::program::Program;
use crate::model::session::Process;

const TIME_LIMIT: Duration = Duration::from_secs(5);
const COLUMNS: [&str; 6] = ["pid=", "pgid=", "tpgid=", "stat=", "tty=", "comm="];

/// A process that is neither stopped nor in the background, and so gets its terminal's keys.
struct Foreground {
    pid: u32,
    device: String,
    program: String,
}

/// The device whose keys go to this process now, such as `/dev/pts/3`.
pub fn in_foreground(process: Process) -> Option<String> {
    let reader = readers("-p", &process.pid.to_string()).pop()?;
    (!process::is_dead(process)).then_some(reader.device)
}

/// The process that runs `program` in the foreground of a device.
pub fn foreground_running(device: &str, program: &str) -> Option<Process> {
    let readers = readers("-t", device.strip_prefix("/dev/")?);
    process::find(readers.iter().find(|it| Path::new(&it.program).ends_with(program))?.pid)
}

/// Asks `ps`, since Linux and macOS share no other way.
fn readers(option: &str, value: &str) -> Vec<Foreground> {
    let columns = COLUMNS.iter().flat_map(|column| ["-o", column]);
    let output = Program::new("ps", TIME_LIMIT).args(columns).args([option, value]).output();
    let printed = output.map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&printed).lines().filter_map(reader).collect()
}

fn reader(row: &str) -> Option<Foreground> {
    let words: Vec<_> = row.split_whitespace().collect();
    let [pid, group, foreground, state, device, .., program] = words[..] else { return None };
    let is_reading = group == foreground && !state.starts_with(['T', 'Z']);
    let pid = pid.parse().ok().filter(|_| is_reading)?;
    Some(Foreground { pid, device: format!("/dev/{device}"), program: program.to_owned() })
}
