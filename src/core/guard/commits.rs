//! Whose commits, or whose paused operation, a git command would disturb.

use std::path::Path;

use color_eyre::Result;

use super::plan::{Effect, RefMove};
use super::planner::Planner;
use super::rivals::peer;
use crate::core::history::known_status::Rigour;
use crate::core::sessions::actor::Actor;
use crate::model::change::Place;
use crate::model::ids::{Digest, SessionId};
use crate::model::refs::{HEAD, HistoryRewrite, LoggedCommit, RefOp, Refs};
use crate::model::shell::{ShellStep, TreeOp};
use crate::model::time::Time;
use crate::repo::refs;
use crate::sentinel::facts::{Stake, Upheaval};
use crate::store::{Maker, Store};

/// `earlier` is what the same command does before it.
pub fn plan(
    planner: &mut Planner<'_>,
    dir: &Path,
    op: &RefOp,
    earlier: &[ShellStep],
) -> Result<()> {
    let Some(Place { checkout, .. }) = planner.repo.place(dir).filter(|_| dir.exists()) else {
        return Ok(());
    };
    planner.plan.purpose.moves_refs = true;
    planner.watch(&checkout, Rigour::Exact)?;
    if let Some(op) = from_present_head(op, earlier) {
        let refs = planner.refs(&checkout)?.clone();
        planner.add(Effect::MoveRefs(RefMove { checkout, refs, op }));
    }
    Ok(())
}

/// What `op` does to the commits that there are now. `None` if that is nothing, or is not known and
/// so is left to the comparison afterwards.
fn from_present_head(op: &RefOp, earlier: &[ShellStep]) -> Option<RefOp> {
    let (mut moves, mut commits) = (0, 0);
    for step in earlier {
        match step {
            ShellStep::Tree { op: TreeOp::Commit { .. }, .. } => commits += 1,
            ShellStep::Refs { op: RefOp::Advance, .. } => moves += 1,
            ShellStep::Refs { .. } if op.is_at_head() => return None,
            _ => {}
        }
    }
    match op {
        _ if moves == 0 || !op.is_at_head() => Some(op.clone()),
        RefOp::Rewrite { how, branch, keeps: Some(kept) } if moves == commits => {
            let kept = match kept.strip_prefix(HEAD) {
                Some(back) => {
                    let back: usize = back.strip_prefix('~')?.parse().ok()?;
                    format!("{HEAD}~{}", back.checked_sub(commits)?)
                }
                None => Some(kept).filter(|it| !it.contains('@'))?.clone(),
            };
            Some(RefOp::Rewrite { how: *how, branch: branch.clone(), keeps: Some(kept) })
        }
        _ => None,
    }
}

/// What the move would do to the work of other sessions that are active.
pub fn gather(
    store: &Store,
    actor: &Actor,
    RefMove { checkout, refs, op }: &RefMove,
) -> Result<Vec<(Upheaval, Vec<Stake>)>> {
    let stake = |what: String, id: &str, maker: &Maker| -> Result<Option<Stake>> {
        let is_active = store.session(maker.session)?.state(Time::now()).is_active();
        Ok((is_active && maker.session != actor.id()).then_some(Stake {
            place: Place::new(checkout, what),
            peer: peer(store, actor, maker.session)?,
            live: true,
            certain: true,
            shared: false,
            version: Digest::of(id.as_bytes()),
        }))
    };
    let mut upheavals = Vec::new();
    if let Some(paused) = refs.paused.as_ref().filter(|_| op.is_at_head())
        && let Some(maker) = store.maker(&paused.id)?
    {
        let stake = stake(format!("paused {}", paused.name), &paused.id, &maker)?;
        upheavals.push((Upheaval::Intrusion, Vec::from_iter(stake)));
    }
    let (upheaval, commits) = match op {
        RefOp::Advance => return Ok(upheavals),
        RefOp::Leave(to) => (Upheaval::Switch, left_behind(store, checkout, refs, to.as_ref())?),
        RefOp::Rewrite { how, branch, keeps } => {
            let branch = if branch == HEAD { &refs.current } else { branch };
            let is_idle =
                *how == HistoryRewrite::Rebase && is_on_top(checkout, refs, branch, keeps)?;
            let rewritten = Rewritten { checkout, branch, keeps: keeps.as_ref(), others: refs };
            let commits = match refs.tips.get(branch).filter(|_| !is_idle) {
                Some(tip) => rewritten.lost(store, tip, actor.id())?,
                None => Vec::new(),
            };
            (Upheaval::Rewrite(*how), commits)
        }
    };
    let stakes = commits
        .iter()
        .map(|(commit, maker)| stake(format!("commit {}", commit.short_id), &commit.id, maker));
    upheavals.push((upheaval, stakes.filter_map(Result::transpose).collect::<Result<_>>()?));
    Ok(upheavals)
}

/// As [`gather`], for a repository that goes with all its branches.
pub fn gather_all(
    store: &Store,
    actor: &Actor,
    root: &Path,
) -> Result<Vec<(Upheaval, Vec<Stake>)>> {
    let mut upheavals = Vec::new();
    for (branch, tip) in refs::read(root)?.tips {
        let refs = Refs { tips: [(branch.clone(), tip)].into(), ..Refs::default() };
        let op = RefOp::Rewrite { how: HistoryRewrite::Delete, branch, keeps: None };
        upheavals.extend(gather(store, actor, &RefMove { checkout: root.to_owned(), refs, op })?);
    }
    Ok(upheavals)
}

/// A branch that is given another tip, or none.
pub(super) struct Rewritten<'a> {
    pub checkout: &'a Path,
    pub branch: &'a str,
    pub keeps: Option<&'a String>,
    /// Where the other branches stand.
    pub others: &'a Refs,
}

impl Rewritten<'_> {
    /// The commits under `tip` that others than `mover` lose. One that is still on another branch
    /// is lost only if its own branch goes on without it.
    pub fn lost(
        &self,
        store: &Store,
        tip: &str,
        mover: SessionId,
    ) -> Result<Vec<(LoggedCommit, Maker)>> {
        let mut taken = with_makers(store, refs::only_under(self.checkout, tip, self.keeps)?)?;
        taken.retain(|(_, maker)| maker.session != mover);
        if taken.is_empty() {
            return Ok(taken);
        }
        let others = self.others.tips.iter().filter(|(name, _)| *name != self.branch);
        let orphans = refs::only_under(self.checkout, tip, others.map(|(_, tip)| tip))?;
        let is_home = |maker: &Maker| maker.branch.as_deref() == Some(self.branch);
        taken.retain(|(commit, maker)| {
            self.keeps.is_some() && is_home(maker) || orphans.contains(commit)
        });
        Ok(taken)
    }
}

/// The commits of their present turns that sessions would no longer have under their feet.
fn left_behind(
    store: &Store,
    checkout: &Path,
    refs: &Refs,
    to: Option<&String>,
) -> Result<Vec<(LoggedCommit, Maker)>> {
    let mut left = Vec::new();
    for (commit, maker) in with_makers(store, refs::only_under(checkout, HEAD, to)?)? {
        if maker.branch.as_ref() == Some(&refs.current)
            && store.session(maker.session)?.is_live(maker.seq, Time::now())
        {
            left.push((commit, maker));
        }
    }
    Ok(left)
}

fn is_on_top(checkout: &Path, refs: &Refs, branch: &str, base: &Option<String>) -> Result<bool> {
    let Some(base) = base else { return Ok(false) };
    Ok(refs::only_under(checkout, base, refs.tips.get(branch))?.is_empty())
}

/// Commits that no session made are nobody's to guard.
fn with_makers(store: &Store, commits: Vec<LoggedCommit>) -> Result<Vec<(LoggedCommit, Maker)>> {
    let mut made = Vec::new();
    for commit in commits {
        made.extend(store.maker(&commit.id)?.map(|maker| (commit, maker)));
    }
    Ok(made)
}
