//! Gives each lane ports of its own, so that their servers do not meet.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::bail;

use crate::model::ids::Digest;
use crate::model::lane::Ports;
use crate::store::Store;

/// All of them are below the ports that systems give to outgoing connections.
const LOWEST: u16 = 20_000;
const RANGES: u16 = 1_000;

/// The lane's ports, which are chosen when they are first asked for.
pub fn of(store: &Store, root: &Path) -> Result<Ports> {
    // Other repositories keep other books, so each path starts its search somewhere else.
    let Digest([a, b, ..]) = Digest::of(root.as_os_str().as_encoded_bytes());
    let start = u16::from_be_bytes([a, b]) % RANGES;
    for range in (start..RANGES).chain(0..start) {
        if let Some(own) = store.ports(root)? {
            return Ok(own);
        }
        let ports = Ports { first: LOWEST + range * Ports::COUNT };
        if ports.all().all(is_free) && store.write(|tx| tx.reserve_ports(root, ports))? {
            return Ok(ports);
        }
    }
    bail!("no range of ports is free")
}

/// A server may have outlived the lane that started it.
fn is_free(port: u16) -> bool {
    let is_taken = |address: IpAddr| {
        TcpListener::bind((address, port)).is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
    };
    !is_taken(Ipv4Addr::LOCALHOST.into()) && !is_taken(Ipv6Addr::LOCALHOST.into())
}
