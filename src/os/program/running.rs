//! A program that has been started. Its pipes are polled, so that it costs the hook no thread.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::error::ProgramError;
use crate::os::{process, slow};

/// How often a silent program is checked for having ended, since its children may hold its pipes.
const TICK: Duration = Duration::from_millis(20);
/// Time for a program that is told to stop to clean up, as git does its lock files.
const GRACE: Duration = Duration::from_millis(200);
/// The most that a pipe can hold, and so all that is read from it at once.
const PIPE_SIZE: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// Of bytes that have been read and not yet taken.
    pub output: usize,
}

/// The process group that a program runs in, which decides how it ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// Ctrl-C reaches it as it does us. At a limit, it is ended with its descendants.
    Ours,
    /// All in the group end when it does.
    Own,
    /// Nothing of ours ends it.
    Apart,
}

pub struct Running {
    command: Command,
    child: Child,
    group: Group,
    limits: Limits,
    started: Instant,
    status: Option<ExitStatus>,
    stdin: Inlet,
    stdout: Outlet,
    stderr: Outlet,
}

impl Running {
    pub fn start(mut command: Command, group: Group, limits: Limits) -> io::Result<Self> {
        slow::announce("running a program");
        if group != Group::Ours {
            command.process_group(0);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let started = Instant::now();
        let mut child = command
            .spawn()
            .inspect_err(|error| tracing::debug!(%error, "cannot run {}", words(&command)))?;
        let stdin = Inlet { pipe: child.stdin.take(), unsent: VecDeque::new(), is_ended: false };
        let stdout = Outlet::new(child.stdout.take());
        let stderr = Outlet::new(child.stderr.take());
        let running =
            Self { command, child, group, limits, started, status: None, stdin, stdout, stderr };
        for (pipe, _) in running.open_pipes() {
            ioctl_fionbio(pipe, true)?;
        }
        Ok(running)
    }

    /// Queues input, which is written as the program makes room for it.
    pub fn send(&mut self, bytes: Vec<u8>) {
        self.stdin.unsent.extend(bytes);
    }

    /// Closes its stdin once all that is queued has been written.
    pub fn end_input(&mut self) {
        self.stdin.is_ended = true;
    }

    /// What it has printed so far, for the caller to take from.
    pub fn stdout(&mut self) -> &mut Vec<u8> {
        &mut self.stdout.bytes
    }

    pub fn stderr(&mut self) -> &mut Vec<u8> {
        &mut self.stderr.bytes
    }

    /// Waits briefly for output, and reads it. False once there will be no more.
    pub fn advance(&mut self) -> Result<bool, ProgramError> {
        self.check_time()?;
        self.stdin.write();
        self.await_pipes()?;
        // Asked before reading: if it has ended, all that it wrote is in the pipes by now.
        self.status = self.child.try_wait()?;
        self.stdout.read()?;
        self.stderr.read()?;
        if self.stdout.bytes.len() + self.stderr.bytes.len() > self.limits.output {
            return Err(ProgramError::TooMuchOutput(self.limits.output));
        }
        let is_open = self.stdout.pipe.is_some() || self.stderr.pipe.is_some();
        Ok(is_open && self.status.is_none())
    }

    /// Waits for the exit, which as a rule comes microseconds after the pipes close.
    pub fn wait(&mut self) -> Result<ExitStatus, ProgramError> {
        let mut pause = Duration::from_micros(10);
        loop {
            self.status = self.child.try_wait()?;
            if let Some(status) = self.status {
                return Ok(status);
            }
            self.check_time()?;
            self.stdin.write();
            std::thread::sleep(pause);
            pause = TICK.min(pause * 2);
        }
    }

    fn check_time(&self) -> Result<(), ProgramError> {
        if self.started.elapsed() >= self.limits.time {
            return Err(ProgramError::TimedOut(self.limits.time));
        }
        Ok(())
    }

    fn open_pipes(&self) -> impl Iterator<Item = (BorrowedFd<'_>, PollFlags)> {
        let outlets = self.stdout.pipe.iter().chain(&self.stderr.pipe);
        let inlet = self.stdin.pipe.iter().map(|pipe| (pipe.as_fd(), PollFlags::OUT));
        outlets.map(|pipe| (pipe.as_fd(), PollFlags::IN)).chain(inlet)
    }

    fn await_pipes(&self) -> io::Result<()> {
        let mut awaited: Vec<_> = self
            .open_pipes()
            .filter(|(_, event)| *event == PollFlags::IN || !self.stdin.unsent.is_empty())
            .map(|(pipe, event)| PollFd::from_borrowed_fd(pipe, event))
            .collect();
        let tick = Timespec { tv_sec: 0, tv_nsec: TICK.subsec_nanos().into() };
        match poll(&mut awaited, Some(&tick)) {
            Ok(_) | Err(Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn stop_with_descendants(&mut self) {
        // Listed first, since orphans cannot be traced to it.
        let mut family = process::descendants(self.child.id());
        family.push(self.child.id());
        let signal_all = |signal| {
            for pid in family.iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
                kill_process(pid, signal).ok();
            }
        };
        signal_all(Signal::TERM);
        std::thread::sleep(GRACE);
        signal_all(Signal::KILL);
        self.child.wait().ok();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        match self.group {
            Group::Ours if self.status.is_none() => self.stop_with_descendants(),
            Group::Own => {
                kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
                self.child.wait().ok();
            }
            Group::Ours | Group::Apart => {}
        }
        tracing::debug!(
            took = ?self.started.elapsed(),
            "ran {} ({})",
            words(&self.command),
            self.status.map_or("not to its end".to_owned(), |status| status.to_string()),
        );
    }
}

/// The command line alone: a `Command`'s own `Debug` would add its environment.
fn words(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// A pipe into the program.
struct Inlet {
    pipe: Option<ChildStdin>,
    unsent: VecDeque<u8>,
    is_ended: bool,
}

impl Inlet {
    fn write(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        if !self.unsent.is_empty() {
            match pipe.write(self.unsent.as_slices().0) {
                Ok(written) => drop(self.unsent.drain(..written)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // It has stopped reading, and its output or its status will say why.
                Err(_) => self.pipe = None,
            }
        }
        if self.is_ended && self.unsent.is_empty() {
            self.pipe = None;
        }
    }
}

/// A pipe out of the program, with what has come through it.
struct Outlet {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Outlet {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self { pipe: pipe.map(|pipe| File::from(pipe.into())), bytes: Vec::new() }
    }

    fn read(&mut self) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        match pipe.take(PIPE_SIZE).read_to_end(&mut self.bytes) {
            Ok(length) if (length as u64) < PIPE_SIZE => self.pipe = None,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => {}
        }
        Ok(())
    }
}
