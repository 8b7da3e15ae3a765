// Package safetensors reads and writes the safetensors format: eight bytes that
// give the length of a JSON header, the header, and then little-endian arrays.
package safetensors

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/origo/origo/internal/ir"
)

const metadataKey = "__metadata__"

var dtypeNames = []string{ir.Float32: "F32", ir.Int32: "I32", ir.Uint8: "U8"}

// Tensor is an array with its bytes.
type Tensor struct {
	ir.Type
	Data []byte
}

// File is the contents of one file.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Encode gives the file's bytes, which depend on nothing but its contents. They
// come in parts, so that the tensors need not be copied.
func (f File) Encode() ([][]byte, error) {
	header := map[string]json.RawMessage{}
	var err error
	header[metadataKey], err = json.Marshal(f.Metadata)
	if err != nil {
		return nil, err
	}
	parts, offset := [][]byte{nil, nil}, 0
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		t := f.Tensors[name]
		e := entry{dtypeNames[t.DType], append([]int{}, t.Shape...), [2]int{offset, offset + len(t.Data)}}
		header[name], err = json.Marshal(e)
		if err != nil {
			return nil, err
		}
		parts = append(parts, t.Data)
		offset = e.Offsets[1]
	}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	// Spaces align the arrays, for readers that map the file.
	text = append(text, bytes.Repeat([]byte{' '}, -len(text)&7)...)
	parts[0], parts[1] = binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text
	return parts, nil
}

// Decode parses a file. The tensors share raw's memory, except that PyTorch's
// other usual types become Float32.
func Decode(raw []byte) (File, error) {
	if len(raw) < 8 {
		return File{}, io.ErrUnexpectedEOF
	}
	length, rest := binary.LittleEndian.Uint64(raw), raw[8:]
	if length > uint64(len(rest)) {
		return File{}, fmt.Errorf("its header claims %d bytes, and only %d follow", length, len(rest))
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(rest[:length], &header); err != nil {
		return File{}, fmt.Errorf("its header: %w", err)
	}
	f := File{Tensors: map[string]Tensor{}}
	unclaimed := len(rest[length:])
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var err error
		if name == metadataKey {
			err = json.Unmarshal(header[name], &f.Metadata)
		} else {
			f.Tensors[name], err = decodeTensor(header[name], rest[length:], &unclaimed)
		}
		if err != nil {
			return File{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	return f, nil
}

// decodeTensor counts its bytes against those of the body that no tensor has yet.
func decodeTensor(text json.RawMessage, body []byte, unclaimed *int) (Tensor, error) {
	var e entry
	if err := json.Unmarshal(text, &e); err != nil {
		return Tensor{}, err
	}
	size := elementSize(e.DType)
	if size == 0 {
		return Tensor{}, fmt.Errorf("its type is %q, which cannot be read", e.DType)
	}
	if err := CheckShape(e.Shape); err != nil {
		return Tensor{}, err
	}
	from, to := e.Offsets[0], e.Offsets[1]
	*unclaimed -= to - from
	switch {
	case from < 0 || to < from || to-from != size*ir.Shape(e.Shape).Len():
		return Tensor{}, errors.New("its offsets do not match its shape")
	case to > len(body):
		return Tensor{}, fmt.Errorf("the file is cut short: it ends %d bytes before this array does", to-len(body))
	case *unclaimed < 0:
		return Tensor{}, errors.New("it overlaps another array")
	}
	return Convert(e.DType, e.Shape, body[from:to]), nil
}

// CheckShape is [ir.Shape.Check], but allows an axis of length 0, as other programs' files have.
func CheckShape(shape []int) error {
	filled := slices.Clone(shape)
	for axis, length := range shape {
		if length == 0 {
			filled[axis] = 1
		}
	}
	return ir.Shape(filled).Check()
}
