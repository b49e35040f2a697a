//! Lanes in the control room.

use crate::lanes::{hears_of, holder};
use crate::support::{World, assert_has};

const CODE: &str = "def net_rate(a):\n    return 1\n";

/// The marks in a lane's row of the matrix.
fn marks(screen: &str, lane: &str) -> String {
    let row = screen
        .lines()
        .find(|row| row.contains('╲') && row.split('·').next().unwrap().contains(lane));
    let row = row.unwrap_or_default().chars().take(48);
    row.filter(|mark| "╲✗!·?".contains(*mark)).collect()
}

#[test]
fn the_matrix_follows_edits_and_drills_down_to_the_hunks() {
    let world = World::with(&[("tax.py", CODE)]);
    let (a, b) = (holder(&world, "alpha"), holder(&world, "beta"));
    world.signalbox("lane new gamma").ok();
    let mut room = world.control_room(160, 40);
    room.press("3").wait_until("a clean matrix", |it| marks(it, "alpha") == "··╲··");

    a.write(".worktrees/alpha/tax.py", "def net_rate(a, zone):\n    return 10\n").allowed();
    b.edit(".worktrees/beta/tax.py", "return 1", "return 11").allowed();
    // No hook sees this one.
    world.write(".worktrees/gamma/cart.py", "import tax\ntax.net_rate(1)\n");
    let screen = room.wait_until("both troubles", |it| marks(it, "alpha") == "··╲✗!");
    assert_eq!([marks(&screen, "beta"), marks(&screen, "gamma")], ["··✗╲·", "··!·╲"]);
    assert_has(&screen, &["suggested order: beta, gamma, alpha"]);
    hears_of(&a, "cart.py:2");

    let screen = room.press("jjj").wait_for("Conflict in tax.py");
    assert_has(&screen, &["the lane alpha, line 1", "return 10", "return 11"]);
    assert_has(&room.press("j").wait_for("Impact on net_rate"), &["in the lane gamma: cart.py:2"]);
}

#[test]
fn keys_make_land_and_remove_a_lane() {
    let world = World::with(&[]);
    let check = "expr 40 + 2 | xargs echo Tests run:; until [ -e ~/go ]; do sleep 0.02; done";
    world.configure(&format!("[lanes]\ncheck = '{check}'"));
    world.signalbox("trust --yes").ok();
    let mut room = world.control_room(160, 40);
    room.press("3nfix\r").wait_for("level with the base");
    world.sh("cd .worktrees/fix && echo 1 > new && git add new && git commit -qm New");
    room.press("d").wait_for("Remove fix by force?");
    assert_has(&room.press("nl").wait_for("Land fix on main?"), &["New", "+1"]);
    room.press("y").wait_for("checking");
    room.press("G").wait_for("Tests run: 42");
    assert!(!world.path("new").exists());
    world.sh("touch ~/go");
    room.wait_for("Landed the lane fix");
    assert_eq!(world.read("new"), "1\n");
    room.press("gd").wait_for("Remove fix?");
    room.press("y").wait_for("Removed the lane fix");
    assert!(!world.path(".worktrees/fix").exists());
}

#[test]
fn a_collision_is_settled_by_giving_the_newcomer_a_lane() {
    let world = World::with(&[("tax.py", CODE)]);
    let (a, b) = (world.claude("a"), world.cursor("b"));
    a.edit("tax.py", "return 1", "return 10").silent();
    b.edit("tax.py", "return 10", "return 11").refused(&["SENTINEL COLLISION"]);
    let mut room = world.control_room(160, 40);
    room.press("L").wait_for("Gave the newcomer the lane");
    let lane = format!(".worktrees/{}", b.name());
    assert_has(&b.hears(), &["a lane of your own", &lane, "rooted on the main checkout"]);
    assert_has(&a.hears(), &["now works in the lane"]);
    assert_eq!(
        (world.listed("lanes", "holder"), world.listed("requests", "id").len()),
        (vec![b.name()], 0)
    );
    b.edit(&format!("{lane}/tax.py"), "return 1", "return 11").allowed();
}

#[test]
fn two_hundred_commits_beside_an_open_control_room_meet_no_lock() {
    let world = World::with(&[("x", "0\n")]);
    world.sh("signalbox lane new alpha && signalbox lane new beta && echo b > .worktrees/beta/x");
    let mut room = world.control_room(160, 40);
    room.press("3").wait_for("uncommitted");
    // Each message wakes the control room, which then finds a new commit to look at.
    let ran = world.run(
        "set -e; for n in $(seq 100); do for d in . .worktrees/alpha; do \
         echo $n > $d/x; git -C $d add x; git -C $d commit -qm $d$n; done; \
         signalbox send operator $n; done",
    );
    assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""));
    room.wait_for("100 ahead, 100 behind");
    assert_eq!(world.faults(), "");
}
