package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.MaxPool] = (*program).maxPool
	compilers[ir.MaxPoolGrad] = (*program).maxPoolGrad
}

// A run is a stretch of one row's pixels that all have the same taps, relative
// to an origin that advances with them. Only the edges of an image break it.
type run struct {
	x, pixels int
	origin    int // of the first pixel's taps, in the other image
	taps      []simd.Tap
}

// link is a pixel of the other image that a pixel is pooled or convolved with, through the tap of some label.
type link struct{ offset, label int }

func labelledTap(offset, label int) simd.Tap { return simd.NewTap(offset, float32(label)) }

// planRow groups the pixels first, first+step, ... of a row into runs, given that
// each pixel's links lie advance floats past those of the one before.
func planRow(first, step, width, advance int, newTap func(offset, label int) simd.Tap, links func(x int) []link) []run {
	var runs []run
	for x := first; x < width; x += step {
		next := run{x: x, pixels: 1}
		for i, l := range links(x) {
			if i == 0 {
				next.origin = l.offset
			}
			next.taps = append(next.taps, newTap(l.offset-next.origin, l.label))
		}
		if len(runs) > 0 {
			if last := &runs[len(runs)-1]; len(next.taps) > 0 && slices.Equal(last.taps, next.taps) && last.origin+last.pixels*advance == next.origin {
				last.pixels++
				continue
			}
		}
		runs = append(runs, next)
	}
	return runs
}

// A windowRow is the runs of one row of a result, whose origins count from start.
type windowRow struct {
	start int
	runs  []run
}

// planWindows plans each row of the result of a step that slides a window over its first input.
// Rows that are alike share their runs, which then stay in the cache.
func planWindows(s backend.Step, newTap func(offset, label int) simd.Tap) []windowRow {
	in := s.In[0].Shape
	w := s.Window
	rows := make([]windowRow, s.Shape[1])
	for oy := range rows {
		top := min(max(0, w.Down().Input(oy, 0)), in[1]-1)
		rows[oy].start = top * in[2] * in[3]
		if oy > 0 && w.Down().Input(oy-1, 0) >= 0 && w.Down().Input(oy, w.Height-1) < in[1] {
			rows[oy].runs = rows[oy-1].runs
			continue
		}
		rows[oy].runs = planRow(0, 1, s.Shape[2], w.Stride.X*in[3], newTap, func(ox int) (links []link) {
			for tap := range w.Height * w.Width {
				iy := w.Down().Input(oy, tap/w.Width)
				ix := w.Across().Input(ox, tap%w.Width)
				if iy >= 0 && iy < in[1] && ix >= 0 && ix < in[2] {
					links = append(links, link{((iy-top)*in[2] + ix) * in[3], tap})
				}
			}
			return links
		})
	}
	return rows
}

func (p *program) maxPool(s backend.Step) {
	x := p.floats(s.In[0])
	y := p.floats(s.Out[0])
	winners := p.floats(s.Out[1])
	in := s.In[0].Shape
	out := s.Shape
	w := s.Window
	channels := s.Shape[3]
	rows := planWindows(s, labelledTap)
	imageLen := in[1:].Len()
	p.addRange(out[0]*out[1], out[2]*channels*w.Height*w.Width, func(_ *worker, from, to int) {
		for row := from; row < to; row++ {
			plan := rows[row%out[1]]
			for _, r := range plan.runs {
				at := (row*out[2] + r.x) * channels
				source := simd.Rows{Data: x[row/out[1]*imageLen+plan.start+r.origin:], Stride: w.Stride.X * channels}
				simd.MaxPool(y[at:], winners[at:], source, r.taps, r.pixels, channels)
			}
		}
	})
	p.turnBack()
}

// maxPoolGrad gathers, for each input pixel, from the windows that cover it, so
// overlapping windows need no second pass and no locks.
func (p *program) maxPoolGrad(s backend.Step) {
	dy := p.floats(s.In[0])
	winners := p.floats(s.In[1])
	epilogue := p.bind(s)
	direct := epilogue.destination()
	in := s.Shape
	out := s.In[0].Shape
	w := s.Window
	channels := s.Shape[3]
	rows := make([][]run, in[1])
	for iy := range rows {
		for phase := range w.Stride.X {
			rows[iy] = append(rows[iy], planRow(phase, w.Stride.X, in[2], channels, labelledTap, func(ix int) (links []link) {
				for tap := w.Height*w.Width - 1; tap >= 0; tap-- {
					y := iy + w.Pad.Y - tap/w.Width
					x := ix + w.Pad.X - tap%w.Width
					if y >= 0 && x >= 0 && y%w.Stride.Y == 0 && x%w.Stride.X == 0 && y/w.Stride.Y < out[1] && x/w.Stride.X < out[2] {
						links = append(links, link{(y/w.Stride.Y*out[2] + x/w.Stride.X) * channels, tap})
					}
				}
				return links
			})...)
		}
	}
	rowLen := in[2] * channels
	imageLen := out[1:].Len()
	band := ceilDiv(2*blockFloats, rowLen)
	p.pool.needSpare(band * rowLen)
	p.addRange(in[0]*in[1], rowLen, func(worker *worker, from, to int) {
		for top := from; top < to; top += band {
			bottom := min(top+band, to)
			sums := worker.spare
			if direct != nil {
				sums = direct[top*rowLen:]
			}
			for row := top; row < bottom; row++ {
				for _, r := range rows[row%in[1]] {
					dx := simd.Rows{Data: sums[(row-top)*rowLen+r.x*channels:], Stride: w.Stride.X * channels}
					if len(r.taps) == 0 {
						clear(dx.Data[:channels])
						continue
					}
					at := row/in[1]*imageLen + r.origin
					simd.MaxPoolGrad(dx, winners[at:], dy[at:], r.taps, r.pixels, channels)
				}
			}
			if direct == nil {
				epilogue.applySpan(worker, sums, top*rowLen, bottom*rowLen)
			}
		}
	})
}
