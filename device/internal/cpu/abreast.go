package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// abreast is a convolution with too few outputs to fill a vector, seen as one that
// makes several adjacent pixels at once. Its filter is wider, and holds the true
// one once for each pixel, moved along by the stride.
type abreast struct {
	pixels       int
	window       ir.Window
	filter, wide ir.Shape
}

// goAbreast takes as many pixels as save the most time, of those that divide the width of y.
func goAbreast(s backend.Step, filter, y ir.Shape) abreast {
	best := abreast{1, s.Window, filter, filter}
	if s.Groups > 1 || s.Window.Dilation.X > 1 || y[3] >= simd.Lanes() {
		return best
	}
	for pixels := 2; pixels*y[3] <= len(simd.TileShapes())*simd.Lanes(); pixels++ {
		width := s.Window.Width + (pixels-1)*s.Window.Stride.X
		a := abreast{pixels, s.Window, filter, ir.Shape{filter[0], width, filter[2], pixels * filter[3]}}
		fits := a.wide[3] < simd.Lanes() || a.wide[3]%simd.Lanes() == 0
		if fits && y[2]%pixels == 0 && a.cost() < best.cost() {
			best = a
		}
	}
	return best
}

// cost estimates the time of one pixel, in that of a vector's multiplication.
func (a abreast) cost() float64 {
	// A row that ends within a vector is copied on its way to the epilogue.
	const singleVector, partialRowCost = 1.2, 16
	cost := float64(a.wide[:3].Len()) * max(singleVector, float64(ceilDiv(a.wide[3], simd.Lanes())))
	if a.wide[3]%simd.Lanes() != 0 {
		cost += partialRowCost
	}
	return cost / float64(a.pixels)
}

// copyOf is a row of the true filter, as it lies in the wide one for one of the pixels.
func (a abreast) copyOf(wide []float32, ky, pixel int) simd.Rows {
	return simd.Rows{Data: wide, Stride: a.wide[3]}.At((ky*a.wide[1]+pixel*a.window.Stride.X)*a.wide[2], pixel*a.filter[3])
}

func (p *program) convAbreast(s backend.Step, a abreast, y outlet) {
	filter := simd.Rows{Data: p.floats(s.In[1]), Stride: a.filter[3]}
	wide := newFloats(a.wide.Len())
	rowTerms := a.filter[1] * a.filter[2]
	bias := y.bias
	if bias.Row != nil {
		y.bias.Row = newFloats(a.wide[3])
	}
	if bias.Floor != nil {
		y.bias.Floor = constantRow(bias.Floor[0], a.wide[3]).Data
	}
	p.add(1, func(*worker, int) {
		for at := 0; at < len(y.bias.Row); at += len(bias.Row) {
			copy(y.bias.Row[at:], bias.Row)
		}
		for ky := range a.filter[0] {
			for pixel := range a.pixels {
				simd.Copy(a.copyOf(wide, ky, pixel), filter.At(ky*rowTerms, 0), rowTerms, a.filter[3])
			}
		}
	})
	x := p.inputPatches(s, s.In[0], s.Shape, a)
	y.cols, y.pitch = a.wide[3], a.wide[3]
	p.multiply(&gemm{left: x.data, rows: x.pixels, terms: x.taps, right: operand{data: wide, stride: y.cols}, outlet: y})
}

// filterGradAbreast adds up the gradients of the filter's copies.
func (p *program) filterGradAbreast(s backend.Step, a abreast, gradient outlet) {
	x := p.inputPatches(s, s.In[0], s.In[1].Shape, a)
	wide := newFloats(a.wide.Len())
	cols := a.wide[3]
	p.multiply(&gemm{
		left: x.data, rows: x.taps, terms: x.pixels, right: operand{data: p.floats(s.In[1]), stride: cols},
		outlet: outlet{cols: cols, groups: 1, pitch: cols, expr: p.bindTo(backend.Step{Op: ir.Op{Expr: ir.Passthrough()}}, wide)},
	})
	rowTerms := a.filter[1] * a.filter[2]
	p.add(1, func(w *worker, _ int) {
		for ky := range a.filter[0] {
			sums := a.copyOf(wide, ky, 0)
			for pixel := 1; pixel < a.pixels; pixel++ {
				simd.Binary(ir.Add, sums, sums, a.copyOf(wide, ky, pixel), rowTerms, a.filter[3])
			}
			gradient.finish(w, sums, 0, ky*rowTerms, 0, rowTerms, a.filter[3])
		}
	})
}
