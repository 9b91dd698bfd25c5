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

// stock records what the engine put in a lane beside the tree. It outlives the run.
type stock struct {
	Copied map[string]string `json:"copied,omitempty"` // local files, with the stamps of both sides
	product
}

// product is what one setup left, and what it depended on.
type product struct {
	Tree      git.ID    `json:"tree,omitempty"`    // one that it is good for; "" if it never ran to its end
	Partial   bool      `json:"partial,omitempty"` // some of it failed, so the next run tries again
	Command   string    `json:"command,omitempty"`
	Workdir   string    `json:"workdir,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	Installed []string  `json:"installed,omitempty"` // dependency folders
	Made      []string  `json:"made,omitempty"`      // other files, and empty folders with a final slash
	Caches    []string  `json:"caches,omitempty"`    // where tools may later put caches inside Installed
	Digest    uint64    `json:"digest"`              // of Installed and Made
	Inputs    inputs    `json:"inputs"`
	Env       []string  `json:"env,omitempty"` // for commands in the lane: see extend
	// Borrowed holds the stamps of the folders in the user's checkout that stood
	// in for an install, or were looked for.
	Borrowed map[string]string `json:"borrowed,omitempty"`
}

// load reads the record; a missing or torn one is a lane with nothing in it.
func (s *stock) load(dir string) {
	data, _ := os.ReadFile(filepath.Join(dir, recordFile))
	if json.Unmarshal(data, s) != nil {
		*s = stock{}
	}
	if s.Partial {
		s.Tree = ""
	}
}

func (s *stock) save(dir string) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, recordFile), data, 0o600)
}

func (s *stock) paths() []string {
	return slices.Concat(slices.Sorted(maps.Keys(s.Copied)), s.Installed, s.Made)
}

func (s *stock) keep() keepSet {
	keep := keepSet{}
	keep.add(s.paths()...)
	return keep
}

// record notes the untracked paths that setup left in the lane at root.
func (s *stock) record(root string, untracked []string) {
	for _, top := range untracked {
		walk(filepath.Join(root, top), func(rel string, info fs.FileInfo) bool {
			p := path.Join(top, rel)
			switch {
			case s.Copied[p] != "" || bytecodeFolders.Match(info.Name()):
			case !info.IsDir():
				s.Made = append(s.Made, p)
			case holdsDependencies(filepath.Join(root, p)):
				s.Installed = append(s.Installed, p)
			default:
				s.Made = append(s.Made, p+"/")
				return true
			}
			return false
		})
	}
	// Only empty folders need a line of their own.
	leads := keepSet{}
	for _, p := range slices.Concat(s.Made, s.Installed, slices.Collect(maps.Keys(s.Copied))) {
		leads[path.Dir(path.Clean(p))+"/"] = true
	}
	s.Made = slices.DeleteFunc(s.Made, func(p string) bool { return leads[p] })
	for _, dir := range s.Installed {
		for _, name := range innerCaches {
			if cache := path.Join(dir, name); !exists(filepath.Join(root, cache)) {
				s.Caches = append(s.Caches, cache)
			}
		}
	}
	s.Time, s.Digest = time.Now(), s.digest(root)
}

// intact drops the caches that have grown in the product, and reports whether the rest is as setup left it.
func (p *product) intact(root string) bool {
	for _, cache := range p.Caches {
		if full := filepath.Join(root, cache); exists(full) && (proc.RealPath(filepath.Dir(full)) != filepath.Dir(full) || remove(full) != nil) {
			return false
		}
	}
	for dir, was := range p.Borrowed {
		if stamp(dir) != was {
			return false
		}
	}
	return p.digest(root) == p.Digest
}

// digest leaves out change times, which move when a package store links the same file elsewhere.
func (p *product) digest(root string) uint64 {
	sum := fnv.New64a()
	for _, top := range slices.Concat(p.Installed, p.Made) {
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
