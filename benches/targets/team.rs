//! How soon a zone reaches other clones, through PostgreSQL on loopback.

use std::process::{Child, Stdio};
use std::time::Duration;

use rusqlite::Connection;

use crate::cluster::Cluster;
use crate::hook::{self, edit, source};
use crate::measure::{interleaved, median, milliseconds, report, report_ratio, timed};
use crate::support::World;

const CLONES: usize = 20;

struct Follower(Child);

impl Drop for Follower {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub fn run() {
    let (alone, clones) = (hook::world(), (0..CLONES).map(|_| hook::world()).collect::<Vec<_>>());
    if alone.run("pg_config --bindir || ls /usr/lib/postgresql").status != Some(0) {
        return println!("  skipped: PostgreSQL is not installed");
    }
    let cluster = Cluster::start();
    for (n, clone) in clones.iter().enumerate() {
        clone
            .signalbox(&format!("team join {} --member m{n} --repository shop", cluster.url()))
            .ok();
    }
    let follow = |clone: &World| {
        Follower(
            clone
                .command("signalbox")
                .args(["team", "sync", "--follow"])
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        )
    };
    let followers: Vec<_> = clones.iter().map(follow).collect();
    let stores: Vec<_> = clones.iter().map(World::store).collect();
    let samples = (0..15).map(|n| {
        let zone = format!("zone{n}");
        let has_it = |store: &Connection| {
            store
                .prepare_cached("SELECT 1 FROM zones WHERE base = ?")
                .unwrap()
                .exists([&zone])
                .unwrap()
        };
        timed(|| {
            clones[0].signalbox(&format!("claim {zone}")).ok();
            while !stores.iter().all(has_it) {
                std::thread::sleep(Duration::from_millis(2));
            }
        })
    });
    report(
        "from `claim` to the zone being in all 20 clones",
        milliseconds(median(samples.collect())),
        " ms",
        Some(500.0),
    );
    // Twenty machines' work on this one would be measured in place of the hook.
    drop((followers, stores));
    let (member, loner) = (clones[1].cursor("a"), alone.cursor("a"));
    let time =
        |world, agent, round| edit(world, agent, "src/shop/cart.rs", &source(10, round + 1))[0];
    let [without, with] = interleaved(
        200,
        [&mut |round| time(&alone, &loner, round), &mut |round| time(&clones[1], &member, round)],
    );
    report_ratio("before an allowed edit, against a clone in no team", with, without, None);
}
