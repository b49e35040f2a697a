/**
 * @param {string} name
 * @param {Record<string, any>} ctx
 * @param {Record<string, unknown>} fields
 */
function tell(name, ctx, fields = {}) {
  return ask("pi", {
    hook_event_name: name,
    session_id: ctx.sessionManager.getSessionId(),
    cwd: ctx.cwd,
    model: ctx.model?.id,
    ...fields,
  });
}

/** @param {Record<string, any>} event */
function callIn({ toolName, toolCallId, input }) {
  return { tool_name: toolName, tool_use_id: toolCallId, tool_input: input };
}

/** @param {string} content */
function messageOf(content) {
  return { customType: "signalbox", content, display: true };
}

/** @param {Record<string, any>} pi */
export default function signalbox(pi) {
  /** What the user has typed for the run that is about to start. */
  let typed;
  /** The model's latest message. */
  let latest;

  pi.on("session_start", async ({ reason }, ctx) => {
    // The user's copy of this extension may have done it already, beside the project's.
    if (!pi.getMcpServers?.().some(({ name }) => name === "signalbox")) {
      const server = { command: program, args: [...launcher, "mcp"], exposure: "direct" };
      pi.registerMcpServer?.("signalbox", server);
    }
    if (reason !== "reload") await tell("SessionStart", ctx, { carries_text: false });
  });

  pi.on("input", ({ text, source, streamingBehavior }) => {
    if (!streamingBehavior) typed = source === "extension" ? undefined : text;
  });

  pi.on("before_agent_start", async (_event, ctx) => {
    const prompt = typed;
    typed = latest = undefined;
    const { context } = await tell("UserPromptSubmit", ctx, { prompt });
    return context ? { message: messageOf(context) } : undefined;
  });

  pi.on("tool_call", async (event, ctx) => {
    const { reason } = await tell("PreToolUse", ctx, callIn(event));
    return reason ? { block: true, reason } : undefined;
  });

  pi.on("tool_result", async (event, ctx) => {
    const name = event.isError ? "PostToolUseFailure" : "PostToolUse";
    // The result of a call that a script makes goes to the script, and not to the model.
    const fields = { ...callIn(event), carries_text: !event.parentToolCallId };
    const { context } = await tell(name, ctx, fields);
    if (!context) return undefined;
    const content = [...event.content, { type: "text", text: context }];
    return { content, structuredContent: event.structuredContent };
  });

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") latest = message;
  });

  pi.on("session_compact", async (_event, ctx) => {
    await tell("SessionStart", ctx, { source: "compact", carries_text: false });
  });

  pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    const texts = latest?.content.filter(({ type }) => type === "text") ?? [];
    const { reason } = await tell(outcome === "error" ? "StopFailure" : "Stop", ctx, {
      last_assistant_message: texts.map(({ text }) => text).join("\n"),
      error: latest?.errorMessage,
      context_percent: ctx.getContextUsage()?.percent,
    });
    if (!reason) return undefined;
    return { entries: [...entries, { type: "custom_message", ...messageOf(reason) }], continue: true };
  });

  pi.on("agent_settled", async ({ aborted }, ctx) => {
    if (aborted) await tell("Interrupt", ctx);
  });

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload") await tell("SessionEnd", ctx);
  });
}
