//! Every runtime but Cursor, through stand-ins that speak as the real clients were seen to.

mod chat;
mod lifecycle;
mod replay;
mod rules;
mod settings;
mod speakers;
mod tools;
mod vscode;

use self::chat::{DIALECTS, Dialect};
use crate::support::World;

const LIB: &str = "fn a() {\n    one();\n}\n\nfn b() {\n    two();\n}\n";

fn world() -> World {
    World::with(&[("src/lib.rs", LIB), ("src/old.rs", "fn old() {}\n"), ("docs/guide.md", "x\n")])
}

/// Runs `check` in a fresh world for each of these runtimes.
fn for_each(runtimes: &[&str], check: impl Fn(&World, &'static Dialect)) {
    for dialect in runtimes.iter().map(|runtime| Dialect::of(runtime)) {
        // Shown only when the test fails, to say which it was.
        println!("{}:", dialect.runtime);
        let world = world();
        check(&world, dialect);
        assert_eq!(world.faults(), "");
    }
}

fn for_all(check: impl Fn(&World, &'static Dialect)) {
    for_each(&DIALECTS.each_ref().map(|dialect| dialect.runtime), check);
}
