package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["MaxPool"] = operation{
		replay: func(r replaying) Value { return r.arg(0).MaxPool(r.int(0), r.poolOptions()) },
		follow: alongFirstAxis,
	}
	operations["LRN"] = operation{
		replay: func(r replaying) Value { return r.arg(0).LRN(r.int(0), r.float(0), r.float(1), r.float(2)) },
		follow: alongRows,
	}
	operations["Crop"] = operation{
		replay: func(r replaying) Value { return r.arg(0).Crop(r.arg(1), r.int(0), r.int(1)) },
		follow: alongFirstAxis,
	}
	operations["Warp"] = operation{replay: replayBinary(Value.Warp), follow: alongFirstAxis}
}

// PoolOptions shape a pooling. A list has a number for the height and one for the width,
// and is given in place of the number that stands for both.
type PoolOptions struct {
	Stride int // 0 means the window's size
	Pad    int // at most half the window's size
	Width  int // of a window that is not square

	Strides, Pads []int
}

// window checks the options of a window of some height.
func (o PoolOptions) window(height int) (ir.Window, error) {
	r := optionReader{axes: 2}
	w := ir.Window{
		Height: height, Width: cmp.Or(o.Width, height), Dilation: ir.YX{Y: 1, X: 1},
		Stride: r.read("Stride", o.Stride, "Strides", o.Strides, 1),
		Pad:    r.read("Pad", o.Pad, "Pads", o.Pads, 0),
	}
	if o.Stride == 0 && len(o.Strides) == 0 {
		w.Stride = ir.YX{Y: w.Height, X: w.Width}
	}
	if r.err == nil && min(w.Height, w.Width) > 0 && (2*w.Pad.Y > w.Height || 2*w.Pad.X > w.Width) {
		return w, fmt.Errorf("padding %dx%d is more than half the window", w.Pad.Y, w.Pad.X)
	}
	return w, r.err
}

func (r replaying) poolOptions() PoolOptions {
	if len(r.Ints) == 3 { // as older models hold it
		return PoolOptions{Stride: r.int(1), Pad: r.int(2)}
	}
	return PoolOptions{Width: r.int(1), Strides: r.pair(2), Pads: r.pair(4)}
}

// MaxPool takes the largest of each size by size window of images [N,H,W,C].
func (x Value) MaxPool(size int, opts PoolOptions) Value {
	window, optionErr := opts.window(size)
	ints := []int{window.Height, window.Width, window.Stride.Y, window.Stride.X, window.Pad.Y, window.Pad.X}
	return apply(call{Op: "MaxPool", Ints: ints}, []Value{x}, func(g *Graph) (*node, error) {
		if err := cmp.Or(needFloats([]Value{x}, 4), optionErr); err != nil {
			return nil, err
		}
		shape, err := slide(window, window.Pad, x.shape(), x.Dim(3))
		if err != nil {
			return nil, err
		}
		t := ir.Type{Shape: shape}
		results := g.ops.Add(ir.Op{Kind: ir.MaxPool, Shape: shape, Window: window}, g.lane, []compile.Value{x.value}, t, t)
		return &node{value: results[0], backward: func(dy Value) []Value {
			return []Value{g.kernel(ir.Op{Kind: ir.MaxPoolGrad, Shape: x.shape(), Window: window}, dy, g.adopt(results[1], x))}
		}}, nil
	})
}

// LRN is local response normalisation along the last axis: x / (k + alpha s)^beta,
// where s is the plain sum of x² over the size channels, an odd number, around each.
func (x Value) LRN(size int, k, alpha, beta float64) Value {
	c := call{Op: "LRN", Ints: []int{size}, Floats: []float64{k, alpha, beta}}
	return apply(c, []Value{x}, func(g *Graph) (*node, error) {
		matrix, err := x.rows()
		if err != nil {
			return nil, err
		}
		if size%2 != 1 || k <= 0 || alpha < 0 {
			return nil, errors.New("size must be odd, k positive and alpha not negative")
		}
		norm := ir.Norm{Size: size, K: float32(k), Alpha: float32(alpha), Beta: float32(beta)}
		n := g.emit(ir.Op{Kind: ir.LRN, Shape: matrix, Norm: norm}, ir.Float32, x.as(matrix...))
		return n.reshaped(x.shape()).derivative(func(dy Value) []Value {
			dx := g.kernel(ir.Op{Kind: ir.LRNGrad, Shape: matrix, Norm: norm}, x.Reshape(matrix...), dy.Reshape(matrix...))
			return []Value{dx.Reshape(x.shape()...)}
		}), nil
	})
}

// Crop cuts a height by width part from each of images [N,H,W,C]. A row of
// places [N,3] holds three whole numbers: the top, the left, and 1 to mirror the
// part. What lies outside the image is zero. Crop has no derivative.
func (x Value) Crop(places Value, height, width int) Value {
	args := []Value{x, places}
	return apply(call{Op: "Crop", Ints: []int{height, width}}, args, func(g *Graph) (*node, error) {
		if err := needFloats(args, 4, 2); err != nil {
			return nil, err
		}
		if places.Dim(0) != x.Dim(0) || places.Dim(1) != 3 {
			return nil, errors.New("places must hold three numbers for each image")
		}
		return g.emit(ir.Op{Kind: ir.Crop, Shape: ir.Shape{x.Dim(0), height, width, x.Dim(3)}}, ir.Float32, x.value, places.value), nil
	})
}

// Warp resamples images [N,H,W,C]. For each pixel of the result, places
// [N,OH,OW,2] holds the row and column of x to read, which need not be whole:
// the four pixels around are mixed, and those outside the image are zero. Warp
// has no derivative.
func (x Value) Warp(places Value) Value {
	args := []Value{x, places}
	return apply(call{Op: "Warp"}, args, func(g *Graph) (*node, error) {
		if err := needFloats(args, 4, 4); err != nil {
			return nil, err
		}
		if places.Dim(0) != x.Dim(0) || places.Dim(3) != 2 {
			return nil, errors.New("places must hold two numbers for each pixel of each result")
		}
		return g.emit(ir.Op{Kind: ir.Warp, Shape: append(places.Shape()[:3], x.Dim(3))}, ir.Float32, x.value, places.value), nil
	})
}
