package npy

import (
	"archive/zip"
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

// WriteArchive writes an npz file, with the arrays in order of their names.
func WriteArchive(w io.Writer, arrays codec.Fields) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		if arrays[name] == nil {
			return fault.Inputf("the array %q is nil", name)
		}
		array, err := codec.RowMajor(arrays[name])
		if err != nil {
			return fault.Inputf("the array %q: %w", name, err)
		}
		// The extra field marks the file as origo's, which a command may then replace.
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store, Extra: []byte(files.NPZMark)})
		if err != nil {
			return err
		}
		if _, err := member.Write(header(array)); err != nil {
			return err
		}
		if _, err := member.Write(codec.Content(array)); err != nil {
			return err
		}
	}
	return archive.Close()
}

// header is that of version 1, padded so that the elements start at a multiple of 64 bytes.
// They are little-endian, as every machine that origo runs on is.
func header(array *tensor.Dense) []byte {
	descr := map[tensor.Dtype]string{tensor.Uint8: "|u1", tensor.Int32: "<i4", tensor.Float32: "<f4"}[array.Dtype()]
	var shape strings.Builder
	for _, length := range array.Shape() {
		fmt.Fprintf(&shape, "%d,", length)
	}
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape.String())
	start := []byte(files.NPYMagic + "\x01\x00")
	unpadded := len(start) + 2 + len(dict) + 1
	dict += strings.Repeat(" ", -unpadded&63) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(dict))), dict...)
}
