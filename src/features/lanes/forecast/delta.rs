//! What was done between two commits: which files, and what it means for their functions.

use color_eyre::eyre::Result;

use super::cache::{Cache, Delta, Memo};
use crate::model::change::bytes_of;
use crate::repo::merge::{CommitDifference, Workshop};
use crate::sentinel::impact::ApiChange;
use crate::syntax::api;
use crate::syntax::language::family_of;

const SOURCE_LIMIT: usize = 1000;

pub fn between(workshop: &Workshop, commits: [&str; 2], cache: &mut Cache) -> Result<Delta> {
    cache.work.get_or(&commits, || {
        let mut files = workshop.differences(commits)?;
        let paths = files.iter().flat_map(|file| file.paths.clone()).collect();
        files.retain(|file| family_of(&file.paths[1]).is_some());
        let unread = files.len().saturating_sub(SOURCE_LIMIT);
        files.truncate(SOURCE_LIMIT);
        let sources = files.iter().map(key).collect();
        files.retain(|file| cache.apis.get(&key(file)).is_none());
        parse(workshop, &files, &mut cache.apis)?;
        Ok(Delta { paths, unread, sources })
    })
}

pub fn api(delta: &Delta, cache: &mut Cache) -> ApiChange {
    delta.sources.iter().filter_map(|key| cache.apis.get(key).cloned()).collect()
}

fn key(file: &CommitDifference) -> String {
    [file.blobs.join(" "), file.paths.join("\0")].join(" ")
}

fn parse(
    workshop: &Workshop,
    files: &[CommitDifference],
    apis: &mut Memo<ApiChange>,
) -> Result<()> {
    let blobs = workshop.blobs(files.iter().flat_map(|file| file.blobs.clone()).collect())?;
    for (file, versions) in files.iter().zip(blobs.as_chunks::<2>().0) {
        let [old, new] = [0, 1].map(|at| api::read(&file.paths[at], bytes_of(&versions[at])));
        let change = old.zip(new).map(|(old, new)| ApiChange::between(old, new));
        apis.insert(key(file), change.unwrap_or_default());
    }
    Ok(())
}
