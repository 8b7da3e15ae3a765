package opcheck

import (
	"fmt"
	"math"

	"github.com/origo/origo/engine"
)

func init() { families = append(families, topKCases) }

func topKCases() []Case {
	top := func(k int, shape ...int) Case {
		return single(fmt.Sprintf("top %d of %v", k, shape), func(in values) value {
			largest, _ := in[0].TopK(k)
			return largest
		}, normal(shape...))
	}
	reduceMax := func(shape []int, axes ...int) Case {
		return single(fmt.Sprintf("max of %v along %v", shape, axes), func(in values) value { return in[0].ReduceMax(axes...) }, normal(shape...))
	}
	return []Case{
		top(5, 3, 3, 37), top(7, 2, 7), top(3, 2, 1131),
		forward("top-k with ties and infinities", func(g graph, in values) values {
			x := engine.Select(in[0].Shift(0.4), in[0].Mul(in[1]), g.Const(math.Inf(-1)))
			_, indices := x.TopK(67)
			return values{indices}
		}, coarse(3, 67), coarse(67)),
		reduceMax([]int{5, 43}, -1), reduceMax([]int{3, 5, 7, 3}, 2, 1), reduceMax([]int{3, 5, 7}, 0, 2), reduceMax([]int{7, 11}),
	}
}
