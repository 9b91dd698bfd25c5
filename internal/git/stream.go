package git

import "io"

// Copy writes a blob to w as git reads it, so it may be of any size. It starts a process.
func (b Blobs) Copy(w io.Writer, id ID) error {
	_, err := b.repo.run(b.ctx, call{args: []string{"cat-file", "blob", string(id)}, stdout: w})
	return err
}
