package bench

import (
	"errors"
	"slices"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/models/gpt"
)

var errCompiled = errors.New("the training step has compiled")

// meter is a CPU that adds up what is allocated on it, and fails once it has compiled a transformer's training step.
type meter struct {
	backend.Backend
	bytes int
}

func (m *meter) Alloc(bytes int) (backend.Memory, error) {
	m.bytes += bytes
	return m.Backend.Alloc(bytes)
}

func (m *meter) Compile(steps []backend.Step) (backend.Executable, error) {
	executable, err := m.Backend.Compile(steps)
	if err != nil || !slices.ContainsFunc(steps, func(s backend.Step) bool { return s.Kind == ir.AttentionGrad }) {
		return executable, err
	}
	executable.Close()
	return nil, errCompiled
}

// plannedMiB is the device memory for training a GPT: parameters, Adam's state, one batch and the step's arenas.
func plannedMiB(t *testing.T, c gpt.Config, symbols, batch int) float64 {
	t.Helper()
	w := transformerOf(c, symbols)
	set := w.set(batch)
	model, err := w.model(set, batch)
	if err != nil {
		t.Fatal(err)
	}
	m := &meter{Backend: (*backend.Handle)(testdevice.CPU(t, 1)).Backend()}
	_, err = engine.Train(t.Context(), (*device.Device)(backend.NewHandle(m, backend.Settings{})), model, set, engine.Options{})
	if !errors.Is(err, errCompiled) {
		t.Fatalf("%+v: got %v, want the step to compile", c, err)
	}
	mib := float64(m.bytes) / (1 << 20)
	t.Logf("%+v, %d symbols, batch %d: %.1f MiB", c, symbols, batch, mib)
	return mib
}

func TestMemoryGrowsLinearlyWithTheContext(t *testing.T) {
	c := gpt.Config{Context: 256, Width: 128, Heads: 4, Layers: 4}
	short := plannedMiB(t, c, 65, 4)
	c.Context *= 10
	if long := plannedMiB(t, c, 65, 4); long > 10*short {
		t.Errorf("ten times the context takes %.1f times the memory", long/short)
	}
}

func TestAStepWithGPT2sVocabularyCompiles(t *testing.T) {
	const symbols, batch, context = 50257, 64, 1024
	const scoresMiB = 4 * float64(symbols) * batch * context / (1 << 20)
	got := plannedMiB(t, gpt.Config{Context: context, Width: 32, Heads: 2, Layers: 1}, symbols, batch)
	if got > scoresMiB/10 {
		t.Errorf("the step takes %.0f MiB, and the scores of the whole batch would take %.0f", got, scoresMiB)
	}
}
