package engine_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/testkit/opcheck"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// What the exported models compute is checked by onnxruntime, in interop/test_onnx.py.
func TestEveryOperationHasARowThatIsSavedAndExported(t *testing.T) {
	d := testdevice.CPU(t, 1)
	saved, exported := map[string]bool{}, map[string]bool{}
	for _, c := range opcheck.SmallCases() {
		ops, isExported := saveAndExport(t, d, c, opcheck.AllInputs)
		if ops != nil && !isExported {
			_, isExported = saveAndExport(t, d, c, opcheck.FirstInput)
		}
		for _, op := range ops {
			saved[op] = true
			exported[op] = exported[op] || isExported
		}
	}

	notInONNX := []string{"Uniform", "Warp"}
	for _, op := range engine.OperationNames() {
		switch {
		case !saved[op]:
			t.Errorf("%s is in no small row of the op table that can be saved", op)
		case exported[op] == slices.Contains(notInONNX, op):
			t.Errorf("%s: exported is %v", op, exported[op])
		}
	}
}

// saveAndExport checks that a case's model predicts the same once it is loaded, and lists the ops in its file.
func saveAndExport(t *testing.T, d *device.Device, c opcheck.Case, varying opcheck.Varying) (ops []string, isExported bool) {
	net, err := c.Net(d, varying)
	if err != nil {
		t.Logf("%s makes no model: %v", c.Name, err)
		return nil, false
	}
	defer net.Close()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := net.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded := must(engine.Load(d, path))
	defer loaded.Close()
	got := must(loaded.Predict(dense([]float32{0}, 1, 1)))
	want := computed(t, d, func(g *engine.Graph) engine.Value { return c.Predict(g.Input("x", engine.Float32, 1, 1), varying) })
	if !slices.Equal(got.Float32s(), want) {
		t.Errorf("%s gives other results once it is saved and loaded", c.Name)
	}

	header, _, err := modelfile.Decode(path, must(os.ReadFile(path)))
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range header.Functions[modelfile.Predict].Nodes {
		ops = append(ops, n.Op)
	}
	if err := loaded.ExportONNX(io.Discard); err != nil {
		t.Logf("%s: %v", c.Name, err)
		return ops, false
	}
	return ops, true
}

// computed runs a graph once.
func computed(t *testing.T, d *device.Device, build func(*engine.Graph) engine.Value) []float32 {
	t.Helper()
	store := engine.NewStore(d, 0)
	defer store.Close()
	g := store.Graph()
	g.Output("y", build(g))
	p := must(g.Compile())
	defer p.Close()
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	return must(p.Get("y"))
}
