package opcheck

import (
	"math/rand/v2"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/testdevice"
)

// A GPU's code for pointwise programs, sums, copies and epilogues is written for the sizes
// at hand: whether rows are whole quads, what repeats, and how many threads share a sum.
func TestGeneratedCodeOnRandomShapes(t *testing.T) {
	d, random := testdevice.Open(t), rand.New(rand.NewPCG(11, 12))
	sizes := []int{1, 1, 2, 3, 4, 5, 8, 12, 17, 32, 96, 257, 1024, 1500}
	for trial := 0; trial < 40; {
		shape := ir.Shape{sizes[random.IntN(len(sizes))], sizes[random.IntN(len(sizes))], sizes[random.IntN(len(sizes))]}
		if shape.Len() > 20000 {
			continue
		}
		trial++
		a, b, c := shape[0], shape[1], shape[2]
		axis, order := random.IntN(3), random.Perm(3)
		from := random.IntN(shape[axis])
		build := func(g graph, in values) values {
			// Every kind of access, on positive numbers, so that no sum cancels.
			mix := func(x value) value {
				x = x.Mul(in[1]).Add(in[2]).Mul(in[3]).Add(in[4]).Add(in[5])
				return x.Add(g.Iota(c).Scale(1 / float64(c))).Add(g.Uniform("noise", shape...))
			}
			x := in[0]
			return values{
				mix(x), mix(in[6].MatMul(in[7]).Reshape(shape...)), mix(x).Sum(axis), x.Sum(axis).Sqrt(), x.Square().Sum(axis),
				x.Transpose(order...), engine.Concat(axis, x.Slice(axis, from, shape[axis]), x),
			}
		}
		inputs := []input{
			positive(shape...), positive(c), positive(b, 1), positive(a, 1, 1), positive(b, c), whole(ir.Uint8, 0, 9, a, b, 1),
			positive(a*b, 3), positive(3, c),
		}
		if err := forward("", build, inputs...).Check(d); err != nil {
			t.Errorf("%v, along axis %d from %d, in order %v: %v", shape, axis, from, order, err)
		}
	}
}
