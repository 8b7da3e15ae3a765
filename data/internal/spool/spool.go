// Package spool keeps bytes that are written once and then read in any order: in memory
// while they are few, and otherwise in a temporary file that cannot outlive the process.
package spool

import (
	"cmp"
	"fmt"
	"os"

	"github.com/origo/origo/internal/fault"
)

// DefaultMemory is how many bytes of items a set holds before they are spooled to a file.
const DefaultMemory = 256 << 20

// writeBytes is how much goes to the file in one write.
const writeBytes = 1 << 20

// A Spool is written by one goroutine, then flushed, and then read by any number.
// Its file is closed, and so deleted, once the Spool is garbage.
type Spool struct {
	dir    string
	memory int
	// pending is what the file lacks, in the order written.
	pending [][]byte
	file    *os.File
	size    int64
	// room is the most that the file may take, so that a quarter of the disk's free space stays free.
	room int64
}

// New makes a spool that moves to a file in dir once it has more than memory bytes.
// With "", dir is [os.TempDir].
func New(dir string, memory int) *Spool {
	return &Spool{dir: cmp.Or(dir, os.TempDir()), memory: memory}
}

// InMemory reports whether the spool has needed no file.
func (s *Spool) InMemory() bool { return s.file == nil }

// Append adds a copy of some bytes at the end.
func (s *Spool) Append(content []byte) error {
	for len(content) > 0 {
		last := len(s.pending) - 1
		if last < 0 || len(s.pending[last]) == writeBytes {
			if err := s.Flush(); err != nil {
				return err
			}
			s.pending = append(s.pending, nil)
			continue
		}
		n := min(len(content), writeBytes-len(s.pending[last]))
		s.pending[last] = append(s.pending[last], content[:n]...)
		s.size += int64(n)
		content = content[n:]
	}
	return nil
}

// Flush writes what is pending, unless all fits in memory. It must follow the last Append.
func (s *Spool) Flush() error {
	if s.size <= int64(s.memory) {
		return nil
	}
	if s.file == nil {
		if err := s.create(); err != nil {
			return fault.Inputf("the data is too large to hold, and no temporary file can be made for it: %w", err)
		}
	}
	if s.size > s.room {
		return fault.Inputf("the data needs a temporary file of over %d MiB, three quarters of the space that is free in %s; set TMPDIR to a folder with more",
			s.room>>20, s.dir)
	}
	for _, block := range s.pending {
		if _, err := s.file.Write(block); err != nil {
			return fmt.Errorf("spooling the data: %w", err)
		}
	}
	s.pending = nil
	return nil
}

func (s *Spool) create() error {
	free, err := freeBytes(s.dir)
	if err != nil {
		return fmt.Errorf("%s: %w", s.dir, err)
	}
	s.room = free / 4 * 3
	s.file, err = createPrivate(s.dir)
	return err
}

// ReadAt fills content from an offset.
func (s *Spool) ReadAt(content []byte, offset int64) error {
	if s.file != nil {
		if _, err := s.file.ReadAt(content, offset); err != nil {
			return fmt.Errorf("reading the spooled data: %w", err)
		}
		return nil
	}
	for len(content) > 0 {
		n := copy(content, s.pending[offset/writeBytes][offset%writeBytes:])
		content = content[n:]
		offset += int64(n)
	}
	return nil
}

// Discard frees the disk at once, for a spool that will not be read.
func (s *Spool) Discard() {
	if s.file != nil {
		_ = s.file.Close() // nothing of it is wanted
	}
}
