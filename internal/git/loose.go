package git

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// write stores an object as a loose file, and returns its ID. An item makes about a dozen,
// and a process for each, or even a request to one, would cost more than the writing.
func (r *Repo) write(ctx context.Context, kind string, data []byte) (ID, error) {
	id, _ := r.hash(kind, int64(len(data)), bytes.NewReader(data)) // memory reads without error
	// As git does, give a file that is there already a new time, so that `git prune` spares it.
	if os.Chtimes(r.loosePath(id), time.Time{}, time.Now()) == nil {
		return id, nil
	}
	settings, err := r.config(ctx)
	if err == nil {
		err = r.writeLoose(settings, id, kind, data)
	}
	if err != nil {
		return "", fmt.Errorf("write a %s: %w", kind, err)
	}
	r.packer.Load().note(id, kind, len(data))
	return id, nil
}

func (r *Repo) objectsDir() string { return filepath.Join(r.CommonDir, "objects") }

func (r *Repo) loosePath(id ID) string {
	return filepath.Join(r.objectsDir(), string(id[:2]), string(id[2:]))
}

// writeLoose writes the file under a temporary name, which git gc removes if we die, and renames it.
func (r *Repo) writeLoose(settings config, id ID, kind string, data []byte) error {
	path := r.loosePath(id)
	temp := filepath.Join(filepath.Dir(path), "tmp_obj_"+rand.Text()[:10])
	create := func() (*os.File, error) { return os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444) }
	file, err := create()
	// git gc removes a folder that is empty, perhaps just after we have made it.
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 3; tries++ {
		if err = os.Mkdir(filepath.Dir(path), 0o777); err == nil {
			err = r.share(settings, filepath.Dir(path), fs.ModePerm|fs.ModeSetgid)
		}
		if err == nil || errors.Is(err, fs.ErrExist) {
			file, err = create()
		}
	}
	if err != nil {
		return err
	}
	// Hashes do not compress, and what is about to be packed need not.
	pool := &compressors
	if kind == "tree" || r.packer.Load().active() {
		pool = &storers
	}
	err = encodeLoose(pool, file, kind, data)
	if err == nil && (settings.enabled("core.fsync") || settings.enabled("core.fsyncobjectfiles")) {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close(), r.share(settings, temp, 0o444)); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error says more
	}
	return err
}

// share opens a new file or folder to the other users of a repository with core.sharedRepository:
// it gets the mode of the objects folder, limited to mask.
func (r *Repo) share(settings config, path string, mask fs.FileMode) error {
	if !settings.enabled("core.sharedrepository") {
		return nil
	}
	objects, err := os.Stat(r.objectsDir())
	if err != nil {
		return err
	}
	return os.Chmod(path, objects.Mode()&mask)
}

// A zlib writer takes a megabyte to make, so they are reused.
var compressors, storers = zlibPool(zlib.BestSpeed), zlibPool(zlib.NoCompression)

func zlibPool(level int) sync.Pool {
	return sync.Pool{New: func() any {
		z, _ := zlib.NewWriterLevel(nil, level) // the levels are valid
		return z
	}}
}

// encodeLoose writes an object in git's format: a header and the data, in one zlib stream.
func encodeLoose(pool *sync.Pool, to io.Writer, kind string, data []byte) error {
	z, buffer := pool.Get().(*zlib.Writer), bufio.NewWriter(to)
	defer pool.Put(z)
	z.Reset(buffer)
	_, errHeader := fmt.Fprintf(z, "%s %d\x00", kind, len(data))
	_, errData := z.Write(data)
	if err := cmp.Or(errHeader, errData, z.Close()); err != nil {
		return err
	}
	return buffer.Flush()
}
