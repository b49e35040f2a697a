use super::*;
use crate::repo::fixture::{Fixture, Folder};

fn fixture() -> Fixture {
    Fixture::new(&[("x", "0\n"), (".gitignore", ".env\nkeys/\n")])
}

#[test]
fn a_lane_has_its_own_branch_and_stays_out_of_status() {
    let fixture = fixture();
    let lane = create(&fixture.repo, "fix-1.2", "main").unwrap();
    assert_eq!(lane.root, fixture.main.0.join(".worktrees/fix-1.2"));
    assert_eq!(fixture.repo.checkouts()[1], lane);
    assert_eq!(fixture.main.git("status --porcelain"), "");
}

#[test]
fn a_bad_name_is_refused_with_its_cause() {
    let fixture = fixture();
    fixture.lane("used");
    fixture.main.write(".worktrees/junk/file", "").git("branch topic");
    for (name, cause) in [
        ("", "start it with"),
        ("-f", "start it with"),
        ("../up", "start it with"),
        ("a/b", "use only"),
        ("a\u{1b}[2J", "`a\u{fffd}[2J` cannot"),
        (&"a".repeat(65), "at most 64"),
        ("a..b", "git forbids"),
        ("a.lock", "git forbids"),
        ("HEAD", "reserved"),
        ("USED", "already a lane"),
        ("topic", "already a branch"),
        ("junk", "already a folder"),
    ] {
        let error = create(&fixture.repo, name, "main").unwrap_err().to_string();
        assert!(error.contains(cause), "{name}: {error}");
    }
    assert_eq!(fixture.repo.checkouts().len(), 2);
}

#[test]
fn the_base_is_found_or_its_lack_explained() {
    let fixture = Fixture::new(&[]);
    let (repo, main) = (&fixture.repo, &fixture.main);
    assert_eq!(base_branch(repo).unwrap(), "main");
    assert!(matches!(create(repo, "a", "main"), Err(WorktreeError::Unborn(_))));
    main.commit().git("switch -qc topic");
    assert_eq!(base_branch(repo).unwrap(), "main");
    main.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/topic");
    assert_eq!(base_branch(repo).unwrap(), "topic");
    main.git("switch -q --detach");
    main.git("branch -D main topic");
    assert!(matches!(base_branch(repo), Err(WorktreeError::NoBase)));
}

#[test]
fn only_ignored_files_are_copied() {
    let fixture = fixture();
    let (main, lane) = (&fixture.main, fixture.lane("a"));
    main.write(".env", "KEY=1").write("keys/a/b", "").write("x", "edited").write("loose", "");
    let copy = |paths: &str| {
        copy_ignored(&main.0, &lane.0, &paths.split(' ').map(str::to_owned).collect::<Vec<_>>())
    };
    assert_eq!(copy(".env keys/ x loose missing .worktrees").unwrap(), [".env", "keys/a/b"]);
    assert_eq!((lane.read(".env"), lane.read("x")), ("KEY=1".to_owned(), "0\n".to_owned()));
    assert!(matches!(copy("../.gitconfig"), Err(WorktreeError::Outside(_))));
}

#[test]
fn removal_names_its_obstacles_and_never_loses_a_commit() {
    let fixture = fixture();
    let repo = &fixture.repo;
    let [busy, detached, idle] = ["busy", "detached", "idle"].map(|name| fixture.lane(name));
    busy.commit().write("new", "");
    let expected = [RemovalObstacle::Unmerged(1)];
    assert_eq!(uncommitted(&busy.0).unwrap(), ["new"]);
    assert_eq!(obstacles(repo, &busy.checkout(), "main").unwrap(), expected);
    assert_eq!(remove(repo, &busy.checkout(), "main").unwrap().as_deref(), Some("busy"));

    assert_eq!(obstacles(repo, &idle.checkout(), "main").unwrap(), []);
    assert_eq!(remove(repo, &idle.checkout(), "main").unwrap(), None);
    assert_eq!(branch_tip(repo, "idle").unwrap(), None);

    detached.git("switch -q --detach");
    let commit = detached.commit().head();
    fs::remove_dir_all(&detached.0).unwrap();
    let [main, gone] = &repo.checkouts()[..] else { panic!("two checkouts are left") };
    assert_eq!(obstacles(repo, gone, "main").unwrap(), [RemovalObstacle::Unmerged(1)]);
    let kept = remove(repo, gone, "main").unwrap().unwrap();
    assert_eq!(branch_tip(repo, &kept).unwrap(), Some(commit));
    assert!(matches!(remove(repo, main, "main"), Err(WorktreeError::MainCheckout)));
    assert_eq!(repo.checkouts().len(), 1);
}

#[test]
fn a_bare_repository_keeps_its_lanes_outside_every_checkout() {
    let fixture = fixture();
    let outside = fixture.outside();
    outside.git("clone -q --bare app bare.git");
    outside.git("--git-dir=bare.git worktree add -q first");
    let lane = create(&Repo::discover(&outside.0.join("first")).unwrap(), "a", "main").unwrap();
    assert_eq!(Folder(outside.0.join("bare.git/.worktrees/a")).checkout(), lane);
    assert_eq!(remove(&Repo::discover(&lane.root).unwrap(), &lane, "main").unwrap(), None);
    assert!(!lane.root.exists());
}
