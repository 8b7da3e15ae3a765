package opcheck

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

type (
	graph  = *engine.Graph
	value  = engine.Value
	values = []engine.Value
)

// Cases is the table. Its sizes are odd on purpose, to land on the edges of
// vectors, tiles and blocks.
func Cases() (cases []Case) {
	for _, family := range families {
		cases = append(cases, family()...)
	}
	return cases
}

// families make the table. Each file adds its own.
var families = []func() []Case{recurrentCases, stepCases}

func normal(shape ...int) input { return scaled(1, shape...) }

func scaled(deviation float64, shape ...int) input {
	return input{shape: shape, draw: func(r *rand.Rand) float64 { return deviation * r.NormFloat64() }}
}

func positive(shape ...int) input {
	return input{shape: shape, draw: func(r *rand.Rand) float64 { return 0.1 + 4*r.Float64() }}
}

// coarse draws eighths, whose products are exact in every precision. What
// follows such a product is then on the same side of each threshold everywhere.
func coarse(shape ...int) input {
	return input{shape: shape, draw: func(r *rand.Rand) float64 { return float64(r.IntN(9)-4) / 8 }}
}

// offGrid is a bias that keeps a product of coarse values away from zero.
func offGrid(shape ...int) input {
	return input{shape: shape, draw: func(r *rand.Rand) float64 { return float64(r.IntN(9)-4)/8 + 1./128 }}
}

// ranks fills an image so that rounding cannot change which of nine neighbours is largest.
func ranks(width, channels int) func(*rand.Rand, []float32) {
	return func(_ *rand.Rand, image []float32) {
		for i := range image {
			pixel := i / channels
			rank := (pixel/width%3*3 + pixel%width%3 + i%channels*4) % 9
			image[i] = float32(math.Pow(1.5, float64(rank-6)) - 0.16)
		}
	}
}

func whole(dtype ir.DType, from, to int, shape ...int) input {
	return input{dtype, shape, func(r *rand.Rand) float64 { return float64(from + r.IntN(to-from)) }}
}

// single is a case with one result and its gradients.
func single(name string, build func(in values) value, inputs ...input) Case {
	return Case{Name: name, inputs: inputs, build: func(_ graph, in values) values { return values{build(in)} }}
}

func forward(name string, build func(g graph, in values) values, inputs ...input) Case {
	return Case{Name: name, inputs: inputs, build: build, forwardOnly: true}
}

func recurrentCases() []Case {
	var cases []Case
	for _, size := range []struct {
		steps, batch, hidden int
		reverse              bool
	}{{1, 1, 1, true}, {5, 3, 7, false}, {4, 2, 5, true}, {3, 35, 36, false}, {2, 3, 133, false}, {2, 263, 2, true}, {2, 37, 97, false}} {
		state, hidden := normal(size.batch, size.hidden), size.hidden
		gates := func(n int) (z, w input) {
			return normal(size.steps, size.batch, n*hidden), scaled(min(0.2, 7/float64(hidden)), n*hidden, hidden)
		}
		z, w := gates(4)
		cases = append(cases, Case{Name: fmt.Sprintf("lstm %+v", size), inputs: []input{z, w, state, state}, build: func(_ graph, in values) values {
			h, c := engine.LSTM(in[0], in[1], in[2], in[3], size.reverse)
			return values{h, c}
		}})
		z, w = gates(3)
		cases = append(cases, single(fmt.Sprintf("gru %+v", size),
			func(in values) value { return engine.GRU(in[0], in[1], in[2], in[3], size.reverse) }, z, w, normal(3*hidden), state))
	}
	return cases
}

// stepCases assign to variables, which the compiler does in place where it can.
func stepCases() []Case {
	return []Case{
		forward("momentum fused with its gradient", func(g graph, in values) values {
			x, w, velocity := in[0], in[1], in[2]
			gradients := engine.Grad(x.MatMul(w.T()).Square().Sum(), x, w)
			next := velocity.Scale(0.9).Add(gradients[1].Add(w.Scale(0.01)))
			g.Assign(velocity, next)
			g.Assign(w, w.Sub(next.Mul(in[3])))
			return values{gradients[0]}
		}, normal(9, 141), normal(23, 141), normal(23, 141), normal()),
		forward("old values outlive their update", func(g graph, in values) values {
			sum := in[0].Add(in[1])
			g.Assign(in[0], sum)
			g.Assign(in[1], sum.Mul(in[0]))
			g.Assign(in[2], in[2].MatMul(in[2]))
			return values{in[0].Mul(sum.Sum())}
		}, normal(1500), normal(1500), normal(9, 9)),
		forward("variables change places", func(g graph, in values) values {
			g.Assign(in[0], in[1])
			g.Assign(in[1], in[2])
			g.Assign(in[2], in[0])
			return values{in[0]}
		}, normal(5, 3), normal(5, 3), normal(5, 3)),
		single("two lanes that cross", func(in values) value {
			x := in[0]
			for range 3 {
				var towers [2]value
				for lane := range towers {
					x.Graph().OnLane(lane, func() { towers[lane] = x.MatMul(in[1+lane]).Tanh().LogSoftmax().Scale(0.3) })
				}
				x = engine.Concat(1, towers[:]...)
			}
			return x
		}, normal(7, 18), scaled(0.2, 18, 9), scaled(0.2, 18, 9)),
	}
}
