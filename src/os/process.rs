//! The processes above us, which tell who is calling and when a client has died.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Signal, getpgid, kill_process};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::slow;
use crate::model::session::Process;

const DEPTH_LIMIT: usize = 32;
/// Time for a client that is told to stop to save its chat.
const GRACE: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(50);

pub struct Ancestor {
    pub process: Process,
    pub arguments: Vec<String>,
    /// `NAME=value` entries, as it was started with.
    pub environment: Vec<String>,
}

impl Ancestor {
    /// Whether it is `program`, run directly or as an interpreter's script.
    pub fn runs(&self, program: &str) -> bool {
        let mut words = self
            .arguments
            .iter()
            .take_while(|word| *word != "-c")
            .filter(|word| !word.starts_with('-'))
            .map(Path::new);
        let is_named = |path: &Path| path.file_stem().is_some_and(|name| name == program);
        let is_its_folder = |path: &Path| path.iter().any(|part| part == program);
        match words.next() {
            // A program may bring its own interpreter, and a script with a plain name.
            Some(first) if is_interpreter(first) => {
                is_its_folder(first)
                    || words.next().is_some_and(|it| is_named(it) || is_its_folder(it))
            }
            first => first.is_some_and(is_named),
        }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment
            .iter()
            .find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
            .map(str::to_owned)
    }
}

fn is_interpreter(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    matches!(name.trim_end_matches(|it: char| it == '.' || it.is_ascii_digit()), "node" | "python")
}

/// Our parent, its parent and so on, each read only when it is asked for.
pub fn ancestors() -> impl Iterator<Item = Ancestor> {
    slow::announce("reading the process table");
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::os::unix::process::parent_id()));
    let wanted = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always)
        .with_environ(UpdateKind::Always);
    std::iter::from_fn(move || {
        let system = system.as_mut()?;
        let pid = next.take()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let found = system.process(pid)?;
        next = found.parent();
        let text = |words: &[std::ffi::OsString]| {
            words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
        };
        Some(Ancestor {
            process: Process { pid: pid.as_u32(), started: found.start_time() },
            arguments: text(found.cmd()),
            environment: text(found.environ()),
        })
    })
    .take(DEPTH_LIMIT)
}

/// The running process with this pid.
pub fn find(pid: u32) -> Option<Process> {
    slow::announce("reading the process table");
    let mut system = System::new().ok()?;
    let id = Pid::from_u32(pid);
    let wanted = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    let found = system.process(id).filter(|found| found.status() != ProcessStatus::Zombie)?;
    Some(Process { pid, started: found.start_time() })
}

/// The pids of a process's children, their children and so on.
pub fn descendants(pid: u32) -> Vec<u32> {
    slow::announce("reading the process table");
    let Ok(mut system) = System::new() else { return Vec::new() };
    let wanted = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, wanted);
    let parent_of = |child: &Pid| system.process(*child)?.parent();
    let descends = |candidate: &&Pid| {
        let line = std::iter::successors(parent_of(candidate), parent_of);
        line.take(DEPTH_LIMIT).any(|ancestor| ancestor.as_u32() == pid)
    };
    system.processes().keys().filter(descends).map(|pid| pid.as_u32()).collect()
}

pub fn is_dead(process: Process) -> bool {
    // Start times are derived from the boot time, which drifts as the clock is adjusted.
    find(process.pid).is_none_or(|now| now.started.abs_diff(process.started) > 5)
}

/// Ends a process that we started as the leader of a group, with its descendants. If it has died,
/// it may have left the program that it wraps, which is known by its group and by working in `dir`.
pub fn end(leader: Process, dir: &Path) {
    let is_of_group = |pid: &u32| {
        let pid = rustix::process::Pid::from_raw(pid.cast_signed());
        getpgid(pid).is_ok_and(|group| group.as_raw_pid().cast_unsigned() == leader.pid)
    };
    let mut pids = Vec::from_iter(working_in(dir).into_iter().map(|it| it.1).filter(is_of_group));
    if !is_dead(leader) {
        // Listed first, since orphans cannot be traced to it.
        pids.extend(descendants(leader.pid).into_iter().chain([leader.pid]));
    }
    let mut family: Vec<_> = BTreeSet::from_iter(pids).into_iter().filter_map(find).collect();
    for signal in [Signal::TERM, Signal::KILL] {
        family.iter().for_each(|member| send(*member, signal));
        for _ in 0..GRACE.div_duration_f32(TICK) as u32 {
            family.retain(|it| !is_dead(*it));
            if family.is_empty() {
                return;
            }
            std::thread::sleep(TICK);
        }
    }
}

/// Does to a process what Ctrl-C would.
pub fn interrupt(process: Process) {
    send(process, Signal::INT);
}

fn send(process: Process, signal: Signal) {
    let pid = rustix::process::Pid::from_raw(process.pid.cast_signed());
    pid.into_iter().for_each(|pid| kill_process(pid, signal).unwrap_or_default());
}

/// The name and pid of each process whose working directory is in `dir`.
pub fn working_in(dir: &Path) -> Vec<(String, u32)> {
    slow::announce("reading the process table");
    let Ok(mut system) = System::new() else { return Vec::new() };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, wanted);
    let inside =
        system.processes().values().filter(|it| it.cwd().is_some_and(|it| it.starts_with(dir)));
    inside.map(|it| (it.name().to_string_lossy().into_owned(), it.pid().as_u32())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_known_by_its_own_name_or_its_script_s() {
        for (line, program, expected) in [
            ("/opt/vendor/bin/codex exec -c model=x", "codex", true),
            ("/usr/bin/node --max-old-space-size=9 /opt/.bin/gemini -p hi", "gemini", true),
            ("node /opt/gemini-cli/bundle/gemini.js", "gemini", true),
            ("/opt/venv/bin/python3.11 /opt/venv/bin/hermes chat", "hermes", true),
            ("/opt/cursor-agent/versions/1/node --use-system-ca index.js", "cursor-agent", true),
            ("node server.js gemini", "gemini", false),
            ("/bin/sh -c codex", "codex", false),
            ("vim codex", "codex", false),
        ] {
            let arguments = line.split(' ').map(str::to_owned).collect();
            let process = Process { pid: 1, started: 0 };
            let ancestor = Ancestor { process, arguments, environment: Vec::new() };
            assert_eq!(ancestor.runs(program), expected, "{line}");
        }
    }
}
