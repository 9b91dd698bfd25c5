package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/coder/acp-go-sdk"

	"ralph/internal/proc"
)

// anyACP is the adapter of a command that speaks the Agent Client Protocol.
func anyACP(command string) adapter {
	known := startedBy(command)
	return adapter{
		name: command, login: known.login, clouds: known.clouds, acp: true,
		launch: func(Spec, Request) launch { return launch{argv: proc.Shell(command)} },
	}
}

// An acpClient holds one turn's conversation with an ACP agent.
type acpClient struct {
	turn      *turn
	conn      *acp.Connection
	toAgent   *io.PipeReader
	fromAgent *io.PipeWriter
	done      chan struct{}
}

// dial starts the conversation. The caller gives toAgent to the process, its
// output to decode, and calls hangUp once it has exited.
func dial(ctx context.Context, t *turn, s Spec) *acpClient {
	toAgent, requests := io.Pipe()
	replies, fromAgent := io.Pipe()
	c := &acpClient{turn: t, toAgent: toAgent, fromAgent: fromAgent, done: make(chan struct{})}
	c.conn = acp.NewConnection(c.serve, requests, replies)
	c.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		defer close(c.done)
		err := c.converse(ctx, s)
		_ = requests.Close() // the end of its input tells the agent to exit
		_ = replies.Close()
		t.mu.Lock()
		defer t.mu.Unlock()
		// Any other error is the agent's own, which decode has recorded, or comes from its exit.
		if errors.Is(err, errUnsupported) {
			t.fail(failure{message: err.Error()})
		}
		t.expectExit()
	}()
	return c
}

func (c *acpClient) hangUp() {
	_ = c.fromAgent.Close()
	_ = c.toAgent.Close()
	<-c.done
}

// converse opens or loads the session, sends the prompt, and returns when the agent has answered.
func (c *acpClient) converse(ctx context.Context, s Spec) error {
	r := c.turn.request
	err := c.initialize(ctx)
	if err != nil {
		return err
	}
	var session acp.NewSessionResponse
	if r.Session == "" {
		session, err = acp.SendRequest[acp.NewSessionResponse](c.conn, ctx, acp.AgentMethodSessionNew,
			acp.NewSessionRequest{Cwd: r.Dir, McpServers: []acp.McpServer{}})
	} else {
		session.SessionId = acp.SessionId(r.Session)
		_, err = acp.SendRequest[acp.LoadSessionResponse](c.conn, ctx, acp.AgentMethodSessionLoad,
			acp.LoadSessionRequest{SessionId: session.SessionId, Cwd: r.Dir, McpServers: []acp.McpServer{}})
	}
	if err == nil && r.Session == "" { // a loaded session keeps its choices
		err = errors.Join(
			c.choose(ctx, session, acp.SessionConfigOptionCategoryModel, "--model", s.Model),
			c.choose(ctx, session, acp.SessionConfigOptionCategoryThoughtLevel, "--effort", s.Effort))
	}
	if err != nil {
		return err
	}
	c.turn.mu.Lock()
	c.turn.begin(string(session.SessionId))
	c.turn.mu.Unlock()
	_, err = acp.SendRequest[acp.PromptResponse](c.conn, ctx, acp.AgentMethodSessionPrompt,
		acp.PromptRequest{SessionId: session.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock(r.Prompt)}})
	return err
}

// errUnsupported is wrapped by the error for something that the agent does not offer.
var errUnsupported = errors.New("the agent offers no")

// initialize agrees on the protocol's version, and checks that a session which is to be
// resumed can be. It never calls authenticate, which may open a browser and wait for a person.
func (c *acpClient) initialize(ctx context.Context) error {
	offer, err := acp.SendRequest[acp.InitializeResponse](c.conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber})
	switch {
	case err != nil:
		return err
	case offer.ProtocolVersion != acp.ProtocolVersionNumber:
		return fmt.Errorf("%w version %d of ACP, only %d: choose another agent", errUnsupported, acp.ProtocolVersionNumber, offer.ProtocolVersion)
	case c.turn.request.Session != "" && !offer.AgentCapabilities.LoadSession:
		return fmt.Errorf("%w way to load a session", errUnsupported)
	}
	return nil
}

// choose sets the session's option of a category, if the user gave a value.
func (c *acpClient) choose(ctx context.Context, session acp.NewSessionResponse, category acp.SessionConfigOptionCategory, flag, value string) error {
	if value == "" {
		return nil
	}
	for _, option := range session.ConfigOptions {
		if o := option.Select; o != nil && o.Category != nil && *o.Category == category {
			_, err := acp.SendRequest[json.RawMessage](c.conn, ctx, acp.AgentMethodSessionSetConfigOption,
				acp.SetSessionConfigOptionValueId{SessionId: session.SessionId, ConfigId: o.Id, Value: acp.SessionConfigValueId(value)})
			return err
		}
	}
	return fmt.Errorf("%w choice for %s: leave that out, or put the agent's own flag in acp:CMD", errUnsupported, flag)
}

// serve answers the agent's requests. We offer no files, terminal or questions,
// and permit every tool call, or for a read-only turn those that only look.
func (c *acpClient) serve(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var request acp.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	wanted := []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways}
	looking := []acp.ToolKind{acp.ToolKindRead, acp.ToolKindSearch, acp.ToolKindThink, acp.ToolKindFetch}
	if kind, _ := request.ToolCall.Kind.Value(); c.turn.request.ReadOnly && !slices.Contains(looking, kind) {
		title, _ := request.ToolCall.Title.Value()
		wanted = []acp.PermissionOptionKind{acp.PermissionOptionKindRejectOnce}
		c.turn.mu.Lock()
		c.turn.deny(title)
		c.turn.mu.Unlock()
	}
	for _, kind := range wanted {
		for _, option := range request.Options {
			if option.Kind == kind {
				return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
			}
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}
