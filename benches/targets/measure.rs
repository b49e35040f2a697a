//! Timing, and saying how a figure stands to its target.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::World;

const WARM_UP: usize = 5;

/// Runs the contenders in turn, round after round, so that each meets the same noise. Returns their medians.
pub fn interleaved<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut(usize) -> Duration; N],
) -> [Duration; N] {
    let mut samples = [(); N].map(|()| Vec::new());
    for round in 0..WARM_UP + rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            let sample = contender(round);
            samples.extend((round >= WARM_UP).then_some(sample));
        }
    }
    samples.map(median)
}

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

/// From before the process is started until it has exited, and what it printed.
pub fn process(command: &mut Command, input: &str) -> (Duration, String) {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    (started.elapsed(), String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The yardstick: a process that does nothing.
pub fn nothing(world: &World) -> impl FnMut(usize) -> Duration {
    |_| process(&mut world.command("/bin/true"), "{}").0
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn report(what: &str, figure: f64, unit: &str, most: Option<f64>) {
    let verdict = most.map(|most| {
        format!("target {most}{unit}: {}", if figure <= most { "met" } else { "MISSED" })
    });
    println!("  {what:<66}{figure:>8.2}{unit:<5}{}", verdict.unwrap_or_default());
}

pub fn report_ratio(what: &str, time: Duration, yardstick: Duration, most: Option<f64>) {
    report(
        &format!("{what} ({:.2} ms)", milliseconds(time)),
        time.div_duration_f64(yardstick),
        "x",
        most,
    );
}

/// What the process with this pid uses. Each figure is `None` where there is no `/proc`.
pub struct ProcessUse(pub u32);

impl ProcessUse {
    pub fn peak_megabytes(&self) -> Option<f64> {
        let status = self.read("status")?;
        let kilobytes: f64 =
            status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()?;
        Some(kilobytes / 1024.0)
    }

    /// In percent, with its children, over the next `span`.
    pub fn share_of_a_core(&self, span: Duration) -> Option<f64> {
        /// The kernel's unit of processor time in /proc.
        const TICKS_A_SECOND: f64 = 100.0;
        let before = self.ticks()?;
        std::thread::sleep(span);
        Some(100.0 * (self.ticks()? - before) / TICKS_A_SECOND / span.as_secs_f64())
    }

    /// Its own user and system time, then its children's.
    fn ticks(&self) -> Option<f64> {
        let stat = self.read("stat")?;
        let times = stat.rsplit(") ").next()?.split(' ').skip(11).take(4);
        times.map(|field| field.parse::<f64>().ok()).sum()
    }

    fn read(&self, file: &str) -> Option<String> {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.0)).ok()
    }
}
