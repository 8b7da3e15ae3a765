package opcheck

import (
	"fmt"
	"slices"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, layoutCases) }

func layoutCases() []Case {
	sum := func(shape []int, axes ...int) Case {
		return single(fmt.Sprintf("sum %v along %v", shape, axes), func(in values) value { return in[0].Sum(axes...) }, positive(shape...))
	}
	transpose := func(shape []int, order ...int) Case {
		return single(fmt.Sprintf("transpose %v to %v", shape, order), func(in values) value { return in[0].Transpose(order...) }, normal(shape...))
	}
	return []Case{
		sum([]int{37, 1031}, 0), sum([]int{67, 77}, 1), sum([]int{3, 11, 5, 7}, 1, 3), sum([]int{30011, 6}, 0), sum([]int{140003}),
		transpose([]int{35, 133}, 1, 0), transpose([]int{19, 5, 3, 3}, 2, 3, 1, 0), transpose([]int{2, 3, 1, 5, 2, 7}, 4, 0, 2, 1, 3, 5),
		single("slice", func(in values) value { return in[0].Slice(1, 2, 7).Slice(-1, 3, 4) }, normal(3, 9, 5)),
		single("slices that lie apart and that overlap", func(in values) value {
			x := in[0]
			apart := x.Slice(1, 5, 7).Mul(x.Slice(1, 0, 2)).Mul(x.Slice(1, 2, 4))
			return apart.Mul(x.Slice(1, 1, 3)).Add(x.Slice(0, 1, 2).Sum(1)).Add(x.Sum())
		}, normal(3, 9, 5)),
		single("concat", func(in values) value { return engine.Concat(1, in[0], in[1], in[0]) }, normal(5, 3, 7), normal(5, 11, 7)),
		single("gather", func(in values) value { return in[0].Gather(in[1]) }, normal(11, 19), whole(ir.Int32, -1, 13, 7, 5)),
		single("project a small embedding", func(in values) value {
			x := in[0].Gather(in[1])
			return x.MatMul(in[2]).Add(in[0].Tanh().Gather(in[1]).MatMul(in[3].T()))
		}, normal(5, 7), whole(ir.Int32, -1, 6, 9, 3), normal(7, 10), normal(10, 7)),
		forward("gather bytes and integers", func(_ graph, in values) values {
			return values{in[0].Gather(in[2]).Scale(1), in[1].Gather(in[2]).T()}
		}, whole(ir.Uint8, 0, 256, 9, 75), whole(ir.Int32, -99, 99, 9, 3), whole(ir.Int32, 0, 9, 13)),
		scatterAdd(11, 19, 7, 5), scatterAdd(301, 1, 67), scatterAdd(3, 8, 1061), scatterAdd(157, 133, 29),
		single("gather along the last axis", func(in values) value { return in[0].GatherLast(in[1]) },
			normal(3, 5, 11), whole(ir.Int32, -2, 13, 3, 5, 7)),
		single("gather each item's rows", func(in values) value { return in[0].GatherLast(in[1]) },
			normal(3, 5, 2, 7), whole(ir.Int32, -2, 7, 3, 9)),
		single("pad", func(in values) value { return in[0].Pad(1, 2, 0, 1.5).Pad(-1, 1, 3, 0) }, normal(3, 5, 7)),
		forward("pad integers", func(_ graph, in values) values { return values{in[0].Pad(1, 1, 2, 1<<24+1)} }, large(3, 5)),
		single("pad with edges", func(in values) value { return in[0].PadEdge(1, 2, 7).PadEdge(-1, 1, 0) }, normal(3, 5, 7)),
		single("pad by reflection", func(in values) value { return in[0].PadReflect(1, 4, 1).PadReflect(-1, 0, 3) }, normal(3, 5, 7)),
		resize(engine.Nearest, 10, 21), resize(engine.Nearest, 3, 9), resize(engine.Bilinear, 11, 4), resize(engine.Bilinear, 1, 7),
		forward("crop at a fixed place", func(g graph, in values) values {
			return values{in[0].Crop(g.ConstArray([]float32{-1, 2, 1}, 1, 3), 4, 6)}
		}, normal(1, 5, 7, 3)),
		single("softmax", func(in values) value { return in[0].Softmax() }, scaled(3, 3, 5, 37)),
		forward("argmax with ties", func(_ graph, in values) values { return values{in[0].ArgMax(), in[1].ArgMax()} }, coarse(3, 41, 11), normal(3, 1003)),
		forward("argmax of long rows", func(_ graph, in values) values { return values{in[0].ArgMax(), in[1].ArgMax()} }, coarse(2, 1031), normal(3, 1283)),
		single("log softmax of long rows", func(in values) value { return in[0].LogSoftmax() }, scaled(3, 2, 1283)),
		single("log softmax", func(in values) value { return in[0].LogSoftmax() }, scaled(3, 5, 1003)),
		single("cross-entropy of 1000", func(in values) value { return engine.CrossEntropy(in[0], in[1]) },
			scaled(500, 3, 11, 10), whole(ir.Int32, 0, 10, 3, 11)),
	}
}

// scatterAdd has repeated indices, and some outside the table on either side.
func scatterAdd(rows, width int, indices ...int) Case {
	return single(fmt.Sprintf("scatter-add %v rows of %d into %d", indices, width, rows),
		func(in values) value { return in[0].ScatterAdd(in[1], rows) },
		normal(append(slices.Clone(indices), width)...), whole(ir.Int32, -1, rows+2, indices...))
}

func resize(mode engine.Interpolation, height, width int) Case {
	return single(fmt.Sprintf("resize to %d by %d in mode %d", height, width, mode),
		func(in values) value { return in[0].Resize(height, width, mode) }, normal(2, 5, 7, 3))
}
