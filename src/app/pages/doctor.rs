//! Whether Signalbox is really guarding, and what to do if not.

use std::cmp::Reverse;

use color_eyre::Result;
use ratatui::text::Span;

use super::{Page, Panel, Scene, Subject};
use crate::app::actions::{Action, Step, Target};
use crate::doctor::{self, Depth};
use crate::model::health::{Finding, Level};
use crate::views::detail::Detail;
use crate::views::table::{fill, fit};
use crate::views::{Split, ink};

pub static PAGE: Page = Page {
    name: "Doctor",
    help: "Whether Signalbox is really guarding",
    panels,
    actions: &[
        Action {
            key: 'f',
            label: "fix",
            help: "Make the finding's repair",
            target: Target::Selection(fix),
        },
        Action {
            key: 'r',
            label: "full check",
            help: "Check again, also running the hooks and servers",
            target: Target::View(examine),
        },
    ],
    split: Split::ShortDetail,
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut findings: Vec<_> = scene.board.survey.health.iter().flatten().collect();
    findings.sort_by_key(|finding| Reverse(finding.level));
    let mut panel =
        Panel::new("Doctor", [fit("Level"), fit("Check"), fill("Finding")], "Checking…");
    for finding in findings {
        panel.push(
            Subject::Finding(finding.clone()),
            [level(finding.level), ink::plain(&finding.check), ink::plain(&finding.message)]
                .map(Into::into),
        );
    }
    Ok(vec![panel])
}

fn level(level: Level) -> Span<'static> {
    match level {
        Level::Ok => ink::good("✓ ok"),
        Level::Warn => ink::warn("! warn"),
        Level::Fail => ink::bad("✗ fail"),
    }
}

pub fn detail(finding: &Finding) -> Detail {
    let mut detail = Detail::new(&finding.check);
    detail.line([level(finding.level), ink::plain(format!("  {}", finding.message))]);
    if let Some(fix) = &finding.fix {
        detail.heading(if finding.repair.is_some() { "Fix (f does it)" } else { "Fix" });
        detail.text(fix);
    }
    detail
}

fn fix(scene: Scene<'_>, subject: &Subject) -> Result<Option<Step>> {
    let Subject::Finding(finding) = subject.clone() else { return Ok(None) };
    if finding.repair.is_none() {
        return Ok(Some(Step::Unavailable(
            "it has no repair that is safe to make for you".to_owned(),
        )));
    }
    let whereabouts = scene.whereabouts.clone();
    Ok(Some(Step::Run(Box::new(move |_, _| {
        let said = doctor::fix(whereabouts.site(), &[finding]).join(" ");
        Ok(Step::Examined(doctor::examine(whereabouts.site(), Depth::Quick), said))
    }))))
}

fn examine(scene: Scene<'_>) -> Result<Step> {
    let whereabouts = scene.whereabouts.clone();
    Ok(Step::Run(Box::new(move |_, _| {
        Ok(Step::Examined(
            doctor::examine(whereabouts.site(), Depth::Thorough),
            "Checked everything".to_owned(),
        ))
    })))
}
