// Pi has no stop hook, so this extension is one: it tells `ralph hook stop` what
// Claude Code would, and gives Pi the step that comes back.
import { execFile } from "node:child_process";

export default function (pi) {
  let said = "";

  pi.on("agent_end", (event) => {
    const last = event.messages.findLast((message) => message.role === "assistant");
    said = (last?.content ?? []).filter((part) => part.type === "text").map((part) => part.text).join("\n");
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "completed") return;
    const output = await new Promise((resolve) => {
      const hook = execFile("ralph", ["hook", "stop"], { cwd: ctx.cwd }, (_, stdout) => resolve(stdout));
      hook.stdin.on("error", () => {}); // with no ralph on PATH, Pi just stops
      hook.stdin.end(JSON.stringify({
        hook_event_name: "Stop",
        session_id: ctx.sessionManager.getSessionId(),
        transcript_path: ctx.sessionManager.getSessionFile(),
        cwd: ctx.cwd,
        last_assistant_message: said,
      }));
    });
    const { reason, systemMessage } = JSON.parse(output || "{}");
    if (systemMessage) ctx.ui.notify(systemMessage, "info");
    if (!reason) return;
    const step = { type: "custom_message", customType: "ralph", content: reason, display: true };
    return { entries: [...event.entries, step], continue: true };
  });
}
