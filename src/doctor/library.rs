//! Memories that have gone stale, and workflows that could not be run.

use std::path::Path;

use color_eyre::Result;

use super::exam::Exam;
use crate::model::health::Finding;
use crate::model::memory::Memory;
use crate::model::text::{count, headline, is_among, some_of};
use crate::model::workflow::Gate;
use crate::repo::library::{self, ROLES, WORKFLOWS};

/// Words that open a command and are no program on the disk.
const SHELL_WORDS: &str =
    "! . : [ case cd command eval exec exit export for if set source until while";

pub fn memories(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let root = &exam.site.repo.main;
    let memories = library::memories(root);
    let mut findings = Vec::new();
    for memory in &memories {
        findings.extend(match memory {
            Ok(memory) => stale(root, memory),
            Err(error) => Some(Finding::warn(
                "memories.unreadable",
                format!("{error:#}."),
                "Mend it. Until then no agent is given it.",
            )),
        });
    }
    if findings.is_empty() && !memories.is_empty() {
        findings.push(Finding::ok("memories.stale", "Every file that the memories cite exists."));
    }
    Ok(findings)
}

fn stale(root: &Path, memory: &Memory) -> Option<Finding> {
    let file = root.join(&memory.path);
    let mut gone = memory.citations();
    gone.retain(|(_, path)| !root.join(path).exists() && !file.with_file_name(path).exists());
    let gone = some_of(gone.iter().map(|(line, path)| format!("{path} (line {line})")), 10);
    let message = format!("{} cites what is gone: {gone}.", memory.path);
    let fix = "Correct the path, or remove what it says about it.";
    (!gone.is_empty()).then(|| Finding::warn("memories.stale", message, fix))
}

pub fn workflows(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let names = WORKFLOWS.own(&exam.site.repo.main);
    let mut findings = Vec::new();
    for name in &names {
        findings.extend(flaws(exam, name).unwrap_or_else(|error| {
            let fix = "Mend it. Runs in progress keep the definition that they started with.";
            vec![Finding::fail("workflows", format!("{error:#}"), fix)]
        }));
    }
    if findings.is_empty() && !names.is_empty() {
        let message = format!("{} can be run.", count(names.len(), "workflow"));
        findings.push(Finding::ok("workflows", message));
    }
    Ok(findings)
}

fn flaws(exam: &Exam<'_>, name: &str) -> Result<Vec<Finding>> {
    let root = &exam.site.repo.main;
    let (definition, source) = (library::definition(root, name)?, WORKFLOWS.read(root, name)?);
    let flaw = |gate: &Gate| match (gate, gate.command()) {
        (Gate::Subagent(role), _) if !ROLES.names(root).contains(&role.0) => Some(Finding::warn(
            "workflows.role",
            format!("{}: there is no role `{}`.", source.locate(&role.0), role.0),
            format!("Write {}, and run `signalbox init --workflows`.", ROLES.path(&role.0)),
        )),
        (_, Some(line)) => {
            let cause = match library::command(root, &exam.loaded.config, line) {
                Some(line) => {
                    format!("`{}` is not installed", headline(&missing_program(root, &line)?))
                }
                None => "no test command is known".to_owned(),
            };
            let fix =
                "Install it or correct the command. `[workflows] test` names the test command.";
            Some(Finding::warn(
                "workflows.command",
                format!("{}: {cause}.", source.locate(line)),
                fix,
            ))
        }
        _ => None,
    };
    let mut findings: Vec<_> = definition.workflow.gates().filter_map(flaw).collect();
    findings.dedup();
    Ok(findings)
}

/// The program that `line` starts with, if that is plainly named and cannot be found.
fn missing_program(root: &Path, line: &str) -> Option<String> {
    let program = shlex::Shlex::new(line).find(|word| !word.contains('='))?;
    let is_plain = !program.contains(['$', '(', '{', '~', '`', ';', '|', '&', '>', '<'])
        && !is_among(SHELL_WORDS, &program);
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_found = match program.contains('/') {
        true => root.join(&program).is_file(),
        false => std::env::split_paths(&path).any(|folder| folder.join(&program).is_file()),
    };
    (is_plain && !is_found).then_some(program)
}
