package agent

import (
	"cmp"
	"slices"
	"strings"
	"testing"
)

// acpAgent starts a shell script that plays an ACP agent, up to its answer to
// initialize. `reply TEXT MEMBER` reads a request that must hold TEXT.
const acpAgent = `
reply() { read -r m; case $m in *"$1"*) ;; *) echo "unexpected: $m" >&2; exit 9; esac
	id=$(printf %s "$m" | sed 's/.*"id":\([0-9]*\).*/\1/'); eval "$3"; printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$2"; }
update() { printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{%s}}}\n' "$1"; }
chunk() { update '"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }
ask() { echo '{"jsonrpc":"2.0","id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c","kind":"execute","title":"rm x"},"options":[{"optionId":"yes","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]}}'
	read -r m; case $m in *'"yes"'*) chunk allowed;; *'"no"'*) chunk refused; esac; }
end='"result":{"stopReason":"end_turn","usage":{"inputTokens":30,"cachedReadTokens":10,"outputTokens":4,"totalTokens":34}}'
reply initialize '"result":{'"$OFFER"'}'
`

const acpSession = `reply session/new '"result":{"sessionId":"s"}';`

func TestACPConversation(t *testing.T) {
	t.Parallel()
	resume := Request{Prompt: "WHOLE", Session: "s", FollowUp: "AGAIN"}
	for name, tt := range map[string]struct {
		script, model string
		offer         string // its answer to initialize
		request       Request
		want          Result
	}{
		"permits": {script: acpSession + `reply prompt "$end" ask`, want: Result{End: Finished, Text: "allowed"}},
		"read-only": {
			script: acpSession + `reply prompt "$end" ask`, request: Request{ReadOnly: true},
			want: Result{End: Finished, Text: "refused", Denied: []string{"rm x"}},
		},
		"resumes past a long history": {
			script:  `reply session/load '"result":{}' 'for i in $(seq 3000); do chunk old; done'; reply AGAIN "$end" 'chunk ne; chunk w'`,
			request: resume, want: Result{End: Finished, Text: "new"},
		},
		"cannot resume": {
			script: `test -e tried || { touch tried; reply session/load '"error":{"code":-32601,"message":"Method not found"}'; exit; };` +
				acpSession + `reply WHOLE "$end" 'chunk fresh'`,
			request: resume, want: Result{End: Finished, Text: "fresh"},
		},
		"is not asked to load a session if it cannot": {
			offer: `"protocolVersion":1`, script: `read -r m || exit; echo "$m" >>asked; ! grep -q session/load asked || exit 9
				printf '%s\n' "$m" | { ` + acpSession + ` }; reply WHOLE "$end" 'chunk fresh'`,
			request: resume, want: Result{End: Finished, Text: "fresh"},
		},
		"speaks another version": {offer: `"protocolVersion":2`, script: acpSession, want: Result{End: Unavailable, Detail: "no version 1 of ACP, only 2"}},
		"chooses a model": {
			script: `reply session/new '"result":{"sessionId":"s","configOptions":[{"type":"select","id":"m","name":"","category":"model","currentValue":"a","options":[]}]}'
				reply '"value":"big"' '"result":{}'; reply prompt "$end"`,
			model: "big", want: Result{End: Finished},
		},
		"has no choice of model": {script: acpSession + "cat", model: "big", want: Result{End: Unavailable, Detail: "no choice for --model"}},
		"has no login": {
			script: `reply session/new '"error":{"code":-32000,"message":"Authentication required"}'`,
			want:   Result{End: Unavailable, Detail: "Authentication required"},
		},
		"is limited": {script: acpSession + `reply prompt '"error":{"code":429,"message":"Wait."}'`, want: Result{End: Limited, Detail: "Wait."}},
		"dies":       {script: acpSession + `read -r m; chunk half; exit 3`, want: Result{End: Crashed, Text: "half", Detail: "status 3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tt.request.Env = []string{"AGENT=" + acpAgent + tt.script, "OFFER=" + cmp.Or(tt.offer, `"protocolVersion":1,"agentCapabilities":{"loadSession":true}`)}
			got := runSpec(t.Context(), t, Spec{Name: `acp:eval "$AGENT"`, Model: tt.model}, tt.request)
			if want := tt.want; got.End != want.End || got.Text != want.Text || !strings.Contains(got.Detail, want.Detail) || !slices.Equal(got.Denied, want.Denied) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if got.End == Finished {
				checkUsage(t, got.Usage, Usage{Input: 20, Cached: 10, Output: 4})
			}
		})
	}
}
