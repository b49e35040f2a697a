//! Whether Signalbox is really guarding, and what to do if not.

use std::cmp::Reverse;

use color_eyre::Result;
use ratatui::text::Span;

use crate::app::actions::{Action, NextStep};
use crate::app::keys::Key;
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::doctor::{self, Depth};
use crate::model::health::{Finding, Health};
use crate::views::detail::Detail;
use crate::views::table::{fill, fit};
use crate::views::{Split, ink};

pub static PAGE: Page = Page {
    name: "Doctor",
    help: "Whether Signalbox is really guarding",
    panels,
    detail: |_, subject| match subject {
        RowSubject::Finding(finding) => Some(Ok(detail(finding))),
        _ => None,
    },
    actions: &[&[
        Action::on_row(Key::Fix, "fix", "Make the finding's repair", fix),
        Action::in_view(
            Key::Try,
            "full check",
            "Check again, also running the hooks and servers",
            examine,
        ),
    ]],
    split: Split::LongList,
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let mut findings: Vec<_> = scene.board.slow_facts.health.iter().flatten().collect();
    findings.sort_by_key(|finding| Reverse(finding.level));
    let mut panel =
        Panel::new("Doctor", [fit("Level"), fit("Check"), fill("Finding")], "Checking…");
    for finding in findings {
        panel.push(
            RowSubject::Finding(finding.clone()),
            [level(finding.level), ink::plain(&finding.check), ink::plain(&finding.message)]
                .map(Into::into),
        );
    }
    Ok(vec![panel])
}

fn level(level: Health) -> Span<'static> {
    match level {
        Health::Ok => ink::good("✓ ok"),
        Health::Warn => ink::warn("! warn"),
        Health::Fail => ink::bad("✗ fail"),
    }
}

fn detail(finding: &Finding) -> Detail {
    let mut detail = Detail::new(&finding.check);
    detail.line([level(finding.level), ink::plain(format!("  {}", finding.message))]);
    if let Some(fix) = &finding.fix {
        detail.heading(if finding.repair.is_some() { "Fix (f does it)" } else { "Fix" });
        detail.text(fix);
    }
    detail
}

fn fix(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Finding(finding) = subject.clone() else { return Ok(None) };
    if finding.repair.is_none() {
        return Ok(Some(NextStep::Unavailable(
            "it has no repair that is safe to make for you".to_owned(),
        )));
    }
    let owned_site = scene.owned_site.clone();
    Ok(Some(NextStep::Run(Box::new(move |_, _| {
        let said = doctor::fix(owned_site.site(), &[finding]).join(" ");
        Ok(NextStep::Examined(doctor::examine(owned_site.site(), Depth::Quick), said))
    }))))
}

fn examine(scene: Scene<'_>) -> Result<NextStep> {
    let owned_site = scene.owned_site.clone();
    Ok(NextStep::Run(Box::new(move |_, _| {
        Ok(NextStep::Examined(
            doctor::examine(owned_site.site(), Depth::Thorough),
            "Checked everything".to_owned(),
        ))
    })))
}
