/** One of OpenCode's sessions: a chat, or a subagent of one. */
class Conversation {
  /** Its calls that have begun and not ended, by id. */
  calls = new Map();
  /** The event that will end its turn, while it has one. */
  ending;
  /** What it said last in this turn. */
  reply;
  /** Its latest prompt, whose agent and model a continuation has to keep. */
  message;
  /** OpenCode does not wait for its `event` hook, so this keeps events in order. */
  queue = Promise.resolve({});

  /**
   * @param {string} id
   * @param {string} directory
   * @param {Conversation | undefined} parent
   */
  constructor(id, directory, parent) {
    this.id = id;
    this.directory = directory;
    this.chat = parent?.chat ?? id;
    this.isSubagent = parent !== undefined;
  }

  /**
   * @param {string} name
   * @param {Record<string, unknown>} fields
   */
  tell(name, fields = {}) {
    const payload = {
      hook_event_name: name,
      session_id: this.chat,
      agent_id: this.isSubagent ? this.id : undefined,
      agent_type: this.isSubagent ? this.message?.agent : undefined,
      cwd: this.directory,
      model: this.message?.model?.modelID,
      ...fields,
    };
    this.queue = this.queue.then(() => ask("opencode", payload));
    return this.queue;
  }

  /**
   * @param {string} name
   * @param {string} id
   * @param {Record<string, unknown>} fields
   */
  async endCall(name, id, fields = {}) {
    const call = this.calls.get(id);
    this.calls.delete(id);
    return call ? this.tell(name, { ...call, ...fields }) : {};
  }
}

/** @param {{client: any, directory: string}} input */
export const Signalbox = async ({ client, directory }) => {
  /** @type {Map<string, Promise<Conversation>>} */
  const conversations = new Map();

  /** @param {string} id */
  function conversation(id) {
    if (!conversations.has(id)) conversations.set(id, meet(id));
    return conversations.get(id);
  }

  /** @param {string} id */
  async function meet(id) {
    const { data } = await client.session.get({ path: { id } }).catch(() => ({}));
    const parent = data?.parentID ? await conversation(data.parentID) : undefined;
    const met = new Conversation(id, directory, parent);
    if (!parent) met.tell("SessionStart", { carries_text: false });
    return met;
  }

  /** @param {Conversation} it */
  async function endTurn(it) {
    const { ending, reply, message } = it;
    if (!ending) return;
    it.ending = it.reply = undefined;
    const name = it.isSubagent ? "SubagentStop" : ending.name;
    const { reason } = await it.tell(name, { last_assistant_message: reply, error: ending.error });
    if (!reason || !conversations.has(it.id)) return;
    const parts = [{ type: "text", text: reason }];
    const body = { agent: message?.agent, model: message?.model, variant: message?.variant, parts };
    await client.session.promptAsync({ path: { id: it.id }, body }).catch(() => {});
  }

  /** @type {Record<string, (it: Conversation, properties: any) => unknown>} */
  const events = {
    // A tool that fails has no `tool.execute.after`.
    "message.part.updated": (it, { part }) =>
      part.state?.status === "error" &&
      it.endCall("PostToolUseFailure", part.callID, { carries_text: false }),
    "permission.asked": (it, { tool, permission }) =>
      it.tell("PermissionRequest", it.calls.get(tool?.callID) ?? { tool_name: permission }),
    "session.compacted": (it) => it.tell("SessionStart", { source: "compact", carries_text: false }),
    "session.error": (it, { error }) => {
      const name = error?.name === "MessageAbortedError" ? "Interrupt" : "StopFailure";
      it.ending &&= { name, error: error?.data?.message ?? error?.name };
    },
    "session.idle": endTurn,
  };

  return {
    config: async (config) => {
      const server = { type: "local", command: [program, ...launcher, "mcp"] };
      config.mcp = { signalbox: server, ...config.mcp };
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const it = await conversation(sessionID);
      const isRunning = it.calls.size > 0;
      it.message = message;
      it.ending = { name: "Stop" };
      if (it.isSubagent) return void (await it.tell("SubagentStart"));
      // A prompt that is queued behind a running tool must not be taken for that tool's end.
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !isRunning);
      const prompt = typed.map(({ text }) => text).join("\n");
      const { context: text } = await it.tell("UserPromptSubmit", { prompt });
      if (!text) return;
      const id = `${parts.at(-1)?.id ?? "prt_"}signalbox`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const it = await conversation(sessionID);
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args };
      const { reason } = await it.tell("PreToolUse", call);
      if (reason) throw new Error(reason);
      it.calls.set(callID, call);
    },

    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const it = await conversation(sessionID);
      const { context: text } = await it.endCall("PostToolUse", callID, { carries_text: !!result });
      if (!text) return;
      // An MCP tool's result has blocks where the others have one text.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text });
      else result.output += `\n\n${text}`;
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.SIGNALBOX_OPENCODE_SESSION = sessionID;
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      (await conversation(sessionID)).reply = text;
    },

    event: async ({ event: { type, properties } }) => {
      const known = conversations.get(properties?.sessionID);
      if (known && Object.hasOwn(events, type)) await events[type](await known, properties);
    },

    dispose: async () => {
      const all = await Promise.all(conversations.values());
      conversations.clear();
      await Promise.all(all.map((it) => (it.isSubagent ? it.queue : it.tell("SessionEnd"))));
    },
  };
};
