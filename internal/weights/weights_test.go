package weights_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/safetensors"
	"github.com/origo/origo/internal/weights"
)

func write(t *testing.T, path, contents string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(contents), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestShardsAreReadByTheirIndex(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a", "b"} {
		tensor := safetensors.Tensor{Type: ir.Type{DType: ir.Uint8, Shape: ir.Shape{1}}, Data: []byte(name)}
		parts, err := safetensors.File{Tensors: modelfile.Tensors{name: tensor}}.Encode()
		if err != nil {
			t.Fatal(err)
		}
		write(t, name+".safetensors", string(slices.Concat(parts...)))
	}
	const index = "model.safetensors.index.json"
	write(t, index, "\ufeff"+`{"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}}`)
	if got, err := weights.Read("."); err != nil || string(got.Tensors["a"].Data)+string(got.Tensors["b"].Data) != "ab" {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{
		`{"weight_map": {"a": "b.safetensors"}}`:    "which lacks it",
		`{"weight_map": {"a": "c.safetensors"}}`:    "c.safetensors: no such file",
		`{"weight_map": {"a": "../a.safetensors"}}`: "outside its folder",
		`{"model_type": "gpt2"}`:                    "no weight_map",
	} {
		write(t, index, text)
		if _, err := weights.Read(index); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAnotherFormatIsNotCalledDamaged(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, head := range map[string]string{"PyTorch": "PK\x03\x04\x00\x00\x08\x08\x00", "ONNX": "\x08\x07\x12\x07pytorch"} {
		write(t, "model", head)
		if _, err := modelfile.ReadFile("model"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
