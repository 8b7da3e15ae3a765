package opcheck

import (
	"slices"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, tileCases) }

// tileCases reach the GPU's larger tiles and its 16-byte paths. Only the first
// does so on a large card; the other matmuls need one with few multiprocessors,
// which the simulator can be.
func tileCases() []Case {
	transposes := func(name string, m, k, n int) Case {
		return single(name, func(in values) value { return in[0].T().MatMul(in[1].T()) }, normal(k, m), normal(n, k))
	}
	return []Case{
		forward("matmul of many tiles", func(_ graph, in values) values {
			return values{in[0].MatMul(in[1]).Square().Sum(0)}
		}, normal(1501, 40), normal(40, 1000)),
		transposes("transposes in wide tiles", 252, 44, 123),
		transposes("transposes in tall tiles", 251, 45, 60),
		single("dense relu in tall tiles", func(in values) value {
			return in[0].MatMul(in[1]).Add(in[2]).ReLU()
		}, coarse(250, 52), coarse(52, 60), offGrid(60)),
		single("grouped conv in wide tiles", func(in values) value {
			return in[0].Conv(in[1], engine.ConvOptions{Groups: 2})
		}, normal(2, 7, 9, 200), normal(216, 100, 1, 2)),
		single("conv in tall tiles", func(in values) value {
			return in[0].Conv(in[1], engine.ConvOptions{Pad: 1})
		}, normal(3, 9, 9, 56), normal(64, 56, 2, 2)),
		single("strided conv in whole chunks", func(in values) value {
			return in[0].Conv(in[1], engine.ConvOptions{Stride: 2, Pad: 1})
		}, normal(3, 15, 13, 16), normal(8, 16, 3, 3)),
		single("conv of four channels", func(in values) value {
			return in[0].Conv(in[1], engine.ConvOptions{Stride: 2, Pad: 2})
		}, normal(2, 9, 8, 4), normal(12, 4, 5, 5)),
		single("one operand in whole chunks", func(in values) value { return in[0].MatMul(in[1]) }, normal(9, 168), normal(168, 20)),
		forward("gibbs in whole quads", func(_ graph, in values) values {
			return values{in[0].MatMul(in[1]).Add(in[2]).Sigmoid().Bernoulli("hidden")}
		}, coarse(35, 200), coarse(200, 44), offGrid(44)),
		single("gather whole quads", func(in values) value { return in[0].Gather(in[1]) }, normal(9, 20), whole(ir.Int32, -1, 11, 67)),
		forward("many values live at once", func(_ graph, in values) values {
			powers := values{in[0]}
			for range 28 {
				powers = append(powers, powers[len(powers)-1].Mul(in[0]))
			}
			total := in[0]
			for _, power := range slices.Backward(powers) {
				total = total.Add(power)
			}
			return values{total}
		}, scaled(0.3, 9, 131)),
	}
}
