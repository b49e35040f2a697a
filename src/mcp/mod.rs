//! The MCP server, on stdio. One process may serve several chats, so each call finds its own caller.

mod answer;
mod arguments;
mod commit;
mod continuity;
mod impacts;
mod intent;
mod stdio;
pub mod tool;
pub mod tools;
mod wire;

use color_eyre::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use self::answer::{answer, project};
use self::stdio::StdioTransport;
use self::tool::McpTool;
use self::tools::TOOLS;
use crate::core::sessions::caller::{self, McpCall};
use crate::model::hook::Call;
use crate::model::session::Runtime;
use crate::{runtimes, service};

/// How many calls run at once. The rest wait their turn, since more would only queue for the store.
const WORKERS: usize = 4;

pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .max_blocking_threads(WORKERS)
        .build()?;
    let connection = format!("mcp-{}", uuid::Uuid::new_v4());
    let (transport, writer) = StdioTransport::open();
    let served = runtime.block_on(McpServer { connection: connection.clone() }.run(transport));
    // Ends whatever still holds the transport, which the writer waits for.
    drop(runtime);
    let written = writer.finish();
    project().map_or(Ok(()), |project| service::caller::hang_up(&project, &connection))?;
    served.and(written)
}

struct McpServer {
    connection: String,
}

impl McpServer {
    async fn run(self, transport: StdioTransport) -> Result<()> {
        match self.serve(transport).await {
            // A client may ask what we support and leave.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            service => Ok(service?.waiting().await.map(drop)?),
        }
    }
}

impl ServerHandler for McpServer {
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
            project().map(|project| project.store.write(|tx| tx.note_mcp_client(runtime))).ok();
        }
        let define =
            |tool: &McpTool| rmcp::model::Tool::new(tool.name, tool.description, tool.schema());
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
        let runtime = client(&context);
        let connection = self.connection.clone();
        let answering = tokio::task::spawn_blocking(move || {
            let input = Call::mcp_input(tool.name, &arguments);
            answer(
                tool,
                &McpCall { runtime, connection: &connection, origin, tool: tool.name, input },
                arguments,
            )
        });
        let content = |text: String| vec![ContentBlock::text(text)];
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

fn client(context: &RequestContext<RoleServer>) -> Option<Runtime> {
    caller::mcp_client(&context.client_info()?.name)
}
