// Package weights reads the tensors that a run starts from, in any of the forms that people save them in.
package weights

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/pth"
)

// A Set is the tensors of a file, or of all the shards that an index lists.
type Set struct {
	// Path is the file, where a folder was given.
	Path string
	// Header is nil unless origo saved them.
	Header  *modelfile.Header
	Tensors modelfile.Tensors
	// Checksum changes whenever the tensors do.
	Checksum uint32
}

// usualNames are those of the weights in a folder, by origo's and Hugging Face's custom, in order of preference.
var usualNames = []string{"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"}

// Read takes a safetensors file, a file of torch.save, an index of shards of either kind, or a folder that has one of those.
func Read(path string) (Set, error) {
	s := Set{Path: locate(path)}
	sum := crc32.NewIEEE()
	var err error
	if strings.HasSuffix(s.Path, ".json") {
		s.Tensors, err = readShards(s.Path, sum)
	} else {
		s.Header, s.Tensors, err = readFile(s.Path, sum)
	}
	s.Checksum = sum.Sum32()
	return s, err
}

func locate(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path
	}
	for _, name := range usualNames {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return filepath.Join(path, usualNames[0])
}

// readFile goes by a file's first bytes, since .pt, .pth, .bin and .ckpt may all be the same.
func readFile(path string, sum hash.Hash) (*modelfile.Header, modelfile.Tensors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, fault.Inputf("%w", err)
	}
	defer func() { _ = file.Close() }() // it is only read
	head := make([]byte, pth.HeadBytes)
	n, _ := file.ReadAt(head, 0) // any error comes again
	if pth.Recognises(head[:n]) {
		tensors, err := readTorch(file, sum)
		if err != nil {
			return nil, nil, fault.Inputf("%s cannot be read as PyTorch's weights: %w", path, err)
		}
		return nil, tensors, nil
	}
	contents, err := modelfile.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	sum.Write(contents)
	return modelfile.Decode(path, contents)
}

func readTorch(file *os.File, sum hash.Hash) (modelfile.Tensors, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	tensors, err := pth.Read(file, info.Size())
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(sum, file)
	return tensors, err
}

const maxIndexBytes = 1 << 24

func readIndex(path string) (shardOf map[string]string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	defer func() { _ = file.Close() }() // it is only read
	var index struct {
		WeightMap map[string]string `json:"weight_map"`
	}
	text := transform.NewReader(io.LimitReader(file, maxIndexBytes), unicode.BOMOverride(transform.Nop))
	err = json.NewDecoder(text).Decode(&index)
	if err == nil && len(index.WeightMap) == 0 {
		err = errors.New("it has no weight_map")
	}
	if err != nil {
		return nil, fault.Inputf("%s is not an index of shards, of at most %d MiB: %w", path, maxIndexBytes>>20, err)
	}
	return index.WeightMap, nil
}

// readShards takes each tensor from the shard that the index names for it.
func readShards(path string, sum hash.Hash) (modelfile.Tensors, error) {
	shardOf, err := readIndex(path)
	if err != nil {
		return nil, err
	}
	shards := map[string]modelfile.Tensors{}
	tensors := modelfile.Tensors{}
	for _, name := range slices.Sorted(maps.Keys(shardOf)) {
		shard := filepath.Clean(shardOf[name])
		if !filepath.IsLocal(shard) {
			return nil, fault.Inputf("%s names the shard %q, which is outside its folder", path, shard)
		}
		if shards[shard] == nil {
			_, shards[shard], err = readFile(filepath.Join(filepath.Dir(path), shard), sum)
			if err != nil {
				return nil, fmt.Errorf("a shard of %s: %w", path, err)
			}
		}
		t, ok := shards[shard][name]
		if !ok {
			return nil, fault.Inputf("%s says that %q is in %s, which lacks it", path, name, shard)
		}
		tensors[name] = t
	}
	return tensors, nil
}
