package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

var orderFields = []data.Field{
	{Name: "size", DType: "float32", Shape: []int{2}},
	{Name: "id", DType: "int32"},
	{Name: "shape", DType: "int32", Target: true, Classes: []string{"wide", "=tall"}},
	{Name: "total", DType: "float32", Target: true},
}

func orders() data.Fields {
	return data.Fields{
		"size":  tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{200, 0, 1, 201})),
		"id":    tensor.New(tensor.WithBacking([]int32{16777217, 5})),
		"shape": tensor.New(tensor.WithBacking([]int32{0, 0})),
		"total": tensor.New(tensor.WithBacking([]float32{400, 400})),
	}
}

// saveOrders moves to a fresh folder that holds a model with no weights, and its data as orders.npz and orders.csv.
func saveOrders(t *testing.T, fields []data.Field, predict func(in engine.Value) engine.Value) {
	t.Chdir(t.TempDir())
	arrays := data.Fields{}
	for _, f := range fields {
		arrays[f.Name] = orders()[f.Name]
	}
	set, err := data.FromArrays(fields, arrays)
	check(t, err)
	net, err := engine.NewNet(testdevice.CPU(t, 1), engine.Model{Predict: predict}, set, engine.Options{})
	check(t, err)
	defer net.Close()
	check(t, net.Save("m.safetensors"))
	var archive bytes.Buffer
	check(t, data.WriteArrays(&archive, orders()))
	// Without origo's mark, it is a user's file.
	check(t, os.WriteFile("orders.npz", bytes.ReplaceAll(archive.Bytes(), []byte("origo"), []byte("other")), 0o666))
	check(t, os.WriteFile("orders.csv", []byte("id,size_2,size_1,shape,total\n16777217,0,200,wide,400\n5,201,1,wide,400\n"), 0o666))
}

func threeOutputs(in engine.Value) engine.Value {
	size := in.Field("size")
	return engine.Record(engine.Fields{"shape": size, "total": size.Scale(2).Named("doubled").Sum(1), "order": in.Field("id")})
}

func TestNamedFieldsArePredictedAndMeasuredFromFiles(t *testing.T) {
	saveOrders(t, orderFields, threeOutputs)
	for _, file := range []string{"orders.npz", "orders.csv"} {
		for flags, want := range map[string]string{
			"":                                "input,order,shape,shape_p_wide,shape_p_=tall,total\nF#0,16777217,wide,1,0,400\nF#1,5,'=tall,0,1,404\n",
			"--output doubled --output shape": "input,doubled_1,doubled_2,shape_1,shape_2\nF#0,400,0,200,0\nF#1,2,402,1,201\n",
		} {
			if got := origo(t, "predict m.safetensors --device cpu "+file+" "+flags); got != strings.ReplaceAll(want, "F", file) {
				t.Errorf("%s %s: got %q", file, flags, got)
			}
		}
		got := parse[result](t, origo(t, "eval m.safetensors --device cpu --json --data "+file)).Metrics
		if got["shape_error"] != 0.5 || math.Abs(got["total_squared_error"]-8) > 1e-4 {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func TestALoneIntegerOutputKeepsItsDigits(t *testing.T) {
	saveOrders(t, orderFields[:2], func(in engine.Value) engine.Value { return in.Field("id") })
	if got := origo(t, "predict m.safetensors --device cpu orders.csv"); !strings.Contains(got, ",16777217\n") {
		t.Errorf("got %q", got)
	}
}

func TestRawGoesFromArraysToArrays(t *testing.T) {
	saveOrders(t, orderFields, threeOutputs)
	const line = "predict m.safetensors --device cpu "
	read := func(name, dtype string) string {
		arrays, err := data.ReadArrays(t.Context(), "out.npz", []data.Field{{Name: name, DType: dtype}})
		check(t, err)
		return fmt.Sprint(arrays[name].Shape(), arrays[name].Data())
	}
	origo(t, line+"orders.npz --raw out.npz")
	if got := read("shape", "float32") + read("order", "int32"); got != "(2, 2) [200 0 1 201](2) [16777217 5]" {
		t.Errorf("got %s", got)
	}
	origo(t, line+"orders.npz --raw out.npz --output doubled")
	if got := read("doubled", "float32"); got != "(2, 2) [400 0 2 402]" {
		t.Errorf("got %s", got)
	}
	written, err := os.ReadFile("out.npz")
	check(t, err)
	if got := origo(t, line+"orders.npz --raw - --output doubled"); got != string(written) {
		t.Errorf("standard output has %q, and the file %q", got, written)
	}
	if got := origoIn(t.Context(), "export m.safetensors --onnx -"); got.status != exitBadInput || !strings.Contains(got.stderr, "standard output") {
		t.Errorf("got %+v", got)
	}

	for rest, want := range map[string]string{
		"out.npz --raw orders.npz":                  "origo predict did not write",
		"out.npz --raw out.npz":                     "would overwrite the input",
		"out.npz --raw new.npz":                     `no array named "id"`,
		"orders.csv --raw new.npz":                  "is not an npz file",
		"orders.npz orders.npz --raw new.npz":       "one npz file",
		"orders.npz --raw new.npz --output tripled": "doubled",
		"orders.npz --output tripled":               "doubled",
	} {
		if got := origoIn(t.Context(), line+rest); got.status != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", rest, got, want)
		}
	}
	if _, err := os.Stat("new.npz"); err == nil {
		t.Error("a refused command left a file")
	}
}

func TestAModelOfTheCatalogueGivesRawScoresAndHiddenValues(t *testing.T) {
	workspace(t)
	origo(t, "train mlp --data photos --device cpu --steps 1 --set hidden=3 --out run")
	if got := origo(t, "predict run photos/top/0.png --device cpu --output fc1"); !strings.HasPrefix(got, "input,fc1_1,fc1_2,fc1_3\n") {
		t.Errorf("got %q", got)
	}
	var archive bytes.Buffer
	check(t, data.WriteArrays(&archive, data.Fields{"inputs": tensor.New(tensor.WithShape(5, 18, 18, 1), tensor.Of(tensor.Uint8))}))
	check(t, os.WriteFile("in.npz", archive.Bytes(), 0o666))
	if got := origoIn(t.Context(), "predict run in.npz --device cpu --raw out.npz"); !strings.Contains(got.stderr, "prediction is float32[5 3]") {
		t.Errorf("got %+v", got)
	}
}
