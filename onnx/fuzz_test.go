package onnx

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/onnxpb"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// FuzzLoad loads and runs any bytes, which must not panic, even where that is caught.
// Most changes to a file's bytes only break its framing, so the second argument
// seeds changes to its shapes, attributes and nodes. ORIGO_ONNX_CASES adds models to start from.
func FuzzLoad(f *testing.F) {
	for seed := range uint64(50) {
		f.Add(encode(f, chooser()), seed)
		f.Add(encode(f, smallConvNet()), seed)
	}
	if folder := os.Getenv("ORIGO_ONNX_CASES"); folder != "" {
		paths, err := filepath.Glob(filepath.Join(folder, "*", "model.onnx"))
		must(f, err)
		for _, path := range paths {
			contents, err := os.ReadFile(path)
			must(f, err)
			if _, err := parse(contents); err == nil && len(contents) < 1000 {
				f.Add(contents, uint64(1))
			}
		}
	}
	d := testdevice.CPU(f, 1)
	f.Fuzz(func(t *testing.T, contents []byte, seed uint64) {
		const variants = 8
		for variant := range uint64(variants) {
			random := rand.New(rand.NewPCG(seed, variant))
			var crash runtime.Error
			if err := loadAndRun(d, contents, int(variant), random); errors.As(err, &crash) {
				t.Fatal(err)
			}
		}
	})
}

func loadAndRun(d *device.Device, contents []byte, changes int, random *rand.Rand) error {
	file, err := decode(bytes.NewReader(contents), int64(len(contents)))
	if err != nil {
		return err
	}
	for range (changes + 1) / 2 {
		mutate(file, random)
	}
	m, err := newModel(filepath.Join("no such folder", "model.onnx"), file)
	if err != nil {
		return err
	}
	inputs := data.Fields{}
	for i, p := range m.inputs {
		shape := mapSlice(p.Shape, func(d int) int { return max(d, -2*d) })
		if attempt(func() { sizeOf(shape) }) != nil || sizeOf(shape) > 1<<12 {
			return nil
		}
		t := m.graph.inputs[i].dtype()
		words := make([]word, sizeOf(shape))
		for j := range words {
			words[j] = t.fromInt(max(t.low, -1) + random.Int64N(4))
		}
		inputs[p.Name] = tensorOfWords(t, shape, words)
	}
	net, err := m.load(d)
	if err != nil {
		return err
	}
	defer net.Close()
	_, err = net.Call(background, "predict", inputs)
	return err
}

// mutate changes one thing about a model, and leaves it well framed.
func mutate(file *onnxpb.ModelProto, random *rand.Rand) {
	g := file.GetGraph()
	if len(g.GetNode()) == 0 || len(g.GetInput()) == 0 || len(file.GetOpsetImport()) == 0 {
		return
	}
	number := func() int64 {
		return []int64{-2, -1, 0, 0, 1, 1, 2, 3, 4, 7, math.MinInt64, math.MaxInt64}[random.IntN(12)]
	}
	n, input := oneOf(random, g.Node), oneOf(random, g.Input)
	shape := input.GetType().GetTensorType().GetShape()
	attributes := strings.Fields(operators[n.GetOpType()].attributes)
	kind := random.IntN(9)
	switch {
	case kind < 3 && len(shape.GetDim()) > 0:
		dim := declared("", floats, random.Int64N(5)).GetType().GetTensorType().GetShape().GetDim()
		at := random.IntN(len(shape.Dim))
		shape.Dim = slices.Replace(shape.Dim, at, at+min(1, kind), dim[:min(1, 2-kind)]...)
	case kind == 3 && shape != nil:
		input.GetType().GetTensorType().ElemType = new(random.Int32N(14))
	case kind == 4 && len(n.Input) > 0:
		n.Input[random.IntN(len(n.Input))] = oneOf(random, names{"", input.GetName()})
	case kind == 5:
		file.OpsetImport[0].Version = new(minOpset + random.Int64N(maxOpset-minOpset))
	case kind == 6:
		n.OpType = new(oneOf(random, operatorNames()))
		n.Attribute = nil
	case len(attributes) > 0:
		name := oneOf(random, attributes)
		n.Attribute = slices.DeleteFunc(n.Attribute, func(a *attribute) bool { return a.GetName() == name })
		list := []int64{number(), number(), number(), number()}[:random.IntN(5)]
		n.Attribute = append(n.Attribute, oneOf(random, []*attribute{intAttribute(name, number()), intsAttribute(name, list...)}))
	}
}

var operatorNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(operators)) })

func oneOf[T any](random *rand.Rand, options []T) T { return options[random.IntN(len(options))] }
