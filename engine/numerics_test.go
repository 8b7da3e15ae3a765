package engine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/testkit/testdevice"
)

func areNear(got, want []float32, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance })
}

func TestSoftplusAndTheLogOfASigmoidKeepTheirTails(t *testing.T) {
	points := []float32{-1000, -200, -60, -20, -16.5, -9, -3, -0.5, -1e-4, 0, 1e-4, 0.5, 3, 9, 16.5, 20, 60, 200, 1000}
	softplus := func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	logSigmoid := func(x engine.Value) engine.Value { return x.Sigmoid().Log() }
	slope := func(f func(engine.Value) engine.Value) func(engine.Value) engine.Value {
		return func(x engine.Value) engine.Value { return engine.Grad(f(x).Sum(), x)[0] }
	}
	for name, c := range map[string]struct {
		op    func(engine.Value) engine.Value
		exact func(float64) float64
	}{
		"softplus":            {engine.Value.Softplus, softplus},
		"softplus's slope":    {slope(engine.Value.Softplus), sigmoid},
		"log sigmoid":         {logSigmoid, func(x float64) float64 { return -softplus(-x) }},
		"log sigmoid's slope": {slope(logSigmoid), func(x float64) float64 { return sigmoid(-x) }},
	} {
		got := evaluate(t, func(g *engine.Graph) engine.Value { return c.op(g.Param("x", engine.Exactly(points...), len(points))) })
		for i, x := range points {
			if want := c.exact(float64(x)); !(math.Abs(float64(got[i])-want) <= 1e-5*math.Abs(want)+1e-37) {
				t.Errorf("%s of %v is %v, want %v", name, x, got[i], want)
			}
		}
	}
}

func TestBatchNormsSecondDerivativeIsThatOfItsFormula(t *testing.T) {
	second := func(normalise func(x, weight, bias engine.Value) engine.Value) []float32 {
		return evaluate(t, func(g *engine.Graph) engine.Value {
			x, weight := g.Param("x", engine.Exactly(0.3, -1.2, 2, 0.7), 4, 1), g.Param("w", engine.Exactly(1.5), 1)
			y := normalise(x, weight, g.Param("b", nil, 1))
			dx := engine.Grad(y.Mul(g.State("k", engine.Exactly(1, -2, 0.5, 3), 4, 1)).Sum(), x)[0]
			gradients := engine.Grad(dx.Square().Sum(), x, weight)
			return engine.Concat(0, gradients[0].Reshape(4), gradients[1])
		})
	}
	got := second(func(x, weight, bias engine.Value) engine.Value {
		y, _, _ := x.BatchNorm(weight, bias, 1e-5)
		return y
	})
	want := second(func(x, weight, bias engine.Value) engine.Value {
		centred := x.Sub(x.Mean(0))
		return centred.Div(centred.Square().Mean(0).Shift(1e-5).Sqrt()).Mul(weight).Add(bias)
	})
	if !areNear(got, want, 1e-4) || want[0] == 0 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAGradientThroughTheLastCellIsNotTakenForAConstant(t *testing.T) {
	store := engine.NewStore(testdevice.Open(t), 0)
	defer store.Close()
	g := store.Graph()
	z, factor, state := g.Param("z", engine.Normal(1), 2, 1, 4), g.Param("factor", engine.Normal(1)), g.Const(0.5).Broadcast(1, 1)
	_, c := engine.LSTM(z, g.Param("w", engine.Normal(1), 4, 1), state, state, false)
	engine.Grad(engine.Grad(c.Mul(factor).Sum(), z)[0].Sum(), factor)
	_, err := g.Compile()
	wantError(t, err, "has no derivative")
}
