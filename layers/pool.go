package layers

import (
	"cmp"
	"slices"

	"github.com/origo/origo/engine"
)

// AvgPool takes the mean of each size by size window of images [N,H,W,C].
// Padding counts as zeros, as in PyTorch. The global average is x.Mean(1, 2).
func AvgPool(x engine.Value, size int, opts engine.PoolOptions) engine.Value {
	g := x.Graph()
	w := newWindow(size, opts)
	if !w.fits(x, "AvgPool") {
		return x
	}
	if w.stride == size && w.pad == 0 {
		height := w.positions(x.Dim(1))
		width := w.positions(x.Dim(2))
		tiled := part(part(x, 1, 0, height*size), 2, 0, width*size)
		return tiled.Reshape(x.Dim(0), height, size, width, size, x.Dim(3)).Mean(2, 4)
	}
	means := func(length int) engine.Value {
		offset := g.Iota(length).Shift(float64(w.pad)).Sub(column(g, w.positions(length)).Scale(float64(w.stride)))
		return between(offset, -1, size).Scale(1 / float64(size))
	}
	return resample(x, means(x.Dim(1)), means(x.Dim(2)))
}

// AdaptiveAvgPool brings images [N,H,W,C] to the given height and width. Each new
// pixel is the mean of the old ones that it overlaps, as in PyTorch.
func AdaptiveAvgPool(x engine.Value, height, width int) engine.Value {
	g := x.Graph()
	switch {
	case len(x.Shape()) != 4 || min(height, width) < 1:
		return g.Errorf("AdaptiveAvgPool: cannot make images of %dx%d from %v", height, width, x)
	case x.Dim(1) == height && x.Dim(2) == width:
		return x
	}
	means := func(from, to int) engine.Value {
		// On a line of from × to units, an old pixel is to units long and a new one is from.
		offset := g.Iota(from).Scale(float64(to)).Sub(column(g, to).Scale(float64(from)))
		overlaps := between(offset, -to, from)
		return overlaps.Div(overlaps.Sum(1).Reshape(to, 1))
	}
	return resample(x, means(x.Dim(1), height), means(x.Dim(2), width))
}

// StochasticPool is Zeiler and Fergus's pooling of images [N,H,W,C]. In training
// it draws one value from each window, with a probability in proportion to the
// value; otherwise it gives the mean of that draw. Negative values count as 0.
func StochasticPool(x engine.Value, size int, opts engine.PoolOptions) engine.Value {
	g := x.Graph()
	w := newWindow(size, opts)
	if !w.fits(x, "StochasticPool") {
		return x
	}
	x = x.ReLU()
	if !g.Training() {
		// The floor gives a window of zeros a mean of 0 and a finite gradient.
		return AvgPool(x.Square(), size, opts).Div(AvgPool(x, size, opts).Max(g.Const(1e-15)))
	}
	var candidates []engine.Value
	for _, row := range w.taps(x, 1) {
		candidates = append(candidates, w.taps(row, 2)...)
	}
	// Each candidate takes the place of the choice so far with its share of the total so far.
	chosen, total := candidates[0], candidates[0]
	for _, candidate := range candidates[1:] {
		total = total.Add(candidate)
		takes := g.Uniform("pool", total.Shape()...).Mul(total).Less(candidate)
		chosen = engine.Select(takes, candidate, chosen)
	}
	return chosen
}

// window is a square that slides over images.
type window struct{ size, stride, pad int }

func newWindow(size int, opts engine.PoolOptions) window {
	return window{size, cmp.Or(opts.Stride, size), opts.Pad}
}

// fits reports whether the window can slide over x, and if not fails the graph.
func (w window) fits(x engine.Value, layer string) bool {
	ok := len(x.Shape()) == 4 && min(w.size, w.stride) >= 1 && w.pad >= 0 && 2*w.pad <= w.size && w.size <= min(x.Dim(1), x.Dim(2))+2*w.pad
	if !ok {
		x.Graph().Errorf("%s: a window of %d with stride %d and padding %d does not fit %v", layer, w.size, w.stride, w.pad, x)
	}
	return ok
}

// positions counts where the window fits along a side.
func (w window) positions(length int) int { return (length+2*w.pad-w.size)/w.stride + 1 }

// taps gives, for each offset in the window along an axis, what lies there at each of its positions.
func (w window) taps(x engine.Value, axis int) []engine.Value {
	count := w.positions(x.Dim(axis))
	blocks := count + (w.size-1)/w.stride
	split := part(x, axis, -w.pad, blocks*w.stride-w.pad).Reshape(resized(x, axis, blocks, w.stride)...)
	taps := make([]engine.Value, w.size)
	for i := range taps {
		block, within := i/w.stride, i%w.stride
		taps[i] = part(part(split, axis+1, within, within+1), axis, block, block+count).Reshape(resized(x, axis, count)...)
	}
	return taps
}

// part keeps the indices [from, to) of an axis, with zeros for those beyond its ends.
func part(x engine.Value, axis, from, to int) engine.Value {
	length := x.Dim(axis)
	if from > 0 || to < length {
		x = x.Slice(axis, max(from, 0), min(to, length))
	}
	return x.Pad(axis, max(-from, 0), max(to-length, 0), 0)
}

// resized is the shape of x, with some lengths in place of an axis.
func resized(x engine.Value, axis int, lengths ...int) []int {
	shape := x.Shape()
	if axis >= len(shape) {
		return nil // the graph has failed
	}
	return slices.Replace(shape, axis, axis+1, lengths...)
}

// resample mixes the rows of images [N,H,W,C] by the weights down [OH,H], and
// their columns by across [OW,W].
func resample(x, down, across engine.Value) engine.Value {
	count, channels := x.Dim(0), x.Dim(3)
	mix := func(x, weights engine.Value) engine.Value { return x.Reshape(-1, weights.Dim(1)).MatMul(weights.T()) }
	rows := mix(x.Transpose(0, 3, 1, 2), across).Reshape(count, channels, down.Dim(1), across.Dim(0))
	return mix(rows.Transpose(0, 1, 3, 2), down).Reshape(count, channels, across.Dim(0), down.Dim(0)).Transpose(0, 3, 2, 1)
}

// column is 0, 1, ... n-1, as a matrix of one column.
func column(g *engine.Graph, n int) engine.Value { return g.Iota(n).Reshape(n, 1) }

// between is 1 where low < x < high, and 0 elsewhere.
func between(x engine.Value, low, high int) engine.Value {
	g := x.Graph()
	return g.Const(float64(low)).Less(x).Mul(x.Less(g.Const(float64(high))))
}
