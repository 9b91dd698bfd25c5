package agent

import (
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"ralph/internal/proc"
)

func codex() adapter {
	return adapter{
		name: "codex", program: "codex", install: "npm install -g @openai/codex", minimum: "0.177",
		login:  []string{"OPENAI_*", "AZURE_OPENAI_*", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_HOME"},
		clouds: codexClouds, launch: launchCodex, decode: decodeCodex,
	}
}

func launchCodex(s Spec, r Request) launch {
	l := launch{stdin: r.Prompt, argv: []string{
		"codex", "exec", "--json", "--skip-git-repo-check",
		"-c", "approval_policy=never",
		"-c", "agents.enabled=false",
		"-c", "tools.experimental_request_user_input.enabled=false",
		"-c", "features.unbounded_connection_retries=false",
		"-c", "allow_login_shell=false", // a profile may reset PATH, and lose ralph
	}}
	switch {
	case r.Confined: // its sandbox cannot start inside ours, and then no command runs
		l.option("-s", "danger-full-access")
	case r.ReadOnly:
		l.option("-s", "read-only")
	default:
		l.argv = append(l.argv, "-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true")
		l.option("--add-dir", r.Scratch)
		for _, dir := range buildCaches(r.Env) {
			l.option("--add-dir", dir)
		}
	}
	l.option("-c", codexLaneTrust(r))
	l.option("-C", r.Dir)
	l.option("-m", s.Model)
	if s.Effort != "" {
		l.option("-c", "model_reasoning_effort="+s.Effort)
	}
	l.option("resume", r.Session)
	l.argv = append(l.argv, "-")
	return l
}

// buildCaches lists the folders under HOME that ordinary builds write to.
func buildCaches(env []string) (dirs []string) {
	home := proc.Getenv(env, "HOME")
	for _, name := range []string{
		".cache", "Library/Caches", "go", ".npm", ".yarn", ".bun", ".local/share/pnpm", ".local/share/uv",
		"Library/pnpm", ".cargo", ".gradle", ".m2",
	} {
		dir := filepath.Join(home, name)
		if _, err := os.Stat(dir); err == nil && home != "" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func decodeCodex(t *turn, e gjson.Result) {
	switch item := e.Get("item"); e.Get("type").Str {
	case "thread.started":
		t.begin(e.Get("thread_id").Str)
	case "item.started":
		switch item.Get("type").Str {
		case "command_execution":
			t.call("shell", item.Get("command").Str)
		case "mcp_tool_call":
			t.call(item.Get("tool").Str, subject(item.Get("arguments")))
		}
	case "item.completed":
		switch item.Get("type").Str {
		case "agent_message":
			t.say(item.Get("text").Str)
		case "command_execution":
			t.log(item.Get("aggregated_output").Str)
		case "file_change":
			t.call("edit", item.Get("changes.0.path").Str)
		case "error": // a warning
			t.log("! " + item.Get("message").Str)
		}
	case "error": // it retries, or turn.failed follows
		t.log("! " + e.Get("message").Str)
	case "turn.completed":
		u, spent := e.Get("usage"), t.request.Spent
		cached := u.Get("cached_input_tokens").Int()
		t.usage = Usage{
			Input:  since(u.Get("input_tokens").Int()-cached, spent.Input),
			Cached: since(cached, spent.Cached),
			Output: since(u.Get("output_tokens").Int(), spent.Output),
		}
		t.finish()
	case "turn.failed":
		t.fail(failure{message: e.Get("error.message").Str})
		t.expectExit()
	}
}
