//! What agents run all day draws no refusal while a peer is active.

use crate::support::World;

/// One command a line, with `␤` for a line break inside one.
const COMMANDS: &str = include_str!("everyday.txt");

#[test]
fn everyday_commands_pass_beside_an_active_peer() {
    let world = World::with(&[
        ("a.rs", "fn a() {\n    1\n}\n"),
        ("b.rs", "fn b() {}\n"),
        ("src/lib.rs", "mod x;\n"),
        ("web/app.ts", "let a = 1\n"),
        ("auth/login.py", "def login(): pass\n"),
        (".gitignore", "target\nnode_modules\n*.log\n*.pyc\n"),
    ]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "1", "2").allowed();
    a.write("src/new.rs", "fn new() {}\n").allowed();
    a.write("web/app.ts", "let a = 2\n").allowed();
    a.signalbox("claim auth").ok();
    b.write("b.rs", "fn b() { 1 }\n").allowed();
    b.write("my notes.md", "x\n").allowed();
    b.write("a.rs", "").refused(&[]);

    let commands: Vec<_> = COMMANDS.lines().map(|line| line.replace('␤', "\n")).collect();
    assert!(commands.len() >= 200);
    b.may_run(&commands.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(a.hears(), "");
}
