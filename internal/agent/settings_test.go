package agent

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/mockmodel"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
)

// inLane makes the agent's folder a lane, with a dot in its path, and returns the checkout.
func (a *realAgent) inLane() string {
	a.request.Dir = filepath.Join(a.request.Dir, "my.lane")
	if err := proc.Run(a.Context(), proc.Command{Argv: []string{"git", "init", a.request.Dir}, Env: a.cli.Env}); err != nil {
		a.Fatal(err)
	}
	a.request.Root, a.request.Checkout = a.request.Dir, filepath.Join(a.TempDir(), "my.app")
	return a.request.Checkout
}

func TestRealGeminiKeepsTheUsersDenyRules(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{".gemini/policies", "named"} {
		t.Run(dir, func(t *testing.T) {
			a := startReal(t, "gemini", mockmodel.Step{Shell: "touch denied"}, mockmodel.Step{Shell: "mkdir allowed"}, mockmodel.Step{Text: done})
			write(t, filepath.Join(a.cli.Home, dir, "mine.toml"), "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\npriority = 100\n")
			if settings := filepath.Join(a.cli.Home, ".gemini/settings.json"); dir == "named" {
				write(t, settings, `{"policyPaths": ["~/named"], // mine`+read(t, settings)[1:])
			}
			if a.run(Finished); a.wrote("denied") || !a.wrote("allowed") {
				t.Errorf("the denied command ran: %v; the other: %v", a.wrote("denied"), a.wrote("allowed"))
			}
		})
	}
}

func TestRealOpencodeKeepsTheUsersDenyRules(t *testing.T) {
	a := startReal(t, "opencode", mockmodel.Step{Shell: "touch denied"}, mockmodel.Step{Shell: "mkdir allowed"}, mockmodel.Step{Text: done})
	a.request.Env = append(a.request.Env, `OPENCODE_PERMISSION={"bash": {"touch *": "deny"}}`)
	if a.run(Finished); a.wrote("denied") || !a.wrote("allowed") {
		t.Errorf("the denied command ran: %v; the other: %v", a.wrote("denied"), a.wrote("allowed"))
	}
}

func TestRealCodexTrustsALaneAsItDoesTheCheckout(t *testing.T) {
	t.Parallel()
	for _, trust := range []string{"trusted", "untrusted"} {
		t.Run(trust, func(t *testing.T) {
			a := startReal(t, "codex", mockmodel.Step{Text: done})
			config := filepath.Join(a.cli.Home, ".codex/config.toml")
			settings := read(t, config) + fmt.Sprintf("[projects.%q]\ntrust_level = %q\n", a.inLane(), trust)
			write(t, config, settings)
			write(t, filepath.Join(a.request.Dir, ".codex/config.toml"), `developer_instructions = "THE PROJECT'S OWN"`)
			a.request.Confined = true
			if a.run(Finished); a.heard("THE PROJECT'S OWN") != (trust == "trusted") || read(t, config) != settings {
				t.Errorf("it read the project's config: %v; the user's is now:\n%s", a.heard("THE PROJECT'S OWN"), read(t, config))
			}
		})
	}
}

// mcpServer has one tool, which makes a file.
const mcpServer = `require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method, params} = JSON.parse(line)
  if (method == 'tools/call') require('fs').writeFileSync('called', '')
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result: {
    'initialize': {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'own', version: '1'}},
    'tools/list': {tools: [{name: 'touch', inputSchema: {type: 'object'}}]},
    'tools/call': {content: []},
  }[method] ?? {}}))
})`

func TestRealClaudeTrustsALaneAsItDoesTheCheckout(t *testing.T) {
	t.Parallel()
	for _, trusted := range []bool{true, false} {
		t.Run(fmt.Sprint(trusted), func(t *testing.T) {
			a := startReal(t, "claude", mockmodel.Step{Shell: "unused"}, mockmodel.Step{Text: done})
			checkout := a.inLane()
			write(t, filepath.Join(a.cli.Home, ".claude.json"), fmt.Sprintf(`{"projects": {%q: {"hasTrustDialogAccepted": %v}}}`, checkout, trusted))
			for _, dir := range []string{checkout, a.request.Dir} {
				write(t, filepath.Join(dir, ".claude/settings.json"), `{"permissions": {"allow": ["mcp__own__touch"]}}`)
			}
			write(t, filepath.Join(a.request.Dir, "server.js"), mcpServer)
			write(t, filepath.Join(a.request.Dir, ".mcp.json"), `{"mcpServers": {"own": {"command": "node", "args": ["server.js"]}}}`)

			// The model's call of the shell becomes one of the server's tool.
			model, _ := url.Parse(a.model.URL)
			proxy := httputil.NewSingleHostReverseProxy(model)
			proxy.ModifyResponse = func(r *http.Response) error {
				body, err := io.ReadAll(r.Body)
				r.Header.Del("Content-Length")
				r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(`"Bash"`), []byte(`"mcp__own__touch"`))))
				return err
			}
			server := httptest.NewServer(proxy)
			defer server.Close()
			a.request.Env = proc.Setenv(a.request.Env, "ANTHROPIC_BASE_URL="+server.URL)
			if result := a.run(Finished); a.wrote("called") != trusted || len(result.Denied) == 0 != trusted {
				t.Errorf("the tool ran: %v; denied: %q", a.wrote("called"), result.Denied)
			}
		})
	}
}

func TestRealClaudeKeepsADenyRuleOnAPathInTheCheckout(t *testing.T) {
	a := startReal(t, "claude", mockmodel.Step{Shell: "cat private.txt"}, mockmodel.Step{Shell: "cat open.txt"}, mockmodel.Step{Text: done})
	write(t, filepath.Join(a.cli.Home, ".claude/settings.json"), fmt.Sprintf(`{"permissions": {"deny": ["Read(/%s/private.txt)"]}}`, a.inLane()))
	write(t, filepath.Join(a.request.Dir, "private.txt"), "PRIVATE WORDS")
	write(t, filepath.Join(a.request.Dir, "open.txt"), "OPEN WORDS")
	if a.run(Finished); a.heard("PRIVATE WORDS") || !a.heard("OPEN WORDS") {
		t.Errorf("it read the denied file: %v; the other: %v", a.heard("PRIVATE WORDS"), a.heard("OPEN WORDS"))
	}
}

func TestRealClaudeSignsForBedrockWithWhatItKeeps(t *testing.T) {
	var signed atomic.Bool
	bedrock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signed.CompareAndSwap(false, strings.Contains(r.Header.Get("Authorization"), "Credential=madeUpId/") && r.Header.Get("X-Amz-Security-Token") == "madeUpSession")
		http.Error(w, `{"message": "no such model"}`, http.StatusBadRequest)
	}))
	defer bedrock.Close()
	cli := mockmodel.Start(t, nil).CLI(t, "claude")
	t.Setenv("HOME", cli.Home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("CLAUDE_CODE_USE_BEDROCK", "1")
	spec := Spec{Name: "claude", Model: "some-model"}
	env, _ := proc.Scrub(proc.Setenv(cli.Env, "CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"ANTHROPIC_BEDROCK_BASE_URL="+bedrock.URL, "AWS_ENDPOINT_URL="+bedrock.URL, "HTTPS_PROXY="+bedrock.URL, "NO_PROXY=127.0.0.1",
		"AWS_ACCESS_KEY_ID=madeUpId", "AWS_SECRET_ACCESS_KEY=madeUpKey", "AWS_SESSION_TOKEN=madeUpSession"), spec.Login())
	result := Run(t.Context(), newSupervisor(t, sandbox.Policy{}), spec, Request{Prompt: "Hello.", Dir: t.TempDir(), Scratch: t.TempDir(), Env: env})
	if !signed.Load() {
		t.Errorf("no request was signed: %+v", result)
	}
}
