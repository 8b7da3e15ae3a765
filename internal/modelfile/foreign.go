package modelfile

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/pth"
)

// ReadFile gives the contents for [Decode]. It refuses a file of another kind by its first bytes, however large it is.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Inputf("%w", err)
	}
	defer func() { _ = file.Close() }() // it is only read
	r := bufio.NewReader(file)
	head, _ := r.Peek(pth.HeadBytes) // any error comes again
	const headerStart = 8
	if len(head) > headerStart && head[headerStart] != '{' {
		return nil, notSafetensors(path, head, errors.New("it has no JSON header"))
	}
	var contents bytes.Buffer
	if info, err := file.Stat(); err == nil {
		contents.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := contents.ReadFrom(r); err != nil {
		return nil, fault.Inputf("%w", err)
	}
	return contents.Bytes(), nil
}

// notSafetensors says what to do with a model in another format, which is not damaged for that.
func notSafetensors(path string, head []byte, cause error) error {
	switch {
	case pth.Recognises(head):
		return fault.Inputf("%s is no model of origo's, but an archive as PyTorch saves: to use its weights, start a run from them (%v)",
			path, fault.Option("Pretrained.Path"))
	case strings.EqualFold(filepath.Ext(path), ".onnx") || startsAsONNX(head):
		return fault.Inputf("%s is an ONNX model, which is a network and not only weights: name it, with the extension .onnx, "+
			"in place of a model, as in origo train FILE.onnx; in Go, use package onnx", path)
	}
	return fault.Inputf("%s is damaged, or is not a safetensors file: %w", path, cause)
}

// startsAsONNX looks for protobuf's field 1, the IR's version, and then the tag of the producer or of the graph.
func startsAsONNX(head []byte) bool {
	return len(head) > 2 && head[0] == 0x08 && (head[2] == 0x12 || head[2] == 0x3a)
}
