//! What takes git or a parser to find out, and so is gathered off the drawing thread.

use crate::model::change::Hold;
use crate::model::forecast::Forecast;
use crate::model::health::Finding;
use crate::ops::lanes::LaneStatus;
use crate::ops::{team, trust};

#[derive(Clone, Default)]
pub struct SlowFacts {
    pub holds: Vec<Hold>,
    pub lanes: Vec<LaneStatus>,
    pub forecast: Forecast,
    pub forecast_failure: Option<String>,
    pub team: Option<team::status::TeamStatus>,
    pub untrusted: Vec<trust::Command>,
    /// `None` until the first examination is in.
    pub health: Option<Vec<Finding>>,
}
