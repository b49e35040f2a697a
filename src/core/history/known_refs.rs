//! A checkout's branches and stash, which git is asked for only when their files have changed.

use std::path::Path;

use color_eyre::Result;

use crate::model::ids::Digest;
use crate::model::refs::Refs;
use crate::repo::refs;
use crate::store::{CacheKey, Store};

pub fn read(store: &Store, checkout: &Path) -> Result<Refs> {
    let key = CacheKey::Refs(checkout);
    let fingerprint = refs::fingerprint(checkout);
    let known: Option<(Digest, Refs)> = store.cached(key)?;
    if let Some((_, known)) = known.filter(|(then, _)| *then == fingerprint) {
        return Ok(refs::as_of_now(checkout, known));
    }
    let now = refs::read(checkout)?;
    // Refs that moved meanwhile could move back, and would then be taken for these.
    if refs::fingerprint(checkout) == fingerprint {
        store.try_caching(key, &(fingerprint, &now));
    }
    Ok(now)
}
