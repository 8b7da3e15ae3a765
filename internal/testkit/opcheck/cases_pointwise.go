package opcheck

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, pointwiseCases) }

func pointwiseCases() []Case {
	unary := func(name string, op func(value) value, x input) Case {
		return single(name, func(in values) value { return op(in[0]) }, x)
	}
	binary := func(name string, op func(value, value) value, x, z input) Case {
		return single(name, func(in values) value { return op(in[0], in[1]) }, x, z)
	}
	return []Case{
		unary("sqrt", value.Sqrt, positive(7, 19)),
		unary("exp", value.Exp, scaled(3, 131)),
		unary("log", value.Log, positive(3, 5, 7)),
		unary("sigmoid", value.Sigmoid, scaled(4, 9, 33)),
		unary("sigmoid of 1000", value.Sigmoid, scaled(300, 2049)),
		unary("tanh", value.Tanh, scaled(2, 257)),
		unary("tanh near 0", value.Tanh, scaled(1e-4, 37)),
		unary("relu", value.ReLU, normal(1)),
		unary("softplus of 100", value.Softplus, scaled(50, 75)),
		unary("abs", value.Abs, normal(5, 27)),
		unary("sin", value.Sin, scaled(9, 7, 19)),
		unary("cos", value.Cos, scaled(9, 7, 19)),
		unary("erf", value.Erf, scaled(2, 7, 19)),
		unary("constant powers", func(x value) value {
			g := x.Graph()
			return x.Pow(g.Const(3)).Add(x.Pow(g.Const(5))).Add(x.Pow(g.Const(0)))
		}, normal(5, 27)),
		forward("large angles", func(_ graph, in values) values { return values{in[0].Sin(), in[0].Cos()} }, scaled(3e5, 3, 45)),
		binary("pow", value.Pow, positive(9, 31), normal(31)),
		binary("min", value.Min, normal(9, 31), normal(31)),
		single("select", func(in values) value { return engine.Select(in[0], in[1], in[2]) }, normal(9, 1), normal(9, 31), normal(31)),
		single("select beside NaN and infinity", func(in values) value {
			g := in[0].Graph()
			spoilt := engine.Select(in[0], in[1], g.Const(math.NaN()))
			return engine.Select(in[0], spoilt, engine.Select(in[0], g.Const(math.Inf(1)), in[0]))
		}, normal(3, 45), normal(3, 45)),
		binary("add a bias", value.Add, normal(3, 47, 6), normal(6)),
		binary("subtract a column", value.Sub, normal(11, 150), normal(11, 1)),
		binary("multiply by a scalar", value.Mul, normal(5, 4099), normal()),
		binary("outer product", value.Mul, normal(13, 1), normal(1, 17)),
		binary("divide across a gap", value.Div, normal(3, 5, 7, 3), positive(3, 1, 1, 3)),
		binary("max", value.Max, normal(9, 31), normal(31)),
		single("long chain", func(in values) value {
			x := in[0]
			for i := range 30 {
				x = x.Mul(in[1]).Tanh().Add(in[0].Scale(float64(i) / 30))
			}
			return x
		}, normal(5, 53), scaled(0.5, 53)),
		forward("a gradient that passes a relu and stops at a detach", func(_ graph, in values) values {
			return engine.Grad(in[0].ReLU().Mul(in[0].Detach()).Sum(), in[0])
		}, normal(3, 11)),
		forward("comparisons", func(_ graph, in values) values {
			return values{in[0].Less(in[1]), in[0].Equal(in[1]), in[0].Scale(5).Floor()}
		}, coarse(7, 37), coarse(37)),
		forward("conversions", func(g graph, in values) values {
			return values{in[0].Scale(1. / 255), in[1].OneHot(11), g.Iota(1301).Add(in[0].Sum(0).Sum())}
		}, whole(ir.Uint8, 0, 256, 3, 391), whole(ir.Int32, -1, 12, 5, 9)),
		forward("random draws", func(g graph, in values) values {
			return values{g.Uniform("a", 3, 1367), g.Uniform("a", 5), g.Normal("b", 301), in[0].Scale(0.25).Bernoulli("c")}
		}, positive(9, 13)),
	}
}
