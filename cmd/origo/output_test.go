package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readAll(t *testing.T, path string) []byte {
	t.Helper()
	raw, err := os.ReadFile(path)
	check(t, err)
	return raw
}

func TestOnlyAnEarlierOutputIsReplaced(t *testing.T) {
	workspace(t)
	origo(t, "train rbm --data photos --device cpu --steps 1 --set hidden=2 --set temperatures=0 --out run")
	model := readAll(t, "run/model.safetensors")
	check(t, os.WriteFile("m.bin", model, 0o666))
	check(t, os.WriteFile("torch.onnx", []byte("\x08\x08\x12\x07pytorch"), 0o666))
	check(t, os.WriteFile("logo.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`), 0o666))
	check(t, os.WriteFile("samples.png", readAll(t, "photos/top/0.png"), 0o666))
	const export, sample, chart = "export run --onnx ", "sample run --device cpu --steps 1 --out ", "bench gemm --device cpu --batch 8 --time 1ms --chart "

	check(t, os.WriteFile("empty.onnx", nil, 0o666))
	for _, line := range []string{export + "own.onnx", export + "empty.onnx", sample + "own.png", "sample run --steps 1", chart + "own.svg"} {
		origo(t, line)
		origo(t, line)
	}
	_, err := png.Decode(bytes.NewReader(readAll(t, "own.png")))
	check(t, err)

	for _, c := range []struct{ line, file string }{
		{export + "text.txt", "text.txt"},
		{export + "torch.onnx", "torch.onnx"},
		{export + "own.png", "own.png"},
		{"export m.bin --onnx m.bin", "m.bin"},
		{sample + "photos/top/0.png", "photos/top/0.png"},
		{sample + "own.onnx", "own.onnx"},
		{"sample m.bin", "samples.png"},
		{chart + "logo.svg", "logo.svg"},
	} {
		before := readAll(t, c.file)
		got := origoIn(t.Context(), c.line)
		if got.status != exitBadInput || !strings.Contains(got.stderr, c.file+" is a file that") || !bytes.Equal(before, readAll(t, c.file)) {
			t.Errorf("origo %s: got %+v", c.line, got)
		}
	}
}

func TestAStrangersFileInTheRunFolderIsKept(t *testing.T) {
	const theirs = `{"seed": 1, "phase": "mine"}`
	for _, name := range []string{sourceFile, foldsFile, resultFile, "report.html", "metrics.jsonl", "model.safetensors", "checkpoint.safetensors"} {
		for _, flags := range []string{"", " --resume"} {
			dir := t.TempDir()
			// An earlier run, which was refused, has left its lock.
			check(t, os.WriteFile(filepath.Join(dir, ".origo.lock"), nil, 0o666))
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(theirs), 0o666))
			got := origoIn(t.Context(), "train mlp --data nowhere --folds 2 --out "+dir+flags)
			if got.status != exitBadInput || !strings.Contains(got.stderr, dir) || string(readAll(t, filepath.Join(dir, name))) != theirs {
				t.Errorf("%s%s: got %+v, want the folder refused before the data is read", name, flags, got)
			}
		}
	}
}
