//! The `commit` tool.

use std::path::PathBuf;

use serde::Deserialize;

use super::arguments::{folder, read};
use super::tool::{McpTool, ParameterKind, ToolParameter};
use crate::report;
use crate::service::review;

pub const COMMIT: McpTool = McpTool {
    name: "commit",
    description: "Commit your own uncommitted lines and nobody else's, even from a file that others have changed too. Git's hooks run.",
    required: &[ToolParameter("message", ParameterKind::Text, "The commit message")],
    optional: &[ToolParameter("paths", ParameterKind::Texts, "Only these files or folders")],
    rest: Some("`signalbox commit` prints it all."),
    run: |project, actor, arguments| {
        let CommitCall { message, paths } = read(arguments)?;
        let extent = review::Extent::typed(&project.repo, folder(project, actor), &paths)?;
        let selection = review::to_commit(project, actor, &actor.session, &extent)?;
        Ok(report::review::committed(&review::commit(project, actor, &selection, &message)?))
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CommitCall {
    message: String,
    #[serde(default)]
    paths: Vec<PathBuf>,
}
