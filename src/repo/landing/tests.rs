use super::*;
use crate::repo::fixture::{Fixture, Folder};

/// A lane that changed `x`, and a base that has since changed `y`.
fn diverged() -> (Fixture, Folder) {
    let fixture = Fixture::new(&[("x", "0"), ("y", "0"), (".gitignore", ".env")]);
    let lane = fixture.lane("a");
    lane.write("x", "lane").commit();
    fixture.main.write("y", "base").commit();
    (fixture, lane)
}

fn land(lane: &Folder, during_check: impl FnOnce(&Candidate)) -> Result<Landed> {
    let repo = Repo::discover(&lane.0).unwrap();
    LandingLock::wait(&repo)?.land(&lane.checkout(), &tip(lane), "main", |candidate| {
        during_check(candidate);
        Ok(())
    })
}

fn tip(lane: &Folder) -> String {
    git::commit_id(&lane.0, "HEAD").unwrap().unwrap_or_default()
}

fn state(fixture: &Fixture, lane: &Folder) -> [String; 4] {
    let status = |folder: &Folder| folder.git("status --porcelain=v2 --branch");
    [status(&fixture.main), status(lane), lane.git("for-each-ref"), lane.git("worktree list")]
}

#[test]
fn the_base_advances_only_after_the_merged_result_is_checked() {
    let (fixture, lane) = diverged();
    let (main, before) = (fixture.main.write("notes", "mine"), fixture.main.head());
    let landed = land(&lane, |candidate| {
        let scratch = Folder(candidate.root.clone());
        assert_eq!([scratch.read("x"), scratch.read("y")], ["lane", "base"]);
        assert_eq!((main.head(), fixture.repo.checkouts().len()), (before, 2));
    });
    let commit = landed.unwrap().commit;
    assert_eq!([main.head(), lane.head()], [commit.clone(), commit]);
    assert_eq!((main.read("x"), main.git("status -s")), ("lane".to_owned(), "?? notes".to_owned()));
    assert_eq!(main.git("worktree list").lines().count(), 2);
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    type Arrange = fn(&Folder, &Folder);
    let cases: [(Arrange, &str); 9] = [
        (|_, lane| _ = lane.write("new", ""), "it has uncommitted work in new"),
        (|main, _| _ = main.write("x", "base").commit(), "conflicts with the base branch in x"),
        (|main, _| _ = main.write("x", "mine"), "in main is in the way: x"),
        (|main, _| _ = main.git("merge a -m early"), "no commits that the base branch lacks"),
        (|_, lane| _ = lane.git("switch --orphan empty"), "`a` has no commits yet"),
        (|_, lane| _ = lane.try_git("rebase main -x false"), "a rebase is in progress in a"),
        (|main, _| _ = main.try_git("rebase @~ -x false"), "a rebase is in progress in main"),
        (
            |main, lane| {
                main.write(".env", "secret");
                lane.write(".gitignore", "").write(".env", "sample").commit();
            },
            "in the way: .env",
        ),
        (|_, _| {}, "failed its checks: 1 test failed"),
    ];
    for (arrange, cause) in cases {
        let (fixture, lane) = diverged();
        arrange(&fixture.main, &lane);
        let before = state(&fixture, &lane);
        let turn = LandingLock::wait(&fixture.repo).unwrap();
        let outcome =
            turn.land(&lane.checkout(), &tip(&lane), "main", |_| Err("1 test failed".to_owned()));
        let Err(LandingError::Refused(refusal)) = outcome else { panic!("{cause}: {outcome:?}") };
        assert!(refusal.to_string().contains(cause), "{cause}: {refusal}");
        assert_eq!(state(&fixture, &lane), before);
    }
}

#[test]
fn what_happens_during_the_checks_is_respected() {
    let (fixture, lane) = diverged();
    let moved = land(&lane, |_| _ = fixture.main.commit());
    assert!(matches!(moved, Err(LandingError::Refused(LandingObstacle::BaseMoved))));
    let edited = land(&lane, |_| _ = fixture.main.write("x", "mine"));
    assert!(matches!(edited, Err(LandingError::Refused(LandingObstacle::InTheWay { .. }))));
    fixture.main.git("restore x");
    assert!(!land(&lane, |_| _ = lane.write("x", "unchecked").commit()).unwrap().lane_is_current);
    assert_eq!([fixture.main.read("x"), lane.read("x")], ["lane", "unchecked"]);
}

#[test]
fn a_detached_lane_lands_on_a_base_that_is_not_checked_out() {
    let (fixture, lane) = diverged();
    fixture.main.git("switch -q --detach");
    lane.git("switch -q --detach");
    assert_eq!(land(&lane, |_| {}).unwrap().commit, lane.git("rev-parse main"));
    assert_eq!(fixture.main.read("x"), "0");
}

#[test]
fn a_lane_of_a_bare_repository_lands() {
    for bare in ["bare.git", "nest/.git"] {
        let (fixture, _) = diverged();
        let outside = fixture.outside();
        outside.git(&format!("clone -q --bare app {bare}"));
        outside.git(&format!("--git-dir={bare} worktree add -q a"));
        let lane = Folder(outside.0.join("a"));
        assert_eq!(land(&lane, |_| {}).unwrap().commit, lane.git("rev-parse main"));
    }
}

#[test]
fn a_landing_that_dies_leaves_no_merge_and_blocks_no_other() {
    let (fixture, lane) = diverged();
    let before = state(&fixture, &lane);
    assert!(std::panic::catch_unwind(|| land(&lane, |_| panic!("killed"))).is_err());
    assert_eq!(state(&fixture, &lane)[..3], before[..3]);
    lane.git(&format!("worktree lock {SCRATCH}"));
    assert!(land(&lane, |_| {}).unwrap().lane_is_current);
    assert_eq!(lane.git("worktree list").lines().count(), 2);
}

#[test]
fn an_old_git_is_named() {
    let (fixture, lane) = diverged();
    fixture.use_old_git();
    assert!(matches!(land(&lane, |_| {}), Err(LandingError::Merge(MergeError::GitTooOld(_)))));
}
