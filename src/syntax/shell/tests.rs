use proptest::prelude::*;

use super::read;
use crate::model::edit::Edit;
use crate::model::shell::{Pathspec, ShellStep, Target, TreeOp};

fn shown(target: &Target) -> String {
    format!("{}{}", if target.is_glob { "glob " } else { "" }, target.path.display())
}

fn scoped(verb: &str, scope: &Pathspec) -> String {
    let kinds = [(scope.tracked, "tracked"), (scope.untracked, "untracked")];
    let kinds = kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1.to_owned());
    let except = scope.except.iter().map(|target| format!("not {}", shown(target)));
    let words = [verb.to_owned()]
        .into_iter()
        .chain(kinds)
        .chain(scope.paths.iter().map(shown))
        .chain(except);
    words.collect::<Vec<_>>().join(" ")
}

fn effects(command: &str) -> String {
    let describe = |effect: &ShellStep| match effect {
        ShellStep::Read(target) => format!("read {}", shown(target)),
        ShellStep::Write(target, Edit::Write(text)) => format!("{text:?} to {}", shown(target)),
        ShellStep::Write(target, edit) => format!("{edit:?} {}", shown(target)).to_lowercase(),
        ShellStep::Copy { to, .. } => format!("copy to {}", shown(to)),
        ShellStep::RemoveTree(target) => format!("remove tree {}", shown(target)),
        ShellStep::MoveAway(target) => format!("move {}", shown(target)),
        ShellStep::ChangeMode { target, .. } => format!("chmod {}", shown(target)),
        ShellStep::ApplyPatch { file, .. } => format!("patch from {}", file.display()),
        ShellStep::Script(source) => format!("script {}", source.trim()),
        ShellStep::BypassHooks(_) => "bypass".to_owned(),
        ShellStep::Signalbox(args) => format!("signalbox {}", args.join(" ")),
        ShellStep::Unread => "unread".to_owned(),
        ShellStep::Refs { op, .. } => format!("{op:?}"),
        ShellStep::Tree { dir: None, .. } => "somewhere".to_owned(),
        ShellStep::Tree { op, .. } => match op {
            TreeOp::Discard(scope) => scoped("discard", scope),
            TreeOp::Clean { ignored, checkouts, .. } => format!("clean {ignored} {checkouts}"),
            TreeOp::Stage(scope) => scoped("stage", scope),
            TreeOp::Unstage(scope) => scoped("unstage", scope),
            TreeOp::Stash(scope) => scoped("stash", scope),
            TreeOp::Format { scope, .. } => scoped("format", scope),
            TreeOp::Commit { scope, with_index, message } => {
                format!(
                    "{} {with_index} {}",
                    scoped("commit", scope),
                    message.as_deref().unwrap_or("?")
                )
            }
            TreeOp::CheckoutName(target) => format!("checkout {}", shown(target)),
            other => format!("{other:?}"),
        },
    };
    let is_on_files = |step: &&ShellStep| !matches!(step, ShellStep::Refs { .. });
    read(command).effects.iter().filter(is_on_files).map(describe).collect::<Vec<_>>().join("; ")
}

fn check(cases: &[(&str, &str)]) {
    let wrong: Vec<_> = cases
        .iter()
        .map(|(command, expected)| (command, expected, effects(command)))
        .filter(|case| *case.1 != case.2)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn writes_are_found_wherever_they_hide() {
    check(&[
        ("echo x > a.rs", "unknown a.rs"),
        ("> a.rs", "unknown a.rs"),
        ("echo x >> 'a b.rs' 2>&1", "append a b.rs"),
        ("cd src && echo x > ../a.rs", "unknown src/../a.rs"),
        ("(cd src; rm a); rm b", "delete src/a; delete b"),
        ("cat > a.rs <<EOF\n  rm b\nEOF", r#""  rm b\n" to a.rs"#),
        ("cat > a.rs <<EOF\n$b\nEOF", "unknown a.rs"),
        ("cat <<'EOF' > a.rs\n$(rm b)\nEOF", r#""$(rm b)\n" to a.rs"#),
        ("d=$PWD; cd /tmp; rm $d/a", "delete ./a"),
        ("rsync -rt a b", "copy to b"),
        ("cat <<EOF 2>&1 | tee a.rs >/dev/null\nx\nEOF", "unknown a.rs"),
        ("cat <<E; rm a\nEE\n  E\nrm b\nE\nrm c", "delete a; delete c"),
        ("cat <<A <<-'B'\nA\nrm a\n\tB\nrm b", "delete b"),
        ("x=\"$(cat <<'E'\nit's (\nE)\"; rm a # <<E\nrm b", "delete a; delete b"),
        ("echo '<<E' \"<<E\" $((1<<2)) <<<E\nrm a", "delete a"),
        ("f='a b'; rm $f; g=(c 'd e'); rm \"${g[@]}\"", "delete a; delete b; delete c; delete d e"),
        ("ls *.rs | while read -r f; do rm \"$f\"; done", "delete glob *.rs"),
        ("cd src | true; rm a", "delete a"),
        ("echo | cat && cd src && rm a", "delete src/a"),
        ("cd src && ls 2>&1 | cat && rm a", "delete src/a"),
        ("ls 2>&1 | cat && cd src && ls 2>&1 | rm a", "delete src/a"),
        (&format!("rm a{}", " && true".repeat(300)), "delete a"),
        ("find . -maxdepth 1 -name a ! -path '*/target/*' -delete", "delete glob ./a"),
        ("find . -name a ! -path './src/*' -delete", ""),
        ("cat <<EOF && rm a\n$(rm b)\nEOF", "delete b; delete a"),
        ("{ echo a; echo b; } > a", "unknown a"),
        ("sed -i s/a/b/ a.rs b.rs", "unknown a.rs; unknown b.rs"),
        ("sed -i '' -e s/a/b/ a.rs", "unknown a.rs"),
        ("sed -I '' s/a/b/ a.rs", "unknown a.rs"),
        ("sed -i .bak s/a/b/ a.rs", "unknown a.rs"),
        ("sed -e s/a/b/ -i .env", "unknown .env"),
        ("sed -Ei.bak s/a/b/ src/*.rs", "unknown glob src/*.rs"),
        ("perl -pi -e s/a/b/ a.rs", "unknown a.rs"),
        ("sudo -u x env A=1 timeout 5 tee -a a", "append a"),
        ("bash -lc 'echo x > a.rs'", "unknown a.rs"),
        ("bash <<EOF\nrm a\nEOF", "delete a"),
        ("echo \"$(rm a)\" `rm b`", "delete a; delete b"),
        ("f=a.rs; truncate -s 0 \"$f\"", "unknown a.rs"),
        ("for f in a b; do rm $f.rs; done", "delete a.rs; delete b.rs"),
        ("rm src/{a,b}.rs", "delete src/a.rs; delete src/b.rs"),
        ("echo a b | xargs rm -f", "delete a; delete b"),
        ("find src -name '*.rs' | xargs -I{} sed -i s/a/b/ {}", "unknown glob src/**/*.rs"),
        ("find . -name '*.rs' -exec rm {} \\;", "delete glob ./**/*.rs"),
        ("mv a.rs b.rs", "copy to b.rs; move a.rs"),
        ("dd if=/dev/zero of=a", "unknown a"),
        ("rm -rf src", "remove tree src"),
        ("git apply p.diff", "patch from p.diff"),
        ("patch -p1 < p.diff", "patch from p.diff"),
        ("git apply <<E\n--- a/x\n+++ /dev/null\nE", "unknown x"),
        ("python3 -c 'open(\"a\")'", "script open(\"a\")"),
        ("python3 - a <<E\nprint(1)\nE", "script print(1)\n\n'-'\n'a'"),
        ("rm $unknown", ""),
    ]);
}

#[test]
fn git_and_formatters_are_read_for_their_scope() {
    check(&[
        ("git stash && cargo test; git stash pop", "stash tracked; ApplyStash; DropStash(Some(0))"),
        ("git stash push -u -m wip -- b.rs", "stash tracked untracked b.rs"),
        ("git stash drop stash@{2}", "DropStash(Some(2))"),
        ("git -C sub reset --hard origin/main", "discard tracked"),
        ("git -C sub checkout HEAD -- a", "discard tracked sub/a"),
        ("git checkout main", "checkout main"),
        ("git restore --staged a", "unstage tracked a"),
        ("git restore '*.rs'", "discard tracked glob **/*.rs"),
        ("git clean -fdx -e .env", "discard untracked . not glob **/.env; clean true false"),
        ("git clean -f -dX --force", "clean true true"),
        ("git add -A", "stage tracked untracked"),
        ("git add . ':!a.rs'", "stage tracked untracked . not a.rs"),
        ("git add $files", "stage"),
        ("git commit -am 'undo git reset --hard'", "commit tracked true undo git reset --hard"),
        ("git commit -m \"$(cat <<'E'\nAdd it\nE\n)\" -- b", "commit tracked b false Add it"),
        ("git commit -nm x", "bypass; commit true x"),
        ("git commit -uno -m -n", "commit true -n"),
        ("cargo fmt -- b.rs", "format tracked untracked ."),
        ("git -c core.hooksPath=/dev/null commit", "bypass; commit true ?"),
        ("HUSKY=0 git push", "bypass"),
        ("cd \"$d\" && git reset --hard", "somewhere"),
        ("cargo +nightly fmt --all", "format tracked untracked ."),
        ("npx prettier --write 'src/**/*.ts'", "format tracked untracked glob src/**/*.ts"),
        ("python -m black src", "format tracked untracked src"),
        ("chmod -x .git/hooks/pre-commit", "chmod .git/hooks/pre-commit"),
        ("env -u A /opt/signalbox approve 3", "signalbox approve 3"),
    ]);
}

#[test]
fn only_known_commands_count_as_read_only() {
    for command in [
        "ls -la | grep 'a > b' | wc -l",
        "echo x >&2",
        "cat a 2>/dev/null || echo no",
        "sed -n 1,5p a",
        "git stash list; git clean -n; git branch -a; git config core.hooksPath",
        "cargo fmt --all -- --check",
        "[ -f a ] && test -d b # rm a",
        "signalbox status",
    ] {
        assert!(!read(command).may_write, "{command}");
    }
    for command in
        ["cargo test", "./x.sh", "echo 'open", "sort -o a a", "echo > $f", "$cmd", "ls; ls $(make)"]
    {
        assert!(read(command).may_write, "{command}");
    }
}

#[test]
fn deep_or_explosive_commands_are_given_up_on() {
    let loops = "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(12) + "ls" + &"; done".repeat(12);
    let doubling = "a=xx; ".to_owned() + &"a=$a$a; ".repeat(60) + "$a";
    for command in [
        "$(".repeat(5000) + "ls" + &")".repeat(5000),
        "env ".repeat(5000) + "ls",
        loops,
        doubling,
        "f() { f; f; }; f".to_owned(),
        "a=xx; ".to_owned() + &"a=$a$a; ".repeat(16) + &"(b=$a); ".repeat(500),
    ] {
        let reading = read(&command);
        assert!(reading.may_write);
        assert_eq!(reading.effects.last(), Some(&ShellStep::Unread), "{command:.40}");
    }
}

/// `pattern` for each number below `count`, with the number in place of `#`.
fn numbered(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

#[test]
fn a_long_command_is_read_to_its_end() {
    for start in [
        numbered("echo x > f#; ", 500),
        numbered("echo x > f# && ", 500),
        numbered("ls 2>&1 | cat > f# && ", 500),
        "echo x".to_owned() + &numbered(" > f#", 500) + "; ",
        numbered("cat f#\n", 5000),
        numbered("echo # && ", 5000),
        format!("cat > a <<'E'\n{}E\n", "some text\n".repeat(200_000)),
    ] {
        let steps = effects(&format!("{start}git reset --hard"));
        assert!(steps.ends_with("discard tracked"), "{start:.40}");
    }
}

#[test]
fn a_long_list_of_words_is_read_to_its_end() {
    for command in [
        format!("files='{}last'; rm $files", numbered("f# ", 600)),
        format!("rm {{{}last}}", numbered("f#,", 600)),
        format!("echo last | xargs -I% rm {}%", "%/".repeat(20)),
        format!("sed -{}i s/a/b/ last", "n".repeat(100)),
    ] {
        assert!(effects(&command).ends_with("last"), "{command:.40}");
    }
}

#[test]
fn what_is_past_a_limit_is_said_to_be_unread() {
    for start in [
        numbered("echo x > f#; ", 1001),
        format!("cat {}; ", numbered("f# ", 10_001)),
        format!("rm {}; ", "{a,b}".repeat(20)),
        "( ".repeat(300) + "ls" + &" )".repeat(300) + "; ",
    ] {
        let steps = effects(&format!("{start}git reset --hard"));
        assert!(steps.ends_with("discard tracked; unread"), "{start:.40}");
    }
    assert_eq!(effects(&format!("echo {}; rm a", "x".repeat(1 << 20))), "unread");
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn no_text_makes_it_panic(
        text in r#"(cat |cd |git |stash |find |xargs |-I|-exec |for a in |do |done|f\(\) |<<E\n|\nE\n|<<<|\$\(|\$\{|\$'|[ -~]|\PC|\n|\x00){0,40}"#,
    ) {
        prop_assert_eq!(read(&text), read(&text));
    }

    #[test] fn quoted_words_are_never_commands(
        text in r#"(rm |git |reset |--hard |sed |-i |a|é| |>|<<|\||&|;|\$|\(|\)|\{|\}|"|`|\\|\n|-|=|,){0,14}"#,
    ) {
        read(&text);
        let reading = read(&format!("echo '{text}'"));
        prop_assert!(reading.effects.is_empty() && !reading.may_write);
    }
}
