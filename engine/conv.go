package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
)

func init() {
	alongImages := func(a argumentAxis) (int, stride) { return 0, soundIf(a.place == 0 && a.axis == 0, lost) }
	operations["Conv"] = operation{
		replay: func(r replaying) Value { return r.arg(0).Conv(r.arg(1), r.convOptions()) },
		follow: alongImages,
	}
	operations["ConvTranspose"] = operation{
		replay: func(r replaying) Value {
			opts := r.convOptions()
			opts.OutputPads = r.pair(9)
			return r.arg(0).ConvTranspose(r.arg(1), opts)
		},
		follow: alongImages,
	}
}

// ConvOptions shape a convolution. A list has a number for each axis that the filter slides
// along: height and width, or time. Give either a list or the number that stands for all of it.
type ConvOptions struct {
	Stride   int // 0 means 1
	Pad      int // zeros on every side
	Groups   int // 0 means 1; as many as the input has channels make it depthwise
	Dilation int // the distance between taps; 0 means 1

	Strides, Dilations []int
	// PadBefore is the zeros above and to the left, or before the first step, and PadAfter
	// those on the other sides. PadBefore alone makes a convolution causal.
	PadBefore, PadAfter []int

	// OutputPad lengthens the result of a transposed convolution at its far ends. It must be
	// less than the stride or the dilation.
	OutputPad  int
	OutputPads []int
}

// Conv cross-correlates images [N,H,W,C] with a filter [O,C/Groups,KH,KW]. It turns a height H into
//
//	(H + the padding of both sides - (KH-1)·dilation - 1) / stride + 1, rounded down
func (x Value) Conv(filter Value, opts ConvOptions) Value { return x.conv(filter, opts, 2) }

// ConvTranspose is the transposed convolution of images [N,H,W,C] with a filter [C,O/Groups,KH,KW]:
// the gradient of [Value.Conv] with respect to its images. It turns a height H into
//
//	(H-1)·stride + (KH-1)·dilation + 1 - the padding of both sides + OutputPad
func (x Value) ConvTranspose(filter Value, opts ConvOptions) Value {
	return x.convTranspose(filter, opts, 2)
}

// Conv1D cross-correlates sequences [N,T,C] with a filter [O,C/Groups,K].
func (x Value) Conv1D(filter Value, opts ConvOptions) Value {
	return x.asRow("Conv1D", Value.conv, filter, opts)
}

// ConvTranspose1D is [Value.ConvTranspose] of sequences [N,T,C] with a filter [C,O/Groups,K].
func (x Value) ConvTranspose1D(filter Value, opts ConvOptions) Value {
	return x.asRow("ConvTranspose1D", Value.convTranspose, filter, opts)
}

// asRow convolves each sequence as an image of one row.
func (x Value) asRow(name string, convolve func(x, filter Value, opts ConvOptions, axes int) Value, filter Value, opts ConvOptions) Value {
	args := []Value{x, filter}
	if err := needFloats(args, 3, 3); err != nil {
		return x.Graph().Errorf("%s of %v: %w", name, args, err)
	}
	row := func(v Value, axis int) Value { return v.Reshape(slices.Insert(v.Shape(), axis, 1)...) }
	y := convolve(row(x, 1), row(filter, 2), opts, 1)
	return y.Reshape(y.Dim(0), y.Dim(2), y.Dim(3))
}

// conv takes options for so many of the images' last axes.
func (x Value) conv(filter Value, opts ConvOptions, axes int) Value {
	args := []Value{x, filter}
	settings, optionErr := opts.resolve(axes)
	return apply(call{Op: "Conv", Ints: settings.ints()}, args, func(*Graph) (*node, error) {
		if err := cmp.Or(needFloats(args, 4, 4), optionErr); err != nil {
			return nil, err
		}
		if settings.outputPad != (ir.YX{}) {
			return nil, errors.New("only a transposed convolution has an OutputPad")
		}
		if filter.Dim(1)*settings.groups != x.Dim(3) || filter.Dim(0)%settings.groups != 0 {
			return nil, fmt.Errorf("the filter's channels do not fit the images' in %d groups", settings.groups)
		}
		c := settings.with(filter)
		y, err := slide(c.window, settings.padAfter, x.shape(), filter.Dim(0))
		if err != nil {
			return nil, err
		}
		c.x = x.shape()
		c.y = y
		return withFilter(c.forward, x, filter), nil
	})
}

func (x Value) convTranspose(filter Value, opts ConvOptions, axes int) Value {
	args := []Value{x, filter}
	settings, optionErr := opts.resolve(axes)
	extra := settings.outputPad
	return apply(call{Op: "ConvTranspose", Ints: append(settings.ints(), extra.Y, extra.X)}, args, func(*Graph) (*node, error) {
		if err := cmp.Or(needFloats(args, 4, 4), optionErr); err != nil {
			return nil, err
		}
		if filter.Dim(0) != x.Dim(3) || filter.Dim(0)%settings.groups != 0 {
			return nil, fmt.Errorf("the filter's first axis must be the images' channels, in %d equal groups", settings.groups)
		}
		c := settings.with(filter)
		w := c.window
		if extra.Y >= max(w.Stride.Y, w.Dilation.Y) || extra.X >= max(w.Stride.X, w.Dilation.X) {
			return nil, errors.New("OutputPad must be less than the stride or the dilation")
		}
		height := w.Down().Span(x.Dim(1)) - w.Pad.Y - settings.padAfter.Y + extra.Y
		width := w.Across().Span(x.Dim(2)) - w.Pad.X - settings.padAfter.X + extra.X
		if min(height, width) < 1 {
			return nil, errors.New("the padding leaves nothing of the result")
		}
		c.x = ir.Shape{x.Dim(0), height, width, filter.Dim(1) * settings.groups}
		c.y = x.shape()
		if err := checkPadded(w, settings.padAfter, c.x); err != nil {
			return nil, err
		}
		return withFilter(c.inputGrad, x, filter), nil
	})
}

// withFilter applies an op that takes its filter as taps to one in PyTorch's layout.
func withFilter(op func(images, taps Value) *node, images, filter Value) *node {
	n := op(images, filter.Transpose(2, 3, 1, 0))
	backward := n.backward
	return n.derivative(func(dy Value) []Value {
		gradients := backward(dy)
		return []Value{gradients[0], gradients[1].Transpose(3, 2, 0, 1)}
	})
}

// A convolution links images x, taps [KH,KW,C/groups,O] and results y. Each of its three
// ops gives one of them from the other two, and its derivatives are the other two ops.
// So there are derivatives of every order.
type convolution struct {
	window     ir.Window
	groups     int
	x, taps, y ir.Shape
}

func (c convolution) forward(x, taps Value) *node {
	return c.emit(ir.Conv, c.y, x, taps).derivative(func(dy Value) []Value {
		return []Value{convGradient(c.inputGrad, dy, taps), convGradient(c.filterGrad, x, dy)}
	})
}

func (c convolution) inputGrad(y, taps Value) *node {
	return c.emit(ir.ConvInputGrad, c.x, y, taps).derivative(func(dx Value) []Value {
		return []Value{convGradient(c.forward, dx, taps), convGradient(c.filterGrad, dx, y)}
	})
}

func (c convolution) filterGrad(x, y Value) *node {
	return c.emit(ir.ConvFilterGrad, c.taps, x, y).derivative(func(dtaps Value) []Value {
		return []Value{convGradient(c.inputGrad, y, dtaps), convGradient(c.forward, x, dtaps)}
	})
}

func (c convolution) emit(kind ir.Kind, shape ir.Shape, a, b Value) *node {
	return a.graph.emit(ir.Op{Kind: kind, Shape: shape, Window: c.window, Groups: c.groups}, ir.Float32, a.value, b.value)
}

// convGradient applies one of a convolution's ops as a derivative, which no saved model can hold.
func convGradient(op func(a, b Value) *node, a, b Value) Value {
	return apply(call{Op: "ConvGrad"}, []Value{a, b}, func(*Graph) (*node, error) { return op(a, b), nil })
}
