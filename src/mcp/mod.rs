//! The MCP server, on stdio. One process may serve several chats, so each call finds its own caller.

mod arguments;
mod continuity;
mod impacts;
mod intent;
pub mod tools;

use color_eyre::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use self::tools::{TOOLS, Tool};
use crate::model::hook::Call;
use crate::model::session::Runtime;
use crate::model::text::printable;
use crate::ops::caller::{self, McpCall};
use crate::ops::{Project, mail};
use crate::runtimes;

pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let connection = format!("mcp-{}", uuid::Uuid::new_v4());
    runtime.block_on(Server { connection: connection.clone() }.run())?;
    project().map_or(Ok(()), |project| caller::hang_up(&project, &connection))
}

struct Server {
    connection: String,
}

impl Server {
    async fn run(self) -> Result<()> {
        match self.serve(rmcp::transport::stdio()).await {
            // A client may ask what we support and leave.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            service => Ok(service?.waiting().await.map(drop)?),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("signalbox", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // The tools are worth listing even where the visit cannot be put on record.
        if let Some(runtime) = client(&context) {
            project().and_then(|project| caller::note_mcp_client(&project, runtime)).ok();
        }
        let define =
            |tool: &Tool| rmcp::model::Tool::new(tool.name, tool.description, tool.schema());
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(define).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let origin = runtimes::mcp_origin(&serde_json::to_value(&context.meta).unwrap_or_default());
        let (runtime, connection) = (client(&context), self.connection.clone());
        let answering = tokio::task::spawn_blocking(move || {
            let input = Call::mcp_input(tool.name, &arguments);
            answer(
                tool,
                &McpCall { runtime, connection: &connection, origin, tool: tool.name, input },
                arguments,
            )
        });
        let content = |text: String| vec![ContentBlock::text(printable(&text))];
        Ok(match answering
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?
        {
            Ok(text) => CallToolResult::success(content(text)),
            Err(text) => CallToolResult::error(content(text)),
        }
        .into())
    }
}

/// Whatever waits for the caller goes with the answer, be that a result or a refusal.
fn answer(tool: &Tool, call: &McpCall<'_>, arguments: Value) -> Result<String, String> {
    let explain = |error: color_eyre::Report| format!("{error:#}");
    let project = project().map_err(explain)?;
    let actor = caller::of_mcp_call(&project, call).map_err(explain)?;
    let outcome = arguments::checked(tool, arguments)
        .and_then(|arguments| (tool.run)(&project, &actor, arguments))
        .map_err(explain);
    // What was done must not read as a failure, and mail that cannot be taken now stays queued.
    let waiting = mail::for_reply(&project, &actor).ok().flatten();
    let waiting = waiting.map(|text| format!("\n\n{text}")).unwrap_or_default();
    outcome.map(|text| text + &waiting).map_err(|text| text + &waiting)
}

/// Opened for each call, so that a change of policy or a salvaged store is seen at once.
fn project() -> Result<Project> {
    let folders = runtimes::folders(&Value::Null);
    let found = folders.iter().find_map(|folder| Project::find(folder).ok());
    found.map_or_else(|| Project::find(&std::env::current_dir()?), Ok)
}

fn client(context: &RequestContext<RoleServer>) -> Option<Runtime> {
    caller::mcp_client(&context.client_info()?.name)
}
