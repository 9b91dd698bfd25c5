package git

import "context"

// Blobs reads a repository's blobs for code that has no context of its own.
type Blobs struct {
	ctx  context.Context
	repo *Repo
}

// Blobs binds Read and Size to ctx.
func (r *Repo) Blobs(ctx context.Context) Blobs { return Blobs{ctx, r} }

// Read returns the content of a blob.
func (b Blobs) Read(id ID) ([]byte, error) { return b.repo.Read(b.ctx, id) }

// Size returns the length of a blob.
func (b Blobs) Size(id ID) (int64, error) { return b.repo.Size(b.ctx, id) }
