package journal

import (
	"os"
	"path/filepath"
)

// Size returns the length of a run's journal, which grows with each event, or 0 if it has none.
func (h Home) Size(run string) int64 {
	info, err := os.Stat(filepath.Join(h.Dir(run), fileName))
	if err != nil {
		return 0
	}
	return info.Size()
}
