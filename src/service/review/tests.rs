//! The operations that only the Review view reaches.

use proptest::prelude::*;

use super::*;
use crate::features::review::hunks::{LineKind, LineSign, ReviewLine};
use crate::model::change::{Content, Place};
use crate::model::session::State;
use crate::model::time::Time;
use crate::repo::fixture::Fixture;

/// A checkout in which sessions write. In its files, each letter is a line.
struct Shop {
    fixture: Fixture,
    project: Project,
    operator: Actor,
}

fn spread(letters: &str) -> String {
    letters.chars().flat_map(|letter| [letter, '\n']).collect()
}

impl Shop {
    fn with(letters: &str) -> Self {
        let fixture = Fixture::new(&[("f", &spread(letters))]);
        let project = Project::open(fixture.repo.clone()).unwrap();
        let operator = Actor::operator(&project.store).unwrap();
        Self { fixture, project, operator }
    }

    fn session(&self, name: &str, phase: State) -> Actor {
        let store = &self.project.store;
        let added = store.write(|tx| {
            let conversation = tx.add_conversation(None, name)?;
            let id = SessionId(conversation.id.0);
            let session = Session {
                id,
                name: name.into(),
                phase,
                last_seen: Time::now(),
                ..Session::default()
            };
            tx.add_session(&conversation, &session).map(|()| conversation.id)
        });
        Actor::of(store, added.unwrap()).unwrap()
    }

    fn pair(&self) -> [Actor; 2] {
        ["a", "b"].map(|name| self.session(name, State::Idle))
    }

    fn put(&self, actor: &Actor, path: &str, bytes: impl Into<Vec<u8>>) {
        let content = Some(Content { bytes: bytes.into(), ..Content::default() });
        let place = Place::new(&self.project.repo.main, path);
        recovery::write(&self.project.store, actor, &place, &content, Certainty::Certain).unwrap();
    }

    fn write(&self, actor: &Actor, letters: &str) {
        self.put(actor, "f", spread(letters));
    }

    fn letters(&self) -> String {
        self.fixture.main.read("f").replace('\n', "")
    }

    fn committed(&self) -> String {
        self.fixture.main.git("show HEAD:f").replace('\n', "")
    }

    fn all(&self) -> Review {
        open(&self.project, &ReviewScope::Checkout(self.project.repo.main.clone())).unwrap()
    }

    fn work_of(&self, actor: &Actor) -> HunkSelection {
        HunkSelection::everything(&open(&self.project, &ReviewScope::Session(actor.id())).unwrap())
    }

    fn commit(&self, selection: &HunkSelection) -> Result<Committed> {
        commit(&self.project, &self.operator, selection, "Change some lines")
    }
}

/// Each hunk as its author and its marker or lines.
fn outline(review: &Review) -> Vec<String> {
    let line =
        |it: &ReviewLine| format!("{}{}{}", it.new.or(it.old).unwrap(), it.kind.sign(), it.text);
    let hunks = review.files.iter().flat_map(|file| &file.hunks).map(|hunk| {
        let lines = hunk.lines.iter().map(line).collect::<Vec<_>>().join(",");
        let author = hunk.author.map_or("nobody", |id| &review.authors[&id]);
        format!("{author}: {}", hunk.marker.map_or(lines, |marker| marker.to_string()))
    });
    hunks.collect()
}

#[test]
fn each_hunk_has_one_author_and_context_up_to_the_next() {
    let shop = Shop::with("abcdefgh");
    let [a, b] = shop.pair();
    shop.write(&a, "aXYcdefgh");
    shop.write(&b, "aXYcefgh");
    shop.fixture.main.write("f", &spread("aXYcefghZ"));
    let expected =
        ["a: 1 a,2-b,2+X,3+Y,4 c", "b: 4 c,4-d,5 e,6 f,7 g", "operator: 6 f,7 g,8 h,9+Z"];
    assert_eq!(outline(&shop.all()), expected);
    assert_eq!(
        outline(&open(&shop.project, &ReviewScope::Session(b.id())).unwrap()),
        [expected[1]]
    );
}

#[test]
fn what_cannot_be_read_is_a_marker() {
    let shop = Shop::with("a");
    let [a, _] = shop.pair();
    shop.put(&a, "binary", b"\0\x01");
    shop.put(&a, "empty", "");
    shop.put(&a, "f", "a\r\n");
    shop.put(&a, "long", "line\n".repeat(30_000));
    let markers: Vec<_> = shop.all().files.iter().filter_map(|file| file.hunks[0].marker).collect();
    assert_eq!(markers, [LineSign::Binary, LineSign::Empty, LineSign::LineEnds, LineSign::Huge]);
}

#[test]
fn a_lane_is_read_against_where_it_left_its_base() {
    let shop = Shop::with("ab");
    let lane = shop.fixture.lane("side");
    lane.write("f", &spread("Xb")).commit().write("new", "Y\n");
    shop.fixture.main.write("later", "on main\n").commit();
    let review = open(&shop.project, &ReviewScope::Lane("side".into())).unwrap();
    assert_eq!(outline(&review), ["nobody: 1-a,1+X,2 b", "nobody: 1+Y"]);
    assert!(shop.commit(&HunkSelection::everything(&review)).is_err());
}

#[test]
fn one_hunk_is_committed_or_taken_back_only_as_it_was_shown() {
    let shop = Shop::with("abcdefghijklmnopq");
    let [a, b] = shop.pair();
    shop.write(&a, "XbcdefghYjklmnopZ");
    let review = shop.all();
    let [first, second, third] =
        [0, 1, 2].map(|at| HunkSelection::hunk(&review, "f", review.files[0].hunks[at].id));
    shop.write(&b, "XbcdBefghYjklmnopW");
    for outcome in
        [shop.commit(&third).map(drop), take_back(&shop.project, &shop.operator, &third).map(drop)]
    {
        assert!(matches!(outcome.unwrap_err().downcast(), Ok(Refusal::ChangedSinceShown(_))));
    }
    shop.commit(&first).unwrap();
    take_back(&shop.project, &shop.operator, &second).unwrap();
    assert_eq!(shop.committed(), "Xbcdefghijklmnopq");
    assert_eq!(shop.letters(), "XbcdBefghijklmnopW");
    assert_eq!(shop.all().authors.into_values().collect::<Vec<_>>(), ["b"]);
}

#[test]
fn taking_back_uncovers_another_s_lines_and_never_undermines_them() {
    let shop = Shop::with("abcde");
    let [a, b] = shop.pair();
    shop.write(&a, "abXdePQR");
    shop.write(&b, "aBePCR");
    let undermining = take_back(&shop.project, &shop.operator, &shop.work_of(&a));
    assert!(undermining.unwrap_err().to_string().contains("b has built on"));
    take_back(&shop.project, &shop.operator, &shop.work_of(&b)).unwrap();
    assert_eq!(shop.letters(), "abXdePQR");
    assert_eq!(shop.all().authors.into_values().collect::<Vec<_>>(), ["a"]);
}

#[test]
fn a_seen_mark_lasts_until_the_file_s_hunks_change() {
    let shop = Shop::with("abc");
    let [a, _] = shop.pair();
    shop.write(&a, "aXc");
    let review = shop.all();
    for is_seen in [true, false, true] {
        seen::set(&shop.project.store, &review.checkout, &review.files[0], is_seen).unwrap();
        assert_eq!(shop.all().files[0].is_seen, is_seen);
    }
    shop.write(&a, "aYc");
    assert!(!shop.all().files[0].is_seen);
}

#[test]
fn comments_wait_in_the_store_and_each_author_gets_one_message() {
    let shop = Shop::with("abcdefghijklm");
    let [a, gone] = [shop.session("a", State::Idle), shop.session("gone", State::Ended)];
    shop.write(&a, "XYbcdefghijkl");
    shop.write(&gone, "XYbcdefGhijkl");
    let review = shop.all();
    for (hunk, text) in review.files[0].hunks.iter().zip(["Why two?", "Why this?", "Keep it."]) {
        let changed: Vec<_> =
            hunk.lines.iter().filter(|line| line.kind != LineKind::Context).cloned().collect();
        let comment = Comment::on(Place::new(&review.checkout, "f"), hunk, &changed, text);
        comments::save(&shop.project.store, comment).unwrap();
    }

    let project = Project::open(shop.fixture.repo.clone()).unwrap();
    let send = |instead| {
        let unsent = comments::unsent(&project.store).unwrap();
        let posted = send_comments(&project, &shop.operator, &unsent, instead).unwrap();
        Vec::from_iter(posted.into_iter().map(|it| (it.reader.unwrap(), it.is_sent)))
    };
    let mail =
        || Vec::from_iter(project.store.inbox(a.id()).unwrap().into_iter().map(|it| it.text));
    assert_eq!(send(None), [("a".to_owned(), true), ("gone".to_owned(), false)]);
    let expected = "Code review, 2 comments:\n\nf:1-2\n    -a\n    +X\n    +Y\nWhy two?\n\n\
                    f:13 (removed)\n    -m\nKeep it.";
    assert_eq!(mail(), [expected]);
    assert_eq!(send(Some(a.id())), [("a".to_owned(), true)]);
    assert!(mail()[1].ends_with("+G\nWhy this?"));
    assert_eq!(send(None), []);
}

#[test]
fn each_author_keeps_its_own_braces_and_blank_lines() {
    for (head, after_a, after_b, b_alone) in [
        ("a}", "a} A}", "a} A} B}", "a} B}"),
        ("a} b} c}", "a} c}", "a} B} c}", "a} b} B} c}"),
        ("a} b} c} d}", "a} c} d}", "a} d}", "a} b} d}"),
    ] {
        for (first, expected) in [after_a, b_alone].into_iter().enumerate() {
            let shop = Shop::with(head);
            let pair = shop.pair();
            shop.write(&pair[0], after_a);
            shop.write(&pair[1], after_b);
            shop.commit(&shop.work_of(&pair[first])).unwrap();
            assert_eq!(shop.committed(), expected);
            shop.commit(&shop.work_of(&pair[1 - first])).unwrap();
            assert_eq!(shop.committed(), after_b);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 20, ..crate::seeded(16) })]

    /// Braces and blank lines repeat, so that two diffs can pair them differently. One of those can
    /// then be left for its author's next commit.
    #[test]
    fn among_repeated_lines_the_commits_still_add_up(
        edits in prop::collection::vec((0..2usize, 0..12usize, 0..3usize, 0..4usize), 2..6),
    ) {
        let mut letters = "a} b} c} d}".to_owned();
        let shop = Shop::with(&letters);
        let pair = shop.pair();
        let mut fresh = [b'A'..=b'M', b'N'..=b'Z'];
        for (author, at, removed, added) in edits {
            let at = at.min(letters.len());
            let block = format!("{}}} ", char::from(fresh[author].next().unwrap()));
            letters.replace_range(at..(at + removed).min(letters.len()), &block[..added]);
            shop.write(&pair[author], &letters);
        }
        let mut is_stuck = false;
        for author in [0, 1, 0, 1, 0] {
            let before = shop.committed();
            let work = shop.work_of(&pair[author]);
            let outcome = if work.is_empty() { Ok(()) } else { shop.commit(&work).map(drop) };
            is_stuck = outcome.is_err();
            prop_assert!(outcome.err().is_none_or(|it| it.to_string().contains("rest on")));
            let theirs = ['N'..='Z', 'A'..='M'][author].clone();
            prop_assert!(theirs.into_iter().all(|it| before.contains(it) || !shop.committed().contains(it)));
        }
        prop_assert!(is_stuck || shop.committed().trim_end() == letters.trim_end(), "{} {}", shop.committed(), letters);
    }
}
