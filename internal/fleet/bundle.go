package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/worker"
)

// A kind is what a bundle is for. A bundle's ref is <job's folder><kind>/<commit>,
// so no two senders ever write the same one.
type kind string

const (
	order    kind = "order"    // to a worker: a turn or a check
	answer   kind = "answer"   // from a worker: what that came to
	question kind = "question" // from a worker: the lane, as `ralph gate` was typed
	verdict  kind = "verdict"  // to a worker: the engine's reply to that
	kept     kind = "kept"     // no bundle: the commit of Turn.Kept
)

// A manifest is what a bundle says. Its kind decides which fields are set.
type manifest struct {
	Turn  *worker.Turn  `json:"turn,omitempty"`
	Check *worker.Check `json:"check,omitempty"`
	Key   []byte        `json:"key,omitempty"` // seals the job's heartbeats

	Reply   worker.Reply  `json:"reply,omitzero"`
	Results []gate.Result `json:"results,omitempty"`

	Nonce  string `json:"nonce,omitempty"` // tells two questions about one tree apart
	Green  bool   `json:"green,omitempty"`
	Report string `json:"report,omitempty"`
}

// A bundle travels as two commits. The first holds the project's files, on a parent
// that the receiver has, so that git sends only what differs. The second holds the
// manifest, the log and the patch.
type bundle struct {
	manifest
	tree       git.ID
	log, patch []byte

	files git.ID // once unpacked: the first commit, and the parent for a reply
}

func (b *bundle) attachments(encodedManifest *[]byte) map[string]*[]byte {
	return map[string]*[]byte{"note.json": encodedManifest, "log": &b.log, "patch": &b.patch}
}

// pack stores b, and returns its commit.
func pack(ctx context.Context, repo *git.Repo, b bundle, parent git.ID) (git.ID, error) {
	encoded, err := json.Marshal(b.manifest)
	if err != nil {
		return "", fmt.Errorf("encode a bundle: %w", err)
	}
	var entries []git.Change
	for name, content := range b.attachments(&encoded) {
		blob, err := repo.WriteBlob(ctx, *content)
		if err != nil {
			return "", err
		}
		entries = append(entries, git.Change{Path: name, New: git.Entry{Mode: git.Regular, ID: blob}})
	}
	rest, errRest := repo.Edit(ctx, "", entries...)
	files, errFiles := repo.Scratch(ctx, b.tree, parent, "The files of a job")
	if err := errors.Join(errRest, errFiles); err != nil {
		return "", err
	}
	return repo.Scratch(ctx, rest, files, "The note of a job")
}

// unpack reads the bundle at a commit of repo.
func unpack(ctx context.Context, repo *git.Repo, id git.ID) (b bundle, err error) {
	top, err := repo.ReadCommit(ctx, id)
	if err != nil {
		return b, err
	} else if len(top.Parents) != 1 {
		return b, fmt.Errorf("commit %s is no bundle", id.Short())
	}
	files, err := repo.ReadCommit(ctx, top.Parents[0])
	if err != nil {
		return b, err
	}
	b.files, b.tree = files.ID, files.Tree
	var encoded []byte
	for name, content := range b.attachments(&encoded) {
		entry, err := repo.Lookup(ctx, top.Tree, name)
		if err == nil {
			*content, err = repo.Read(ctx, entry.ID)
		}
		if err != nil {
			return b, fmt.Errorf("read the %s of bundle %s: %w", name, id.Short(), err)
		}
	}
	if err := json.Unmarshal(encoded, &b.manifest); err != nil {
		return b, fmt.Errorf("decode bundle %s: %w", id.Short(), err)
	}
	return b, nil
}
