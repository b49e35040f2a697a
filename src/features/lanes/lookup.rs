//! Finding a lane, and the branch that lanes start from and land on.

use color_eyre::Result;
use color_eyre::eyre::eyre;

use crate::config::LanesSection;
use crate::model::lane::Checkout;
use crate::model::text::{cut, inline};
use crate::repo::{Repo, worktree};

pub fn find(repo: &Repo, name: &str) -> Result<Checkout> {
    let lane = repo.checkouts().into_iter().find(|it| !it.is_main && it.name == name);
    lane.ok_or_else(|| {
        eyre!("there is no lane `{}`; `signalbox lane list` lists them", inline(&cut(name, 80)))
    })
}

pub fn base(repo: &Repo, policy: &LanesSection) -> Result<String> {
    match policy.base() {
        Some(branch) => Ok(branch.to_owned()),
        None => Ok(worktree::base_branch(repo)?),
    }
}
