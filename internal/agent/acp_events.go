package agent

import (
	"io"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// decode applies one message of an ACP agent to the turn, and passes requests
// and responses on to the connection. Updates stay away from it, since it gives
// up when they outrun its queue.
func (c *acpClient) decode(t *turn, message gjson.Result) {
	if !message.Get("id").Exists() {
		// Before the turn begins, updates replay the session's history.
		if message.Get("method").Str == acp.ClientMethodSessionUpdate && t.began {
			acpUpdate(t, message.Get("params.update"))
		}
		return
	}
	if e := message.Get("error"); e.IsObject() {
		t.fail(failure{message: e.Get("message").Str, code: e.Get("data").Raw, status: int(e.Get("code").Int())})
	} else if result := message.Get("result"); result.Get("stopReason").Exists() {
		acpResult(t, result)
	}
	t.mu.Unlock() // the connection's handlers take it
	defer t.mu.Lock()
	_, _ = io.WriteString(c.fromAgent, message.Raw+"\n") // fails once the conversation is over
}

func acpUpdate(t *turn, update gjson.Result) {
	if cost := update.Get("cost"); cost.Get("currency").Str == "USD" {
		t.usage.Cost, t.usage.Priced = since(cost.Get("amount").Num, t.request.Spent.Cost), true
	}
	if t.finished || t.failure != nil {
		return // nothing that comes after the response changes it
	}
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		t.sayMore(update.Get("content.text").Str)
	case "tool_call":
		t.call(update.Get("title").Str, subject(update.Get("rawInput")))
	case "tool_call_update":
		if update.Get("status").Str != string(acp.ToolCallStatusInProgress) {
			t.log(textOf(update.Get("content.#.content")))
		}
	}
}

func acpResult(t *turn, result gjson.Result) {
	// Agents differ on whether input includes cached tokens, but not on the total.
	u := result.Get("usage")
	t.usage.Cached, t.usage.Output = u.Get("cachedReadTokens").Int(), u.Get("outputTokens").Int()+u.Get("thoughtTokens").Int()
	t.usage.Input = max(0, u.Get("totalTokens").Int()-t.usage.Cached-t.usage.Output)
	if reason := result.Get("stopReason").Str; reason == string(acp.StopReasonEndTurn) {
		t.finish()
	} else {
		t.fail(failure{message: "the turn ended with " + reason})
	}
}
