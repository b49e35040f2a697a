//! Compares branches and the stash around a command: who made what, and who has to be told.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::commits::Rewritten;
use crate::core::history::{aftermath, known_refs};
use crate::core::sessions::actor::Actor;
use crate::model::change::{Place, digest, digest_of};
use crate::model::event::EventKind;
use crate::model::gate::ChangedFile;
use crate::model::ids::SessionId;
use crate::model::quote;
use crate::model::refs::{HEAD, Refs};
use crate::model::text::{headline, inline, some_of};
use crate::model::time::Time;
use crate::repo::refs;
use crate::store::calls::OpenCall;
use crate::store::{Store, Tx};

/// What became of the refs during one call.
#[derive(Default)]
pub struct MovedRefs {
    /// Each checkout in which they moved, with how they stand now.
    now: Vec<(PathBuf, Refs)>,
    /// Each new commit with its branch, each new stash entry, and each operation that has paused.
    made: Vec<(String, Option<String>)>,
    news: Vec<RefNews>,
}

/// Something that happened to a session's work.
struct RefNews {
    to: SessionId,
    /// Says what, given how to speak of the session: "your", or its name.
    what: Box<dyn Fn(&str) -> String>,
    /// It is a loss, of which whoever caused it hears too.
    is_loss: bool,
}

impl MovedRefs {
    /// `committed` is what was committed during the call, and in which checkout.
    pub fn of(
        store: &Store,
        call: &OpenCall,
        committed: &[(PathBuf, Vec<ChangedFile>)],
    ) -> Result<Self> {
        let mut moved = Self::default();
        for (checkout, before) in call.purpose.refs.iter().filter(|it| it.0.join(".git").exists()) {
            let now = known_refs::read(store, checkout)?;
            if let Some(known) = &call.purpose.stash {
                let new = now.stash.iter().filter(|entry| !known.contains(entry));
                moved.made.extend(new.map(|entry| (entry.clone(), None)));
            }
            if (Refs { at: before.at, ..now.clone() }) == *before {
                continue;
            }
            let rivals = aftermath::calls_beside(store, call, checkout)?;
            let has_likelier = rivals.iter().any(|it| it.purpose.moves_refs);
            if has_likelier && !call.purpose.moves_refs {
                continue;
            }
            let comparison = RefComparison { store, call, checkout, before, now: &now };
            if rivals.is_empty() || call.purpose.moves_refs && !has_likelier {
                moved.made.extend(comparison.made()?);
            }
            moved.news.extend(comparison.lost_commits()?);
            moved.news.extend(comparison.lost_stashes()?);
            moved.news.extend(comparison.intrusion()?);
            moved.news.extend(comparison.switch()?);
            for (_, files) in committed.iter().filter(|it| it.0 == *checkout) {
                moved.news.extend(comparison.swept(files)?);
            }
            moved.now.push((checkout.clone(), now));
        }
        Ok(moved)
    }

    pub fn record(&self, tx: &Tx<'_>, actor: &Actor, call: &OpenCall) -> Result<()> {
        for (object, branch) in &self.made {
            tx.add_maker(object, call.conversation, call.seq, branch.as_deref())?;
        }
        for RefNews { to, what, is_loss } in &self.news {
            let (name, line) = (&actor.session.name, headline(&tx.summary(call.seq)?));
            tx.notify(*to, &format!("NOTICE: while {name} ran \"{line}\", {}", what("your")))?;
            let owner = tx.session(*to)?;
            if *is_loss && owner.state(Time::now()).is_active() {
                let what = what(&format!("{}'s", owner.name));
                tx.notify(actor.id(), &format!("NOTICE: while your command ran, {what}"))?;
                tx.record(actor, EventKind::Collision, &what)?;
            }
        }
        self.now.iter().try_for_each(|(checkout, now)| account_for(tx, checkout, now))
    }
}

/// Records a commit that Signalbox itself has just made of the authors' work.
pub fn note_commit(store: &Store, checkout: &Path, commit: &str, authors: &[Actor]) -> Result<()> {
    let now = refs::read(checkout)?;
    store.write(|tx| {
        if let Some(author) = authors.iter().find(|it| !it.id().is_operator()) {
            tx.add_maker(commit, author.conversation.id, tx.last_seq()?, Some(&now.current))?;
        }
        account_for(tx, checkout, &now)
    })
}

/// Keeps the calls that are still running from finding the same moves, and being taken for their cause.
fn account_for(tx: &Tx<'_>, checkout: &Path, now: &Refs) -> Result<()> {
    for mut other in tx.open_calls()? {
        for (watched, before) in &mut other.purpose.refs {
            if watched == checkout {
                *before = Refs { at: before.at, ..now.clone() };
            } else if before.tips.values().any(|tip| now.tips.values().any(|it| it == tip)) {
                // Another checkout of the same repository, whose own branch is still its own.
                let own = before.tips.remove_entry(&before.current);
                before.tips = now.tips.clone().into_iter().chain(own).collect();
                before.stash.retain(|entry| now.stash.contains(entry));
            }
        }
        tx.set_purpose(other.seq, &other.purpose)?;
    }
    Ok(())
}

struct RefComparison<'a> {
    store: &'a Store,
    call: &'a OpenCall,
    checkout: &'a Path,
    before: &'a Refs,
    now: &'a Refs,
}

impl RefComparison<'_> {
    /// The branches whose tips differ, less those that another checkout may have moved.
    fn moved(&self) -> BTreeSet<&String> {
        let (before, now) = (self.before, self.now);
        let names = before.tips.keys().chain(now.tips.keys());
        names
            .filter(|name| before.tips.get(*name) != now.tips.get(*name))
            .filter(|name| !before.elsewhere.contains(name) && !now.elsewhere.contains(name))
            .collect()
    }

    fn made(&self) -> Result<Vec<(String, Option<String>)>> {
        let mut made = Vec::from_iter(self.now.paused.iter().map(|it| (it.id.clone(), None)));
        made.retain(|(id, _)| self.before.paused.as_ref().is_none_or(|it| it.id != *id));
        for branch in self.moved() {
            let Some(tip) = self.now.tips.get(branch) else { continue };
            let commits = refs::made_since(self.checkout, tip, self.before)?;
            made.extend(commits.into_iter().map(|commit| (commit.id, Some(branch.clone()))));
        }
        Ok(made)
    }

    fn lost_commits(&self) -> Result<Vec<RefNews>> {
        let mut news = Vec::new();
        for branch in self.moved() {
            let Some(tip) = self.before.tips.get(branch) else { continue };
            let keeps = self.now.tips.get(branch);
            let rewritten = Rewritten { checkout: self.checkout, branch, keeps, others: self.now };
            let lost = rewritten.lost(self.store, tip, self.call.session)?;
            for owner in lost.iter().map(|(_, maker)| maker.session).collect::<BTreeSet<_>>() {
                let theirs: Vec<_> = lost.iter().filter(|it| it.1.session == owner).collect();
                let named = theirs
                    .iter()
                    .map(|(it, _)| format!("{} ({})", it.short_id, headline(&it.subject)));
                let (named, newest) = (some_of(named, 3), theirs[0].0.short_id.clone());
                let branch = inline(branch);
                news.push(RefNews::loss(owner, move |whose| {
                    format!(
                        "{branch} lost {whose} commit {named}. `git branch kept-{newest} {newest}` brings it back."
                    )
                }));
            }
        }
        Ok(news)
    }

    fn lost_stashes(&self) -> Result<Vec<RefNews>> {
        let mut news = Vec::new();
        for entry in self.before.stash.iter().filter(|it| !self.now.stash.contains(it)) {
            news.extend(self.other_maker(entry)?.map(|owner| {
                let entry = entry.clone();
                RefNews::loss(owner, move |whose| {
                    format!(
                        "{whose} stash entry was taken. `git stash store {entry}` brings it back."
                    )
                })
            }));
        }
        Ok(news)
    }

    fn intrusion(&self) -> Result<Option<RefNews>> {
        let is_disturbed =
            self.before.paused != self.now.paused || self.before.tip() != self.now.tip();
        let Some(paused) = self.before.paused.clone().filter(|_| is_disturbed) else {
            return Ok(None);
        };
        let was_at = self.before.tip().cloned().unwrap_or_default();
        Ok(self.other_maker(&paused.id)?.map(|owner| {
            RefNews::loss(owner, move |whose| {
                format!(
                    "{whose} paused {} was moved on or ended. It stood at {was_at}; `git status` shows where it is now.",
                    paused.name
                )
            })
        }))
    }

    /// For everybody else who works in the checkout.
    fn switch(&self) -> Result<Vec<RefNews>> {
        let (before, now) = (self.before, self.now);
        if before.current == now.current || before.paused.is_some() || before.tips.is_empty() {
            return Ok(Vec::new());
        }
        let named =
            |branch: &str| if branch == HEAD { "no branch".to_owned() } else { inline(branch) };
        let mut beside = self.store.sessions()?;
        beside.retain(|it| {
            it.id != self.call.session
                && !it.has_ended()
                && it.root.as_deref() == Some(self.checkout)
        });
        let tell = |to| {
            let (from, onto) = (named(&before.current), named(&now.current));
            let what = move |whose: &str| format!("{whose} checkout went from {from} to {onto}.");
            RefNews { to, what: Box::new(what), is_loss: false }
        };
        Ok(beside.iter().map(|it| tell(it.id)).collect())
    }

    /// Others' work in those `files` of a commit that were not judged beforehand.
    fn swept(&self, files: &[ChangedFile]) -> Result<Vec<RefNews>> {
        let mut swept = BTreeSet::new();
        for file in files.iter().filter(|it| !self.call.purpose.committing.contains(&it.path)) {
            let history = self.store.history(&Place::new(self.checkout, &file.path))?;
            let first = history.iter().rposition(|it| digest_of(it.before) == digest(&file.old));
            let is_whole =
                history.last().is_some_and(|it| digest_of(it.after) == digest(&file.new));
            let changes = first.filter(|_| is_whole).map_or(&[][..], |first| &history[first..]);
            swept.extend(changes.iter().map(|change| (change.session, &file.path)));
        }
        swept.retain(|(author, _)| *author != self.call.session && !author.is_operator());
        let swept = Vec::from_iter(swept);
        let tell = |theirs: &[(SessionId, &String)]| {
            let paths = some_of(theirs.iter().map(|(_, path)| quote::path(path)), 4);
            RefNews::loss(theirs[0].0, move |whose| {
                format!("{whose} uncommitted work in {paths} was committed.")
            })
        };
        Ok(swept.chunk_by(|a, b| a.0 == b.0).map(tell).collect())
    }

    fn other_maker(&self, object: &str) -> Result<Option<SessionId>> {
        let maker = self.store.maker(object)?.map(|maker| maker.session);
        Ok(maker.filter(|maker| *maker != self.call.session))
    }
}

impl RefNews {
    fn loss(to: SessionId, what: impl Fn(&str) -> String + 'static) -> Self {
        Self { to, what: Box::new(what), is_loss: true }
    }
}
