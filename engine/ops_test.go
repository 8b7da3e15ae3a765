package engine_test

// The op table holds each device to the reference. These tests hold the ops to their documentation.

import (
	"math"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

func agree(got, want float32) bool {
	g, w := float64(got), float64(want)
	return g == w || math.IsNaN(g) && math.IsNaN(w) || math.Abs(g-w) <= 2e-6*math.Abs(w) && !math.IsInf(w, 0)
}

func TestOpsGiveKnownValues(t *testing.T) {
	type (
		value  = engine.Value
		floats = []float32
	)
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	vector := func(values ...float32) value { return g.ConstArray(values) }
	ints := func(values ...int32) value { return g.ConstArrayInt(values) }
	gradient := func(x value, f func(value) value) value { return engine.Grad(f(x).Sum(), x)[0] }
	row := vector(1, 2, 3)
	largest, indices := vector(2, nan, -inf, 5, 2).TopK(4)
	bases := vector(-2, -2, -2, 0, 0, 0, -inf, 1, nan, 0.5)
	powers := vector(3, -2, 0.5, 0, 1.5, -1, 3, nan, 0, inf)

	cases := map[string]struct {
		got  value
		want floats
	}{
		"Pad":                 {row.Pad(0, 1, 2, 9), floats{9, 1, 2, 3, 9, 9}},
		"PadEdge":             {row.PadEdge(0, 2, 1), floats{1, 1, 1, 2, 3, 3}},
		"PadReflect":          {row.PadReflect(0, 2, 1), floats{3, 2, 1, 2, 3, 2}},
		"TopK":                {largest, floats{nan, 5, 2, 2}},
		"TopK's indices":      {indices, floats{1, 3, 0, 4}},
		"ReduceMax":           {vector(-4, -1, -inf, -inf, 7, nan).Reshape(3, 2).ReduceMax(1), floats{-1, -inf, nan}},
		"ReduceMax in a tie":  {gradient(vector(1, 3, 3), func(x value) value { return x.ReduceMax() }), floats{0, 1, 0}},
		"Min in a tie":        {gradient(row, func(x value) value { return x.Min(g.Const(2)) }), floats{1, 1, 0}},
		"Abs at 0":            {gradient(vector(-2, 0, 2), value.Abs), floats{-1, 0, 1}},
		"Pow":                 {bases.Pow(powers), floats{-8, 0.25, nan, 1, 0, inf, -inf, 1, 1, 0}},
		"Pow's slope at 0":    {gradient(vector(0, 0, 0), func(x value) value { return x.Pow(vector(0, 1, 2.5)) }), floats{0, 1, 0}},
		"Sin":                 {vector(0, inf, nan, 1e30).Sin(), floats{0, nan, nan, float32(math.Sin(float64(float32(1e30))))}},
		"Erf":                 {vector(0, -inf, 1e30, nan).Erf(), floats{0, -1, 1, nan}},
		"Softmax":             {vector(1000, -inf, 1000).Softmax(), floats{0.5, 0, 0.5}},
		"Select":              {engine.Select(vector(1, 0, -1, nan), g.Const(5), vector(nan, 6, 7, 8)), floats{5, 6, 7, 8}},
		"DivInt":              {ints(7, -7, 7, 7).DivInt(ints(2, 2, -2, 0)), floats{3, -4, -4, 0}},
		"ModInt":              {ints(7, -7, 7, 7).ModInt(ints(2, 2, -2, 0)), floats{1, 1, -1, 7}},
		"ToInt32":             {vector(2.9, -2.9, nan, 3e9).ToInt32(), floats{2, -2, -1, -1}},
		"Equal of large ints": {ints(1<<24, 1<<24+1).Equal(g.ConstInt(1 << 24)), floats{1, 0}},
		"ScatterAdd":          {vector(1, 2, 4, 8, 16).ScatterAdd(ints(2, 0, 2, -1, 3), 3), floats{2, 0, 5}},
		"GatherLast":          {g.Iota(8).Reshape(2, 2, 2).GatherLast(ints(1, 2, 1, 0).Reshape(2, 2)), floats{2, 3, 0, 0, 6, 7, 4, 5}},
		"MatMul of a vector":  {g.Iota(6).Reshape(2, 1, 3).MatMul(row), floats{8, 26}},
		"Resize, nearest":     {row.Reshape(1, 1, 3, 1).Resize(1, 6, engine.Nearest), floats{1, 1, 2, 2, 3, 3}},
	}
	for name, c := range cases {
		g.Output(name, c.got)
	}
	p := must(g.Compile())
	defer p.Close()
	must(0, p.Run())
	for name, c := range cases {
		if got := must(p.Get(name)); !slices.EqualFunc(got, c.want, agree) {
			t.Errorf("%s gives %v, want %v", name, got, c.want)
		}
	}
}

func TestLargeIntegersSurviveTheHost(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	total := g.StateInt("total", 3)
	sum := total.AddInt(g.Input("step", engine.Int32, 3))
	g.Assign(total, sum)
	g.Output("sum", sum)
	p := must(g.Compile())
	defer p.Close()

	must(0, store.SetInt("total", []int32{1, math.MaxInt32 - 1, math.MinInt32}))
	must(0, p.SetInt("step", []int32{1 << 24, 1, 1}))
	must(0, p.Run())
	want := []int32{1<<24 + 1, math.MaxInt32, math.MinInt32 + 1}
	if output, state := must(p.GetInt("sum")), must(store.GetInt("total")); !slices.Equal(output, want) || !slices.Equal(state, want) {
		t.Errorf("the output is %v and the state %v, want %v", output, state, want)
	}

	_, err := p.Get("sum")
	wantError(t, err, "element 0 is 16777217", "GetInt")
	wantError(t, p.Set("step", []float32{0, 0.5, 0}), "element 1 is 0.5")
	wantError(t, store.Set("total", []float32{0, 0, 3e9}), "element 2")
	if state := must(store.GetInt("total")); !slices.Equal(state, want) {
		t.Errorf("a write that was refused left %v", state)
	}
}

// The terms differ so much in size that any other order of adding them would show.
func TestAnEmbeddingsGradientRepeatsToTheBit(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	table := g.Param("table", nil, 7, 5)
	symbols := g.State("symbols", engine.Uniform(0, 7), 600).ToInt32()
	weights := g.State("weights", engine.Normal(1), 600, 5).Mul(g.State("sizes", engine.Normal(3), 600, 1).Exp())
	g.Output("gradient", engine.Grad(table.Gather(symbols).Mul(weights).Sum(), table)[0])
	p := must(g.Compile())
	defer p.Close()
	must(0, p.Run())
	first := must(p.Get("gradient"))
	for range 3 {
		must(0, p.Run())
		if again := must(p.Get("gradient")); !slices.Equal(again, first) || slices.Contains(first, 0) {
			t.Fatalf("the gradient is %v, and then %v", first, again)
		}
	}
}

func TestOpsNameTheirMistakes(t *testing.T) {
	type (
		value   = engine.Value
		options = engine.ConvOptions
	)
	store := engine.NewStore(testdevice.CPU(t, 1), 0)
	defer store.Close()
	conv := func(o options) func(value) value { return func(x value) value { return x.Conv(x, o) } }
	transposed := func(o options) func(value) value {
		return func(x value) value { return x.ConvTranspose(x, o) }
	}
	sequences := func(x value) value { return x.Reshape(4, 2, 2) }
	top3 := func(x value) value {
		largest, _ := x.TopK(3)
		return largest
	}
	for want, mistake := range map[string]func(x value) value{
		"Stride and Strides are both set":            conv(options{Stride: 2, Strides: []int{1, 1}}),
		"must have one number for each of 2 axes":    conv(options{Dilations: []int{2}}),
		"PadAfter is [0 -1], and must be from 0":     conv(options{PadAfter: []int{0, -1}}),
		"Strides is [0 1], and must be from 1":       conv(options{Strides: []int{0, 1}}),
		"must be from 0 to 1048576":                  conv(options{Pad: math.MaxInt}),
		"a 4x4 window":                               conv(options{Dilation: 3}),
		"in 2 groups":                                conv(options{Groups: 2}),
		"only a transposed convolution":              conv(options{OutputPad: 1}),
		"less than the stride or the dilation":       transposed(options{Stride: 2, OutputPad: 2}),
		"the padding leaves nothing":                 transposed(options{Pad: 2}),
		"in 3 equal groups":                          transposed(options{Groups: 3}),
		"Conv1D of":                                  func(x value) value { return x.Conv1D(x, options{}) },
		"must have one number for each of 1 axes":    func(x value) value { return sequences(x).Conv1D(sequences(x), options{Strides: []int{1, 1}}) },
		"the batch axes do not broadcast":            func(x value) value { return x.MatMul(x.Reshape(4, 2, 2)) },
		"k is 3, and must be from 1 to 2":            top3,
		"ReduceMax of":                               func(x value) value { return x.ReduceMax(4) },
		"it cannot add -1 and 0":                     func(x value) value { return x.Pad(0, -1, 0, 0) },
		"an int32 cannot hold 0.5":                   func(x value) value { return x.ToInt32().Pad(0, 1, 0, 0.5) },
		"too short to mirror 2":                      func(x value) value { return x.PadReflect(1, 2, 0) },
		"Resize of":                                  func(x value) value { return x.Resize(0, 3, engine.Bilinear) },
		"not Nearest or Bilinear":                    func(x value) value { return x.Resize(3, 3, 7) },
		"it needs int32, as ToInt32":                 func(x value) value { return x.AddInt(x.ToInt32()) },
		"an int32 cannot hold 2147483648":            func(x value) value { return x.Graph().ConstInt(1 << 31) },
		"2 values do not fill shape [3]":             func(x value) value { return x.Graph().ConstArray([]float32{1, 2}, 3) },
		"cannot have 0 rows":                         func(x value) value { return x.ScatterAdd(x.ToInt32(), 0) },
		"whose axes before the last are the array's": func(x value) value { return x.GatherLast(sequences(x).ToInt32()) },
	} {
		g := store.Graph()
		y := mistake(g.Param("x", nil, 2, 2, 2, 2))
		// Whatever follows a mistake must neither panic nor replace it.
		y, indices := y.PadReflect(0, 1, 1).PadEdge(1, 1, 1).Resize(3, 3, engine.Bilinear).Softmax().TopK(1)
		y = y.GatherLast(indices).ScatterAdd(indices, 2).ConvTranspose1D(y, options{}).MatMul(y).ReduceMax(0).Pow(y)
		g.Output("y", y)
		_, err := g.Compile()
		wantError(t, err, want, "ops_test.go:")
	}
}
