//! Working while the server is away, and catching up afterwards.

use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::{Cluster, Follower, pair, sync, team};
use crate::support::{World, assert_has, eventually};

#[test]
#[ignore = "needs PostgreSQL"]
fn offline_known_zones_hold_until_they_expire_and_the_rest_queues() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (owner, other) = (a.cursor("owner"), b.cursor("other"));
    owner.signalbox("claim src --for 2h").ok();
    sync(&[&b]);
    cluster.kill();
    assert_has(&other.signalbox("claim docs").ok(), &["local-only", "cannot be reached"]);
    assert_has(&other.signalbox("send all hello").ok(), &["queued"]);
    other.signalbox("handoff --to cursor@a --summary Docs").ok();
    assert_has(
        &b.signalbox("status").ok(),
        &["Team: offline", "2 items queued", "zone, local-only"],
    );
    assert_has(&b.signalbox("doctor").stdout, &["Team: offline", "1 local-only zone"]);
    b.signalbox("team sync").failed(&["cannot be reached"]);

    cluster.resume();
    sync(&[&b, &b, &a, &a]);
    assert_eq!((&team(&b)["queued"], &team(&b)["local_only"]), (&json!(0), &json!([])));
    assert_eq!(owner.hears().matches("hello").count(), 1);
    assert_eq!(a.listed("requests", "kind"), ["handoff"]);
    owner.write("docs/a.md", "x").refused(&["@b.two"]);

    cluster.kill();
    b.skip_minutes(90);
    other.write("src/pay.rs", "x").refused(&["@a.one"]);
    b.skip_minutes(31);
    other.write("src/pay.rs", "x").allowed();
    assert_has(&b.signalbox("team leave").ok(), &["could not tell it"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn hooks_never_connect_and_only_one_command_waits_for_a_silent_server() {
    let cluster = Cluster::start();
    let (a, _b) = pair(&cluster);
    cluster.kill();
    let silent = TcpListener::bind(("127.0.0.1", cluster.port)).unwrap();
    silent.set_nonblocking(true).unwrap();
    let connections = || silent.incoming().map_while(Result::ok).count();
    let agent = a.cursor("agent");
    agent.write("src/pay.rs", "x").allowed();
    agent.shell("git status").allowed();
    agent.stop();
    agent.end();
    assert_eq!(connections(), 0);
    for folder in ["src", "docs"] {
        assert_has(
            &a.signalbox(&format!("claim {folder}")).ok(),
            &["local-only", "did not answer"],
        );
    }
    assert_eq!(connections(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_clash_becomes_a_request_for_both_operators() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (first, second) = (a.cursor("first"), b.cursor("second"));
    cluster.kill();
    second.signalbox("claim src/auth.rs").ok();
    cluster.resume();
    first.signalbox("claim src").ok();
    sync(&[&b, &a, &b, &a]);
    for world in [&a, &b] {
        assert_eq!(world.listed("requests", "kind"), ["clash"]);
    }
    assert_eq!(team(&b)["local_only"], json!(["src/auth.rs"]));
    first.write("src/auth.rs", "x").noticed(&["clashes with", "reached the team later"]);
    second.write("src/auth.rs", "x").refused(&["@a.one"]);

    b.signalbox("approve 1").ok();
    second.write("src/auth.rs", "x").noticed(&["has kept your zone"]);
    a.signalbox("reject 1").ok();
    sync(&[&b, &a]);
    assert!(a.listed("requests", "id").is_empty() && b.listed("requests", "id").is_empty());
    assert_eq!(team(&b)["local_only"], json!([]));
    first.write("src/auth.rs", "y").refused(&["@b.two"]);
}

/// Takes the operator's messages, as the numbers that they are.
fn numbers(world: &World) -> Vec<usize> {
    let inbox = world.signalbox("inbox --json").json();
    let texts = inbox["messages"].as_array().unwrap().iter();
    texts.map(|message| message["text"].as_str().unwrap().parse().unwrap()).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_killed_in_the_middle_of_syncing_loses_and_doubles_nothing() {
    const EACH: usize = 60;
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    let (_followers, sent) = ([&a, &b].map(Follower::of), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for (world, to) in [(&a, "b"), (&b, "a")] {
            let sent = &sent;
            scope.spawn(move || {
                for number in 0..EACH {
                    world.signalbox(&format!("send operator@{to} {number}")).ok();
                    world.signalbox(&format!("claim for-{to}/{number}")).ok();
                    sent.fetch_add(1, Ordering::SeqCst);
                }
            });
        }
        for mark in [10, 45, 80] {
            eventually("more is sent", || sent.load(Ordering::SeqCst) >= mark);
            cluster.kill();
            cluster.resume();
        }
    });
    for world in [&a, &b] {
        eventually("every zone arrives", || world.listed("claims", "pattern").len() == 2 * EACH);
    }
    sync(&[&a, &b, &a]);
    for world in [&a, &b] {
        assert_eq!(numbers(world), (0..EACH).collect::<Vec<_>>());
        assert_eq!(world.listed("claims", "pattern").len(), 2 * EACH);
        assert_has(&world.signalbox("log").ok(), &["out of reach", "in reach again"]);
        assert_eq!(world.faults(), "");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_comes_twice_is_taken_once_and_a_restored_server_is_filled_again() {
    let cluster = Cluster::start();
    let (a, b) = pair(&cluster);
    cluster.sh(&format!("pg_dump --clean -n signalbox {} > backup", cluster.url()));
    a.signalbox("claim src").ok();
    a.signalbox("send operator@b 1").ok();
    a.signalbox("handoff --to cursor@b --summary Docs").ok();
    sync(&[&b]);
    // As when a sender never saw its receipt; and with items that this version cannot read.
    cluster.sql(
        "UPDATE signalbox.repositories SET revision = revision + 1;
         INSERT INTO signalbox.items SELECT repository, 'a.one', kind, 'x', NULL, '7', 0
         FROM signalbox.repositories, unnest('{mail,novelty}'::text[]) AS kind;
         UPDATE signalbox.items SET revision = (SELECT revision FROM signalbox.repositories)",
    );
    sync(&[&b]);
    assert_eq!(numbers(&b), [1]);
    assert_eq!(b.listed("requests", "kind"), ["handoff"]);
    assert_has(&b.faults(), &["mail from a.one cannot be read"]);

    cluster.sh(&format!("psql -X {} < backup", cluster.url()));
    sync(&[&b, &a, &b]);
    assert_eq!(b.listed("claims", "owner"), ["operator@a.one"]);
}
