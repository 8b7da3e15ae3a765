package onnx

import (
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/proto"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/onnxpb"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/internal/testkit/testset"
)

const (
	floats = onnxpb.TensorProto_FLOAT
	longs  = onnxpb.TensorProto_INT64
)

func vector[T any](elements ...T) *tensor.Dense { return dense([]int{len(elements)}, elements) }

func expect(t *testing.T, net *engine.Net, inputs data.Fields, output string, want *tensor.Dense) {
	t.Helper()
	outputs, err := net.Call(background, "predict", inputs, output)
	if err == nil {
		err = agree(outputs[output], want, 1e-6)
	}
	if err != nil {
		t.Errorf("%s: %v", output, err)
	}
}

func expectRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !isRefusal(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an input error with %q", err, want)
	}
}

// chooser doubles x or negates it, and gives the result a shape.
func chooser() *onnxpb.GraphProto {
	branch := func(factor float32) *onnxpb.GraphProto {
		return newGraph(floatTensor("factor", []float32{factor}, 1), newNode("Mul", names{"x", "factor"}, "product"))
	}
	return newGraph(
		declared("x", floats, -1), declared("doubles", onnxpb.TensorProto_BOOL), declared("shape", longs, -1),
		// The nodes are out of order, as some converters leave them.
		newNode("Identity", names{"chosen"}, "copy"),
		newNode("If", names{"doubles"}, "chosen", graphAttribute("then_branch", branch(2)), graphAttribute("else_branch", branch(-1))),
		newNode("Reshape", names{"copy", "shape"}, "y"),
	)
}

func choice(doubles bool, x *tensor.Dense, shape ...int64) data.Fields {
	return data.Fields{"x": x, "doubles": dense(nil, []bool{doubles}), "shape": vector(shape...)}
}

func TestAProgramIsBuiltForEachShapeAndEachDecidingValue(t *testing.T) {
	net := mustLoad(t, save(t, chooser()))
	for range 2 {
		expect(t, net, choice(true, vector[float32](1, 2), 2, 1), "y", dense([]int{2, 1}, []float32{2, 4}))
		expect(t, net, choice(true, vector[float32](3, 4), 1, 2), "y", dense([]int{1, 2}, []float32{6, 8}))
		expect(t, net, choice(false, vector[float64](3, 4), 1, 2), "y", dense([]int{1, 2}, []float32{-3, -4}))
		expect(t, net, choice(false, vector[float32](3, 4), 1, 2), "chosen", vector[float32](-3, -4))
		// These are more than the cache holds.
		for n := 1; n < 40; n++ {
			expect(t, net, choice(true, vector(slices.Repeat([]float32{1}, n)...), -1), "y", vector(slices.Repeat([]float32{2}, n)...))
		}
	}
	_, err := net.Call(background, "predict", choice(true, vector[float32](1, 2), 3))
	expectRefusal(t, err, `Reshape "y": float32[2] does not fit the shape [3]`)
}

func TestForksPredictAtOnce(t *testing.T) {
	net, err := Load(testdevice.CPU(t, 1), save(t, chooser()))
	must(t, err)
	defer net.Close()
	var group sync.WaitGroup
	for i := range 4 {
		fork, err := net.Fork()
		must(t, err)
		group.Go(func() {
			defer fork.Close()
			expect(t, fork, choice(true, vector(float32(i+1)), 1), "y", vector(float32(2*i+2)))
		})
	}
	group.Wait()
}

func TestWhatWouldBeWrongIsRefused(t *testing.T) {
	binary := func(op string, t onnxpb.TensorProto_DataType) *onnxpb.GraphProto {
		return newGraph(declared("a", t, -1), declared("b", t, -1), newNode(op, names{"a", "b"}, "y"))
	}
	pair := func(a, b *tensor.Dense) data.Fields { return data.Fields{"a": a, "b": b} }
	cast := newGraph(declared("a", floats, 1), newNode("Cast", names{"a"}, "y", intAttribute("to", int64(longs))))
	for name, c := range map[string]struct {
		graph  *onnxpb.GraphProto
		inputs data.Fields
		want   string
	}{
		"a large input":       {binary("Add", longs), pair(vector[int64](1<<31), vector[int64](1)), `"a": 2147483648 is beyond int32`},
		"a large double":      {binary("Add", onnxpb.TensorProto_DOUBLE), pair(vector(1e39), vector(1.)), "beyond float32"},
		"outside its type":    {binary("Add", onnxpb.TensorProto_UINT8), pair(vector[int32](256), vector[int32](1)), "out of range for uint8"},
		"a large product":     {binary("Mul", longs), pair(vector[int64](1<<16), vector[int64](1<<16)), `Mul "y": a result is beyond int32`},
		"a large sum":         {binary("Add", longs), pair(vector[int64](math.MaxInt32), vector[int64](1)), "a result is beyond int32"},
		"a large quotient":    {binary("Div", longs), pair(vector[int64](math.MinInt32), vector[int64](-1)), "a result is beyond int32"},
		"a negative unsigned": {binary("Sub", onnxpb.TensorProto_UINT32), pair(vector[uint32](1), vector[uint32](2)), "unsigned result"},
		"a divisor of zero":   {binary("Div", longs), pair(vector[int64](1), vector[int64](0)), "by zero"},
		"an index too large":  {binary("Gather", longs), pair(vector[int64](5, 6), vector[int64](2)), "out of range"},
		"an index too small":  {binary("Gather", longs), pair(vector[int64](5, 6), vector[int64](-3)), "out of range"},
		"a large cast":        {cast, data.Fields{"a": vector[float32](3e9)}, "beyond int32"},
		"another type":        {cast, data.Fields{"a": vector[uint8](1)}, `"a" is uint8[1], and must be float32[1]`},
		"another shape":       {cast, data.Fields{"a": vector[float32](1, 2)}, "must be float32[1]"},
		"another name":        {cast, data.Fields{"b": vector[float32](1)}, `takes the inputs ["a"]`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := mustLoad(t, save(t, c.graph)).Call(background, "predict", c.inputs)
			expectRefusal(t, err, c.want)
		})
	}
	net := mustLoad(t, save(t, binary("Add", longs)))
	expect(t, net, pair(vector[int64](math.MaxInt32-1, math.MinInt32+1), vector[int64](1, -1)), "y", vector[int64](math.MaxInt32, math.MinInt32))
}

func TestAnUndefinedCastMayBeDiscarded(t *testing.T) {
	nodes := []proto.Message{
		intTensor("zero", []int64{0}),
		newNode("Log", names{"x"}, "log"),
		newNode("Cast", names{"log"}, "bucket", intAttribute("to", int64(longs))),
		newNode("Cast", names{"x"}, "isFar", intAttribute("to", int64(onnxpb.TensorProto_BOOL))),
		newNode("Where", names{"isFar", "bucket", "zero"}, "y"),
	}
	x, want := []float32{0, 30}, vector[int64](0, 3)
	expect(t, mustLoad(t, save(t, newGraph(append(nodes, declared("x", floats, 2))...))), data.Fields{"x": vector(x...)}, "y", want)
	known := newNode("Constant", nil, "x", tensorAttribute("value", floatTensor("", x, 2)))
	expect(t, mustLoad(t, save(t, newGraph(slices.Insert(nodes, 0, proto.Message(known))...))), nil, "y", want)
}

func TestAnImportedNetRefusesWhatNeedsItsData(t *testing.T) {
	net := mustLoad(t, save(t, smallConvNet()))
	_, err := net.Evaluate(background, testset.Images(3, 8, 3))
	expectRefusal(t, err, "cannot be measured")
	_, err = net.Call(background, "measure", nil)
	expectRefusal(t, err, "cannot be measured")
	expectRefusal(t, net.Save(filepath.Join(t.TempDir(), "model.safetensors")), "cannot be saved")
	expectRefusal(t, net.ExportONNX(io.Discard), "cannot be exported")
	if got, want := net.Info().Parameters, 4*3*9+4+4+4*4*9+3*64+3; got != want {
		t.Errorf("it has %d parameters, and should have %d", got, want)
	}
}

func TestConvolutionsPassImagesOnWithoutTransposes(t *testing.T) {
	var copied []int
	d := testdevice.Tamper(testdevice.CPU(t, 1), func(step *backend.Step) {
		if step.Kind == ir.Copy {
			copied = append(copied, step.Shape.Len())
		}
	})
	net, err := Load(d, save(t, smallConvNet()))
	must(t, err)
	defer net.Close()
	_, err = net.Predict(dense([]int{1, 3, 8, 8}, make([]float32, 3*8*8)))
	must(t, err)
	// The pooled images are flattened in ONNX's order. The rest are the filters; the input is read in place.
	if want := []int{4 * 4 * 4, 4 * 3 * 9, 4 * 4 * 9}; !slices.Equal(slices.Sorted(slices.Values(copied)), want) {
		t.Errorf("arrays of %v elements are copied, and should be of %v", copied, want)
	}
}
