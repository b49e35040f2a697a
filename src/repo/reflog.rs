//! When HEAD's version of a file last became another, by HEAD's log.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::changeset;
use super::git::{self, git};
use crate::model::time::Time;
use crate::os::files;

/// The oldest of these is taken to have changed every file.
const MOST_MOVES: usize = 30;

pub struct HeadLog<'a> {
    checkout: &'a Path,
    /// The latest first.
    moves: Vec<HeadMove>,
}

struct HeadMove {
    to: String,
    /// It was no later than this.
    by: Time,
    paths: OnceCell<Option<HashSet<String>>>,
}

impl<'a> HeadLog<'a> {
    pub fn of(checkout: &'a Path) -> git::Result<Self> {
        let mut log = Self { checkout, moves: Vec::new() };
        let Some(head) = git::commit_id(checkout, "HEAD")? else { return Ok(log) };
        let ask = ["objects", "logs/HEAD", "reftable/tables.list"].map(|it| ["--git-path", it]);
        let places = git(checkout, &["rev-parse"]).args(ask.concat()).text()?;
        let mut places = places.lines().map(|it| checkout.join(it));
        let objects = places.next().unwrap_or_default();
        let Some(written) = places.filter_map(|it| files::modified(&it)).max() else {
            return Ok(log);
        };
        let list = ["reflog", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
        let entries =
            git(checkout, &list).args([&format!("-n{MOST_MOVES}"), "HEAD", "--"]).text()?;
        for (to, date, how) in entries.lines().filter_map(entry) {
            // A date is in whole seconds, and can be set. A file's time is neither.
            let object = to.split_at_checked(2).map(|(fan, rest)| objects.join(fan).join(rest));
            let made =
                object.filter(|_| how.starts_with("commit")).and_then(|it| files::modified(&it));
            let by = match log.moves.is_empty() {
                true => written,
                false => made.unwrap_or(date + Duration::from_secs(1)).min(written),
            };
            log.moves.push(HeadMove { to: to.to_owned(), by, paths: OnceCell::new() });
        }
        // Another checkout can move the branch, and leave no entry here.
        if log.moves.first().is_none_or(|it| it.to != head) {
            log.moves.insert(0, HeadMove { to: head, by: Time::now(), paths: OnceCell::new() });
        }
        Ok(log)
    }

    /// A time since which HEAD has had the same at `path`. It looks no further back than `floor`.
    pub fn settled(&self, path: &str, floor: Time) -> Option<Time> {
        let changes_it = |[step, earlier]: &&[HeadMove; 2]| {
            let between = || changeset::paths_between(self.checkout, Some(&earlier.to), &step.to);
            let paths = || step.paths.get_or_init(|| between().ok().map(HashSet::from_iter));
            step.by <= floor || paths().as_ref().is_none_or(|it| it.contains(path))
        };
        let last = self.moves.array_windows().find(changes_it).map(|[step, _]| step);
        last.or(self.moves.last()).map(|it| it.by)
    }
}

/// Reads `ID HEAD@{SECONDS} HOW`.
fn entry(line: &str) -> Option<(&str, Time, &str)> {
    let (id, rest) = line.split_once(" HEAD@{")?;
    let (seconds, how) = rest.split_once('}')?;
    let date = UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?))?;
    Some((id, files::by_our_clock(date), how.trim_start()))
}
