//! `SIGNALBOX_LOG=FILE`: appends to that file what a call does, a line for each step.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;

use rustix::fs::OFlags;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::model::secrets;
use crate::model::text::{cut, inline};

const LINE_LIMIT: usize = 8 << 10;

/// Starts tracing, if it is asked for. A file that cannot be written is no reason to fail a call.
pub fn start() {
    let Some(path) = std::env::var_os("SIGNALBOX_LOG") else { return };
    // Without it, a FIFO that nobody reads would hang the hook.
    let no_waiting = OFlags::NONBLOCK.bits().cast_signed();
    let opened =
        File::options().create(true).append(true).mode(0o600).custom_flags(no_waiting).open(path);
    let Ok(file) = opened else { return };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(Mutex::new(TraceFile(file)))
        .log_internal_errors(false);
    // Our dependencies' events quote whole messages and queries.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    let subscriber = tracing_subscriber::registry().with(lines).with(ours);
    tracing::subscriber::set_global_default(subscriber).ok();
}

/// Is given one whole event at a time, and writes it as one line, so that processes do not interleave.
struct TraceFile(File);

impl Write for TraceFile {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = inline(&cut(String::from_utf8_lossy(event).trim_end(), LINE_LIMIT));
        let line = format!("[{}] {}\n", std::process::id(), secrets::mask(&text));
        self.0.write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
