//! Writes made through the shell get an edit's verdict.

use crate::support::{Agent, World, assert_has, offered};

const PATCH: &str = "--- a/a.rs\n+++ b/a.rs\n@@ -1 +1 @@\n-x\n+y\n";

fn world() -> World {
    World::with(&[("a.rs", "fn a() {\n    1\n}\n"), ("src/b.rs", "fn b() {}\n"), ("p.diff", PATCH)])
}

fn holder_and_newcomer(world: &World) -> (Agent<'_>, Agent<'_>) {
    let (a, b) = (world.cursor("a"), world.claude("b"));
    a.edit("a.rs", "1", "2").allowed();
    (a, b)
}

#[test]
fn a_write_whose_lines_are_unknown_covers_the_file() {
    let world = world();
    let (a, b) = holder_and_newcomer(&world);
    world.write("../backup/a.rs", "old\n");
    world.sh("ln -s a.rs link.rs");
    b.may_not_run(
        &[
            "sed -i s/a/b/ a.rs",
            "sed --in-place=.bak -e s/a/b/ -- ./a.rs",
            "perl -0pi -e 's/a/b/' a.rs",
            "gawk -i inplace '{print}' a.rs",
            "echo x | tee a.rs",
            "echo x | sudo tee a.rs >/dev/null",
            "cat > a.rs <<EOF\nx\nEOF",
            "cat <<'EOF' >a.rs\nx\nEOF",
            ": > a.rs",
            "echo x >| link.rs",
            "make 2> a.rs",
            "printf x > \"$PWD/a.rs\"",
            "printf x > \"$(pwd)/a.rs\"",
            "git show HEAD:a.rs > a.rs",
            "cp /tmp/x a.rs",
            "cp ../backup/a.rs .",
            "cp ../backup/* .",
            "cp -r ../backup/. .",
            "rsync -a ../backup/ ./",
            "install -m 644 /tmp/x a.rs",
            "ln -sf /tmp/x a.rs",
            "sed s/a/b/ a.rs > t && mv t a.rs",
            "mv a.rs src/",
            "git mv a.rs c.rs",
            "rm a.rs",
            "rm -rf a.*",
            "\\rm -- a.rs",
            "git rm -f a.rs",
            "truncate -s 0 a.rs",
            "dd if=/dev/null of=a.rs",
            "sort -o a.rs a.rs",
            "curl -sSLo a.rs https://example.com/a.rs",
            "wget -O a.rs https://example.com/a.rs",
            "vim -es -c '%s/a/b/' -c wq a.rs",
            "cd src && echo x > ../a.rs",
            "pushd src; popd; rm a.rs",
            "bash -c 'echo x > a.rs'",
            "sh -c \"sh -c 'rm a.rs'\"",
            "eval 'rm a.rs'",
            "x=$(rm a.rs)",
            "export F=a.rs; sed -i s/a/b/ \"${F}\"",
            "for f in *.rs; do sed -i s/a/b/ \"$f\"; done",
            "if true; then rm a.rs; fi",
            "case x in x) rm a.rs;; esac",
            "time nohup rm a.rs &",
            "find . -name '*.rs' -exec sed -i s/a/b/ {} +",
            "find . -type f -name 'a.*' -print0 | xargs -0 rm",
            "git ls-files '*.rs' | xargs sed -i s/a/b/",
            "git apply p.diff",
            "cat p.diff | git apply -3",
            "patch -p1 < p.diff",
            &format!("git apply <<'EOF'\n{PATCH}EOF"),
        ],
        &["SENTINEL COLLISION", &a.name(), "a.rs#a"],
    );
    assert_eq!(world.listed("requests", "session"), [b.name()]);
}

#[test]
fn appending_touches_no_held_line() {
    let world = world();
    let (a, b) = holder_and_newcomer(&world);
    b.shell("echo 'fn b() {}' >> a.rs").noticed(&[&a.name()]);
    assert_eq!(world.holds(), ["a.rs#a", "a.rs#b"]);
}

#[test]
fn a_script_that_repeats_a_refused_write_is_a_retry() {
    let world = world();
    let (a, b) = holder_and_newcomer(&world);
    b.edit("a.rs", "2", "3").refused(&["request 1"]);
    b.may_not_run(
        &[
            "python3 -c \"open('a.rs', 'w').write('x')\"",
            "python3 - <<'EOF'\nfrom pathlib import Path\np = Path('a.rs')\np.write_text(p.read_text() + 'x')\nEOF",
            "python3 <<EOF\ns = open('a.rs').read()\nwith open('a.rs', mode='w') as f: f.write(s)\nEOF",
            "uv run python -c 'import sys; open(sys.argv[1], \"w\")' a.rs",
            "node -e \"require('fs').writeFileSync('./a.rs', '')\"",
            "ruby -e 'File.write(\"a.rs\", \"\")'",
            "perl -e 'open(F, \">a.rs\"); print F 1'",
        ],
        &["retry", &a.name(), "request 1"],
    );
    assert_has(&world.listed("collisions", "action").concat(), &["retry: "]);
    b.may_run(&[
        "python3 -c \"print(open('a.rs').read())\"",
        "python3 -c \"open('/tmp/copy', 'w').write(open('a.rs').read())\"",
        "node -e \"fs.writeFileSync('n.txt', fs.readFileSync('a.rs', 'utf8'))\"",
        "python3 -c \"open('data.rs', 'w')\"",
    ]);
    a.stop();
    b.may_run(&["python3 -c \"open('a.rs', 'w').write('x')\""]);
}

#[test]
fn the_remedies_for_a_refused_edit_work() {
    let world = world();
    let (a, b) = holder_and_newcomer(&world);
    let reason = b.shell("rm a.rs").refused(&[]);
    b.shell(&offered(&reason, "signalbox send")).allowed().ran.unwrap().ok();
    assert_has(&a.hears(), &[&format!("Message from {}", b.name())]);
    let wait = offered(&reason, "signalbox wait");
    b.shell(&format!("{wait} --timeout 0")).allowed().ran.unwrap().refused(&[&a.name()]);
    a.stop();
    b.shell(&wait).allowed().ran.unwrap().ok();
    b.shell("rm a.rs").allowed();
}
