// Passes OpenClaw's events to Signalbox. Written by `signalbox init`.
import { execFile } from "node:child_process";

const [program, ...launcher] = "{launcher}";

/** Only some events name the workspace, so it is remembered for the rest. */
const workspaces = new Map();

/**
 * Resolves to Signalbox's reply, or to no opinion: a failure here would block the tool.
 * @param {string} name
 * @param {Record<string, any>} event
 * @param {Record<string, any>} context
 * @returns {Promise<{decision?: string, reason?: string, context?: string}>}
 */
function ask(name, event, context) {
  const session = context?.sessionId ?? event.sessionId ?? context?.sessionKey;
  if (context?.workspaceDir) workspaces.set(session, context.workspaceDir);
  const payload = {
    hook_event_name: name,
    session_id: session,
    cwd: workspaces.get(session) ?? process.cwd(),
    tool_name: event.toolName,
    tool_input: event.params,
    tool_use_id: event.toolCallId,
    prompt: event.prompt,
    error: event.error,
    carries_text: event.carriesText,
  };
  if (name === "session_end") workspaces.delete(session);
  return new Promise((resolve) => {
    const env = { ...process.env, SIGNALBOX_OPENCLAW_PID: String(process.pid) };
    const options = { env, timeout: 12000 };
    const hook = [...launcher, "--hook", "openclaw"];
    const child = execFile(program, hook, options, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/** @type {Record<string, (reply: Awaited<ReturnType<typeof ask>>) => unknown>} */
const answers = {
  session_start: () => undefined,
  before_prompt_build: ({ context }) => (context ? { prependContext: context } : undefined),
  before_tool_call: ({ reason }) => (reason ? { block: true, blockReason: reason } : undefined),
  after_tool_call: () => undefined,
  before_agent_finalize: ({ reason }) => (reason ? { action: "revise", reason } : undefined),
  after_compaction: () => undefined,
  agent_end: () => undefined,
  session_end: () => undefined,
};

/**
 * Adds waiting mail to a tool's result. `after_tool_call` can only watch.
 * @param {Record<string, any>} event
 * @param {Record<string, any>} context
 */
async function withMail({ toolName, toolCallId, args, isError, result }, context) {
  const error = isError ? "failed" : undefined;
  const call = { toolName, toolCallId, params: args, error, carriesText: true };
  const { context: text } = await ask("after_tool_call", call, context);
  if (!text) return undefined;
  return { result: { ...result, content: [...result.content, { type: "text", text }] } };
}

export default {
  id: "signalbox",
  name: "Signalbox",
  /**
   * @typedef {(event: any, context: any) => unknown} Handler
   * @param {{
   *   on: (name: string, handler: Handler) => void,
   *   registerAgentToolResultMiddleware?: (handler: Handler, options: object) => void,
   * }} api
   */
  register(api) {
    for (const [name, answer] of Object.entries(answers)) {
      api.on(name, async (event, context) => answer(await ask(name, event, context)));
    }
    api.registerAgentToolResultMiddleware?.(withMail, { runtimes: ["openclaw"] });
    api.on("resolve_exec_env", (_event, context) =>
      context?.sessionId ? { SIGNALBOX_OPENCLAW_SESSION: context.sessionId } : undefined,
    );
  },
};
