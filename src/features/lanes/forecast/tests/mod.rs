mod agreement;
mod impacts;

use std::fs;

use super::*;
use crate::model::forecast::ConflictKind;
use crate::model::forecast::{Conflict, FileConflict, Forecast, Impact, Party, Standing};
use crate::os::files;
use crate::repo::fixture::{Fixture, Folder};
use crate::repo::{Repo, worktree};
use crate::sentinel::impact::ApiChange;

const CODE: &str = "fn one() {\n    1\n}\n\nfn two() {\n    2\n}\n";

fn two_lanes(files: &[(&str, &str)]) -> (Fixture, Folder, Folder) {
    let fixture = Fixture::new(files);
    let (a, b) = (fixture.lane("a"), fixture.lane("b"));
    (fixture, a, b)
}

fn forecast(fixture: &Fixture) -> Forecast {
    refresh(&fixture.repo, "main", &Stale::All).unwrap()
}

fn reported(fixture: &Fixture, lane: &Folder, paths: &[&str]) -> Forecast {
    let touched = Touched::Paths(paths.iter().map(|&path| path.to_owned()).collect());
    refresh(&fixture.repo, "main", &Stale::Only([(lane.0.clone(), touched)].into())).unwrap()
}

fn listed(forecast: &Forecast) -> Vec<String> {
    let name =
        |party: &Party| party.root.as_ref().map_or("base".to_owned(), |_| party.name.clone());
    let line = |Conflict { parties: [a, b], file }: &Conflict| {
        format!("{} {} {} {:?}", name(a), name(b), file.path, file.kind)
    };
    forecast.conflicts.iter().map(line).collect()
}

fn caveats(forecast: &Forecast) -> Vec<String> {
    let line = |own: &Standing| Some(format!("{}: {}", own.name, own.caveat.as_ref()?));
    forecast.checkouts.iter().filter_map(line).collect()
}

#[test]
fn only_edits_to_the_same_lines_conflict() {
    let (fixture, a, b) = two_lanes(&[("x.rs", CODE)]);
    a.write("x.rs", &format!("use y;\n\n{}", CODE.replace('2', "20")));
    b.write("x.rs", &CODE.replace('1', "10"));
    assert_eq!(listed(&forecast(&fixture)), [""; 0]);

    b.write("x.rs", &CODE.replace('2', "21"));
    let found = forecast(&fixture);
    let excerpt =
        |line, text: &str| crate::model::forecast::Excerpt { line, text: text.to_owned() };
    let expected = FileConflict {
        path: "x.rs".to_owned(),
        kind: ConflictKind::Content,
        symbols: vec!["two".to_owned()],
        hunks: vec![[excerpt(8, "    20\n"), excerpt(6, "    21\n")]],
    };
    assert_eq!(found.conflicts[0].file, expected);
    assert_eq!(last(&fixture.repo).as_ref(), Some(&found));

    b.write("x.rs", &CODE.replace('2', "22")).commit();
    let later = forecast(&fixture);
    assert_eq!(later.conflicts[0].key(), found.conflicts[0].key());
    let counts: Vec<_> = later.checkouts.iter().map(|own| (own.ahead, own.dirty.len())).collect();
    assert_eq!(counts, [(0, 0), (0, 1), (1, 0)]);
}

#[test]
fn each_kind_of_conflict_is_named() {
    let (fixture, a, b) = two_lanes(&[("bin", "\0"), ("gone", "text\n"), ("old.rs", CODE)]);
    a.write("bin", "\0a").write("gone", "more\n").write("new \"\n", "a").write("spot", "file");
    b.write("bin", "\0b")
        .write("new \"\n", "b")
        .write("spot/in", "folder")
        .git("rm -q gone old.rs");
    a.git("mv old.rs moved.rs");
    let expected = [
        "bin Binary",
        "gone ModifyDelete",
        "moved.rs Rename",
        "new \"\n BothAdded",
        "spot FileType",
    ];
    assert_eq!(listed(&forecast(&fixture)), expected.map(|rest| format!("a b {rest}")));
}

#[test]
fn a_report_reads_only_what_it_names_but_new_commits_are_noticed() {
    let (fixture, a, b) = two_lanes(&[("x", "0\n"), ("y", "0\n"), (".gitignore", "*.log")]);
    forecast(&fixture);
    a.write("x", "a\n").write("y", "a\n").write("a.log", "");
    b.write("x", "b\n").write("y", "b\n").commit();
    let found = reported(&fixture, &a, &["x", "a.log", "never-made"]);
    assert_eq!(found.checkouts[1].dirty, ["x"]);
    assert_eq!(listed(&found), ["a b x Content"]);
    a.write("x", "0\n");
    assert_eq!(listed(&reported(&fixture, &a, &["x", "y"])), ["a b y Content"]);
}

#[test]
fn a_conflict_with_the_base_is_not_repeated_for_lanes_that_are_up_to_date() {
    let (fixture, a, b) = two_lanes(&[("x", "0\n")]);
    a.write("x", "a\n").commit();
    fixture.main.write("x", "main\n").commit();
    b.git("merge -q main");
    b.write("y", "b\n").commit();
    let found = forecast(&fixture);
    assert_eq!(listed(&found), ["a base x Content"]);
    assert_eq!((found.checkouts[1].ahead, found.checkouts[1].behind), (1, 1));
    assert_eq!(found.landing_order, ["b", "a"]);
}

#[test]
fn line_ends_and_links_are_read_as_git_add_would() {
    let (fixture, a, b) = two_lanes(&[("crlf.rs", &CODE.replace('\n', "\r\n")), ("lf.rs", CODE)]);
    fixture.main.git("config core.autocrlf true");
    for path in ["crlf.rs", "lf.rs"] {
        a.write(path, &CODE.replace('1', "10").replace('\n', "\r\n"));
    }
    b.write("crlf.rs", &CODE.replace('2', "20").replace('\n', "\r\n")).commit();
    b.write("lf.rs", &CODE.replace('2', "20")).commit();
    std::os::unix::fs::symlink("one", a.0.join("link")).unwrap();
    std::os::unix::fs::symlink("two", b.0.join("link")).unwrap();
    assert_eq!(listed(&forecast(&fixture)), ["a b link BothAdded"]);
}

#[test]
fn racing_refreshes_agree_and_leave_the_repository_alone() {
    let (fixture, a, b) = two_lanes(&[("x", "0\n")]);
    a.write("x", "a\n");
    b.write("x", "b\n");
    let index = fixture.repo.common_dir.join("worktrees/a/index");
    fs::write(index.with_extension("lock"), "").unwrap();
    let state = || (a.git("count-objects -v"), a.git("for-each-ref"), files::stamp(&index));
    let before = state();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(listed(&forecast(&fixture)), ["a b x Content"]));
        }
    });
    assert_eq!(state(), before);
}

#[test]
fn lost_objects_are_made_again() {
    let (fixture, a, b) = two_lanes(&[("x", "0\n")]);
    a.write("x", "a\n");
    forecast(&fixture);
    fs::remove_dir_all(fixture.repo.state_dir().join("forecast/objects")).unwrap();
    assert_eq!(listed(&reported(&fixture, b.write("x", "b\n"), &["x"])), ["a b x Content"]);
}

#[test]
fn a_checkout_that_cannot_be_forecast_says_why() {
    let (fixture, a, b) = two_lanes(&[("x", "0\n")]);
    let [gone, orphan, unborn] = ["gone", "orphan", "unborn"].map(|name| fixture.lane(name));
    fixture.main.write("x", "main\n").commit();
    assert!(!a.write("x", "a\n").commit().try_git("rebase main"));
    b.write("x", "b\n").git("switch -q --detach");
    fs::remove_dir_all(gone.0).unwrap();
    orphan.git("switch -q --orphan other");
    orphan.commit();
    unborn.git("switch -q --orphan empty");
    let found = forecast(&fixture);
    let expected = [
        "a: a rebase is in progress",
        "gone: its folder is gone",
        "orphan: it shares no history with the base branch",
        "unborn: it has no commits yet",
    ];
    assert_eq!(caveats(&found), expected);
    assert_eq!(listed(&found), ["b base x Content"]);
}

#[test]
fn an_unborn_base_or_an_old_git_is_named() {
    let error =
        |fixture: &Fixture| refresh(&fixture.repo, "main", &Stale::All).unwrap_err().to_string();
    assert!(error(&Fixture::new(&[])).starts_with("there is no branch `main` with a commit"));
    let (fixture, a, b) = two_lanes(&[("x", "0\n")]);
    a.write("x", "a\n");
    b.write("x", "b\n");
    fixture.use_old_git();
    assert!(error(&fixture).starts_with("git version 2.34.1 is too old"));
}

#[test]
fn submodules_moved_apart_conflict() {
    let (fixture, a, b) = two_lanes(&[("x", "0\n")]);
    let point = |folder: &Folder, digit: &str| {
        folder.git(&format!("update-index --add --cacheinfo 160000,{},sub", digit.repeat(40)));
        folder.git("commit -qm point");
    };
    point(&fixture.main, "1");
    for (lane, digit) in [(&a, "2"), (&b, "3")] {
        lane.git("merge -q main");
        point(lane, digit);
        lane.write(digit, "dirty");
    }
    assert_eq!(listed(&forecast(&fixture)), ["a b sub Submodule"]);
}

#[test]
fn the_worktrees_of_a_bare_repository_are_forecast() {
    for bare in ["bare.git", "nest/.git"] {
        let fixture = Fixture::new(&[("x", "0\n")]);
        let outside = fixture.outside();
        outside.git(&format!("clone -q --bare app {bare}"));
        for name in ["a", "b"] {
            outside.git(&format!("--git-dir={bare} worktree add -q {name}"));
            outside.write(&format!("{name}/x"), name);
        }
        let repo = Repo::discover(&outside.0.join("a")).unwrap();
        let found = refresh(&repo, &worktree::base_branch(&repo).unwrap(), &Stale::All).unwrap();
        assert_eq!(listed(&found), ["a b x Content"]);
    }
}
