//! Reads one JSON value from stdin, without waiting for an end that may never come.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::Value;

use crate::model::json;

const SIZE_LIMIT: usize = 64 << 20;
/// As much as a pipe holds.
const CHUNK: usize = 64 << 10;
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
    let bytes = first_object(BufReader::with_capacity(CHUNK, ImpatientStdin))?;
    Ok(json::parse(&bytes)?)
}

/// The input up to the brace that closes it, or as much as shows that it is no object.
fn first_object(mut input: impl BufRead) -> Result<Vec<u8>, InputError> {
    // PowerShell adds a byte order mark each time that it passes the payload on.
    let is_padding = |byte: &u8| "\u{feff} \t\r\n".as_bytes().contains(byte);
    while input.fill_buf()?.first().is_some_and(is_padding) {
        input.consume(1);
    }
    let (mut bytes, mut nesting) = (Vec::new(), Nesting::default());
    loop {
        let chunk = input.fill_buf()?;
        match (bytes.is_empty(), chunk.first()) {
            (true, None) => return Err(InputError::Empty),
            (true, Some(first)) if *first != b'{' => return Ok(chunk.to_vec()),
            (false, None) => return Ok(bytes),
            _ => {}
        }
        let end = nesting.end_in(chunk);
        let length = end.unwrap_or(chunk.len());
        bytes.extend_from_slice(&chunk[..length]);
        input.consume(length);
        if bytes.len() > SIZE_LIMIT {
            return Err(InputError::TooLarge);
        }
        if end.is_some() {
            return Ok(bytes);
        }
    }
}

/// How far into a JSON object the bytes so far have gone.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    /// How many of these next bytes finish the object, if they do.
    fn end_in(&mut self, chunk: &[u8]) -> Option<usize> {
        let mut rest = chunk;
        while let [byte, tail @ ..] = rest {
            rest = tail;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' => self.depth += 1,
                b'}' if self.depth <= 1 => return Some(chunk.len() - rest.len()),
                b'}' => self.depth -= 1,
                _ => {}
            }
        }
        None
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
