package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Uniform"] = operation{replay: func(r replaying) Value { return r.g.Uniform(r.Name, r.Ints...) }}
}

// Uniform draws afresh from [0,1) at every step. The bits depend only on the
// store's seed, the step, the site's name, how often the graph has used that
// name already, and the element's index: not on the device or on fusion.
func (g *Graph) Uniform(site string, shape ...int) Value {
	shape = slices.Clone(shape)
	return g.apply(call{Op: "Uniform", Name: site, Ints: shape}, nil, func() (*node, error) {
		clock := g.StateInt(clockName)
		if len(g.draws) == 0 {
			g.increment(clock)
		}
		key := hashName(fmt.Sprintf("%d/%s/%d", g.store.seed, site, g.draws[site]))
		g.draws[site]++
		expr := ir.Expr{Instrs: []ir.Instr{{Opcode: ir.Uniform, Key: key}}, Results: []int{0}}
		return g.emit(ir.Op{Kind: ir.Map, Shape: shape, Expr: expr}, ir.Float32, clock.value), nil
	})
}

// Normal draws from the standard normal distribution, as [Graph.Uniform] draws.
func (g *Graph) Normal(site string, shape ...int) Value {
	// Box and Muller's method. Half a turn of the sine covers all its values.
	radius := g.Uniform(site, shape...).oneMinus().Log().Scale(-2).Sqrt()
	angle := g.Uniform(site, shape...).Shift(-0.5).Scale(math.Pi)
	return radius.Mul(angle.Sin())
}

// Bernoulli is 1 with probability x, and otherwise 0.
func (x Value) Bernoulli(site string) Value { return x.Graph().Uniform(site, x.shape()...).Less(x) }
