//! Teams, against a real PostgreSQL. Run them with `cargo test -- --ignored team`.

mod cluster;
mod joining;
mod like_psql;
mod outages;
mod sharing;

use std::process::{Child, Stdio};

use serde_json::Value;

use self::cluster::Cluster;
use crate::support::{World, binary, eventually};

const SOURCE: &str =
    "pub fn login(user: u8) {\n    one();\n}\n\npub fn logout() {\n    two();\n}\n";

fn repository() -> World {
    World::with(&[("src/auth.rs", SOURCE), ("src/pay.rs", "fn pay() {}\n"), ("docs/a.md", "A\n")])
}

/// Another machine's clone, with a home of its own.
fn clone_of(origin: &World) -> World {
    let world = World::unmanaged(&[]);
    world.sh(&format!(
        "git remote add origin {} && git fetch -q && git reset -q --hard origin/main \
         && git branch -qu origin/main",
        origin.root.display()
    ));
    world
}

/// Two clones that have joined, as `a.one` and `b.two`, and know of each other.
fn pair(cluster: &Cluster) -> (World, World) {
    let a = repository();
    let b = clone_of(&a);
    a.signalbox(&format!("team join {} --member a --machine one", cluster.url())).ok();
    b.signalbox(&format!("team join {} --member b --machine two", cluster.url())).ok();
    sync(&[&a]);
    (a, b)
}

#[track_caller]
fn sync(worlds: &[&World]) {
    for world in worlds {
        world.signalbox("team sync").ok();
    }
}

fn team(world: &World) -> Value {
    world.signalbox("team status --json").json()
}

/// A running `team sync --follow`.
struct Follower(Child);

impl Follower {
    fn of(world: &World) -> Self {
        let mut command = world.command(binary());
        let follower =
            Self(command.args(["team", "sync", "--follow"]).stdout(Stdio::null()).spawn().unwrap());
        eventually("the follower starts", || team(world)["followed"] == true);
        follower
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
