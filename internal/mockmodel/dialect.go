package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A dialect is one vendor's streaming protocol.
type dialect struct {
	answer func(http.ResponseWriter, answer)
	fail   func(http.ResponseWriter, Fault)
}

func dialectOf(path string) (dialect, bool) {
	for suffix, d := range map[string]dialect{
		"/messages":              {answerAnthropic, failAnthropic},
		"/responses":             {answerResponses, failResponses},
		"/chat/completions":      {answerChat, failOpenAI},
		":streamGenerateContent": {answerGemini, failGemini},
	} {
		if strings.HasSuffix(path, suffix) {
			return d, true
		}
	}
	return dialect{}, false
}

// An answer is a Step prepared for sending.
type answer struct {
	Request
	id     string
	deltas []string // the text, cut so that a closing promise tag spans two
	shell  string
}

func newAnswer(r Request, step Step) answer {
	a := answer{Request: r, id: fmt.Sprintf("mock%04d", r.Index), shell: step.Shell}
	if text := []rune(step.Text); len(text) > 0 {
		cut := max(0, len(text)-len("XT</promise>"))
		a.deltas = []string{string(text[:cut]), string(text[cut:])}
	}
	return a
}

// tool returns the first of names that is on offer, else the last.
func (a answer) tool(names ...string) string {
	for _, name := range names {
		if slices.Contains(a.Tools, name) {
			return name
		}
	}
	return names[len(names)-1]
}

func (a answer) arguments() string {
	return format(`{"command":%s,"description":"scripted step"}`, a.shell)
}

// format fills a JSON template with values, each encoded as JSON.
func format(template string, values ...any) string {
	encoded := make([]any, len(values))
	for i, value := range values {
		encoded[i], _ = json.Marshal(value) // strings, numbers and raw JSON
	}
	return fmt.Sprintf(template, encoded...)
}

// send writes one server-sent event. A name becomes its type too.
func send(w http.ResponseWriter, name, members string, values ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		_, _ = fmt.Fprintf(w, "event: %s\n", name)
		members = strings.TrimSuffix(`"type":"`+name+`",`+members, ",")
	}
	_, _ = fmt.Fprintf(w, "data: {%s}\n\n", format(members, values...))
}

func answerAnthropic(w http.ResponseWriter, a answer) {
	send(w, "message_start", `"message":{"id":%s,"type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%s,"cache_read_input_tokens":%s,"cache_creation_input_tokens":0,"output_tokens":1}}`,
		"msg_"+a.id, a.Model, InputTokens, CachedTokens)
	block, stop := 0, "end_turn"
	if a.deltas != nil {
		send(w, "content_block_start", `"index":0,"content_block":{"type":"text","text":""}`)
		for _, delta := range a.deltas {
			send(w, "content_block_delta", `"index":0,"delta":{"type":"text_delta","text":%s}`, delta)
		}
		send(w, "content_block_stop", `"index":0`)
		block++
	}
	if a.shell != "" {
		send(w, "content_block_start", `"index":%s,"content_block":{"type":"tool_use","id":%s,"name":%s,"input":{}}`,
			block, "toolu_"+a.id, a.tool("Bash", "bash"))
		send(w, "content_block_delta", `"index":%s,"delta":{"type":"input_json_delta","partial_json":%s}`, block, a.arguments())
		send(w, "content_block_stop", `"index":%s`, block)
		stop = "tool_use"
	}
	send(w, "message_delta", `"delta":{"stop_reason":%s},"usage":{"output_tokens":%s}`, stop, OutputTokens)
	send(w, "message_stop", "")
}

func answerResponses(w http.ResponseWriter, a answer) {
	const done = "response.output_item.done"
	send(w, "response.created", `"response":{"id":%s}`, "resp_"+a.id)
	if a.deltas != nil {
		send(w, done, `"item":{"type":"message","id":%s,"role":"assistant","content":[{"type":"output_text","text":%s}]}`,
			"msg_"+a.id, strings.Join(a.deltas, ""))
	}
	switch arguments := format(`{"cmd":%s}`, a.shell); {
	case a.shell == "":
	case a.tool("exec", "exec_command") == "exec": // it takes JavaScript
		send(w, done, `"item":{"type":"custom_tool_call","call_id":%s,"name":"exec","input":%s}`,
			"call_"+a.id, "text(await tools.exec_command("+arguments+"))")
	default:
		send(w, done, `"item":{"type":"function_call","call_id":%s,"name":"exec_command","arguments":%s}`, "call_"+a.id, arguments)
	}
	send(w, "response.completed", `"response":{"id":%s,"usage":{"input_tokens":%s,"input_tokens_details":{"cached_tokens":%s},`+
		`"output_tokens":%s,"total_tokens":%s}}`,
		"resp_"+a.id, InputTokens+CachedTokens, CachedTokens, OutputTokens, InputTokens+CachedTokens+OutputTokens)
}

func answerChat(w http.ResponseWriter, a answer) {
	chunk := func(members string, values ...any) {
		send(w, "", `"id":%s,"object":"chat.completion.chunk","created":1,"model":%s,`+members, append([]any{a.id, a.Model}, values...)...)
	}
	for _, delta := range a.deltas {
		chunk(`"choices":[{"index":0,"delta":{"role":"assistant","content":%s}}]`, delta)
	}
	stop := "stop"
	if a.shell != "" {
		chunk(`"choices":[{"index":0,"delta":{"role":"assistant","tool_calls":[`+
			`{"index":0,"id":%s,"type":"function","function":{"name":"bash","arguments":%s}}]}}]`, "call_"+a.id, a.arguments())
		stop = "tool_calls"
	}
	chunk(`"choices":[{"index":0,"delta":{},"finish_reason":%s}],`+
		`"usage":{"prompt_tokens":%s,"prompt_tokens_details":{"cached_tokens":%s},"completion_tokens":%s,"total_tokens":%s}`,
		stop, InputTokens+CachedTokens, CachedTokens, OutputTokens, InputTokens+CachedTokens+OutputTokens)
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

func answerGemini(w http.ResponseWriter, a answer) {
	for _, delta := range a.deltas {
		send(w, "", `"candidates":[{"content":{"role":"model","parts":[{"text":%s}]}}]`, delta)
	}
	part := `{"text":""}`
	if a.shell != "" {
		part = `{"functionCall":{"name":"run_shell_command","args":` + a.arguments() + `}}`
	}
	send(w, "", `"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%s,"cachedContentTokenCount":%s,"candidatesTokenCount":%s,"totalTokenCount":%s}`,
		json.RawMessage(part), InputTokens+CachedTokens, CachedTokens, OutputTokens, InputTokens+CachedTokens+OutputTokens)
}
