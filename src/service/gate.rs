//! `signalbox gate`, which also has to work where there is no store, as in CI.

use color_eyre::Result;

use crate::config;
use crate::core::sessions::caller;
use crate::features::gate::report::{self, Compared, GateOptions, GateReport, Known};
use crate::repo::Repo;
use crate::repo::commit::scratch;
use crate::store::{self, Store};

/// `arguments` are the command line, by which an agent's call is known.
pub fn run(repo: &Repo, arguments: &[String], options: &GateOptions<'_>) -> Result<GateReport> {
    if let Some(real) = scratch::origin(repo) {
        let compared = Compared::Planned(&repo.here);
        return run(&real, arguments, &GateOptions { compared, ..*options });
    }
    let config::Loaded { config, error, .. } = config::load(&repo.main);
    let mut warnings = Vec::from_iter(error.map(|error| format!("{error}; the default applies")));
    let store = match repo.state_dir().join(store::FILE).exists().then(|| Store::open(repo)) {
        Some(Err(error)) => {
            warnings.push(format!("approvals and zones were not read: {error}"));
            None
        }
        opened => opened.transpose()?,
    };
    let actor = store.as_ref().and_then(|store| caller::of_command(store, arguments).ok());
    let known = store.as_ref().map(|store| Known { store, actor: actor.as_ref() });
    let mut report = report::run(repo, &config, known, options)?;
    report.warnings.splice(0..0, warnings);
    Ok(report)
}
