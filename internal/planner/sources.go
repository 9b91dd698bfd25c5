package planner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/format/bundle"
	"ralph/internal/text"
)

// sourcesDir holds copies of the documents that no commit has. Git ignores it, and
// agents' lanes get it, as they get all documents beside a plan.
const sourcesDir = bundle.Dir + "/sources"

// sourceCopies returns the text of each uncommitted source, by the path of its copy.
func (s *session) sourceCopies(ctx context.Context) map[string]string {
	copies := map[string]string{}
	for i, source := range s.Sources {
		if _, err := fs.Stat(s.Repo.FS(ctx, s.base), s.InRoot(source.Path)); err != nil || !filepath.IsLocal(source.Path) {
			name := text.Slug(strings.TrimSuffix(path.Base(source.Path), ".md"))
			copies[fmt.Sprintf("%s/%d-%s.md", sourcesDir, i+1, name)] = source.Text
		}
	}
	return copies
}

// keepSources replaces the copies of an earlier plan's sources with this one's.
func (s *session) keepSources(ctx context.Context) (err error) {
	copies, dir := s.sourceCopies(ctx), filepath.Join(s.Workdir, sourcesDir)
	const ignore = "# Copies made by ralph plan.\n*\n"
	if was, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(was) == ignore {
		err = os.RemoveAll(dir)
	}
	if len(copies) > 0 {
		copies[sourcesDir+"/.gitignore"] = ignore
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	for name, content := range copies {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.Workdir, name), []byte(content), 0o600))
	}
	if err != nil {
		return fmt.Errorf("the plan is written, but its documents could not be copied to %s: %w", sourcesDir, err)
	}
	return nil
}
