//! What the operator asks of a dispatcher, and whether a client can do it.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure};
use strum::VariantArray;

use crate::features::attention::launch;
use crate::features::lanes::make::Wire;
use crate::model::session::Runtime;
use crate::repo::Repo;
use crate::runtimes;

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
    pub(super) fn require_usable(&self, repo: &Repo, runtime: Runtime, at: &Path) -> Result<()> {
        self.require_startable(runtime)?;
        (self.vet)(repo, runtime, at)
    }

    /// The one that was named, or else the first that is installed and wired.
    pub(super) fn usual_runtime(&self, repo: &Repo) -> Result<Runtime> {
        if let Some(runtime) = self.runtime {
            return self.require_startable(runtime).map(|()| runtime);
        }
        let usable = |runtime: &Runtime| self.require_usable(repo, *runtime, &repo.main).is_ok();
        Runtime::VARIANTS.iter().copied().find(usable).ok_or_eyre(
            "no client is both on PATH and wired; name one with --runtime to see what it lacks",
        )
    }

    fn require_startable(&self, runtime: Runtime) -> Result<()> {
        let title = runtimes::profile(runtime).title;
        let has_mode = !self.headless || runtimes::headless(runtime).is_some();
        ensure!(has_mode, "Signalbox cannot run {title} with --headless");
        launch::installed(launch::check(runtime, None)?.program).map(drop)
    }
}
