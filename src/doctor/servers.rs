//! MCP servers: ours, as each runtime has it, and those that the project requires.

use color_eyre::Result;
use strum::VariantArray;

use super::exam::Exam;
use super::mcp::{self, WantsLogin};
use super::trial;
use crate::model::health::Finding;
use crate::model::text::{count, headline};
use crate::model::time::{Time, brief};
use crate::os::program::Program;
use crate::runtimes::Profile;
use crate::runtimes::wiring::SERVER_NAME;
use crate::setup::{InstallLevel, read_settings};
use crate::store::Store;

/// Whether a runtime is told of our server, and whether it has ever connected.
pub fn wiring(exam: &Exam<'_>, profile: &Profile) -> Option<Finding> {
    let runtime = profile.runtime;
    let mcp = profile.wiring.mcp.as_ref()?;
    let check = format!("{runtime}.mcp");
    let mut files = InstallLevel::VARIANTS
        .iter()
        .filter_map(|scope| scope.locate(profile, scope.root(exam.site), mcp.file));
    let listed = files.find(|file| {
        let settings = read_settings(file);
        mcp.table.iter().fold(&settings, |table, key| &table[key])[SERVER_NAME].is_object()
    });
    let seen = exam.store.as_ref().ok().and_then(|store| store.last_mcp_client(runtime).ok()?);
    let reach = if mcp.file.project.is_some() { "" } else { " --user" };
    Some(match (seen, listed) {
        (_, None) => Finding::warn(
            &check,
            format!("{} is not told of Signalbox's MCP server.", profile.title),
            format!("Run `signalbox init --runtime {runtime} --only mcp{reach}`."),
        ),
        (Some(at), _) => {
            Finding::ok(&check, format!("Seen connecting {} ago.", brief(Time::now().since(at))))
        }
        (None, Some(file)) => Finding::ok(
            &check,
            format!("Listed in {}, and not yet seen connecting.", exam.site.name_of(&file)),
        ),
    })
}

pub fn own(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    let (_folder, repo) = trial::throwaway_repository()?;
    let tools = mcp::count_tools_of_program(|| {
        let server = Program::new(exam.site.binary, exam.loaded.config.doctor.timeout);
        trial::as_from_desktop(server.args(["mcp"]), &repo)
    });
    Ok(vec![finding("mcp.server", SERVER_NAME, tools, "Install Signalbox again.")])
}

pub fn required(exam: &Exam<'_>) -> Result<Vec<Finding>> {
    const CHECK: &str = "mcp.required";
    let limit = exam.loaded.config.doctor.timeout;
    let mut findings = Vec::new();
    for (name, line) in &exam.loaded.config.doctor.mcp_servers {
        findings.push(if !Store::open(exam.site.repo)?.is_trusted(line)? {
            let message = format!("The MCP server {name} was not tried, since it is not trusted.");
            Finding::warn(CHECK, message, "Read and allow it with `signalbox trust`.")
        } else if mcp::is_url(line) {
            let fix = "Start the server, or correct its URL in `[doctor] mcp_servers`.";
            finding(CHECK, name, mcp::count_tools_at(line, limit), fix)
        } else {
            let server = || Program::shell(line, limit).dir(&exam.site.repo.main);
            let fix = format!("Run `{}` to see why.", headline(line));
            finding(CHECK, name, mcp::count_tools_of_program(server), &fix)
        });
    }
    Ok(findings)
}

fn finding(check: &str, name: &str, tools: Result<usize>, fix: &str) -> Finding {
    match tools {
        Ok(tools) => {
            Finding::ok(check, format!("The MCP server {name} offers {}.", count(tools, "tool")))
        }
        Err(error) if error.is::<WantsLogin>() => Finding::warn(
            check,
            format!("The MCP server {name} is there, and wants a login: {error}."),
            "Sign in to it from your client. The doctor sends no credentials.",
        ),
        Err(error) => {
            Finding::fail(check, format!("The MCP server {name} does not work: {error:#}."), fix)
        }
    }
}
