//! The demo, with and without a terminal.

use crate::support::{World, assert_has, binary};

#[test]
fn it_plays_to_the_end_outside_any_repository_and_leaves_nothing_behind() {
    let world = World::unmanaged(&[]);
    let told = world.sh("mkdir ~/tmp && cd ~/tmp && TMPDIR=$PWD signalbox demo");
    assert_has(
        &told,
        &[
            "The operator allows prompt 1",
            "finishes: An account now locks",
            "ZONE BLOCKED",
            "SENTINEL COLLISION (sweep)",
            "ASSERTION-CONFLICT",
            "The operator approves collision request",
            "The operator approves handoff request",
            "The operator approves stage request",
            "4 of 4 landed",
            "That is the tour",
        ],
    );
    assert_eq!(world.sh("ls -A ~/tmp"), "");
}

#[test]
fn it_can_be_left_halfway() {
    let world = World::unmanaged(&[]);
    let mut screen = world.terminal(&[binary(), "demo"], 100, 30);
    screen.wait_for("Add VAT to invoices");
    assert_eq!(screen.press("q").exit_code(), 0);
}

#[test]
fn it_can_be_left_while_an_agent_waits_at_a_prompt() {
    let world = World::unmanaged(&[]);
    let mut screen = world.terminal(&[binary(), "demo", "--speed", "3"], 100, 30);
    screen.wait_for("$ python manage.py migrate");
    assert_eq!(screen.press("q").exit_code(), 0);
}
