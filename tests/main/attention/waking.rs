//! Waking Claude Code through the hook that waits after its turn.

use serde_json::json;

use super::Waiter;
use crate::support::{Agent, World, assert_has, eventually};

fn fall_asleep(world: &World, agent: &Agent<'_>) -> Waiter {
    agent.event("Stop", json!({"stop_hook_active": true, "nonce": world.log().len()}));
    Waiter::start(world, "wake", &agent.payload("Stop", json!({})))
}

#[track_caller]
fn wakes(agent: &Agent<'_>, waker: Waiter, parts: &[&str]) {
    let woken = waker.finish();
    assert_eq!(woken.status, Some(2), "{woken:?}");
    assert_has(&woken.stderr, parts);
    agent.prompt(&format!("<task-notification>{}</task-notification>", woken.stderr));
}

#[test]
fn agents_can_wake_each_other_only_so_often_but_the_operator_always_can() {
    let world = World::with(&[]);
    world.configure("[ui]\nwakes = 1\n");
    let [ada, bob] = ["ada", "bob"].map(|id| world.claude(id));
    let waker = fall_asleep(&world, &ada);
    bob.signalbox("send ada one").ok();
    wakes(&ada, waker, &["> one"]);

    let waker = fall_asleep(&world, &ada);
    bob.signalbox("send ada two").ok();
    world.signalbox("send ada three").ok();
    wakes(&ada, waker, &["> two", "> three"]);
}

#[test]
fn a_decision_wakes_and_so_does_a_claim_that_comes_free() {
    let world = World::with(&[("a.txt", "a\n")]);
    let [ada, bob] = ["ada", "bob"].map(|id| world.claude(id));
    bob.signalbox("claim b.txt").ok();
    ada.write("b.txt", "b\n").refused(&["request 1"]);
    let waker = fall_asleep(&world, &ada);
    world.signalbox("reject 1").ok();
    wakes(&ada, waker, &["has said no"]);

    bob.edit("a.txt", "a", "bob").allowed();
    ada.edit("a.txt", "bob", "ada").refused(&["request 2"]);
    let waker = fall_asleep(&world, &ada);
    bob.stop();
    wakes(&ada, waker, &["the claim that stopped you"]);
}

#[test]
fn a_session_has_one_waker_which_ends_with_it_and_none_if_waking_is_off() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let mut wakers = [fall_asleep(&world, &ada), fall_asleep(&world, &ada)];
    eventually("one gives way", || wakers.iter_mut().any(|it| !it.is_waiting()));
    assert!(wakers.iter_mut().any(Waiter::is_waiting));
    ada.end();
    assert_eq!(wakers.map(|it| it.finish().ok()), ["", ""]);

    world.configure("[ui]\nwakes = 0\n");
    let bob = world.claude("bob");
    assert_eq!(fall_asleep(&world, &bob).finish().ok(), "");
}
