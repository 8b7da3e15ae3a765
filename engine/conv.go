package engine

import (
	"cmp"
	"fmt"

	"github.com/origo/origo/internal/ir"
)

func init() {
	operations["Conv"] = operation{
		replay: func(r replaying) Value {
			return r.arg(0).Conv(r.arg(1), ConvOptions{Stride: r.int(0), Pad: r.int(1), Groups: r.int(2)})
		},
		follow: func(a argumentAxis) (int, stride) { return 0, soundIf(a.place == 0 && a.axis == 0, lost) },
	}
}

// ConvOptions shape a convolution.
type ConvOptions struct {
	Stride int // 0 means 1
	Pad    int // zeros on every side
	Groups int // 0 means 1
}

// slide is the shape that a window makes of images, with the given channels.
func slide(w ir.Window, images ir.Shape, channels int) (ir.Shape, error) {
	if w.Stride < 1 || w.Pad < 0 || w.Height < 1 || w.Height > images[1]+2*w.Pad || w.Width > images[2]+2*w.Pad {
		return nil, fmt.Errorf("a %dx%d window with stride %d and padding %d does not fit", w.Height, w.Width, w.Stride, w.Pad)
	}
	height, width := w.Output(images[1], images[2])
	return ir.Shape{images[0], height, width, channels}, nil
}

// Conv cross-correlates images [N,H,W,C] with a filter [O,C/Groups,KH,KW].
func (x Value) Conv(filter Value, opts ConvOptions) Value {
	args := []Value{x, filter}
	return apply(call{Op: "Conv", Ints: []int{opts.Stride, opts.Pad, opts.Groups}}, args, func(g *Graph) (*node, error) {
		if err := needFloats(args, 4, 4); err != nil {
			return nil, err
		}
		groups := cmp.Or(opts.Groups, 1)
		if filter.Dim(1)*groups != x.Dim(3) || filter.Dim(0)%groups != 0 {
			return nil, fmt.Errorf("the filter's channels do not fit the images' in %d groups", groups)
		}
		window := ir.Window{Height: filter.Dim(2), Width: filter.Dim(3), Stride: cmp.Or(opts.Stride, 1), Pad: opts.Pad}
		shape, err := slide(window, x.shape(), filter.Dim(0))
		if err != nil {
			return nil, err
		}
		op := func(kind ir.Kind, shape ir.Shape) ir.Op {
			return ir.Op{Kind: kind, Shape: shape, Window: window, Groups: groups}
		}
		taps := filter.Transpose(2, 3, 1, 0)
		return g.emit(op(ir.Conv, shape), ir.Float32, x.value, taps.value).derivative(func(dy Value) []Value {
			return []Value{
				g.kernel(op(ir.ConvInputGrad, x.shape()), dy, taps),
				g.kernel(op(ir.ConvFilterGrad, taps.shape()), x, dy).Transpose(3, 2, 0, 1),
			}
		}), nil
	})
}
