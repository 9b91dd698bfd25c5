package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// record is one entry of a tree as git stores it: "<mode> <name>\0<hash>".
// Records stay in that form, so a folder of any size costs few allocations.
type record string

func newRecord(name string, e Entry) (record, error) {
	hash, err := hex.DecodeString(string(e.ID))
	return record(strconv.FormatUint(uint64(e.Mode), 8) + " " + name + "\x00" + string(hash)), err
}

func (rec record) split() (mode, name, hash string) {
	mode, rest, _ := strings.Cut(string(rec), " ")
	name, hash, _ = strings.Cut(rest, "\x00")
	return mode, name, hash
}

func (rec record) name() string {
	_, name, _ := rec.split()
	return name
}

func (rec record) entry() Entry {
	digits, _, hash := rec.split()
	number, _ := strconv.ParseUint(digits, 8, 32)
	mode := Mode(number)
	if mode&0o170000 == 0o100000 { // early git kept all the permission bits
		if mode = Regular; number&0o100 != 0 {
			mode = Executable
		}
	}
	return Entry{mode, ID(hex.EncodeToString([]byte(hash)))}
}

// key is what git sorts a tree by: the name, and a slash after a folder's.
func (rec record) key() string {
	mode, name, _ := rec.split()
	if strings.TrimLeft(mode, "0") == "40000" {
		return name + "/"
	}
	return name
}

// tree is one folder, sorted by key. It is never modified.
type tree []record

func parseTree(data string, hashSize int) (t tree, ok bool) {
	t = make(tree, 0, len(data)/(hashSize+16))
	for data != "" {
		nul := strings.IndexByte(data, 0)
		end := nul + 1 + hashSize
		if nul < 0 || end > len(data) {
			return nil, false
		}
		t, data = append(t, record(data[:end])), data[end:]
	}
	return t, true
}

// search returns the place where key is, or would go.
func (t tree) search(key string) int {
	return sort.Search(len(t), func(i int) bool { return t[i].key() >= key })
}

// find returns the entry called name, and its place; the zero Entry if there is none.
func (t tree) find(name string) (Entry, int) {
	for _, key := range []string{name, name + "/"} {
		if i := t.search(key); i < len(t) && t[i].key() == key {
			return t[i].entry(), i
		}
	}
	return Entry{}, -1
}

func (r *Repo) readTree(ctx context.Context, id ID) (tree, error) {
	if id == "" {
		return nil, nil
	}
	if t, ok := r.trees.get(id); ok {
		return t, nil
	}
	o, err := r.object(ctx, askContents, "tree", id)
	if err != nil {
		return nil, err
	}
	return r.remember(o.id, o.data)
}

// remember parses a tree and caches it.
func (r *Repo) remember(id ID, data []byte) (tree, error) {
	t, ok := parseTree(string(data), len(id)/2)
	if !ok {
		return nil, fmt.Errorf("tree %s is corrupt: run git fsck", id.Short())
	}
	r.trees.put(id, t, len(data))
	return t, nil
}

// Lookup returns what tree holds at path, without following symlinks.
// The path "" or "." is the tree itself.
func (r *Repo) Lookup(ctx context.Context, tree ID, path string) (Entry, error) {
	if tree == "" {
		tree = r.emptyTree()
	}
	e := Entry{Dir, tree}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		if e.Mode != Dir {
			return Entry{}, nil
		}
		t, err := r.readTree(ctx, e.ID)
		if err != nil {
			return Entry{}, err
		}
		e, _ = t.find(name)
	}
	return e, nil
}

// treeCacheSize bounds each of the cache's two generations, in bytes of memory.
const treeCacheSize = 3 << 20

// treeCache keeps recent trees. When the young generation is full it becomes
// the old one, and the old one is dropped.
type treeCache struct {
	mu         sync.Mutex
	young, old map[ID]tree
	size       int
}

func (c *treeCache) get(id ID) (tree, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, ok := c.young[id]
	if !ok {
		t, ok = c.old[id]
	}
	return t, ok
}

func (c *treeCache) put(id ID, t tree, length int) {
	const perRecord, perTree = 16, 128
	c.mu.Lock()
	defer c.mu.Unlock()
	size := length + perRecord*cap(t) + perTree
	if c.young == nil || c.size+size > treeCacheSize {
		c.young, c.old, c.size = map[ID]tree{}, c.young, 0
	}
	c.young[id] = t
	c.size += size
}
