package watch

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/tracker"
)

// A home is the folder of one repository's watch, whichever checkout that was started in.
//
//	board.json, ledger.json
//	mirror/                  the default branch and the issues' branches, as the server has them
//	issues/12/               an issueDir
//	stopped/12/              one whose work was never published
type home string

// homes returns the folder that holds every home, beside the git directories that ralph keeps.
func homes() string { return filepath.Join(filepath.Dir(journal.PrivateGitDir("/")), "watch") }

func homeOf(remote string) home {
	address := tracker.Address(remote)
	return home(filepath.Join(homes(), fmt.Sprintf("%s-%.5x", text.Slug(path.Base(address)), sha256.Sum256([]byte(address)))))
}

func (h home) path(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

// keepStopped is how long work that was called off is kept.
const keepStopped = 7 * 24 * time.Hour

// sweep removes the folders in stopped/ that are older than keepStopped.
func (h home) sweep() (err error) {
	dirs, _ := os.ReadDir(h.path("stopped")) // the folder may not exist yet
	for _, entry := range dirs {
		if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > keepStopped {
			err = errors.Join(err, os.RemoveAll(h.path("stopped", entry.Name())))
		}
	}
	return err
}

// load reads a file that store wrote. One that is missing leaves v as it is.
func load(name string, v any) error {
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w: delete it, and it is made again from the tracker", name, err)
	}
	return nil
}

// store writes v to a file as JSON, atomically.
func store(name string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(name), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(name, data, 0o600, renameio.WithTempDir(filepath.Dir(name)))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}
