// Package pth reads the state dicts that torch.save writes. A file's pickle only describes
// data here: no class or function that it names is looked up, and none is run.
package pth

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/origo/origo/internal/safetensors"
)

const (
	zipMagic = "PK\x03\x04"
	// legacyMagic is a pickled number near the start of a file from before PyTorch 1.6.
	legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
)

// HeadBytes is how much of a file [Recognises] needs.
const HeadBytes = 32

// Recognises reports whether a file starts as those of torch.save do.
func Recognises(head []byte) bool {
	return bytes.HasPrefix(head, []byte(zipMagic)) || bytes.Contains(head[:min(len(head), HeadBytes)], []byte(legacyMagic))
}

// A container is a file's unpickled object, and the way to the bytes of its storages.
type container struct {
	root object
	open func(*storage) (io.Reader, error)
}

// Read gives the tensors of a state dict, which may be inside a checkpoint. Their types are as [safetensors.Convert] gives them.
func Read(file io.ReaderAt, size int64) (map[string]safetensors.Tensor, error) {
	head := make([]byte, len(zipMagic))
	if _, err := file.ReadAt(head, 0); err != nil {
		return nil, err
	}
	open := openLegacy
	if string(head) == zipMagic {
		open = openZip
	}
	c, err := open(io.NewSectionReader(file, 0, size))
	if err != nil {
		return nil, err
	}
	views, err := stateDict(c.root)
	if err != nil {
		return nil, err
	}
	return c.load(views, size)
}

func openZip(file *io.SectionReader) (container, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return container{}, fmt.Errorf("it is cut short or damaged: %w", err)
	}
	// All records are in one folder, of any name.
	records := map[string]*zip.File{}
	for _, record := range archive.File {
		_, name, _ := strings.Cut(record.Name, "/")
		records[name] = record
	}
	// Closing a record frees nothing, so it is given as a plain reader.
	open := func(name string) (io.Reader, error) {
		if records[name] == nil {
			return nil, fmt.Errorf("it is a zip archive that lacks torch.save's %.80q", name)
		}
		return records[name].Open()
	}
	if order, err := open("byteorder"); err == nil {
		if first, _ := bufio.NewReader(order).ReadByte(); first == 'b' {
			return container{}, errors.New("it was saved on a big-endian machine: save it again as safetensors")
		}
	}
	pickled, err := open("data.pkl")
	if err != nil {
		return container{}, err
	}
	root, err := unpickle(bufio.NewReader(pickled), map[string]*storage{})
	return container{root, func(s *storage) (io.Reader, error) { return open(path.Join("data", s.key)) }}, err
}

// openLegacy reads five pickles: the magic number, a version, facts of the machine, the object, and
// the keys of its storages. Those follow in that order, each after eight bytes that count its elements.
func openLegacy(file *io.SectionReader) (container, error) {
	storages := map[string]*storage{}
	r := bufio.NewReader(file)
	var objects [5]object
	for i := range objects {
		var err error
		objects[i], err = unpickle(r, storages)
		if err != nil {
			return container{}, err
		}
	}
	offset, err := file.Seek(-int64(r.Buffered()), io.SeekCurrent)
	if err != nil {
		return container{}, err
	}
	keys, ok := objects[4].(*types.List)
	if !ok {
		return container{}, errMalformed
	}
	offsets := map[*storage]int64{}
	for _, key := range *keys {
		text, _ := key.(string)
		s := storages[text]
		if s == nil {
			return container{}, errMalformed
		}
		offsets[s] = offset + 8
		offset = offsets[s] + int64(s.bytes())
		if offset > file.Size() {
			return container{}, errCut
		}
	}
	return container{objects[3], func(s *storage) (io.Reader, error) {
		start, ok := offsets[s]
		if !ok {
			return nil, errMalformed
		}
		return io.NewSectionReader(file, start, int64(s.bytes())), nil
	}}, nil
}

var (
	errMalformed = errors.New("it is not as torch.save writes")
	errCut       = errors.New("it is cut short")
)
