package rules

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/text"
)

// The sizes above which a new file is junk.
const (
	largeProgram = 1 << 20
	largeBinary  = 5 << 20
	largeFile    = readLimit
)

var (
	logName = text.Pattern(`(?i)\.log(\.\d+)?$|^nohup\.out$`)
	// sampleFolders may hold a log on purpose, as may those of tests.
	sampleFolders = ecosystem.Names{"doc", "docs", "example*", "sample*"}
	// programMarks start a compiled program or a core dump: ELF, Mach-O and PE.
	programMarks = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "MZ\x90\x00"}
)

// FindJunk returns the files that the diff adds and that are seldom meant to be committed: a large binary, a log, a
// link that leaves the repository. It skips files for which wanted reports true.
func FindJunk(d Diff, wanted func(file string) bool) ([]Violation, error) {
	moved := map[git.Entry]bool{}
	for _, c := range d.Changes {
		moved[c.Old] = c.Old.Mode != git.Symlink // a link that is moved leads elsewhere
	}
	var found []Violation
	for _, c := range d.Changes {
		if c.New.ID == "" || c.New.Mode == git.Submodule || moved[c.New] || wanted(c.Path) {
			continue
		}
		why, err := d.junk(c, after)
		if why != "" && c.Old.ID != "" && c.Old.Mode != git.Submodule && c.New.Mode != git.Symlink {
			var was string
			if was, err = d.junk(c, before); was != "" { // the project keeps such a file there
				why = ""
			}
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", c.Path, err)
		} else if why != "" {
			advice := "remove it, or have git ignore it"
			if c.New.Mode == git.Symlink {
				advice = "remove it, or commit what it leads to"
			}
			found = append(found, violation(Junk, c.Path, why, advice))
		}
	}
	return found, nil
}

// junk says why one side of a change is junk, or returns "".
func (d Diff) junk(c git.Change, s side) (string, error) {
	entry := s.of(c)
	if entry.Mode == git.Symlink {
		target, err := d.Objects.Read(entry.ID)
		if err != nil || !leaves(c.Path, string(target)) {
			return "", err
		}
		return "is a link that leaves the repository's files, so it works on no other machine", nil
	}
	if logName().MatchString(path.Base(c.Path)) && !ecosystem.IsTest(c.Path) && !ecosystem.InFolder(c.Path, sampleFolders) {
		return "looks like a stray log", nil
	}
	size, err := d.Objects.Size(entry.ID)
	if err != nil || size <= largeProgram {
		return "", err
	}
	if size > largeFile {
		return fmt.Sprintf("is a file of %d MB", size>>20), nil
	}
	content, err := d.Objects.Read(entry.ID)
	switch {
	case slices.ContainsFunc(programMarks, func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }):
		return fmt.Sprintf("is a compiled program or a core dump of %d MB", size>>20), nil
	case size > largeBinary && isBinary(content):
		return fmt.Sprintf("is a binary file of %d MB", size>>20), nil
	}
	return "", err
}

// leaves reports whether a link at file leads out of the repository, or into its .git.
func leaves(file, target string) bool {
	top, _, _ := strings.Cut(path.Join(path.Dir(file), target), "/")
	return path.IsAbs(target) || top == ".." || strings.EqualFold(top, ".git")
}
