package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Attention"] = operation{
		replay: func(r replaying) Value {
			opts := AttentionOptions{Causal: r.int(0) == 1, Scale: r.float(0)}
			if len(r.args) > 3 {
				opts.Mask = r.arg(3)
			}
			return Attention(r.arg(0), r.arg(1), r.arg(2), opts)
		},
		follow: alongFirstAxis,
	}
}

// AttentionOptions says which keys each query sees, and how sharply.
type AttentionOptions struct {
	// Causal lets query i see only the keys up to i + Tk - Tq, so the last query sees them all.
	Causal bool
	// Scale multiplies the scores. Zero means 1/√D.
	Scale float64
	// Mask is optional. It is float32 [B or 1, Tq or 1, Tk], positive where a query
	// may see a key, and is shared by the heads. No gradient flows to it.
	Mask Value
}

// Attention is softmax(Scale q kᵀ) v for each item and head, over the keys that a query
// sees. q is [B,Tq,H,D], k and v are [B,Tk,H,D], and the result has q's shape. A query that
// sees no key gives zeros.
//
// The scores are never stored, so memory is linear in the lengths. It has no second derivative.
func Attention(q, k, v Value, opts AttentionOptions) (y Value) {
	args := []Value{q, k, v}
	if opts.Mask.node != nil {
		args = append(args, opts.Mask)
	}
	c := call{Op: "Attention", Ints: []int{0}, Floats: []float64{opts.Scale}}
	if opts.Causal {
		c.Ints[0] = 1
	}
	return apply(c, args, func(g *Graph) (*node, error) {
		if err := checkAttention(args, opts.Scale); err != nil {
			return nil, err
		}
		op := ir.Op{Kind: ir.Attention, Shape: q.shape(), Causal: opts.Causal, Scale: float32(opts.Scale)}
		if opts.Scale == 0 {
			op.Scale = float32(1 / math.Sqrt(float64(q.Dim(3))))
		}
		var mask []compile.Value
		if m := opts.Mask; m.node != nil {
			if g.store.team != nil {
				// Ranks shard every input along its first axis.
				m = m.Broadcast(q.Dim(0), m.Dim(1), m.Dim(2))
			}
			mask = append(mask, m.value)
		}
		queries := ir.Type{Shape: q.shape()}
		keys := ir.Type{Shape: k.shape()}
		lse := ir.Type{Shape: ir.Shape{q.Dim(0), q.Dim(2), q.Dim(1)}}
		inputs := []compile.Value{q.value, k.value, v.value}
		forward := g.ops.Add(op, g.lane, slices.Concat(inputs, mask), queries, lse)

		return &node{value: forward[0], backward: func(dy Value) []Value {
			grad := op
			grad.Kind = ir.AttentionGrad
			var gradients []Value
			for _, result := range g.ops.Add(grad, g.lane, slices.Concat(inputs, forward, []compile.Value{dy.value}, mask), queries, keys, keys) {
				gradients = append(gradients, g.record(&node{call: call{Op: "Attention's gradient"}, args: []Value{dy, y}, value: result}))
			}
			return gradients
		}}, nil
	})
}

// checkAttention takes q, k, v and the mask, if there is one.
func checkAttention(args []Value, scale float64) error {
	if err := needFloats(args, 4, 4, 4, 3); err != nil {
		return err
	}
	q := args[0].shape()
	keys := ir.Shape{q[0], args[1].Dim(1), q[2], q[3]}
	if !slices.Equal(args[1].shape(), keys) || !slices.Equal(args[2].shape(), keys) {
		return errors.New("q must be [B,Tq,H,D], and k and v [B,Tk,H,D]")
	}
	if !(math.Abs(scale) <= math.MaxFloat32) {
		return fmt.Errorf("the scale is %v, and must be finite", scale)
	}
	if len(args) > 3 {
		mask := args[3].shape()
		if mask[0] != 1 && mask[0] != q[0] || mask[1] != 1 && mask[1] != q[1] || mask[2] != keys[1] {
			return fmt.Errorf("the mask must be [%d or 1, %d or 1, %d]", q[0], q[1], keys[1])
		}
	}
	return nil
}
