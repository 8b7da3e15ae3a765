package layers

import (
	"math"

	"github.com/origo/origo/engine"
)

// rotaryBase is about how many steps the slowest pair takes to turn by a radian.
const rotaryBase = 10_000

// Rotary gives queries or keys x [B,T,H,D] their positions [B or 1, T], so that the product of
// a query and a key depends only on how far apart they are. It turns each pair of elements i and
// i + D/2 by the angle position / 10000^(2i/D), as Hugging Face's Llama does. See [Positions].
func Rotary(x, positions engine.Value) engine.Value {
	g := x.Graph()
	if len(x.Shape()) != 4 || x.Dim(3)%2 != 0 || len(positions.Shape()) != 2 || positions.Dim(1) != x.Dim(1) {
		return g.Errorf("Rotary: the input is %v and the positions are %v, and must be [B,T,H,D] with an even D, and [B or 1, T]", x, positions)
	}
	half := x.Dim(3) / 2
	frequencies := g.Iota(half).Scale(-math.Log(rotaryBase) / float64(half)).Exp()
	angles := positions.Reshape(positions.Dim(0), positions.Dim(1), 1, 1).Mul(frequencies)
	sin := angles.Sin()
	cos := angles.Cos()
	first := x.Slice(3, 0, half)
	second := x.Slice(3, half, 2*half)
	return engine.Concat(3, first.Mul(cos).Sub(second.Mul(sin)), second.Mul(cos).Add(first.Mul(sin)))
}
