package modelfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/safetensors"
)

// The entries of a file's metadata: the [Header] as JSON, and a checksum of that and of every tensor.
const (
	headerKey   = "origo"
	checksumKey = "origo.crc32c"
)

// Tensors are a file's arrays, by name.
type Tensors map[string]safetensors.Tensor

// Encode gives the contents of a file, in parts that share the tensors' memory.
func Encode(h *Header, tensors Tensors) ([][]byte, error) {
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	file := safetensors.File{Metadata: map[string]string{headerKey: string(text)}, Tensors: tensors}
	file.Metadata[checksumKey] = checksum(file)
	return file.Encode()
}

// checksum covers the header, and each tensor's name, shape and bytes.
func checksum(file safetensors.File) string {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	sum.Write([]byte(file.Metadata[headerKey]))
	for _, name := range slices.Sorted(maps.Keys(file.Tensors)) {
		sum.Write(fmt.Append(nil, name, file.Tensors[name].DType, []int(file.Tensors[name].Shape)))
		sum.Write(file.Tensors[name].Data)
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

// Decode parses any safetensors file, which path names in errors. If origo saved it, it
// is verified and its header is brought up to date. Otherwise the header is nil.
func Decode(path string, contents []byte) (*Header, Tensors, error) {
	file, err := safetensors.Decode(contents)
	if err != nil {
		return nil, nil, notSafetensors(path, contents, err)
	}
	text := []byte(file.Metadata[headerKey])
	if len(text) == 0 && file.Metadata[checksumKey] == "" {
		return nil, file.Tensors, nil
	}
	// A later format may be checked in another way, so its number is read first.
	var version struct{ Format int }
	if json.Unmarshal(text, &version) == nil && version.Format > Format {
		return nil, nil, fault.Inputf("%s has format %d, and this origo reads up to %d: upgrade it", path, version.Format, Format)
	}
	if file.Metadata[checksumKey] != checksum(file) {
		return nil, nil, fault.Inputf("%s is damaged: its contents do not match its checksum", path)
	}
	h, err := parseHeader(text, version.Format, file.Tensors)
	if err != nil {
		return nil, nil, fault.Inputf("%s is damaged: %w", path, err)
	}
	return h, file.Tensors, nil
}

var errIncomplete = errors.New("its header is incomplete")

func parseHeader(text []byte, format int, tensors Tensors) (h *Header, err error) {
	if format == 1 {
		h, err = fromFormat1(text, tensors)
	} else {
		h = new(Header)
		err = json.Unmarshal(text, h)
	}
	if err == nil && !h.isComplete() {
		err = errIncomplete
	}
	return h, err
}
