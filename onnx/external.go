package onnx

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"

	"github.com/origo/origo/internal/onnxpb"
)

// externalData is a range of a file beside the model. It is opened through an [os.Root],
// so neither ".." nor a symbolic link can lead a model to another of the user's files.
type externalData struct {
	tensor, folder, file string
	offset, length       int64
}

func findExternal(name string, proto *onnxpb.TensorProto, folder string, bytes int64) *externalData {
	entries := map[string]string{}
	for _, entry := range proto.GetExternalData() {
		entries[entry.GetKey()] = entry.GetValue()
	}
	e := &externalData{tensor: name, file: entries["location"], length: bytes}
	var err error
	e.folder, err = filepath.Abs(folder)
	e.check(err)
	e.offset, err = strconv.ParseInt(cmp.Or(entries["offset"], "0"), 10, 64)
	e.check(err)
	if stated := entries["length"]; stated != "" && stated != strconv.FormatInt(bytes, 10) {
		refuse("the tensor %q takes %d bytes, and its external data is said to have %.30q", name, bytes, stated)
	}
	e.withFile(func(*os.File) {})
	return e
}

func (e *externalData) check(err error) {
	if err != nil {
		refuse("the data of the tensor %q must be in a file within the model's folder: %w", e.tensor, err)
	}
}

func (e *externalData) withFile(use func(*os.File)) {
	root, err := os.OpenRoot(e.folder)
	e.check(err)
	defer func() { _ = root.Close() }() // it is only read
	// Opening a pipe would wait for ever.
	info, err := root.Stat(e.file)
	e.check(err)
	if !info.Mode().IsRegular() || e.offset < 0 || e.offset > info.Size()-e.length {
		refuse("%q is not a file that has the %d bytes of the tensor %q at offset %d: it may be cut short", e.file, e.length, e.tensor, e.offset)
	}
	file, err := root.Open(e.file)
	e.check(err)
	defer func() { _ = file.Close() }()
	use(file)
}

func (e *externalData) read() (raw []byte) {
	e.withFile(func(file *os.File) {
		raw = make([]byte, e.length)
		_, err := file.ReadAt(raw, e.offset)
		e.check(err)
	})
	return raw
}
