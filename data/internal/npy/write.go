package npy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// ownMark is a zip "extra field", of an ID, a length and a word. It marks the
// archives that origo wrote, which are the only ones that its command replaces.
const ownMark = "og\x05\x00origo"

// IsOwnArchive reports whether the first member of an archive has that mark.
func IsOwnArchive(head []byte) bool {
	const nameLengthAt, nameAt = 26, 30
	if len(head) < nameAt || !bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return false
	}
	extraAt := nameAt + int(binary.LittleEndian.Uint16(head[nameLengthAt:]))
	return bytes.HasPrefix(head[min(extraAt, len(head)):], []byte(ownMark))
}

// descriptions are NumPy's names for the types that are written.
var descriptions = map[tensor.Dtype]string{
	tensor.Bool: "|b1", tensor.Float32: "<f4", tensor.Float64: "<f8",
	tensor.Int8: "|i1", tensor.Int16: "<i2", tensor.Int32: "<i4", tensor.Int64: "<i8",
	tensor.Uint8: "|u1", tensor.Uint16: "<u2", tensor.Uint32: "<u4", tensor.Uint64: "<u8",
}

// WriteArchive writes an npz file, with the arrays in order of their names.
func WriteArchive(w io.Writer, arrays codec.Fields) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		array := arrays[name]
		if array == nil || array.DataOrder().IsColMajor() || descriptions[array.Dtype()] == "" {
			return fault.Inputf("the array %q must be a row-major tensor of bools, floats, or integers of a fixed width", name)
		}
		array = array.Materialize().(*tensor.Dense)
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store, Extra: []byte(ownMark)})
		if err != nil {
			return err
		}
		if _, err := member.Write(header(array)); err != nil {
			return err
		}
		if array.Size() == 0 {
			continue // Data panics on it
		}
		if err := binary.Write(member, binary.LittleEndian, array.Data()); err != nil {
			return err
		}
	}
	return archive.Close()
}

// header is that of version 1, padded so that the elements start at a multiple of 64 bytes.
func header(array *tensor.Dense) []byte {
	var shape strings.Builder
	for _, length := range array.Shape() {
		fmt.Fprintf(&shape, "%d,", length)
	}
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descriptions[array.Dtype()], shape.String())
	start := []byte(files.NPYMagic + "\x01\x00")
	unpadded := len(start) + 2 + len(dict) + 1
	dict += strings.Repeat(" ", -unpadded&63) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(dict))), dict...)
}
