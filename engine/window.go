package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/origo/origo/internal/ir"
)

// convSettings are ConvOptions with a number for each axis of an image, and no defaults left.
type convSettings struct {
	groups                                           int
	stride, dilation, padBefore, padAfter, outputPad ir.YX
}

// resolve checks options that are for so many of an image's last axes.
func (o ConvOptions) resolve(axes int) (convSettings, error) {
	r := optionReader{axes: axes}
	s := convSettings{
		groups:    cmp.Or(o.Groups, 1),
		stride:    r.read("Stride", o.Stride, "Strides", o.Strides, 1),
		dilation:  r.read("Dilation", o.Dilation, "Dilations", o.Dilations, 1),
		padBefore: r.read("Pad", o.Pad, "PadBefore", o.PadBefore, 0),
		padAfter:  r.read("Pad", o.Pad, "PadAfter", o.PadAfter, 0),
		outputPad: r.read("OutputPad", o.OutputPad, "OutputPads", o.OutputPads, 0),
	}
	if s.groups < 1 {
		return s, errors.New("the number of groups is negative")
	}
	return s, r.err
}

// ints is the saved form, which convOptions reads.
func (s convSettings) ints() []int {
	return []int{
		s.stride.Y, s.stride.X, s.dilation.Y, s.dilation.X,
		s.padBefore.Y, s.padBefore.X, s.padAfter.Y, s.padAfter.X, s.groups,
	}
}

func (r replaying) convOptions() ConvOptions {
	if len(r.Ints) == 3 { // as older models hold it
		return ConvOptions{Stride: r.int(0), Pad: r.int(1), Groups: r.int(2)}
	}
	return ConvOptions{Strides: r.pair(0), Dilations: r.pair(2), PadBefore: r.pair(4), PadAfter: r.pair(6), Groups: r.int(8)}
}

func (r replaying) pair(first int) []int { return []int{r.int(first), r.int(first + 1)} }

// with starts to describe the convolution with a filter in PyTorch's layout.
func (s convSettings) with(filter Value) convolution {
	height, width := filter.Dim(2), filter.Dim(3)
	return convolution{
		window: ir.Window{Height: height, Width: width, Stride: s.stride, Dilation: s.dilation, Pad: s.padBefore},
		groups: s.groups,
		taps:   ir.Shape{height, width, filter.Dim(1), filter.Dim(0)},
	}
}

// maxWindowOption bounds a stride, a dilation and a padding, so that no coordinate overflows.
const maxWindowOption = 1 << 20

// optionReader reads options that are either one number for all axes or a list. It keeps the first error.
type optionReader struct {
	axes int
	err  error
}

// read gives the least allowed value to an option that is not set, and to an axis that is not listed.
func (r *optionReader) read(name string, all int, listName string, list []int, least int) ir.YX {
	var err error
	switch {
	case len(list) == 0:
		listName = name
		list = slices.Repeat([]int{cmp.Or(all, least)}, r.axes)
	case all != 0:
		err = fmt.Errorf("%s and %s are both set", name, listName)
	case len(list) != r.axes:
		err = fmt.Errorf("%s is %v, and must have one number for each of %d axes", listName, list, r.axes)
	}
	if err == nil && (slices.Min(list) < least || slices.Max(list) > maxWindowOption) {
		err = fmt.Errorf("%s is %v, and must be from %d to %d", listName, list, least, maxWindowOption)
	}
	r.err = cmp.Or(r.err, err)
	if len(list) == 1 {
		return ir.YX{Y: least, X: list[0]}
	}
	return ir.YX{Y: list[0], X: list[1]}
}

// slide is the shape that a window makes of images, with the given channels.
func slide(w ir.Window, padAfter ir.YX, images ir.Shape, channels int) (ir.Shape, error) {
	down, across := w.Down(), w.Across()
	height := w.Pad.Y + images[1] + padAfter.Y
	width := w.Pad.X + images[2] + padAfter.X
	if min(w.Height, w.Width) < 1 || down.Span(1) > height || across.Span(1) > width {
		return nil, fmt.Errorf("a %dx%d window, with any dilation, does not fit padded images of %dx%d", down.Span(1), across.Span(1), height, width)
	}
	return ir.Shape{images[0], down.Outputs(height), across.Outputs(width), channels}, checkPadded(w, padAfter, images)
}

// checkPadded refuses an image whose padded pixels a kernel could not number.
func checkPadded(w ir.Window, padAfter ir.YX, images ir.Shape) error {
	padded := ir.Shape{w.Pad.Y + images[1] + padAfter.Y, w.Pad.X + images[2] + padAfter.X, images[3]}
	if err := padded.Check(); err != nil {
		return fmt.Errorf("a padded image: %w", err)
	}
	return nil
}
