// Package files gives readers one view of files and folders, whether they lie on
// disk, in an fs.FS or in an archive, and decodes their text.
package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/origo/origo/internal/fault"
)

// MaxBytes limits a file that is read whole, after unpacking.
const MaxBytes = 4 << 30

// HeadBytes is enough of a file to tell what it holds.
const HeadBytes = 1 << 16

// A File can be opened any number of times.
type File struct {
	Name string   // for messages
	Dirs []string // the folders between the source's root and the file
	Open func() (io.ReadCloser, error)
	// Member is the name in an npz file, exactly: it may hold slashes anywhere, and is no path.
	Member string
}

// OnDisk is the file at a path.
func OnDisk(path string) File {
	return File{Name: path, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// Buffered reads r to its end, and holds the content as a file.
func Buffered(name string, r io.Reader) (File, error) {
	content, err := ReadAll(r)
	if err != nil {
		return File{}, Unreadable(name, err)
	}
	return File{Name: name}.Holding(content), nil
}

// Base is the last element of the name.
func (f File) Base() string { return filepath.Base(f.Name) }

// Holding returns f with its content in memory.
func (f File) Holding(content []byte) File {
	f.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return f
}

// unpacked opens the content, through gzip if need be.
func (f File) unpacked() (*bufio.Reader, io.Closer, error) {
	r, err := f.Open()
	if err != nil {
		return nil, nil, Unreadable(f.Name, err)
	}
	content := bufio.NewReader(r)
	// A read error that Peek meets comes back from the next read.
	if magic, _ := content.Peek(2); string(magic) != "\x1f\x8b" {
		return content, r, nil
	}
	unzipped, err := gzip.NewReader(content)
	if err != nil {
		_ = r.Close()
		return nil, nil, Unreadable(f.Name, err)
	}
	return bufio.NewReader(unzipped), r, nil
}

// Read returns the unpacked content. Memory grows with the bytes that are
// really there, so no header can make it allocate.
func (f File) Read() ([]byte, error) { return f.Head(math.MaxInt) }

// Head is Read for at most n bytes.
func (f File) Head(n int) ([]byte, error) {
	r, closer, err := f.unpacked()
	if err != nil {
		return nil, err
	}
	defer func() { _ = closer.Close() }()
	content, err := ReadAll(io.LimitReader(r, int64(n)))
	if err != nil {
		return content, Unreadable(f.Name, err)
	}
	return content, nil
}

var errTooLarge = fmt.Errorf("holds more than the limit of %d GiB for one file", MaxBytes>>30)

// ReadAll is io.ReadAll up to MaxBytes.
func ReadAll(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if int64(len(content)) > MaxBytes {
		return nil, errTooLarge
	}
	return content, err
}

// Unreadable names a file once, with the reason that it cannot be read.
func Unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Inputf("%s: the file is cut short (%w)", name, err)
	}
	return fault.Inputf("%s: %w", name, err)
}
