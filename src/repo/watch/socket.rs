//! The socket between hooks and the worker: one line of JSON each way.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use socket2::{Domain, SockAddr, Socket, Type};

use super::wire::{Mark, TouchedPaths, WatchObstacle, WatchQuestion};
use crate::model::name;
use crate::os::{files, slow};

const SOCKET: &str = "socket";
/// After this long, git would have been as quick in all but the largest checkouts.
const PATIENCE: Duration = Duration::from_millis(500);
const LINE_LIMIT: u64 = 1 << 20;

/// Where the worker keeps its socket, its lock and its cookies.
pub fn folder(state_dir: &Path) -> PathBuf {
    state_dir.join("worker")
}

/// Asks the worker what was touched in `checkout`, once it has caught up with the disk.
pub fn ask(
    state_dir: &Path,
    checkout: &Path,
    since: Option<Mark>,
) -> Result<TouchedPaths, WatchObstacle> {
    slow::announce("asking the worker");
    // Elsewhere a cookie proves nothing about the changes before it.
    if !cfg!(target_os = "linux") {
        return Err(WatchObstacle::Unordered);
    }
    let folder = folder(state_dir);
    let checkout = name::from_path(checkout);
    let exchange = || {
        let stream = with_address(&folder, connect)?;
        send(&stream, &WatchQuestion { checkout, since })?;
        receive(&stream)
    };
    exchange().unwrap_or_else(|error: io::Error| {
        Err(match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                // No other hook waits for it in vain. It makes a new socket when it comes round.
                files::remove(&folder.join(SOCKET)).ok();
                WatchObstacle::Slow
            }
            ErrorKind::NotFound
            | ErrorKind::ConnectionRefused
            | ErrorKind::ConnectionReset
            | ErrorKind::BrokenPipe
            | ErrorKind::UnexpectedEof => WatchObstacle::NoWorker,
            _ => WatchObstacle::Unreachable(error.to_string()),
        })
    })
}

/// The standard library cannot put a limit on connecting.
fn connect(address: &Path) -> io::Result<UnixStream> {
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.set_write_timeout(Some(PATIENCE))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.connect(&SockAddr::unix(address)?)?;
    Ok(socket.into())
}

pub(super) fn listen(folder: &Path) -> io::Result<UnixListener> {
    files::remove(&folder.join(SOCKET))?;
    with_address(folder, |address| UnixListener::bind(address))
}

pub(super) fn is_there(folder: &Path) -> bool {
    fs::symlink_metadata(folder.join(SOCKET)).is_ok()
}

/// Answers the one question that comes on `stream`.
pub(super) fn answer(
    stream: &UnixStream,
    answer: impl FnOnce(WatchQuestion) -> Result<TouchedPaths, WatchObstacle>,
) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE / 2))?;
    stream.set_write_timeout(Some(PATIENCE / 2))?;
    send(stream, &answer(receive(stream)?))
}

/// An address has room for about a hundred bytes, so the folder is named by a descriptor.
fn with_address<T>(folder: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    open(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()).as_ref())
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line)
}

fn receive<T: DeserializeOwned>(stream: &UnixStream) -> io::Result<T> {
    let mut line = Vec::new();
    BufReader::new(stream.take(LINE_LIMIT)).read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
