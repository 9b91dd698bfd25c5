package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/proc"
)

// object is git's answer about one object. Its id is "" if there is none.
type object struct {
	id   ID
	kind string
	size int64
	data []byte
}

// What to ask of cat-file.
const (
	askInfo     = "info"
	askContents = "contents"
)

func (r *Repo) query(ctx context.Context, what, rev string) (o object, err error) {
	if rev == "" || strings.ContainsAny(rev, "\x00\r\n") {
		return o, nil
	}
	err = r.exchange(ctx, &r.reader, call{args: []string{"cat-file", "--batch-command"}}, func(p *proc.Pipe) error {
		header, err := ask(p, what+" "+rev)
		switch {
		case err != nil || header == rev+" missing":
			return err
		case header == rev+" ambiguous":
			return fmt.Errorf("%s names several objects: give more of the ID", rev)
		}
		if _, err := fmt.Sscanf(header, "%s %s %d", &o.id, &o.kind, &o.size); err != nil {
			return fmt.Errorf("look up %s: git answered %q", rev, header)
		}
		if what == askInfo {
			return nil
		}
		data := make([]byte, o.size+1) // a newline follows
		_, err = io.ReadFull(p, data)
		o.data = data[:o.size]
		return err
	})
	return o, err
}

// object is query for an object that must exist and, unless kind is "", be of that kind.
func (r *Repo) object(ctx context.Context, what, kind string, id ID) (object, error) {
	o, err := r.query(ctx, what, string(id))
	switch {
	case err != nil:
		return object{}, fmt.Errorf("read %s: %w", id.Short(), err)
	case o.id == "":
		return object{}, fmt.Errorf("object %q is not in the repository", id)
	case kind != "" && o.kind != kind:
		return object{}, fmt.Errorf("%s is a %s, not a %s", id.Short(), o.kind, kind)
	}
	return o, nil
}

// Resolve returns the object that rev names at this moment, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, rev string) (ID, error) {
	o, err := r.query(ctx, askInfo, rev)
	return o.id, err
}

// Read returns the content of an object.
func (r *Repo) Read(ctx context.Context, id ID) ([]byte, error) {
	o, err := r.object(ctx, askContents, "", id)
	return o.data, err
}

// Size returns the length of an object without reading it.
func (r *Repo) Size(ctx context.Context, id ID) (int64, error) {
	o, err := r.object(ctx, askInfo, "", id)
	return o.size, err
}

// WriteBlob stores data as it is, with no filter.
func (r *Repo) WriteBlob(ctx context.Context, data []byte) (ID, error) {
	return r.write(ctx, &r.blobWriter, "blob", data)
}

// write stores an object through the coprocess for its kind. Trees come this way
// too: mktree would look up every entry, which is slow in a large folder.
func (r *Repo) write(ctx context.Context, co *coprocess, kind string, data []byte) (ID, error) {
	// Asking is much cheaper than writing, and many trees are made more than once.
	if id, _ := r.hash(kind, int64(len(data)), bytes.NewReader(data)); id != r.emptyTree() { // memory reads without error
		if o, err := r.query(ctx, askInfo, string(id)); err != nil || o.id != "" {
			return o.id, err
		}
	}
	// git gc removes a file of this name if we die before we can.
	file, err := os.CreateTemp(filepath.Join(r.CommonDir, "objects"), "tmp_obj_")
	if err != nil {
		return "", fmt.Errorf("write a %s: %w", kind, err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("write a %s: %w", kind, err)
	}
	// --literally, because an old tree may hold spellings that git no longer accepts.
	c := call{args: []string{"hash-object", "-w", "-t", kind, "--literally", "--no-filters", "--stdin-paths"}}
	if kind == "tree" {
		// Hashes do not compress, and trying is most of the cost of a large tree.
		c.args = append([]string{"-c", "core.looseCompression=0"}, c.args...)
	}
	var id string
	err = r.exchange(ctx, co, c, func(p *proc.Pipe) (err error) {
		id, err = ask(p, quote(file.Name()))
		return err
	})
	if err != nil {
		return "", fmt.Errorf("write a %s: %w", kind, err)
	}
	return ID(id), nil
}

// Holds reports whether the checkout's file has exactly the bytes of a blob. It
// starts no process, and so applies no filter.
func (r *Repo) Holds(path string, blob ID) bool {
	file, err := os.Open(filepath.Join(r.Root, path))
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	id, err := r.hash("blob", info.Size(), file)
	return err == nil && id == blob
}

// hash returns the name that git gives an object.
func (r *Repo) hash(kind string, size int64, content io.Reader) (ID, error) {
	sum := sha1.New()
	if r.objectFormat == "sha256" {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	_, err := io.Copy(sum, content)
	return ID(hex.EncodeToString(sum.Sum(nil))), err
}

// quote writes a path the way git reads one from a line.
func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

func (r *Repo) emptyTree() ID { return emptyTrees[r.objectFormat] }

// zeroID is how git spells "no object".
func (r *Repo) zeroID() ID { return ID(strings.Repeat("0", len(r.emptyTree()))) }
