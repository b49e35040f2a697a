//! Finishes a lane as a pull request, through `gh`.

use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, WrapErr, bail};
use serde::Serialize;

use super::lookup::base;
use crate::config::LanesSection;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::lane::Checkout;
use crate::model::text::last_lines;
use crate::os::program::Program;
use crate::repo::Repo;
use crate::repo::git::git;
use crate::repo::landing::{self, LandingError};
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

const GH_LIMIT: Duration = Duration::from_mins(2);

pub struct Description {
    pub title: String,
    pub body: String,
}

#[derive(Serialize)]
pub struct PullRequest {
    pub lane: String,
    pub branch: String,
    pub url: String,
}

/// Pushes the lane's branch, and opens a pull request unless it has one.
pub fn open(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    lane: &Checkout,
    Description { title, body }: Description,
) -> Result<PullRequest> {
    let base = base(repo, policy)?;
    match landing::rehearse(repo, lane, &base) {
        // A conflict can be seen to under review.
        Ok(()) | Err(LandingError::Refused(landing::LandingObstacle::Conflict(_))) => {}
        Err(LandingError::Refused(why)) => {
            bail!(Refusal::NotPushed { lane: lane.name.clone(), why: why.to_string() })
        }
        Err(error) => bail!(error),
    }
    let branch = lane.branch.clone().filter(|branch| *branch != base);
    let branch = branch.ok_or_eyre("the lane is on no branch of its own")?;
    let gh = || Program::new("gh", GH_LIMIT).dir(&lane.root);
    gh().args(["--version"]).output().wrap_err("`gh` cannot be run, so nothing was pushed")?;
    push(repo, lane, &branch)?;
    let create = ["pr", "create", "--base", &base, "--head", &branch, "--title", &title];
    let output = gh().args(create).args(["--body", &body]).output().wrap_err("`gh` failed")?;
    let [said, complaint] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let answer = match output.status.success() {
        true => said,
        false if complaint.contains("already exists") => complaint,
        false => bail!("{branch} was pushed, and `gh` then failed: {}", last_lines(&complaint, 5)),
    };
    let url = answer.split_whitespace().next_back().unwrap_or_default().to_owned();
    let summary = format!("pushed the lane {} for a pull request", lane.name);
    store.write(|tx| tx.record(actor, EventKind::Lane, &summary))?;
    Ok(PullRequest { lane: lane.name.clone(), branch, url })
}

/// From the lane, so that git's hooks see its files.
fn push(repo: &Repo, lane: &Checkout, branch: &str) -> Result<()> {
    let remote = remote(lane)?;
    // A relative path was written with the main checkout in mind.
    let url = git(&lane.root, &["remote", "get-url", "--push", "--", &remote]).text()?;
    let place = Some(repo.main.join(&url)).filter(|it| it.exists());
    let anchor = place.map(|it| ["-c".to_owned(), format!("url.{}.insteadOf={url}", it.display())]);
    let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
    let push = ["push", "--quiet", "--set-upstream", "--", &remote, &refspec];
    let anchor = anchor.iter().flatten().map(String::as_str);
    Ok(git(&lane.root, &Vec::from_iter(anchor.chain(push))).bytes().map(drop)?)
}

fn remote(lane: &Checkout) -> Result<String> {
    let remotes = git(&lane.root, &["remote"]).text()?;
    match Vec::from_iter(remotes.lines()).as_slice() {
        [only] => Ok((*only).to_owned()),
        all if all.contains(&"origin") => Ok("origin".to_owned()),
        _ => bail!("there is no remote called origin to push to"),
    }
}
