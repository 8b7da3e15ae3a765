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

// goAbreast takes as many pixels as save the most multiplications, of those that divide the width of y.
func goAbreast(s backend.Step, filter, y ir.Shape) abreast {
	best := abreast{1, s.Window, filter, filter}
	for pixels := 2; s.Groups == 1 && s.Window.Dilation.X == 1 && pixels*y[3] <= simd.Lanes(); pixels++ {
		width := s.Window.Width + (pixels-1)*s.Window.Stride.X
		if y[2]%pixels == 0 && width*best.pixels < best.wide[1]*pixels {
			best.pixels = pixels
			best.wide = ir.Shape{filter[0], width, filter[2], pixels * filter[3]}
		}
	}
	return best
}

// copyOf is a row of the true filter, as it lies in the wide one for one of the pixels.
func (a abreast) copyOf(wide []float32, ky, pixel int) simd.Rows {
	return simd.Rows{Data: wide, Stride: a.wide[3]}.At((ky*a.wide[1]+pixel*a.window.Stride.X)*a.wide[2], pixel*a.filter[3])
}

func (p *program) convAbreast(s backend.Step, a abreast, y outlet) {
	filter := simd.Rows{Data: p.floats(s.In[1]), Stride: a.filter[3]}
	wide := newFloats(a.wide.Len())
	rowTerms := a.filter[1] * a.filter[2]
	p.add(1, func(*worker, int) {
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
