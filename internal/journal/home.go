package journal

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"ralph/internal/git"
)

// ErrNoRun means that nothing has been run here.
var ErrNoRun = errors.New("no run here yet: start one with `ralph run`")

// Home is the folder that holds a checkout's runs: ralph/ in its git directory.
type Home string

// HomeIn returns the home in a git directory.
func HomeIn(gitDir string) Home { return Home(filepath.Join(gitDir, "ralph")) }

// Locate returns the home for a folder and the root of its checkout, without
// starting a process. The home need not exist.
func Locate(dir string) (home Home, root string) {
	if root, gitDir, ok := git.Locate(dir); ok {
		return HomeIn(gitDir), root
	}
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(PrivateGitDir(at)); err == nil {
			return HomeIn(PrivateGitDir(at)), at
		}
	}
	return HomeIn(PrivateGitDir(dir)), dir
}

// PrivateGitDir returns the git directory that ralph keeps for a folder with no repository.
func PrivateGitDir(dir string) string {
	state := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "state"))
	return filepath.Join(state, "ralph", fmt.Sprintf("%s-%.6x", filepath.Base(dir), sha256.Sum256([]byte(dir))))
}

// Dir returns the folder of a run.
func (h Home) Dir(run string) string { return filepath.Join(string(h), "runs", run) }

// RunRefs returns the prefix of a run's refs.
func RunRefs(run string) string { return "refs/ralph/runs/" + run + "/" }

// Inbox is the named pipe on which a live engine takes the owner's requests.
func (h Home) Inbox() string { return filepath.Join(string(h), "inbox") }

// Lease is the file that names the conversation which drives the loop from a stop hook.
func (h Home) Lease() string { return filepath.Join(string(h), "lease") }

// Dial opens the inbox for writing. It fails unless an engine is alive to read it.
func (h Home) Dial() (*os.File, error) {
	return os.OpenFile(h.Inbox(), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

// Live reports whether an engine or a conversation is driving a run.
func (h Home) Live() bool { return h.Listens() || h.Leased() }

// Leased reports whether a conversation holds a run.
func (h Home) Leased() bool {
	_, err := os.Lstat(h.Lease())
	return err == nil
}

// Listens reports whether an engine is there to take requests.
func (h Home) Listens() bool {
	inbox, err := h.Dial()
	return err == nil && inbox.Close() == nil
}

// Watch calls read, which folds a journal into s. If s then says running, though no engine is alive and
// no conversation has its turn, Watch marks it interrupted.
func (h Home) Watch(s *State, read func() error) error {
	// Asked before and after the reading, since a run may start or end meanwhile.
	listened := h.Listens()
	err := read()
	if err == nil && s.End.Status == Running && !listened && !h.Listens() && (s.Hosted() == nil || !h.Leased()) {
		s.End.Status = Interrupted
	}
	return err
}

// Runs returns the first record of every run, starting with the run that was written to last.
func (h Home) Runs() []Run {
	type dated struct {
		Run
		written time.Time
	}
	var found []dated
	dirs, _ := os.ReadDir(h.Dir("")) // no folder, no runs
	for _, dir := range dirs {
		if run, written, ok := header(h.Dir(dir.Name())); ok {
			found = append(found, dated{run, written})
		}
	}
	slices.SortFunc(found, func(a, b dated) int { return cmp.Or(b.written.Compare(a.written), cmp.Compare(b.ID, a.ID)) })
	runs := make([]Run, len(found))
	for i, d := range found {
		runs[i] = d.Run
	}
	return runs
}

// Damaged returns the error of a run that Runs leaves out because its journal cannot be read, or nil.
func (h Home) Damaged() error {
	dirs, _ := os.ReadDir(h.Dir("")) // no folder, no runs
	for _, dir := range dirs {
		if _, _, ok := header(h.Dir(dir.Name())); !ok && dir.IsDir() {
			if err := Read(h.Dir(dir.Name()), func(Event) {}); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// header returns the first record of the journal in dir, and when the journal was last written.
// It reports false if there is none, as after a kill before the first record.
func header(dir string) (run Run, written time.Time, ok bool) {
	file, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return run, written, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return run, written, false
	}
	var first Event
	line, err := bufio.NewReader(file).ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &first) != nil || first.Run == nil {
		return run, written, false
	}
	return *first.Run, info.ModTime(), true
}

// Latest returns the state of the latest run, or ErrNoRun.
func (h Home) Latest() (*State, error) {
	runs := h.Runs()
	if len(runs) == 0 {
		return nil, ErrNoRun
	}
	state := &State{End: End{Status: Interrupted}}
	return state, h.Watch(state, func() error { return Read(h.Dir(runs[0].ID), state.Apply) })
}

// Load returns the state of a run as its journal has it.
func (h Home) Load(run string) (*State, error) {
	state := &State{End: End{Status: Interrupted}}
	return state, Read(h.Dir(run), state.Apply)
}
