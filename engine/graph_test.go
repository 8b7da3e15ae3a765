package engine_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
	"github.com/origo/origo/layers"
)

func TestTheFirstMistakeComesBackFromCompile(t *testing.T) {
	type value = engine.Value
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	foreign := store.Graph().Const(1)
	for want, mistake := range map[string]func(g *engine.Graph, x value) value{
		"MatMul of [float32[2 3] float32[2 3]]: cannot multiply 2x3 by 2x3": func(_ *engine.Graph, x value) value { return x.MatMul(x) },

		"do not broadcast":          func(_ *engine.Graph, x value) value { return x.Add(x.T()) },
		"does not broadcast":        func(_ *engine.Graph, x value) value { return x.Broadcast(3) },
		"does not fit shape [4 -1]": func(_ *engine.Graph, x value) value { return x.Reshape(4, -1) },
		"empty axis":                func(_ *engine.Graph, x value) value { return x.Reshape(-2, -3) },
		"no axis 2":                 func(_ *engine.Graph, x value) value { return x.Sum(2) },
		"not an order":              func(_ *engine.Graph, x value) value { return x.Transpose(0, 0) },
		"[1, 4) is not a part":      func(_ *engine.Graph, x value) value { return x.Slice(1, 1, 4) },
		"differ only in axis 0":     func(_ *engine.Graph, x value) value { return engine.Concat(0, x, x.T()) },
		"int32 indices":             func(_ *engine.Graph, x value) value { return x.Gather(x) },
		"float32 with 4 axes":       func(_ *engine.Graph, x value) value { return x.Conv(x, engine.ConvOptions{}) },
		"3x3 window":                func(_ *engine.Graph, x value) value { return x.Reshape(1, 2, 3, 1).MaxPool(3, engine.PoolOptions{}) },
		"size must be odd":          func(_ *engine.Graph, x value) value { return x.LRN(2, 1, 1, 1) },
		"do not match classes":      func(_ *engine.Graph, x value) value { return engine.CrossEntropy(x, x) },
		"used before it was set":    func(_ *engine.Graph, x value) value { return value{}.Add(x) },
		"another graph":             func(_ *engine.Graph, x value) value { return x.Add(foreign) },
		"more than 2147483647":      func(_ *engine.Graph, x value) value { return x.Broadcast(1<<30, 2, 3) },
		"not a scalar":              func(_ *engine.Graph, x value) value { return engine.Grad(x, x)[0] },
		`"x" is already`:            func(g *engine.Graph, _ value) value { return g.Param("x", nil, 7) },
		"the rate is 1":             func(_ *engine.Graph, x value) value { return layers.Dropout(x, 1) },
		"Crop has no derivative": func(_ *engine.Graph, x value) value {
			return engine.Grad(layers.Crop(x.Reshape(1, 2, 3, 1), 0, 0, 1, 1, false).Sum(), x)[0]
		},
		"assigned twice": func(g *engine.Graph, x value) value {
			g.Assign(x, x)
			g.Assign(x, x)
			return x
		},
		"not a variable": func(g *engine.Graph, x value) value {
			g.Assign(x.Exp(), x)
			return x
		},
	} {
		g := store.Graph()
		y := mistake(g, g.Param("x", nil, 2, 3))
		// Whatever follows a mistake must neither panic nor replace it.
		h, _ := layers.LSTM(layers.Conv(layers.Flatten(y), "conv", 2, 3, engine.ConvOptions{}), "lstm", 2, layers.RecurrentOptions{})
		h = layers.RandomCrop(layers.Dense(h, "fc", 2), 1, 1, layers.CropOptions{}).Bernoulli("site").OneHot(3).Softplus()
		engine.Descend(engine.CrossEntropy(h, h.ArgMax()).Mean())
		g.Output("y", h)
		_, err := g.Compile()
		wantError(t, err, want, "graph_test.go:")
	}
}

func TestProgramsRefuseWrongUse(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	g.Output("y", g.Input("x", engine.Float32, 2).Exp())
	p := must(g.Compile())
	wantError(t, p.Set("z", nil), `no input "z"`)
	wantError(t, p.Set("x", []float32{1}), "cannot take 1 values")
	_, err := g.Compile()
	wantError(t, err, "already been compiled")
	p.Close()
	wantError(t, p.Run(), "closed")
}

func TestNormalDrawsAreNormalAndFresh(t *testing.T) {
	const n = 20_000
	store := engine.NewStore(testdevice.Open(t), 7)
	defer store.Close()
	g := store.Graph()
	g.Output("z", g.Normal("site", n))
	p := must(g.Compile())
	defer p.Close()
	var first float32
	for step := range 2 {
		must(0, p.Run())
		z := must(p.Get("z"))
		if step == 1 && z[0] == first {
			t.Error("two steps drew the same")
		}
		first = z[0]
		slices.Sort(z)
		// Kolmogorov's statistic passes this bound once in a million.
		for i, v := range z {
			if gap := math.Abs(distuv.UnitNormal.CDF(float64(v)) - float64(i)/n); !(gap < 2.7/math.Sqrt(n)) {
				t.Fatalf("at %g the distribution is off by %g", v, gap)
			}
		}
	}
}
