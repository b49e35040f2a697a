//! Claims made by editing: symbols, lines, reservations and stale writes.

use serde_json::json;

use crate::support::{World, assert_has, eventually};

const RUST: &str = "fn one() {\n    first(1);\n    second(1);\n}\n\nfn two() {\n    third(1);\n}\n";

#[test]
fn in_every_language_two_agents_share_a_file_but_not_a_function() {
    let script =
        "function one() {\n  first(1);\n  second(1);\n}\nconst two = () => {\n  third(1);\n};\n";
    let files = [
        (
            "a.rs",
            "impl S {\n    fn one() {\n        first(1);\n        second(1);\n    }\n    fn two() { third(1) }\n}\n",
            "S.one",
        ),
        (
            "a.py",
            "class S:\n    def one(self):\n        first(1)\n        second(1)\n\n    def two(self):\n        third(1)\n",
            "S.one",
        ),
        ("a.js", script, "one"),
        (
            "a.ts",
            "export class S {\n  one(): void {\n    first(1);\n    second(1);\n  }\n  two() { third(1) }\n}\n",
            "S.one",
        ),
        (
            "a.tsx",
            "const One = () => (\n  <p a={first(1)}\n     b={second(1)} />\n);\nfunction Two() { return <i>{third(1)}</i> }\n",
            "One",
        ),
        (
            "a.go",
            "package a\n\nfunc (s *S) One() {\n\tfirst(1)\n\tsecond(1)\n}\n\nfunc Two() { third(1) }\n",
            "S.One",
        ),
        (
            "S.java",
            "class S {\n  void one() {\n    first(1);\n    second(1);\n  }\n  void two() { third(1); }\n}\n",
            "S.one",
        ),
        ("a.c", "int one(void) {\n  first(1);\n  second(1);\n}\nint two() { third(1); }\n", "one"),
        ("a.cc", "S::S() {\n  first(1);\n  second(1);\n}\nvoid S::two() { third(1); }\n", "S.S"),
        (
            "S.cs",
            "class S {\n  void One() {\n    first(1);\n    second(1);\n  }\n  int Two => third(1);\n}\n",
            "S.One",
        ),
        (
            "a.rb",
            "class S\n  def one\n    first(1)\n    second(1)\n  end\n  def two = third(1)\nend\n",
            "S.one",
        ),
        (
            "a.php",
            "<?php\nfunction one() {\n  first(1);\n  second(1);\n}\nfunction two() { third(1); }\n",
            "one",
        ),
        ("a.kt", "fun one() {\n  first(1)\n  second(1)\n}\nfun two() = third(1)\n", "one"),
        ("a.swift", "func one() {\n  first(1)\n  second(1)\n}\nfunc two() { third(1) }\n", "one"),
        ("crlf.js", &format!("\u{feff}{}", script.replace('\n', "\r\n")), "one"),
    ];
    let world = World::with(&files.map(|(path, source, _)| (path, source)));
    let (a, b) = (world.cursor("a"), world.claude("b"));
    let (name_a, name_b) = (a.name(), b.name());
    for (path, _, symbol) in files {
        let held = format!("{path}#{symbol}");
        a.edit(path, "first(1)", "first(2)").silent();
        b.edit(path, "second(1)", "second(2)").refused(&["SENTINEL COLLISION", &held, &name_a]);
        b.edit(path, "third(1)", "third(2)").noticed(&[&held, &name_a]);
        assert_has(&a.hears(), &[&name_b, path]);
        b.edit(path, "third(2)", "third(3)").silent();
    }
}

#[test]
fn a_function_that_does_not_parse_is_held_by_lines() {
    let open = "class S\n  def one\n    first(1)\n\n  def two\n    second(1)\n  end\nend\n";
    let world = World::with(&[("a.rb", open)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rb", "first(1)", "first(2)").silent();
    b.edit("a.rb", "second(1)", "second(2)").allowed();
    b.edit("a.rb", "first(2)", "first(3)").refused(&["a.rb:3"]);
}

#[test]
fn other_text_is_held_by_lines_which_follow_their_text() {
    let world = World::with(&[("notes.md", "one\ntwo\nthree\nfour\n")]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("notes.md", "three", "THREE").allowed();
    b.edit("notes.md", "one", "zero\nhalf\none").allowed();
    assert_eq!(world.holds(), ["notes.md:1-2", "notes.md:5"]);
    b.edit("notes.md", "THREE", "3").refused(&["notes.md:5"]);
    b.edit("notes.md", "four", "4").allowed();
}

#[test]
fn a_function_added_beside_another_is_no_part_of_it() {
    let test = |name: &str| format!("#[inline]\nfn {name}() {{\n    check(\"{name}\");\n}}\n\n");
    let world = World::with(&[("a.rs", &["one", "two", "three", "four"].map(test).concat())]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "\"two\"", "2").allowed();
    b.edit("a.rs", &test("one"), &(test("one") + &test("new"))).allowed();
    assert_eq!(world.holds(), ["a.rs#new", "a.rs#two"]);
    a.edit("a.rs", "\"four\"", "4").allowed();
    b.edit("a.rs", &test("three"), "").allowed();
    a.edit("a.rs", "(4)", "(44)").allowed();
    b.edit("a.rs", "(2);", "(2);\n    more();").refused(&["a.rs#two"]);
}

#[test]
fn binary_and_very_large_files_are_held_whole() {
    let large = "fn a() {}\n".repeat(900_000);
    let world = World::with(&[("image.png", "\0one\ntwo\n"), ("large.rs", &large)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("image.png", "one", "1").allowed();
    a.shell("echo 'fn z() {}' >> large.rs").allowed();
    b.edit("image.png", "two", "2").refused(&["image.png is held"]);
    b.edit("large.rs", "fn a", "fn b").refused(&["large.rs is held"]);
}

#[test]
fn a_hold_ends_when_anyone_commits_or_reverts_it() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "first(1)", "first(2)").allowed();
    b.tool("Delete", json!({"file_path": world.path("a.rs")}), || None).refused(&["a.rs#one"]);
    world.sh("git commit -qam Keep");
    assert!(world.listed("requests", "id").is_empty());
    b.edit("a.rs", "second(1)", "second(2)").noticed(&["has gone"]);
    b.edit("a.rs", "second(2)", "second(1)").allowed();
    a.edit("a.rs", "first(2)", "first(3)").silent();
    assert_eq!(world.holds(), ["a.rs#one"]);
}

#[test]
fn a_hold_is_live_only_for_the_turn_that_made_it() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "first(1)", "first(2)").allowed();
    a.stop();
    a.prompt("Something else");
    a.edit("a.rs", "third(1)", "third(2)").allowed();
    b.edit("a.rs", "second(1)", "second(2)").noticed(&[&a.name()]);
    b.edit("a.rs", "third(2)", "third(3)").refused(&["a.rs#two"]);
    assert_eq!(world.authors("a.rs"), [a.name(), b.name()]);
}

#[test]
fn the_operator_s_changes_and_other_checkouts_hold_nothing() {
    let world = World::with(&[("a.rs", RUST)]);
    let a = world.agent("cursor", "a").rooted(world.worktree("../wt")).prompted();
    a.edit("a.rs", "first(1)", "first(2)").silent();
    world.write("a.rs", RUST.replace("first", "by_hand"));
    world.cursor("b").edit("a.rs", "by_hand", "mine").silent();
}

#[test]
fn a_reservation_is_kept_only_if_the_file_changed() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    let changed = RUST.replace("first", "changed");
    let reserve =
        || a.begin("Write", json!({"file_path": world.path("a.rs"), "content": changed})).unwrap();
    let endings: [&dyn Fn(_); 3] =
        [&|call| drop(a.event("postToolUseFailure", call)), &|_| drop(a.stop()), &|_| {
            world.skip_minutes(11)
        }];
    for end in endings {
        let call = reserve();
        b.proposes("rm a.rs").refused(&["a.rs#one"]);
        end(call);
        b.proposes("rm a.rs").allowed();
        assert!(world.holds().is_empty());
    }
    reserve();
    world.write("a.rs", &changed);
    a.stop();
    assert_eq!(world.authors("a.rs"), [a.name()]);
}

#[test]
fn a_whole_file_written_from_an_old_reading_is_refused_with_the_lines() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    let stale = RUST.replace("third(1)", "third(2)");
    b.read("a.rs");
    a.edit("a.rs", "first(1)", "checked(1)").allowed();
    for _ in 0..2 {
        b.write("a.rs", &stale).refused(&[&a.name(), "2:     checked(1);"]);
    }
    a.stop();
    b.write("a.rs", &stale).refused(&["stale write", "checked(1)", "repeat"]);
    b.write("a.rs", &stale).allowed();
    assert_has(&a.hears(), &["without your changes"]);
}

#[test]
fn lines_that_were_added_or_removed_are_not_undone_unseen_either() {
    for (old, new, shown) in [
        ("fn two", "fn added() {}\n\nfn two", "fn added() {}"),
        ("    second(1);\n", "", "removed:     second(1);"),
    ] {
        let world = World::with(&[("a.rs", RUST)]);
        let (a, b) = (world.claude("a"), world.claude("b"));
        b.shell("cat a.rs").allowed();
        a.edit("a.rs", old, new).allowed();
        a.end();
        b.write("a.rs", &RUST.replace("third", "last")).refused(&["stale write", shown]);
    }
}

#[test]
fn a_here_document_can_be_stale_too() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    let rewrite =
        |text: &str| b.shell(&format!("cat > a.rs <<'EOF'\n{}EOF", text.replace("third", "last")));
    b.read("a.rs");
    a.edit("a.rs", "first(1)", "checked(1)").allowed();
    rewrite(&world.read("a.rs")).refused(&["a.rs#one"]);
    a.stop();
    rewrite(RUST).refused(&["stale write", "checked(1)"]);
    rewrite(&world.read("a.rs")).allowed();
    assert_eq!(world.holds(), ["a.rs#one", "a.rs#two"]);
}

#[test]
fn a_write_that_knows_the_lines_is_not_stale() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    b.read("a.rs");
    a.edit("a.rs", "first(1)", "checked(1)").allowed();
    a.stop();
    // Cursor applies a replacement to the file as it is, and shows hooks the whole result.
    b.write("a.rs", &world.read("a.rs").replace("third", "last")).allowed();
    b.read("a.rs");
    b.write("a.rs", RUST).allowed();
}

#[test]
fn a_patch_with_one_held_path_claims_nothing() {
    let world = World::with(&[("a.rs", RUST), ("old.rs", "fn old() {}\n")]);
    let a = world.cursor("a");
    a.edit("a.rs", "first(1)", "first(2)").allowed();
    let patch = "*** Begin Patch\n*** Add File: new.rs\n+fn new() {}\n*** Update File: a.rs\n@@\n\
                 -    second(1);\n+    second(2);\n*** Delete File: old.rs\n*** End Patch";
    let codex = world.agent("codex", "x");
    codex.tool("apply_patch", json!({"command": patch}), || None).refused(&["a.rs#one"]);
    assert_eq!(world.logged("refused"), 1);
    a.write("new.rs", "x").silent();
    a.write("old.rs", "x").silent();
}

#[test]
fn an_overload_is_a_method_of_its_own() {
    let method =
        |of: &str| format!("  @Override\n  void m({of} it) {{\n    take_{of}(it);\n  }}\n");
    let world = World::with(&[("S.java", &format!("class S {{\n{}}}\n", method("int")))]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("S.java", "take_int", "keep").allowed();
    b.edit("S.java", "{\n", &format!("{{\n{}", method("long"))).allowed();
    b.edit("S.java", "keep", "mine").refused(&["S.java#S.m~2"]);
}

#[test]
fn a_refused_call_waits_for_an_operator_who_is_there() {
    let world = World::with(&[("a.rs", RUST)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "first", "mine").allowed();
    // What a control room holds while somebody is at its keys.
    let presence = std::fs::File::create(world.path(".git/signalbox/presence")).unwrap();
    presence.lock_shared().unwrap();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| b.edit("a.rs", "second", "theirs"));
        eventually("a request", || !world.listed("requests", "id").is_empty());
        world.signalbox("approve 1").ok();
        call.join().unwrap().allowed();
    });
    world.configure("[sentinel]\nwait_for_operator = \"200ms\"\n");
    world.cursor("c").edit("a.rs", "mine", "late").refused(&["request 2"]);
}

#[test]
fn each_test_block_is_a_symbol_even_inside_a_function() {
    let block =
        |title| format!("  it('{title}', () => {{\n    a('{title}');\n    b('{title}');\n  }});\n");
    let source = format!("function suite() {{\n{}{}}}\n", block("adds up"), block("rounds"));
    let world = World::with(&[("cart.test.js", &source)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.test.js", "a('adds", "c('adds").allowed();
    b.edit("cart.test.js", "a('rounds", "c('rounds").allowed();
    assert_eq!(world.holds(), ["cart.test.js#suite.adds_up", "cart.test.js#suite.rounds"]);
    b.edit("cart.test.js", "b('adds", "c('adds").refused(&["suite.adds_up"]);
}
