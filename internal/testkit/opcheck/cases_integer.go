package opcheck

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, integerCases) }

// large draws from all that an int32 holds, of which a float32 holds few.
func large(shape ...int) input { return whole(ir.Int32, math.MinInt32, math.MaxInt32, shape...) }

func arithmetic(x, z value) values {
	return values{x.AddInt(z), x.SubInt(z), x.MulInt(z), x.DivInt(z), x.ModInt(z), x.Less(z), x.Equal(z)}
}

func integerCases() []Case {
	return []Case{
		forward("integer arithmetic", func(_ graph, in values) values {
			return append(arithmetic(in[0], in[1]), arithmetic(in[0], in[2])...)
		}, large(3, 5, 23), large(3, 1, 23), whole(ir.Int32, -4, 5, 5, 1)),
		forward("integers at their limits", func(g graph, in values) values {
			limits := g.ConstArrayInt([]int32{math.MinInt32, math.MinInt32 + 1, -7, -1, 0, 1, 7, 1 << 24, 1<<24 + 1, math.MaxInt32})
			return arithmetic(limits.AddInt(in[0]), limits.Reshape(-1, 1))
		}, whole(ir.Int32, 0, 1, 2, 1, 1)),
		forward("integer constants", func(g graph, in values) values {
			indices := g.IotaInt(131).AddInt(g.ConstInt(1<<30 + 1))
			return values{indices, indices.AddInt(in[0]), g.ConstInt(-1<<24-1).BroadcastInt(3, 5), in[0].BroadcastInt(3, 7)}
		}, large(3, 1)),
		forward("select integers", func(g graph, in values) values {
			return values{engine.Select(in[0], in[1], in[2]), engine.Select(in[1], g.ConstInt(math.MinInt32), g.ConstInt(0))}
		}, normal(5, 37), large(5, 37), large(37)),
		forward("casts", func(g graph, in values) values {
			quarters := in[0].Scale(0.25).ToInt32()
			mixed := quarters.MulInt(g.ConstInt(3)).Add(quarters.ToFloat32())
			return values{quarters, mixed, mixed.Sum(1), in[0].Scale(1 << 31).ToInt32(), in[0].Scale(math.Inf(1)).ToInt32(), in[1].ToFloat32(), in[1].ToInt32()}
		}, whole(ir.Int32, -99, 99, 7, 43), large(7, 3)),
		forward("integers from a matmul", func(_ graph, in values) values {
			return values{in[0].MatMul(in[1]).Scale(64).ToInt32().AddInt(in[2])}
		}, coarse(5, 16), coarse(16, 24), large(24)),
		forward("integer state", func(g graph, in values) values {
			state := g.StateInt("integers", 3, 7)
			g.Assign(state, state.SubInt(in[0]))
			return values{state}
		}, whole(ir.Int32, -99, 99, 3, 7)),
		single("constant array", func(in values) value {
			return in[0].Mul(in[0].Graph().ConstArray([]float32{0.1, -2, 3e5, 4, 0, 6}, 2, 3))
		}, normal(5, 2, 3)),
	}
}
