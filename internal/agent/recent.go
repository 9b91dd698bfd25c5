package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ralph/internal/proc"
)

// Ready is Check, and also fails for a CLI that is too old. One that prints no version passes. A CLI can take
// seconds to answer, so it is asked only if its npm package has no recent version, and once for each installed file.
func (s Spec) Ready() error {
	a, _ := s.adapter()
	if err := s.Check(); err != nil || a.minimum == "" {
		return err
	}
	file, err := proc.Find(a.program)
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err != nil || atLeast(a.packageVersion(file), a.minimum) {
		return err
	}
	memo := memoOf(file, a.minimum)
	if _, err := os.Stat(memo); err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	version, err := s.Version(ctx)
	if version != "" && err != nil {
		return err
	}
	if version != "" && os.MkdirAll(filepath.Dir(memo), 0o700) == nil {
		_ = os.WriteFile(memo, nil, 0o600) // without it, the CLI is asked again
	}
	return nil
}

// atLeast reports whether a version such as "2.1.30" is minimum or later.
func atLeast(version, minimum string) bool {
	numbers := func(version string) (parts []int) {
		for part := range strings.SplitSeq(version, ".") {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		return parts
	}
	return slices.Compare(numbers(version), numbers(minimum)) >= 0
}

// packageVersion returns the version of the CLI's npm package, if file lies in it.
func (a adapter) packageVersion(file string) string {
	folder := "/node_modules/" + strings.TrimPrefix(a.install, "npm install -g ") + "/"
	prefix, _, _ := strings.Cut(file, folder)
	manifest, _ := os.ReadFile(prefix + folder + "package.json")
	return gjson.GetBytes(manifest, "version").Str
}

// memoOf names the file whose presence says that a program, as it is now, was
// recent enough. With no cache folder it is "", which never exists.
func memoOf(program, minimum string) string {
	cache, cacheErr := os.UserCacheDir()
	info, err := os.Stat(program)
	if cacheErr != nil || err != nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Append(nil, program, info.Size(), info.ModTime().UnixNano(), minimum))
	return filepath.Join(cache, "ralph", "versions", fmt.Sprintf("%.8x", sum))
}
