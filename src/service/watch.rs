//! Cheap fingerprints, by which an open control room knows when slow work is worth doing again.

use std::collections::BTreeSet;

use color_eyre::Result;

use super::project::Project;
use crate::model::ids::Digest;
use crate::os::files;
use crate::store::faults;
use crate::{config, repo};

/// Changes whenever the holds could have: with the store, a held file, or a checkout's HEAD.
pub fn basis_of_holds(project: &Project) -> Result<Digest> {
    let (candidates, losses) = (project.store.hold_candidates()?, project.store.open_losses()?);
    let places: BTreeSet<_> =
        candidates.iter().map(|it| &it.place).chain(losses.iter().map(|it| &it.place)).collect();
    let checkouts: BTreeSet<_> = places.iter().map(|place| &place.checkout).collect();
    let stamps: Vec<_> = places.iter().map(|place| files::stamp(&place.on_disk())).collect();
    let heads: Vec<_> = checkouts.into_iter().map(|checkout| repo::head_stamps(checkout)).collect();
    let running =
        project.store.open_calls()?.iter().filter(|call| !call.purpose.watches.is_empty()).count();
    Ok(Digest::of(format!("{candidates:?} {stamps:?} {heads:?} {running}").as_bytes()))
}

/// Changes with a new fault, a new policy or a new session: what the doctor should not be late to see.
pub fn signs_of_health(project: &Project) -> Result<Digest> {
    let watched =
        [project.repo.state_dir().join(faults::FILE), project.repo.main.join(config::PATH)];
    let stamps = watched.map(|path| files::stamp(&path));
    Ok(Digest::of(format!("{stamps:?} {}", project.store.sessions()?.len()).as_bytes()))
}
