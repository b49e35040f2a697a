//! Who wrote each uncommitted hunk.

use color_eyre::Result;
use serde::Serialize;

use super::background;
use super::work::Work;
use crate::model::change::Place;
use crate::model::diff;
use crate::store::Store;

#[derive(Serialize)]
pub struct Blame {
    pub path: String,
    pub authors: Vec<String>,
    pub certain: bool,
    pub hunks: Vec<BlamedHunk>,
}

#[derive(Serialize)]
pub struct BlamedHunk {
    /// `12` or `12-15`, in the file as it is now.
    pub lines: String,
    /// It only took lines away.
    pub removal: bool,
    /// Who answers for it.
    pub author: String,
    /// Who wrote it, if that session has handed it over.
    pub written_by: Option<String>,
    pub certain: bool,
}

/// Who made each uncommitted hunk at or under `folder`.
pub fn blame(store: &Store, folder: &Place) -> Result<Vec<Blame>> {
    background::catch_up(store)?;
    Work::under(store, folder)?
        .iter()
        .filter(|work| !work.parts.is_empty())
        .map(|work| blame_of(store, work))
        .collect()
}

pub fn blame_of(store: &Store, work: &Work) -> Result<Blame> {
    let (mut authors, mut hunks) = (Vec::new(), Vec::new());
    for part in &work.parts {
        let revision = work.revision_of(part);
        let author = store.name_of(revision.author())?;
        if !authors.contains(&author) {
            authors.push(author.clone());
        }
        let removal = part.lines.is_empty() && !part.replaced.is_empty();
        let writer = Some(revision.writer()).filter(|writer| *writer != revision.author());
        hunks.push(BlamedHunk {
            lines: diff::label(&part.lines),
            removal,
            author,
            written_by: writer.map(|writer| store.name_of(writer)).transpose()?,
            certain: revision.is_certain,
        });
    }
    Ok(Blame {
        path: work.place.path.clone(),
        authors,
        certain: hunks.iter().all(|hunk| hunk.certain),
        hunks,
    })
}
