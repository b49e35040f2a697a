//! `commit` under git hooks, which must never meet a peer's lines.
//!
//! The ignored tests run the real lint-staged and pre-commit, from the folder in `HOOK_RUNNERS`.

use std::path::PathBuf;

use crate::commit::{TEXT, sharing, state};
use crate::support::{World, assert_has};

const COMMIT: &str = "commit -m 'Reword the first line'";
/// A formatter that shouts, and fails if it meets the other session's line.
const FORMAT: &str = "#!/bin/sh\n! grep -q 'by b' \"$@\" || exit 9\n\
    for f; do sed 's/^by a/BY A/' \"$f\" >\"$f.new\" && mv \"$f.new\" \"$f\"; done\n";
const FORMATTED: &str = "BY A\ntwo\nthree\nfour\nfive\n";

fn install(world: &World, path: &str, script: &str) {
    world.write(path, script);
    world.sh(&format!("chmod +x {path}"));
}

fn hook(world: &World, name: &str, body: &str) {
    install(world, &format!(".git/hooks/{name}"), &format!("#!/bin/sh\nset -e\n{body}\n"));
}

#[test]
fn a_hook_that_stages_the_names_again_leaves_the_peer_s_lines_out() {
    let world = World::with(&[("f.txt", TEXT)]);
    hook(&world, "pre-commit", "git diff --cached --name-only | xargs git add; git add -A");
    let (a, _b) = sharing(&world);
    a.signalbox(COMMIT).ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), TEXT.replace("one", "by a"));
    assert_eq!(world.sh("git status --porcelain"), " M f.txt\n");
}

#[test]
fn formatting_by_an_installed_tool_reaches_the_work_tree() {
    let world = World::with(&[("f.txt", TEXT), (".gitignore", "tools/\n")]);
    install(&world, "tools/format", FORMAT);
    hook(&world, "pre-commit", "tools/format f.txt; git add -A");
    let (a, b) = sharing(&world);
    let outcome = a.shell(&format!("signalbox {COMMIT}")).allowed();
    assert_eq!(outcome.context, "");
    assert_has(&outcome.ran.unwrap().ok(), &["A hook rewrote f.txt"]);
    assert_eq!(world.sh("git show HEAD:f.txt"), FORMATTED);
    assert_eq!(world.read("f.txt"), FORMATTED.replace("five", "by b"));
    assert_eq!(world.authors("f.txt"), [b.name()]);
    assert_eq!(b.hears(), "");

    // The scratch checkout is used again, and clearing it takes only the link.
    a.edit("f.txt", "two", "by a too").allowed();
    a.signalbox(COMMIT).ok();
    assert_eq!(world.read("f.txt"), "BY A\nBY A too\nthree\nfour\nby b\n");
    assert_eq!(world.sh("ls tools"), "format\n");
}

#[test]
fn each_hook_runs_once_on_the_right_branch_and_from_its_own_folder() {
    let world = World::with(&[("f.txt", TEXT)]);
    world.sh("git switch -qc ticket-7 && git config core.hooksPath .hooks");
    let prefix = "#!/bin/sh\necho \"$(git branch --show-current): $(cat \"$1\")\" >\"$1\"\n";
    install(&world, ".hooks/prepare-commit-msg", prefix);
    install(&world, ".hooks/commit-msg", "#!/bin/sh\ncat \"$(dirname \"$0\")/trailer\" >>\"$1\"\n");
    world.write(".hooks/trailer", "\nChecked: yes\n");
    install(
        &world,
        ".hooks/post-commit",
        "#!/bin/sh\necho \"$PWD $(git log -1 --format=%B)\" >>~/told\n",
    );
    let (a, _b) = sharing(&world);
    a.signalbox(COMMIT).ok();
    let told =
        format!("{} ticket-7: Reword the first line\n\nChecked: yes\n", world.root.display());
    assert_eq!(world.sh("cat ~/told"), told);
}

#[test]
fn a_hook_that_fails_or_oversteps_changes_nothing() {
    let world = World::with(&[("f.txt", TEXT), ("g.txt", "")]);
    let (a, b) = sharing(&world);
    let name = b.name();
    let before = state(&world);
    let fetch = format!("cp '{}' f.txt; git add f.txt", world.path("f.txt").display());
    for (body, said) in [
        ("echo fix >>f.txt; git stash -q; echo 'line 1: too rude'; exit 1", "> line 1: too rude"),
        ("echo fix >>f.txt; exit 1", "> +fix"),
        ("echo more >g.txt; git add g.txt", "changed g.txt"),
        ("git rm -qf f.txt; echo more >>g.txt; git add g.txt", "changed f.txt"),
        (&fetch, &name),
    ] {
        hook(&world, "pre-commit", body);
        a.signalbox(COMMIT).refused(&["Nothing was committed", said]);
        assert_eq!(state(&world), before, "{body}");
    }
    assert_eq!(world.logged("commit"), 0);
}

#[test]
fn a_hook_that_runs_git_elsewhere_gets_the_planned_tree_committed_or_nothing() {
    let world = World::with(&[("f.txt", TEXT)]);
    world.sh("git init -q ~/other && echo theirs >~/other/theirs.txt");
    let (a, _b) = sharing(&world);
    let before = state(&world);
    // Git names the index by its full path in some commits, and then the other repository fills it.
    let in_full = "GIT_INDEX_FILE=$(git rev-parse --path-format=absolute --git-path index)";
    hook(&world, "pre-commit", &format!("{in_full} git -C ~/other add -A"));
    a.signalbox(COMMIT).refused(&["Nothing was committed"]);
    assert_eq!(state(&world), before);

    hook(&world, "pre-commit", "git -C ~/other add -A");
    a.signalbox(COMMIT).ok();
    assert_eq!(world.sh("git show --format= --numstat"), "1\t1\tf.txt\n");
}

#[test]
fn if_head_moves_meanwhile_nothing_is_committed() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, _b) = sharing(&world);
    for movement in ["commit -qn --allow-empty -m Meanwhile", "switch -qc other"] {
        let git = format!("env -u GIT_INDEX_FILE git -C '{}'", world.root.display());
        hook(&world, "pre-commit", &format!("{git} {movement}"));
        a.run(&format!("signalbox {COMMIT}")).refused(&["HEAD moved"]);
        assert_eq!(world.sh("git log -1 --format=%s; git status -s"), "Meanwhile\n M f.txt\n");
    }
    assert!(!world.path(".git/index.lock").exists());
}

fn runners() -> PathBuf {
    std::env::var_os("HOOK_RUNNERS").expect("HOOK_RUNNERS is not set; see .ci/run").into()
}

#[test]
#[ignore = "needs lint-staged in HOOK_RUNNERS"]
fn lint_staged_formats_only_the_committer_s_lines() {
    let world = World::with(&[
        ("f.txt", TEXT),
        (".gitignore", "node_modules/\n"),
        ("package.json", r#"{"lint-staged": {"*.txt": "format"}}"#),
    ]);
    install(&world, "node_modules/.bin/format", FORMAT);
    let real = runners().join("node_modules/.bin/lint-staged");
    std::os::unix::fs::symlink(real, world.path("node_modules/.bin/lint-staged")).unwrap();
    hook(&world, "pre-commit", "node_modules/.bin/lint-staged");
    let (a, b) = sharing(&world);
    a.signalbox(COMMIT).ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), FORMATTED);
    assert_eq!(world.read("f.txt"), FORMATTED.replace("five", "by b"));

    let before = state(&world);
    b.signalbox("commit -m 'Reword the last line'").refused(&["format"]);
    assert_eq!(state(&world), before);
    assert_eq!(world.sh("git stash list; git status --porcelain"), " M f.txt\n");
}

#[test]
#[ignore = "needs pre-commit in HOOK_RUNNERS"]
fn pre_commit_checks_only_the_committer_s_lines() {
    let config = "repos:\n- repo: local\n  hooks:\n  \
        - {id: format, name: format, entry: .venv/bin/format, language: system, files: txt$}\n";
    let world = World::with(&[
        ("f.txt", TEXT),
        (".gitignore", ".venv/\n"),
        (".pre-commit-config.yaml", config),
    ]);
    install(&world, ".venv/bin/format", FORMAT);
    world.sh(&format!("'{}' install", runners().join("bin/pre-commit").display()));
    let (a, _b) = sharing(&world);
    let before = state(&world);
    a.signalbox(COMMIT).refused(&["files were modified by this hook", "> +BY A"]);
    assert_eq!(state(&world), before);

    a.edit("f.txt", "by a", "BY A").allowed();
    a.signalbox(COMMIT).ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), FORMATTED);
    assert_eq!(world.read("f.txt"), FORMATTED.replace("five", "by b"));
}
