//! Policy: `.signalbox/config.toml`, in which every key has a default.

pub mod continuity;
mod doctor;
mod entries;
mod file;
pub mod gate;
mod lanes;
mod policy;
mod rules;
mod syntax;
mod values;

pub use self::doctor::DoctorSection;
pub use self::file::{Loaded, PATH, TEMPLATE, load, locate};
pub use self::lanes::LanesSection;
pub use self::policy::{Alert, Config, SentinelSection};
pub use self::rules::{RuleLevel, Rules};
pub use self::values::Approval;
