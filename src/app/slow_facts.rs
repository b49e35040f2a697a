//! What takes git or a parser to find out, and so is gathered off the drawing thread.

use crate::core::requests::trust::DeclaredCommand;
use crate::features::lanes::status::LaneStatus;
use crate::features::team::status::TeamStatus;
use crate::model::change::Hold;
use crate::model::forecast::Forecast;
use crate::model::health::Finding;

#[derive(Clone, Default)]
pub struct SlowFacts {
    pub holds: Vec<Hold>,
    pub lanes: Vec<LaneStatus>,
    pub forecast: Forecast,
    pub forecast_failure: Option<String>,
    pub team: Option<TeamStatus>,
    pub untrusted: Vec<DeclaredCommand>,
    /// `None` until the first examination is in.
    pub health: Option<Vec<Finding>>,
}
