package markdown

import "sync"

// A File is bytes that may be a Markdown plan. However many formats look at it,
// it is parsed at most once.
type File struct {
	Data []byte
	// Doc is Parse. Its result is shared, and so is only to be read.
	Doc func() (*Doc, error)
}

// NewFile returns data as a File. It parses nothing yet.
func NewFile(data []byte) File {
	return File{data, sync.OnceValues(func() (*Doc, error) { return Parse(data) })}
}
