package replace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// Atomically writes a file in parts. It leaves either the old file or the whole new one, whatever happens.
func Atomically(path string, parts ...[]byte) error {
	file, err := atomicwriter.New(path, 0o644)
	if err == nil {
		for i := 0; i < len(parts) && err == nil; i++ {
			_, err = file.Write(parts[i])
		}
		// After a failed write, Close discards the new file.
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	// The file is synced, and this makes its new name last too. Windows cannot sync a folder.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}
