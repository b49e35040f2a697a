//! The paths that a run's stage may write.

use super::{Finding, Stance};
use crate::model::change::Place;
use crate::model::pattern::{Case, Pattern};
use crate::model::request::Rule;
use crate::model::run::Run;
use crate::model::text::some_of;

/// What was learned can be written down in any stage.
const ALWAYS_OPEN: [&str; 2] = [crate::model::memory::FOLDER, ".signalbox/playbooks"];

pub fn outside(run: &Run, place: &Place, case: Case) -> Option<Finding> {
    let writable = run.writable()?;
    let covers = |text: &str| Pattern::detached(text).is_ok_and(|it| it.covers(&place.path, case));
    if writable.iter().map(String::as_str).chain(ALWAYS_OPEN).any(covers) {
        return None;
    }
    let allowed = match writable.is_empty() {
        true => "no file".to_owned(),
        false => format!("only {}", some_of(&writable, 6)),
    };
    let (stage, id) = (&run.stage().name.0, run.id);
    let cause =
        format!("{} is outside the {stage} stage of run {id}, which writes {allowed}.", place.path);
    let finding = Finding::new(Rule::Stage, Stance::Ask, place, cause);
    Some(finding.remedy("Finish this stage first, and move on with `signalbox run advance`."))
}
