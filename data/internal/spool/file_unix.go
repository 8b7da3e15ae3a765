//go:build unix

package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// createPrivate makes a file with no name, which the system frees when it is closed.
func createPrivate(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "origo-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func freeBytes(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(float64(stat.Bavail) * float64(stat.Bsize)), err // their types differ among systems
}
