package opcheck

import (
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() { families = append(families, matMulCases) }

func matMulCases() []Case {
	// The gradients of each bring in the other three layouts.
	matMul := func(m, k, n int) Case {
		return single(fmt.Sprintf("matmul %dx%dx%d", m, k, n), func(in values) value { return in[0].MatMul(in[1]) }, normal(m, k), normal(k, n))
	}
	dense := func(name string, activation func(value) value, x, w, b input) Case {
		return single("dense "+name, func(in values) value { return activation(in[0].MatMul(in[1].T()).Add(in[2])) }, x, w, b)
	}
	return []Case{
		batched([]int{3, 7, 5}, []int{3, 5, 9}, false, false),
		batched([]int{2, 3, 35, 16}, []int{2, 3, 48, 16}, false, true),
		batched([]int{2, 1, 6, 5}, []int{3, 7, 6}, true, true),
		batched([]int{5, 4}, []int{3, 4, 1}, false, false),
		batched([]int{3, 6, 5}, []int{6, 7}, true, false),
		batched([]int{2, 3, 4, 5}, []int{7, 5}, false, true),
		batched([]int{5}, []int{2, 5, 3}, false, false),
		batched([]int{2, 3, 5}, []int{5}, false, false),
		// The first is summed in parts, and the CPU packs the second's left operand.
		batched([]int{2, 3, 4111}, []int{2, 4111, 5}, false, false),
		batched([]int{2, 130, 131}, []int{2, 130, 9}, true, false),
		single("batched matmul with an epilogue", func(in values) value {
			return in[0].MatMul(in[1]).Add(in[2]).Mul(in[3]).Add(in[4]).Tanh()
		}, normal(2, 3, 9, 5), scaled(0.2, 3, 5, 12), normal(12), normal(2, 3, 1, 1), normal(9, 12)),
		matMul(1, 1, 1), matMul(7, 3, 5), matMul(33, 65, 17), matMul(132, 36, 68), matMul(531, 5, 277),
		matMul(9, 1301, 67), matMul(5, 8209, 7), matMul(131, 256, 129),
		single("matmul of transposes", func(in values) value { return in[0].T().MatMul(in[1].T()) }, normal(21, 13), normal(19, 21)),
		// The CPU packs a right operand once if it is unchanged, but not one that reuses another's memory.
		forward("matmuls that share an operand", func(_ graph, in values) values {
			x, y := in[0], in[3]
			for range 3 {
				x = x.MatMul(in[1].T()).MatMul(in[1])
			}
			for range 7 {
				y = in[2].MatMul(y)
			}
			return values{x, y}
		}, normal(5, 1031), scaled(0.03, 70, 1031), scaled(0.3, 9, 9), normal(9, 70)),
		dense("relu", value.ReLU, coarse(13, 29), coarse(149, 29), offGrid(149)),
		dense("sigmoid", value.Sigmoid, normal(17, 24), scaled(0.2, 36, 24), normal(36)),
		dense("tanh", value.Tanh, normal(3, 7), scaled(0.3, 5, 7), normal(5)),
		dense("tanh of one row", value.Tanh, normal(1, 9), scaled(0.3, 12, 9), normal(12)),
		forward("an epilogue that loads, counts and draws", func(g graph, in values) values {
			var results values
			for _, w := range in[1:3] {
				y := in[0].T().MatMul(w).Mul(in[3]).Add(g.Iota(w.Dim(1))).Add(in[4])
				results = append(results, y, y.Add(g.Uniform("a", y.Shape()...)).Mul(g.Uniform("b", y.Shape()...)).Sigmoid())
			}
			return results
		}, coarse(9, 37), coarse(9, 20), coarse(9, 7), whole(ir.Uint8, 0, 3, 37, 1), normal()),
		single("two layers with dropout", func(in values) value {
			g := in[0].Graph()
			hidden := in[0].MatMul(in[1].T()).Add(in[2]).ReLU()
			return hidden.Mul(g.Uniform("dropout", hidden.Shape()...).Less(g.Const(0.5))).MatMul(in[3].T())
		}, coarse(11, 15), coarse(135, 15), offGrid(135), coarse(7, 135)),
		forward("gibbs", func(_ graph, in values) values {
			up := in[0].MatMul(in[1].T()).Add(in[2]).Sigmoid()
			down := up.Bernoulli("hidden").MatMul(in[1]).Add(in[3]).Sigmoid().Bernoulli("visible")
			return values{up, down}
		}, coarse(19, 141), coarse(37, 141), offGrid(37), offGrid(141)),
	}
}

// batched takes the shapes of its operands as they are stored, before any transpose of their last two axes.
func batched(a, b []int, transA, transB bool) Case {
	return single(fmt.Sprintf("batched matmul %v by %v, transposed %v %v", a, b, transA, transB), func(in values) value {
		return transposedIf(transA, in[0]).MatMul(transposedIf(transB, in[1]))
	}, normal(a...), normal(b...))
}

func transposedIf(wanted bool, x value) value {
	if !wanted {
		return x
	}
	order := make([]int, len(x.Shape()))
	for axis := range order {
		order[axis] = axis
	}
	slices.Reverse(order[len(order)-2:])
	return x.Transpose(order...)
}
