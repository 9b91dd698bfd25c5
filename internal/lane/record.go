package lane

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/proc"
)

const recordFile = "provisioning.json"

// A record lists what provisioning put in a lane beside the tree. It outlives the run.
type record struct {
	Copied map[string]string `json:"copied,omitempty"` // local files, with the stamps of both sides
	setupResult
}

// A setupResult is what one run of setup left, and what it depended on.
type setupResult struct {
	Tree      git.ID    `json:"tree,omitempty"`    // a tree that it is valid for; "" if it never ran to its end
	Partial   bool      `json:"partial,omitempty"` // some of it failed, so the next run tries again
	Command   string    `json:"command,omitempty"`
	Workdir   string    `json:"workdir,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Installed []string  `json:"installed,omitempty"` // dependency folders
	Generated []string  `json:"generated,omitempty"` // other files, and empty folders with a final slash
	Caches    []string  `json:"caches,omitempty"`    // where tools may later put caches inside Installed
	Beside    []string  `json:"beside,omitempty"`    // what it left in the lane's Home
	Digest    uint64    `json:"digest"`              // of Installed and Generated
	Inputs    inputs    `json:"inputs"`
	Env       []string  `json:"env,omitempty"` // for commands in the lane: see extend
	// Watched holds the stamps of paths outside the lane that setup used or looked for.
	Watched map[string]string `json:"watched,omitempty"`
}

// load reads the record; a missing or torn one is a lane with nothing in it.
func (r *record) load(dir string) {
	data, _ := os.ReadFile(filepath.Join(dir, recordFile))
	if json.Unmarshal(data, r) != nil {
		*r = record{}
	}
	if r.Partial {
		r.Tree = ""
	}
}

func (r *record) save(dir string) error {
	data, err := json.Marshal(r)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, recordFile), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the provisioning record: %w", err)
	}
	return nil
}

func (r *record) paths() []string {
	return slices.Concat(slices.Sorted(maps.Keys(r.Copied)), r.Installed, r.Generated)
}

func (r *record) keep() keepSet {
	keep := keepSet{}
	keep.add(r.paths()...)
	return keep
}

// addOutput notes the untracked paths that setup left in the lane at root.
func (r *record) addOutput(root string, untracked []string) {
	for _, top := range untracked {
		walk(filepath.Join(root, top), func(rel string, info fs.FileInfo) bool {
			p := path.Join(top, rel)
			switch {
			case r.Copied[p] != "" || bytecodeFolders.Match(info.Name()):
			case !info.IsDir():
				r.Generated = append(r.Generated, p)
			case holdsDependencies(filepath.Join(root, p)):
				r.Installed = append(r.Installed, p)
			default:
				r.Generated = append(r.Generated, p+"/")
				return true
			}
			return false
		})
	}
	// Only empty folders need a line of their own.
	leads := keepSet{}
	for _, p := range slices.Concat(r.Generated, r.Installed, slices.Collect(maps.Keys(r.Copied))) {
		leads[path.Dir(path.Clean(p))+"/"] = true
	}
	r.Generated = slices.DeleteFunc(r.Generated, func(p string) bool { return leads[p] })
	for _, dir := range r.Installed {
		for _, name := range innerCaches {
			if cache := path.Join(dir, name); !exists(filepath.Join(root, cache)) {
				r.Caches = append(r.Caches, cache)
			}
		}
	}
	r.Time, r.Digest = time.Now(), r.digest(root)
}

// intact drops the caches that tools have added to the dependency folders, and reports whether the rest is as setup left it.
func (p *setupResult) intact(root string) bool {
	for _, cache := range p.Caches {
		if full := filepath.Join(root, cache); exists(full) && (proc.RealPath(filepath.Dir(full)) != filepath.Dir(full) || remove(full) != nil) {
			return false
		}
	}
	for dir, was := range p.Watched {
		if stamp(dir) != was {
			return false
		}
	}
	return p.digest(root) == p.Digest
}

// digest leaves out change times, which move when a package store links the same file elsewhere.
func (p *setupResult) digest(root string) uint64 {
	sum := fnv.New64a()
	for _, top := range slices.Concat(p.Installed, p.Generated) {
		walk(filepath.Join(root, top), func(rel string, info fs.FileInfo) bool {
			if bytecodeFolders.Match(info.Name()) {
				return false
			}
			fmt.Fprintln(sum, top, rel, info.Mode())
			if !info.IsDir() {
				fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
			}
			return top[len(top)-1] != '/'
		})
	}
	return sum.Sum64()
}
