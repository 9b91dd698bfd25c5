package merge

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/text"
)

// A Tool runs a command in the folder of a file of a tree, and returns the file as the command
// left it. If the command fails, it returns the zero entry and no error.
type Tool func(ctx context.Context, tree git.ID, file, command string) (git.Entry, error)

// Locks has lock files written by their own tools, once for the same input.
type Locks struct {
	repo   *git.Repo
	tool   Tool
	ignore []git.Change

	busy    *semaphore.Weighted // one tool runs at a time
	written map[lockInput]git.Entry
}

type lockInput struct {
	tree git.ID
	file string
}

// NewLocks returns Locks whose tool sees no file of ignore: the plan's, which change with each landing.
func NewLocks(repo *git.Repo, tool Tool, ignore []string) *Locks {
	l := &Locks{repo: repo, tool: tool, busy: semaphore.NewWeighted(1), written: map[lockInput]git.Entry{}}
	for _, file := range ignore {
		l.ignore = append(l.ignore, git.Change{Path: file})
	}
	return l
}

// write returns tree with its lock file brought up to date with its manifests, or "". That stands in for the work's own
// change of the file only if the work changed a manifest, the tool then has something to add, and it picks the work's versions.
func (l *Locks) write(ctx context.Context, work git.Span, tree git.ID, file string) (git.ID, error) {
	e, dir := ecosystem.LockOf(file), path.Dir(file)
	changes, err := l.repo.Diff(ctx, work.From, work.To)
	if err != nil || !slices.ContainsFunc(changes, func(c git.Change) bool {
		_, isManifest := e.ManifestDir(c.Path)
		return isManifest && ecosystem.LockOf(c.Path) == nil && (dir == "." || strings.HasPrefix(c.Path, dir+"/"))
	}) {
		return "", err
	}
	landed, err := l.repo.Lookup(ctx, tree, file)
	if err != nil {
		return "", err
	}
	entry, err := l.run(ctx, tree, file, e.Relock[path.Base(file)])
	if err != nil {
		return "", fmt.Errorf("write %s again: %w", file, err)
	} else if entry.Mode != landed.Mode || entry == landed {
		return "", nil
	}
	written, err := l.repo.Edit(ctx, tree, git.Change{Path: file, New: entry})
	if err != nil || e.Checksums.Match(path.Base(file)) {
		return written, err
	}
	var counts [4]map[string]int
	for i, version := range []git.ID{work.From, tree, work.To, written} {
		if counts[i], err = l.pins(ctx, version, file); err != nil {
			return "", err
		}
	}
	if !keepsPins(counts[0], counts[1], counts[2], counts[3]) {
		return "", nil
	}
	return written, nil
}

// pinned matches a version number, a commit or a checksum.
var pinned = text.Pattern(`\d\.\d|[[:xdigit:]]{40}`)

// pins counts the phrases of a lock file that hold a package at one version. A phrase ends at a comma too, as
// Yarn lists on one line all the ranges that a version meets. The hash of the manifest is none, as it changes with any merge.
func (l *Locks) pins(ctx context.Context, tree git.ID, file string) (map[string]int, error) {
	entry, err := l.repo.Lookup(ctx, tree, file)
	if err != nil || entry.IsZero() {
		return nil, err
	}
	content, err := l.repo.Read(ctx, entry.ID)
	counts := map[string]int{}
	for phrase := range strings.FieldsFuncSeq(string(content), func(r rune) bool { return r == '\n' || r == ',' }) {
		if pinned().MatchString(phrase) && !strings.Contains(phrase, "content-hash") {
			counts[strings.Trim(phrase, " \t\r\"':[]{}")]++
		}
	}
	return counts, err
}

// keepsPins reports whether merged has each pin that theirs added to base.
func keepsPins(base, ours, theirs, merged map[string]int) bool {
	for pin, n := range theirs {
		if removed := max(0, base[pin]-ours[pin]); n > base[pin] && merged[pin] < n-removed {
			return false
		}
	}
	return true
}

func (l *Locks) run(ctx context.Context, tree git.ID, file, command string) (entry git.Entry, err error) {
	in := lockInput{file: file}
	if in.tree, err = l.repo.Edit(ctx, tree, l.ignore...); err != nil {
		return entry, err
	}
	if l.busy.Acquire(ctx, 1) != nil {
		return entry, context.Cause(ctx)
	}
	defer l.busy.Release(1)
	if entry, known := l.written[in]; known {
		// No ref holds the file yet, so `git gc` may have taken it.
		if id, err := l.repo.Resolve(ctx, string(entry.ID)); err != nil || id == entry.ID {
			return entry, err
		}
	}
	if entry, err = l.tool(ctx, in.tree, file, command); ctx.Err() != nil {
		return git.Entry{}, context.Cause(ctx)
	} else if err == nil {
		l.written[in] = entry
	}
	return entry, err
}
