//! A limit that is met is never a silent pass.

use crate::support::{World, assert_has};

const TEST: &str = "it('rounds', () => {\n  expect(total()).toBe(1999);\n});\n";

/// `pattern` for each number below `count`, with the number in place of `#`.
fn numbered(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

fn in_groups(depth: usize) -> String {
    "describe('cart', () => {\n".repeat(depth) + TEST + &"});\n".repeat(depth)
}

#[test]
fn a_discard_at_the_end_of_a_long_command_is_refused() {
    let world = World::with(&[("a.rs", "fn a() {\n    1\n}\n")]);
    world.cursor("a").edit("a.rs", "1", "2").silent();
    let other = world.claude("b");
    for start in [
        numbered("echo x > f#; ", 500),
        numbered("echo x > f# && ", 500),
        numbered("echo #\n", 5000),
    ] {
        other.proposes(&format!("{start}git reset --hard")).refused(&["a.rs"]);
    }
    assert_eq!(world.faults(), "");
}

#[test]
fn a_command_too_deep_to_read_does_not_pass_in_silence() {
    let world = World::with(&[("a.rs", "fn a() {\n    1\n}\n")]);
    world.cursor("a").edit("a.rs", "1", "2").silent();
    let other = world.claude("b");
    // The first call is told who else is here, which would pass for a warning.
    other.proposes("ls").allowed();
    let outcome = other.proposes(&("env ".repeat(5000) + "git reset --hard"));
    assert!(outcome.refusal.is_some() || outcome.context.contains("snapshot"), "{outcome:?}");
    assert_eq!(world.faults(), "");
}

#[test]
fn a_test_deep_in_groups_is_guarded() {
    let world = World::with(&[("cart.test.js", &in_groups(100))]);
    let agent = world.claude("a");
    agent.edit("cart.test.js", "1999", "1998").noticed(&["TEST REVIEW", "toBe(1998)"]);
    world.signalbox("gate").refused(&["ASSERTION-CONFLICT: cart.test.js:102"]);
}

#[test]
fn the_gate_names_the_limit_that_it_met() {
    let world = World::unmanaged(&[("cart.test.js", &in_groups(2000))]);
    world.write("cart.test.js", in_groups(2000).replace("1999", "1998"));
    assert_has(&world.signalbox("gate").ok(), &["NOT-CHECKED: cart.test.js", "limit of 200"]);
}

#[test]
fn a_change_that_cannot_be_checked_goes_to_the_operator() {
    let world = World::with(&[("cart.test.js", &in_groups(2000))]);
    let agent = world.claude("a");
    agent.edit("cart.test.js", "1999", "1998").noticed(&["not checked", "limit of 200"]);
    assert_has(&world.listed("requests", "summary")[0], &["cart.test.js", "not checked"]);
}
