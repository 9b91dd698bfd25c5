package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
)

// Revise changes a text file in the checkout from the blob was to next. Unlike
// Restore it keeps the file's line ends, even where git would check out others.
func (r *Repo) Revise(ctx context.Context, path string, was, next Entry) error {
	info, err := r.lstatFile(path)
	if err != nil || info == nil || !info.Mode().IsRegular() || was.Mode != next.Mode || was.IsZero() {
		return r.Restore(ctx, path, next)
	}
	onDisk, err := os.ReadFile(r.onDisk(path))
	if err != nil {
		return fmt.Errorf("update %s: %w", path, err)
	}
	old, err := r.Read(ctx, was.ID)
	if err != nil {
		return err
	}
	content, err := r.Read(ctx, next.ID)
	if err != nil {
		return err
	}
	crlf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	switch {
	case bytes.Equal(onDisk, old):
	case bytes.Equal(onDisk, crlf(old)):
		content = crlf(content)
	default: // a filter is at work
		return r.Restore(ctx, path, next)
	}
	return r.WriteFile(path, content)
}
