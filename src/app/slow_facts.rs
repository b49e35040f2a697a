//! What takes git or a parser to find out, and so is gathered off the drawing thread.

use std::collections::{BTreeSet, HashMap};

use crate::core::history::work::Work;
use crate::core::requests::trust::DeclaredCommand;
use crate::features::lanes::status::LaneStatus;
use crate::features::team::status::TeamStatus;
use crate::model::forecast::Forecast;
use crate::model::health::Finding;
use crate::model::hold::Hold;
use crate::model::ids::SessionId;

#[derive(Clone, Default)]
pub struct SlowFacts {
    /// The branch of the main checkout.
    pub branch: Option<String>,
    pub holds: Vec<Hold>,
    pub changes: HashMap<SessionId, ChangeSize>,
    pub lanes: Vec<LaneStatus>,
    pub forecast: Forecast,
    pub forecast_failure: Option<String>,
    pub team: Option<TeamStatus>,
    pub untrusted: Vec<DeclaredCommand>,
    /// `None` until the first examination is in.
    pub health: Option<Vec<Finding>>,
}

/// How much of the uncommitted work is one session's.
#[derive(Clone, Default)]
pub struct ChangeSize {
    pub paths: BTreeSet<String>,
    pub added: usize,
    pub removed: usize,
}

impl ChangeSize {
    pub fn by_author(files: &[Work]) -> HashMap<SessionId, Self> {
        let mut sizes: HashMap<_, Self> = HashMap::new();
        for work in files {
            // The parts of one hunk have all replaced the same lines, which are shared out.
            for hunk in work.parts.chunk_by(|a, b| a.replaced == b.replaced) {
                let mut left = hunk.first().map_or(0, |part| part.replaced.len());
                for (at, part) in hunk.iter().enumerate() {
                    let removed =
                        if at + 1 == hunk.len() { left } else { left.min(part.lines.len()) };
                    left -= removed;
                    let size = sizes.entry(work.revision_of(part).author()).or_default();
                    size.paths.insert(work.place.path.clone());
                    size.added += part.lines.len();
                    size.removed += removed;
                }
            }
        }
        sizes
    }
}
