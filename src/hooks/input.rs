//! Reads one JSON value from stdin, without waiting for an end that may never come.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Deserializer, Value};

const SIZE_LIMIT: u64 = 64 << 20;
/// How long stdin may be silent in the middle of a payload.
const PATIENCE: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("stdin was empty")]
    Empty,
    #[error("the payload is over the limit of 64 MiB")]
    TooLarge,
    #[error("the payload is not whole JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("stdin failed: {0}")]
    Io(#[from] io::Error),
}

pub fn read() -> Result<Value, InputError> {
    let mut input = BufReader::new(ImpatientStdin.take(SIZE_LIMIT));
    // PowerShell adds a byte order mark each time that it passes the payload on.
    while input.fill_buf()?.first().is_some_and(|byte| "\u{feff}".as_bytes().contains(byte)) {
        input.consume(1);
    }
    match Deserializer::from_reader(&mut input).into_iter().next() {
        Some(Ok(payload)) => Ok(payload),
        _ if input.get_ref().limit() == 0 => Err(InputError::TooLarge),
        Some(Err(error)) => Err(error.into()),
        None => Err(InputError::Empty),
    }
}

struct ImpatientStdin;

impl Read for ImpatientStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let stdin = io::stdin();
        match poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PATIENCE))? {
            0 => Err(io::Error::new(ErrorKind::TimedOut, "nothing more came for 2 s")),
            _ => Ok(rustix::io::read(stdin.as_fd(), buffer)?),
        }
    }
}
