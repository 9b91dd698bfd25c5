package rules

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/secret"
	"ralph/internal/text"
)

// leak is something in a file that must not be added to the repository.
type leak struct {
	Violation
	// hash identifies the leaked content, whichever file it is in.
	hash [sha256.Size]byte
}

func newLeak(content string, v Violation) leak { return leak{v, sha256.Sum256([]byte(content))} }

// leaks collects the secrets and conflict markers on a diff's new side. Those that the old side also has are excused.
type leaks struct {
	found   []leak
	excused map[[sha256.Size]byte]bool
}

func (l *leaks) add(c git.Change, inside []leak, limits Limits) {
	if c.New.ID == "" {
		return
	}
	l.found = append(l.found, inside...)
	if c.Old.ID != "" {
		return
	}
	if secret.IsEnvFile(c.Path) {
		l.found = append(l.found, envFile(c.Path, c.New.ID))
	}
	l.found = append(l.found, leaksInPath(c.Path, limits)...)
}

func (l *leaks) excuse(c git.Change, inside []leak, limits Limits) {
	if c.Old.ID == "" || len(l.found) == 0 {
		return
	}
	old := slices.Concat(inside, leaksInPath(c.Path, limits))
	if secret.IsEnvFile(c.Path) && c.New.ID == "" {
		old = append(old, envFile(c.Path, c.Old.ID))
	}
	if l.excused == nil {
		l.excused = map[[sha256.Size]byte]bool{}
	}
	for _, o := range old {
		l.excused[o.hash] = true
	}
}

func (l *leaks) violations() []Violation {
	var found []Violation
	for _, f := range l.found {
		if !l.excused[f.hash] {
			found = append(found, f.Violation)
		}
	}
	return slices.Compact(found)
}

func leaksInPath(file string, limits Limits) []leak {
	var found []leak
	for _, s := range limits.Secrets {
		if s.Value != "" && strings.Contains(file, s.Value) {
			found = append(found, newLeak(s.Value, violation(Secret, file, "has the value of "+s.Name+" in its name", "rename it")))
		}
	}
	return found
}

// leaksOf returns the leaks in the content of one side of a change.
func (d Diff) leaksOf(c git.Change, s side, limits Limits) ([]leak, error) {
	content, whole, err := d.read(c, s)
	if entry := s.of(c); err != nil || whole || entry.ID == "" || entry.Mode == git.Submodule {
		return slices.Concat(secretsIn(c.Path, content, limits), conflictsIn(c.Path, content)), err
	}
	large := &scanner{file: c.Path, limits: limits}
	if err := d.Objects.Copy(large, s.of(c).ID); err != nil {
		return nil, fmt.Errorf("read %s: %w", c.Path, err)
	}
	large.scan()
	return large.found, nil
}

// A scanner finds the secrets in what is written to it, a window at a time.
type scanner struct {
	file   string
	limits Limits
	window []byte
	found  []leak
}

const (
	windowSize = 4 << 20
	overlap    = 128 << 10 // no variable is longer
)

func (s *scanner) Write(p []byte) (int, error) {
	if s.window = append(s.window, p...); len(s.window) >= windowSize {
		s.scan()
		s.window = append(s.window[:0], s.window[len(s.window)-overlap:]...)
	}
	return len(p), nil
}

func (s *scanner) scan() { s.found = append(s.found, secretsIn(s.file, s.window, s.limits)...) }

func secretsIn(file string, content []byte, limits Limits) []leak {
	secrets := limits.Secrets
	if secret.IsEnvFile(file) {
		secrets = slices.Concat(secrets, secret.InFile(file, content))
	}
	var found []leak
	for _, s := range secrets {
		if s.Value != "" && bytes.Contains(content, []byte(s.Value)) {
			found = append(found, newLeak(s.Value, violation(Secret, file,
				"holds the value of "+s.Name, "take the value out, and have the code read it from the environment")))
		}
	}
	for _, key := range privateKeys(content) {
		found = append(found, newLeak(key, violation(Secret, file,
			"holds a private key", "take the key out; a test can generate one when it runs")))
	}
	return found
}

func conflictsIn(file string, content []byte) (found []leak) {
	for _, marker := range conflictMarkers(file, content) {
		found = append(found, newLeak(marker, violation(Conflict, file,
			"still has conflict markers", "merge the two sides, and remove the <<<<<<<, ======= and >>>>>>> lines")))
	}
	return found
}

func envFile(file string, id git.ID) leak {
	return newLeak(string(id), violation(Secret, file,
		"is a file of local secrets", "remove it or have git ignore it, and list the names in .env.example"))
}

var (
	// keyStart is a PEM header, any fields, and a full line of key, however quoted.
	keyStart   = text.Pattern(`^(?: BLOCK)?-----(?:\\+[nrt]|[^\pL\d-]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*([A-Za-z0-9+/]{60,})(\.\.\.|…)?`)
	base64Line = text.Pattern(`[A-Za-z0-9+/]{40,}`)
)

// privateKeys returns the bodies of the private keys in content. A header alone,
// or one before a placeholder or a shortened example, is none.
func privateKeys(content []byte) []string {
	const header, longest, variety = "PRIVATE KEY", 16 << 10, 12
	var keys []string
	for _, rest, ok := bytes.Cut(content, []byte(header)); ok; _, rest, ok = bytes.Cut(rest, []byte(header)) {
		block, _, _ := bytes.Cut(rest[:min(len(rest), longest)], []byte(header))
		m := keyStart().FindSubmatch(block)
		if m == nil || m[2] != nil || len(slices.Compact(slices.Sorted(slices.Values(m[1])))) < variety {
			continue
		}
		keys = append(keys, string(bytes.Join(base64Line().FindAll(bytes.ReplaceAll(block, []byte(`\n`), []byte(" ")), -1), nil)))
	}
	return keys
}
