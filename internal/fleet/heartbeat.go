package fleet

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"sync"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"ralph/internal/git"
	"ralph/internal/text"
)

// keySize is the length of the key that seals a job's activity.
const keySize = 32

// Why a job's context ends.
var (
	errCancelled  = errors.New("the coordinator stopped the job")
	errSuperseded = errors.New("the job has gone to another worker")
)

// progress is what a heartbeat carries.
type progress struct {
	// Activity is sealed: it quotes the agent's commands, and Temporal may copy
	// the last heartbeat of a dead worker into its history.
	Activity []byte `json:"activity,omitempty"`
	Question git.ID `json:"question,omitempty"` // a bundle that waits for its verdict
}

func sealer(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// activity returns the line that was sealed with key, or "".
func (p progress) activity(key []byte) string {
	aead, err := sealer(key)
	if err != nil {
		return ""
	}
	line, _ := aead.Open(nil, nil, p.Activity, nil)
	return string(line)
}

// A heartbeat holds what the next heartbeat of a job will say.
type heartbeat struct {
	mu sync.Mutex
	progress
}

func (h *heartbeat) setActivity(key []byte, line string) {
	const longest = 200
	if aead, err := sealer(key); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.Activity = aead.Seal(nil, nil, []byte(text.OneLine(line, longest)), nil)
	}
}

func (h *heartbeat) ask(question git.ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.Question = question
}

// run sends heartbeats until ctx is done. It goes through the client, because the SDK's own
// heartbeat ends an activity at the first moment that the server is away. It calls stop when
// the coordinator cancels the job, and drop when the job has gone to another worker.
func (h *heartbeat) run(ctx context.Context, c client.Client, token []byte, stop, drop context.CancelCauseFunc) {
	for pause(ctx, heartbeatInterval) {
		h.mu.Lock()
		now := h.progress
		h.mu.Unlock()
		switch err := c.RecordActivityHeartbeat(ctx, token, now); {
		case temporal.IsCanceledError(err):
			stop(errCancelled)
		case is[*serviceerror.NotFound](err):
			drop(errSuperseded)
		}
	}
}
