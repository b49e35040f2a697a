//! The worker that a world's hooks start, as seen from outside.

use std::fs::{self, File};

use rustix::process::{Pid, Signal, kill_process};

use super::eventually;
use super::world::World;

impl World {
    /// The pids of its repositories' workers. Where there is no `/proc`, none are found.
    pub fn workers(&self) -> Vec<u32> {
        let base = self.home.parent().unwrap();
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let own = processes.filter(|process| {
            fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(base))
                && fs::read(process.path().join("cmdline"))
                    .is_ok_and(|line| line.ends_with(b"\0upkeep\0--stay\0"))
        });
        own.filter_map(|process| process.file_name().to_str()?.parse().ok()).collect()
    }

    pub fn signal_workers(&self, signal: Signal) {
        for pid in self.workers().into_iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
            kill_process(pid, signal).ok();
        }
    }

    /// Ends the worker, which has the store open, and keeps its place for as long as the file is kept.
    pub fn bar_worker(&self) -> File {
        fs::create_dir_all(self.path(".git/signalbox/worker")).unwrap();
        let lock = File::create(self.path(".git/signalbox/worker/lock")).unwrap();
        eventually("the worker is gone", || {
            self.signal_workers(Signal::KILL);
            lock.try_lock().is_ok() && self.workers().is_empty()
        });
        lock
    }
}

/// It would leave by itself within a second, which is still longer than the test lasts.
impl Drop for World {
    fn drop(&mut self) {
        self.signal_workers(Signal::KILL);
    }
}
