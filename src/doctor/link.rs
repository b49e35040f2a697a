//! The link through which hooks find the binary.

use color_eyre::Result;

use super::exam::Exam;
use crate::model::health::{Finding, Repair};
use crate::os::binary::LINK;

pub fn destination(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    if exam.wired.is_empty() {
        return Ok(Vec::new());
    }
    let warn = |message: String| {
        let fix = "`signalbox doctor --fix` links it to this program.";
        Finding::warn("binary", message, fix).repaired_by(Repair::LinkBinary)
    };
    Ok(vec![match exam.site.home.join(LINK).canonicalize() {
        Ok(linked) if linked == exam.site.binary => {
            Finding::ok("binary", format!("Hooks run this program, through ~/{LINK}."))
        }
        Ok(linked) => {
            warn(format!("~/{LINK} has hooks run another Signalbox, {}.", linked.display()))
        }
        Err(_) => warn(format!("~/{LINK} is missing, so a client may not find Signalbox.")),
    }])
}
