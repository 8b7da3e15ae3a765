package lower

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.Conv] = (*builder).conv
	lowerings[ir.ConvInputGrad] = (*builder).conv
	lowerings[ir.ConvFilterGrad] = (*builder).conv
}

var (
	convForward    = family{source: "conv", variant: "forward", use: images}
	convInputGrad  = family{source: "conv", variant: "input_grad", use: images}
	convFilterGrad = family{source: "conv", variant: "filter_grad", use: images}
)

func (b *builder) conv(s backend.Step) {
	w, x, y := s.Window, s.In[0].Shape, s.Shape
	switch s.Kind {
	case ir.ConvInputGrad:
		x, y = s.Shape, s.In[0].Shape
	case ir.ConvFilterGrad:
		y = s.In[1].Shape
	}
	channels, filters := x[3]/s.Groups, y[3]/s.Groups
	pixels, patch := y[:3].Len(), w.Height*w.Width*channels
	arguments := []Argument{
		pointer(s.In[0]), pointer(s.In[1]),
		divisorOf(x[1]), divisorOf(x[2]), divisorOf(y[1]), divisorOf(y[2]), integer(w.Height), divisorOf(w.Width),
		divisorOf(channels), divisorOf(filters), integer(x[0]), integer(w.Stride), integer(w.Pad),
	}
	switch s.Kind {
	case ir.ConvInputGrad:
		// One launch runs a product for each lattice. Whatever the tile, each gets as many blocks as the largest needs.
		all := lattices(w, x)
		mostPixels := x[0] * ceilDiv(x[1], w.Stride) * ceilDiv(x[2], w.Stride)
		mostTaps := ceilDiv(w.Height, w.Stride) * ceilDiv(w.Width, w.Stride)
		size := extent{len(all) * roundUp(mostPixels, mostTileRows), channels, mostTaps * filters, s.Groups}
		b.product(s, convInputGrad, size, append(arguments, constant(b, all...), divisorOf(len(all))))
	case ir.ConvFilterGrad:
		b.product(s, convFilterGrad, extent{patch, filters, pixels, s.Groups}, arguments)
	default:
		b.product(s, convForward, extent{pixels, filters, patch, s.Groups}, arguments)
	}
}

// lattice is the Lattice of kernels/conv.cu.
type lattice struct {
	Height, Width, TapsAcross divisor
	TapsDown, PadTop, PadLeft int32
	FirstY, FirstX, LastTap   int32
}

// lattices divides the pixels of x into sets that are read through the same taps.
func lattices(w ir.Window, x ir.Shape) []lattice {
	var all []lattice
	for top, down := range phases(w, x[1], w.Height) {
		for left, across := range phases(w, x[2], w.Width) {
			l := lattice{
				Height: divideBy(down.pixels), Width: divideBy(across.pixels), TapsAcross: divideBy(max(across.taps, 1)),
				TapsDown: int32(down.taps), PadTop: int32(down.pad), PadLeft: int32(across.pad),
				FirstY: int32(top), FirstX: int32(left), LastTap: int32(down.lastTap*w.Width + across.lastTap),
			}
			if across.taps == 0 {
				l.TapsDown = 0 // since a divisor cannot be
			}
			all = append(all, l)
		}
	}
	return all
}

// phase is one axis of a lattice.
type phase struct {
	pixels, taps int
	lastTap      int
	// pad is how far before the start of dy the first pixel meets that tap. It may be negative.
	pad int
}

// phases has one for each coordinate at which a lattice starts, along an axis with so many pixels and taps.
func phases(w ir.Window, pixels, taps int) []phase {
	all := make([]phase, min(w.Stride, pixels))
	for first := range all {
		firstTap, lastOutput := (first+w.Pad)%w.Stride, (first+w.Pad)/w.Stride
		count := ceilDiv(taps-firstTap, w.Stride)
		all[first] = phase{
			pixels: ceilDiv(pixels-first, w.Stride), taps: count,
			lastTap: firstTap + (count-1)*w.Stride, pad: count - 1 - lastOutput,
		}
	}
	return all
}
