//! The gates' findings and the intent log, in plain words.

use super::layout::ago;
use crate::features::gate::intents::{BurstFile, IntentEntry, Stated};
use crate::features::gate::report::GateReport;
use crate::model::gate::{GateFinding, GateLevel};
use crate::model::quote;
use crate::model::text::{count, inline, some_of};

pub fn report(report: &GateReport) -> String {
    let finding = |it: &GateFinding| format!("{:<6} {it}", it.level.to_string());
    with_ending(report, report.findings.iter().map(finding))
}

/// As GitHub's workflow commands.
pub fn annotations(report: &GateReport) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let annotation = |it: &GateFinding| {
        let command = if it.level == GateLevel::Fail { "error" } else { "warning" };
        let file = data(&it.path).replace(':', "%3A").replace(',', "%2C");
        format!(
            "::{command} file={file},line={},title={}::{}",
            it.line,
            it.rule,
            data(&it.to_string())
        )
    };
    with_ending(report, report.findings.iter().map(annotation))
}

fn with_ending(report: &GateReport, findings: impl Iterator<Item = String>) -> String {
    let failing = report.findings.iter().filter(|it| it.level == GateLevel::Fail).count();
    let total = match report.findings.len() {
        0 => "No findings.".to_owned(),
        all => {
            format!("{}: {failing} failing, {} for review.", count(all, "finding"), all - failing)
        }
    };
    let outcome = match report.is_commit && failing > 0 {
        true if report.fails() => " Signalbox has stopped this commit.",
        true => " The commit goes ahead: Signalbox stops only an agent's.",
        false => "",
    };
    let warnings = report.warnings.iter().map(|warning| format!("warning: {}", inline(warning)));
    findings.chain(warnings).chain([total + outcome]).collect::<Vec<_>>().join("\n")
}

pub fn stated(stated: &Stated) -> String {
    let recorded = match &stated.files[..] {
        [] => "Recorded, for the changes that you make next.".to_owned(),
        files => format!("Recorded, for {}", touched(files)),
    };
    let warnings =
        stated.unrelated.iter().map(|finding| format!("\nwarning: {}", finding.headline()));
    recorded + &warnings.collect::<String>()
}

pub fn intents(entries: &[IntentEntry]) -> String {
    let entry = |it: &IntentEntry| {
        let source = if it.stated { "" } else { "(prompt) " };
        let head =
            format!("{} ago  {}  {source}{}", ago(it.ended_at), it.session, inline(&it.text));
        let files = (!it.files.is_empty()).then(|| touched(&it.files));
        let commit = it.commit.as_ref().map(|commit| format!("committed: {}", inline(commit)));
        [head].into_iter().chain(files).chain(commit).collect::<Vec<_>>().join("\n  ")
    };
    match entries {
        [] => "No session has changed anything or stated an intent yet.".to_owned(),
        _ => entries.iter().map(entry).collect::<Vec<_>>().join("\n"),
    }
}

fn touched(files: &[BurstFile]) -> String {
    some_of(files.iter().flat_map(BurstFile::patterns).map(quote::path), 10)
}
