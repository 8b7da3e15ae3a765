package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
	"github.com/origo/origo/layers"
)

// cramped refuses large allocations.
type cramped struct {
	backend.Backend
	limit int
}

func (c cramped) Alloc(bytes int) (backend.Memory, error) {
	if bytes > c.limit {
		return 0, errors.New("out of memory")
	}
	return c.Backend.Alloc(bytes)
}

func imageFolder(n, side int) fstest.MapFS {
	files, pixels := fstest.MapFS{}, testset.Images(n, side, 1).Inputs.Uint8s()
	for i := range n {
		var file bytes.Buffer
		must(0, png.Encode(&file, &image.Gray{Pix: pixels[i*side*side:], Stride: side, Rect: image.Rect(0, 0, side, side)}))
		files[fmt.Sprintf("%d/%d.png", i%3, i)] = &fstest.MapFile{Data: file.Bytes()}
	}
	return files
}

func TestStreamedInputsTrainAsHeldOnesDo(t *testing.T) {
	const n, side = 203, 6
	files := imageFolder(n, side)
	load := func(memory int) *data.Set {
		set, _, err := data.LoadFS(t.Context(), files, data.Options{Memory: memory})
		if err != nil || (set.Inputs == nil) != (memory == 1) {
			t.Fatalf("with memory %d: %v", memory, err)
		}
		return set
	}
	model := engine.Model{
		Predict: func(x engine.Value) engine.Value { return layers.Dense(layers.Flatten(x), "fc", 3) },
		Phases:  []engine.Phase{{Epochs: 2, Batch: 8}},
	}
	// Each run is stopped once in the middle of an epoch.
	result := func(d *device.Device, set *data.Set) (both []byte) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		opts := engine.Options{Dir: t.TempDir(), Resume: true, Validation: set, Progress: func(p engine.Progress) {
			if p.Step == 30 {
				stop()
			}
		}}
		_, err := engine.Train(ctx, d, model, set, opts)
		wantError(t, err, "stopped after step 30")
		must(engine.Train(t.Context(), d, model, set, opts)).Close()
		for _, name := range []string{"model.safetensors", "metrics.jsonl"} {
			both = append(both, must(os.ReadFile(filepath.Join(opts.Dir, name)))...)
		}
		return both
	}

	d := testdevice.Open(t)
	want := result(d, load(0))
	if !bytes.Equal(result(d, load(1)), want) {
		t.Error("streaming from files changed the result")
	}
	small := backend.NewHandle(cramped{(*backend.Handle)(d).Backend(), n*side*side - 1}, backend.Settings{})
	if !bytes.Equal(result((*device.Device)(small), load(0)), want) {
		t.Error("streaming to a small device changed the result")
	}
}
