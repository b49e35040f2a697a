//! What turns a failing change to a test into one for review: the user's word, or code that the
//! change itself does not hold.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::{Certainty, Change, Place, digest, digest_of};
use crate::model::gate::{ChangedFile, GateFinding, GateLevel, Wish};
use crate::model::ids::{Seq, SessionId};
use crate::model::secrets::mask;
use crate::model::text::cut;
use crate::model::time::Time;
use crate::os::files::read_at;
use crate::repo::changeset::Comparison;
use crate::repo::git;
use crate::sentinel::gate::wishes::{Mention, mention};
use crate::sentinel::gate::{changes_code, is_code};
use crate::store::{Store, Tx};

/// What a prompt holds past this many characters is pasted, not asked.
const WISH_LIMIT: usize = 8000;

/// Keeps the user's prompt at `seq`, and the files that came with it.
pub fn hear_prompt(
    tx: &Tx<'_>,
    session: SessionId,
    seq: Seq,
    words: &str,
    attached: &[String],
) -> Result<()> {
    let words = [attached.join("\n"), mask(&cut(words, WISH_LIMIT))].join("\n");
    Ok(tx.add_wish(session, &Wish { seq, words })?)
}

/// Leaves for review the findings in `file` that the user has asked `session` for.
///
/// A wish lasts until what it asked for is in the version that `file` is compared with.
pub fn by_word(
    store: &Store,
    session: SessionId,
    checkout: &Path,
    file: &ChangedFile,
    findings: &mut [GateFinding],
) -> Result<()> {
    let is_failing = |it: &GateFinding| {
        it.path == file.path && it.level == GateLevel::Fail && it.rule.weakens_a_test()
    };
    if !findings.iter().any(is_failing) {
        return Ok(());
    }
    let wishes = store.wishes(session)?;
    let history = store.history(&Place::new(checkout, &file.path))?;
    let (base, turn) = (digest(&file.old), store.session(session)?.turn);
    for (index, wish) in wishes.iter().enumerate() {
        let since = &history[history.partition_point(|change| change.seq < wish.seq)..];
        let is_fulfilled = wish.seq < turn
            && since.first().is_some_and(|first| digest_of(first.before) != base)
            && since.iter().any(|change| digest_of(change.after) == base);
        if is_fulfilled {
            continue;
        }
        // Words that name no test are about the files that were changed in answer to them.
        let is_meant = wishes
            .get(index + 1)
            .is_none_or(|next| since.first().is_some_and(|change| change.seq < next.seq));
        for finding in findings.iter_mut().filter(|it| is_failing(it)) {
            if mention(&wish.words, finding).is_some_and(|it| it == Mention::ByName || is_meant) {
                finding.level = GateLevel::Review;
            }
        }
    }
    Ok(())
}

/// Leaves for review the findings that code can explain, if `has_code` says that there is some.
pub fn by_code(
    findings: &mut [GateFinding],
    has_code: impl FnOnce() -> Result<bool>,
) -> Result<()> {
    let is_open = |it: &&mut GateFinding| it.level == GateLevel::Fail && it.rule.can_follow_code();
    let open: Vec<_> = findings.iter_mut().filter(is_open).collect();
    if !open.is_empty() && has_code()? {
        open.into_iter().for_each(|finding| finding.level = GateLevel::Review);
    }
    Ok(())
}

/// Whether any code has changed that the session's tests may be following.
pub fn has_code(store: &Store, session: SessionId, checkout: &Path) -> Result<bool> {
    Ok(changes_code(&uncommitted(store, session, checkout)?)
        || changes_code(&written(store, session, checkout)?))
}

/// The uncommitted code, but for what only another session is in the middle of.
fn uncommitted(store: &Store, session: SessionId, checkout: &Path) -> Result<Vec<ChangedFile>> {
    let own = store.paths_changed_by(session, checkout)?;
    let mut files = Vec::new();
    for file in Comparison::WorkTree.files(checkout)?.into_iter().filter(|it| is_code(&it.path)) {
        let is_another_s = match store.last_change(&Place::new(checkout, &file.path))? {
            Some(last) if !own.contains(&file.path) && !last.session.is_operator() => {
                store.session(last.session)?.is_live(last.seq, Time::now())
            }
            _ => false,
        };
        files.extend((!is_another_s).then_some(file));
    }
    Ok(files)
}

/// The code that the session has written, from before its first write to what is there now.
/// So what is committed counts, and what was put back does not.
fn written(store: &Store, session: SessionId, checkout: &Path) -> Result<Vec<ChangedFile>> {
    let mut paths = store.paths_changed_by(session, checkout)?;
    let ignored = git::ignored(checkout, paths.iter().map(String::as_str))?;
    paths.retain(|path| is_code(path) && !ignored.contains(path));
    let is_own = |it: &&Change| it.session == session && it.certainty == Certainty::Certain;
    let mut files = Vec::new();
    for path in paths {
        let place = Place::new(checkout, &path);
        if let Some(first) = store.history(&place)?.iter().find(is_own) {
            let (old, new) = (store.content(first.before)?, read_at(&place)?);
            files.push(ChangedFile { path, old, new });
        }
    }
    Ok(files)
}
