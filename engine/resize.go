package engine

import (
	"cmp"

	"github.com/origo/origo/internal/ir"
)

// Interpolation is how [Value.Resize] makes a pixel from those near it.
type Interpolation int

// These are the modes of PyTorch's interpolate, with align_corners and antialias off.
const (
	Nearest Interpolation = iota
	Bilinear
)

// Resize scales images [N,H,W,C] to any height and width.
func (x Value) Resize(height, width int, mode Interpolation) Value {
	g := x.Graph()
	if !g.accepts("Resize", x) {
		return g.fail(g.err)
	}
	if err := needFloats([]Value{x}, 4); err != nil {
		return g.Errorf("Resize of [%v]: %w", x, err)
	}
	n, h, w, c := x.Dim(0), x.Dim(1), x.Dim(2), x.Dim(3)
	err := cmp.Or(ir.Shape{n, height, width, c}.Check(), ir.Shape{n, height, w, c}.Check())
	switch {
	case err != nil:
		return g.Errorf("Resize of [%v]: %w", x, err)
	case mode == Bilinear:
		return x.interpolate(1, height).interpolate(2, width)
	case mode != Nearest:
		return g.Errorf("Resize: the mode is %d, and not Nearest or Bilinear", mode)
	case height%h == 0 && width%w == 0:
		// A broadcast is one pass, and its gradient a plain sum.
		return x.Reshape(n*h, 1, w, 1, c).Broadcast(n*h, height/h, w, width/w, c).Reshape(n, height, width, c)
	default:
		return x.take(1, nearestSources(h, height)).take(2, nearestSources(w, width))
	}
}

// nearestSources gives the index that each new one copies. It rounds in float32, as PyTorch does.
func nearestSources(from, to int) []int32 {
	scale := float32(from) / float32(to)
	sources := make([]int32, to)
	for i := range sources {
		sources[i] = min(int32(float32(i)*scale), int32(from-1))
	}
	return sources
}

// interpolate resizes one axis of images linearly. The images' outer edges stay where they are.
func (x Value) interpolate(axis, to int) Value {
	if !x.valid() || x.Dim(axis) == to {
		return x
	}
	g, from := x.graph, x.Dim(axis)
	lower, upper := make([]int32, to), make([]int32, to)
	weights := make([]float32, to)
	for i := range weights {
		centre := max(0, (float64(i)+0.5)*float64(from)/float64(to)-0.5)
		lower[i] = int32(centre)
		upper[i] = min(lower[i]+1, int32(from-1))
		weights[i] = float32(centre - float64(lower[i]))
	}
	rows := x.swapWithFirst(axis)
	weight := g.ConstArray(weights, to, 1, 1, 1)
	below := rows.Gather(g.ConstArrayInt(lower)).Mul(weight.oneMinus())
	above := rows.Gather(g.ConstArrayInt(upper)).Mul(weight)
	return below.Add(above).swapWithFirst(axis)
}
