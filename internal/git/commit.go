package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// scratchIdentity makes the commits that never reach a branch.
const scratchIdentity = "ralph <ralph@ralph.invalid>"

var errNoIdentity = errors.New("git does not know who you are: run " +
	"`git config --global user.name \"Your Name\"` and `git config --global user.email you@example.com`")

// ReadCommit reads one commit.
func (r *Repo) ReadCommit(ctx context.Context, id ID) (Commit, error) {
	o, err := r.object(ctx, askContents, "commit", id)
	if err != nil {
		return Commit{}, err
	}
	header, message, _ := strings.Cut(string(o.data), "\n\n")
	c := Commit{ID: o.id, Message: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch field, value, _ := strings.Cut(line, " "); field {
		case "tree":
			c.Tree = ID(value)
		case "parent":
			c.Parents = append(c.Parents, ID(value))
		case "committer":
			_, email, _ := strings.Cut(value, "<")
			c.CommitterEmail, _, _ = strings.Cut(email, ">")
		}
	}
	return c, nil
}

// Commit makes a commit with the user's identity, signed if they sign theirs.
// It moves no ref. Parent may be "".
func (r *Repo) Commit(ctx context.Context, tree, parent ID, message string) (ID, error) {
	return r.commit(ctx, tree, message, parent)
}

func (r *Repo) commit(ctx context.Context, tree ID, message string, parents ...ID) (ID, error) {
	settings, err := r.config(ctx)
	if err != nil {
		return "", err
	}
	args := []string{"-c", "i18n.commitEncoding=UTF-8", "commit-tree", string(cmp.Or(tree, r.emptyTree()))}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", string(parent))
		}
	}
	signed := settings.enabled("commit.gpgsign") // which commit-tree does not read
	if signed {
		args = append(args, "-S")
	}
	id, err := r.bind(call{args: args, stdin: storable(message)}).text(ctx)
	if err == nil {
		r.packer.Load().note(ID(id), "commit", 0)
	} else if _, refused := errors.AsType[*failure](err); refused && signed && ctx.Err() == nil { // also mid-run, when a cached passphrase has expired
		err = fmt.Errorf("commits cannot be signed: make the signing key usable without a prompt, or run `git config commit.gpgsign false`\n%w", err)
	}
	return ID(id), err
}

// Scratch makes an unsigned commit under ralph's own name, so it needs no identity of the user's.
func (r *Repo) Scratch(ctx context.Context, tree, parent ID, message string) (ID, error) {
	return r.ScratchAt(ctx, tree, parent, message, time.Now())
}

// ScratchAt is Scratch with a date, so the same arguments give the same commit.
func (r *Repo) ScratchAt(ctx context.Context, tree, parent ID, message string, at time.Time) (ID, error) {
	o, err := r.object(ctx, askInfo, "tree", cmp.Or(tree, r.emptyTree()))
	if err != nil {
		return "", err
	}
	data := fmt.Appendf(nil, "tree %s\n", o.id)
	if parent != "" {
		if o, err = r.object(ctx, askInfo, "commit", parent); err != nil {
			return "", err
		}
		data = fmt.Appendf(data, "parent %s\n", o.id)
	}
	data = fmt.Appendf(data, "author %[1]s %[2]d +0000\ncommitter %[1]s %[2]d +0000\n\n%[3]s",
		scratchIdentity, at.Unix(), storable(message))
	return r.write(ctx, "commit", data)
}

// storable returns message as git wants it: UTF-8, no NUL, and a newline at the end.
func storable(message string) string {
	message = strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "\uFFFD"), "\uFFFD")
	return strings.TrimRight(message, "\n") + "\n"
}

// CheckIdentity makes a trial commit. The error says what the user must set up.
func (r *Repo) CheckIdentity(ctx context.Context) error {
	r.settings.Store(nil)
	_, err := r.Commit(ctx, "", "", "Check that commits can be made")
	if err == nil {
		return nil
	}
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.git(ctx, "var", role); exited(err, 128) {
			return errNoIdentity
		}
	}
	return err
}

// Log returns the commits of a range such as "a..b" along first parents, oldest first.
func (r *Repo) Log(ctx context.Context, revRange string) ([]Commit, error) {
	out, err := r.git(ctx, "rev-list", "--first-parent", "--reverse", "--end-of-options", revRange, "--")
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for id := range strings.FieldsSeq(out) {
		c, err := r.ReadCommit(ctx, ID(id))
		if err != nil {
			return nil, err
		}
		commits = append(commits, c)
	}
	return commits, nil
}

// IsAncestor reports whether b contains a. A commit contains itself, and every commit contains "".
func (r *Repo) IsAncestor(ctx context.Context, a, b ID) (bool, error) {
	if a == "" || b == "" {
		return a == "", nil
	}
	// Nearly always a is a few first parents back, which takes no process to see.
	const nearby = 16
	for id, steps := b, 0; steps < nearby; steps++ {
		if id == a {
			return true, nil
		}
		c, err := r.ReadCommit(ctx, id)
		if err != nil || len(c.Parents) == 0 {
			break
		}
		id = c.Parents[0]
	}
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", string(a), string(b))
	return err == nil, unlessNo(err)
}
