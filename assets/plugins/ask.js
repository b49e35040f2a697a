// Passes this client's events to Signalbox. Written by `signalbox init`, which also replaces it.
import { execFile } from "node:child_process";

const [program, ...launcher] = "{launcher}";

/**
 * Resolves to Signalbox's reply, or to no opinion: a failure here would block the tool.
 * @param {string} runtime
 * @param {Record<string, unknown>} payload In the shape of Claude Code's.
 * @returns {Promise<{reason?: string, context?: string}>}
 */
function ask(runtime, payload) {
  return new Promise((resolve) => {
    const env = { ...process.env, SIGNALBOX_CLIENT_PID: String(process.pid) };
    const hook = [...launcher, "--hook", runtime];
    const child = execFile(program, hook, { env, timeout: 90000 }, (_, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((stdout) => {
      const { reason, hookSpecificOutput } = JSON.parse(stdout);
      return { reason, context: hookSpecificOutput?.additionalContext };
    })
    .catch(() => ({}));
}
