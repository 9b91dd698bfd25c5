package git

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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
	if o, ok := r.recent.get(id); ok && (kind == "" || o.kind == kind) {
		if what == askContents {
			o.data = bytes.Clone(o.data)
		}
		return o, nil
	}
	o, err := r.query(ctx, what, string(id))
	switch {
	case err != nil:
		return object{}, fmt.Errorf("read %s: %w", id.Short(), err)
	case o.id == "":
		return object{}, fmt.Errorf("object %q is not in the repository", id)
	case kind != "" && o.kind != kind:
		return object{}, fmt.Errorf("%s is a %s, not a %s", id.Short(), o.kind, kind)
	case kind == "commit" && what == askContents:
		r.recent.put(o)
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
	id, err := r.write(ctx, "blob", data)
	if err == nil && len(data) >= recentMin && len(data) <= recentMax {
		r.recent.put(object{id, "blob", int64(len(data)), bytes.Clone(data)})
	}
	return id, err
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
	if o, ok := r.recent.get(blob); ok && o.kind == "blob" {
		return info.Size() == o.size && startsWith(file, o.data)
	}
	id, err := r.hash("blob", info.Size(), file)
	return err == nil && id == blob
}

// startsWith reports whether want is the next that can be read from file.
func startsWith(file io.Reader, want []byte) bool {
	buffer := make([]byte, min(len(want), 32<<10))
	for part := range slices.Chunk(want, max(len(buffer), 1)) {
		if _, err := io.ReadFull(file, buffer[:len(part)]); err != nil || !bytes.Equal(buffer[:len(part)], part) {
			return false
		}
	}
	return true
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

func (r *Repo) emptyTree() ID { return emptyTrees[r.objectFormat] }

// zeroID is how git spells "no object".
func (r *Repo) zeroID() ID { return ID(strings.Repeat("0", len(r.emptyTree()))) }
