//! Whether a client that is started in a checkout would run our hooks there.

use std::path::Path;

use color_eyre::eyre::{Result, bail};

use super::catalog::InstallLevel;
use super::hook_files::{HookFile, hook_file};
use super::site::Machine;
use crate::model::health::Health;
use crate::model::session::Runtime;
use crate::repo::Repo;
use crate::runtimes::{self, pitfalls};

/// Fails, naming the fix, unless one of the client's hook files would be loaded in `checkout`.
pub fn vet(repo: &Repo, runtime: Runtime, checkout: &Path) -> Result<()> {
    let (machine, profile) = (Machine::current()?, runtimes::profile(runtime));
    let (site, title) = (machine.site(repo), profile.title);
    // In a lane that has a `.codex` folder, Codex loads the main checkout's hooks, and asks
    // whether those are trusted. In one that has none, it silently loads none.
    let follows_main = runtime == Runtime::Codex && checkout.join(".codex").is_dir();
    let checkout = if follows_main { &repo.main } else { checkout };
    let around = site.surroundings(profile, checkout);
    if let Some(path) = pitfalls::switched_off_in(profile, &around) {
        bail!("{} turns {title}'s hooks off; remove that setting", site.name_of(&path));
    }
    let root = if profile.wiring.is_per_checkout { checkout } else { &repo.main };
    let project = hook_file(profile, InstallLevel::Project, root);
    let fault = |file: HookFile| {
        let Some(wired) = file.wired() else {
            return Some(format!("{} cannot be read; mend it", site.name_of(&file.path)));
        };
        let distrust =
            (profile.pitfalls.trust)(&wired, &around).filter(|it| it.level != Health::Ok);
        let distrust = distrust.map(|finding| {
            let how = if runtime == Runtime::Codex { " and its hooks (`/hooks`)" } else { "" };
            format!("{} Start `{runtime}` in the repository, and trust it{how}", finding.message)
        });
        file.dropped(site, profile).pop().or(distrust)
    };
    let files = project.into_iter().chain(hook_file(profile, InstallLevel::User, site.home));
    // One file without a fault is enough.
    let Some(faults) = files.map(fault).collect::<Option<Vec<_>>>() else { return Ok(()) };
    match faults.last() {
        Some(fault) => bail!("{fault}"),
        None => bail!("{title} has no Signalbox hooks; run `signalbox init --runtime {runtime}`"),
    }
}
