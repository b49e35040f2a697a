//! What the operator asks of a dispatcher, and whether a client can do it.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use strum::VariantArray;

use crate::config::Config;
use crate::core::requests::trust;
use crate::core::sessions::actor::Actor;
use crate::features::attention::launch;
use crate::features::lanes::make::Wire;
use crate::model::session::Runtime;
use crate::repo::Repo;
use crate::repo::git::git;
use crate::sentinel::refusal::Refusal;
use crate::service::project::Project;
use crate::{runtimes, terminals};

const NO_TESTS: &str =
    "No tests are run before a landing: set `[lanes] check`, and allow it with `signalbox trust`.";

#[derive(Clone, Copy)]
pub struct Orders {
    pub max: usize,
    /// For the runs that name none.
    pub runtime: Option<Runtime>,
    pub headless: bool,
    pub wire: Wire,
    /// Fails unless the client would run our hooks in that checkout. Like wiring, it is a job for the layer above.
    pub vet: fn(&Repo, Runtime, &Path) -> Result<()>,
}

impl Orders {
    pub const USUAL_MAX: &str = "3";

    pub(super) fn require_usable(&self, repo: &Repo, runtime: Runtime, at: &Path) -> Result<()> {
        self.require_startable(runtime)?;
        (self.vet)(repo, runtime, at)
    }

    /// Fails if they could lead to no landing. Returns the client for the runs that name none.
    pub(super) fn prepare(&self, project: &Project, actor: &Actor) -> Result<Runtime> {
        actor.require_operator("dispatch")?;
        ensure!(
            self.headless || terminals::in_use().is_some(),
            "there is no tmux, Zellij, WezTerm or kitty here to open windows in; add --headless"
        );
        if let Some(error) = &project.config_error {
            bail!("nothing lands while the config cannot be read: {error}");
        }
        let identity = git(&project.repo.main, &["var", "GIT_COMMITTER_IDENT"]).bytes();
        ensure!(identity.is_ok(), "git could commit nothing; set its `user.name` and `user.email`");
        for line in landing_commands(&project.config) {
            trust::require(&project.store, &line)
                .map_err(|untrusted| Refusal::Untestable(untrusted.to_string()))?;
        }
        self.usual_runtime(&project.repo)
    }

    /// The one that was named, or else the first that is installed and wired.
    fn usual_runtime(&self, repo: &Repo) -> Result<Runtime> {
        if let Some(runtime) = self.runtime {
            return self.require_startable(runtime).map(|()| runtime);
        }
        let mut faults = Vec::new();
        for &runtime in Runtime::VARIANTS.iter().filter(|it| self.require_startable(**it).is_ok()) {
            match (self.vet)(repo, runtime, &repo.main) {
                Ok(()) => return Ok(runtime),
                Err(fault) => faults.push(format!("{fault:#}")),
            }
        }
        ensure!(!faults.is_empty(), "no client that Signalbox can start this way is on PATH");
        bail!("no client would run Signalbox's hooks here.\n{}", faults.join("\n"))
    }

    fn require_startable(&self, runtime: Runtime) -> Result<()> {
        let title = runtimes::profile(runtime).title;
        let has_mode = !self.headless || runtimes::headless(runtime).is_some();
        ensure!(has_mode, "Signalbox cannot run {title} with --headless");
        launch::installed(launch::check(runtime, None)?.program).map(drop)
    }
}

/// What to say at the start, if no landing will be tested.
pub fn caveat(config: &Config) -> Option<&'static str> {
    landing_commands(config).is_empty().then_some(NO_TESTS)
}

/// With nothing to check, `setup` is not run either.
fn landing_commands(config: &Config) -> Vec<String> {
    let tests = config.gate.command().map(|(_, line)| line);
    let mut lines =
        Vec::from_iter(config.lanes.check().map(str::to_owned).into_iter().chain(tests));
    lines.extend(config.lanes.setup().filter(|_| !lines.is_empty()).map(str::to_owned));
    lines
}
