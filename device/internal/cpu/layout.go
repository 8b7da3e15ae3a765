package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.Gather] = (*program).gather
	compilers[ir.ScatterAdd] = (*program).scatterAdd
	compilers[ir.Copy] = (*program).copyView
	compilers[ir.Concat] = (*program).concat
	compilers[ir.Crop] = (*program).crop
}

func (p *program) gather(s backend.Step) {
	table := p.bytes(s.In[0])
	rows := p.ints(s.In[1])
	out := p.bytes(s.Out[0])
	size := len(out) / len(rows)
	if size == 4 {
		p.gatherWords(backend.Cast[int32](table), rows, backend.Cast[int32](out))
		return
	}
	p.addRange(len(rows), size/4, func(_ *worker, from, to int) {
		for i := from; i < to; i++ {
			if row := int(rows[i]); row >= 0 && row < len(table)/size {
				copy(out[i*size:][:size], table[row*size:])
			} else {
				clear(out[i*size:][:size])
			}
		}
	})
}

// gatherWords is for rows of one element, where a call of copy would take most of the time.
func (p *program) gatherWords(table, rows, out []int32) {
	p.addRange(len(rows), 1, func(_ *worker, from, to int) {
		for i := from; i < to; i++ {
			out[i] = 0
			if row := int(rows[i]); row >= 0 && row < len(table) {
				out[i] = table[row]
			}
		}
	})
}

// scatterAdd gives each task a range of the table. A task passes over all the indices,
// so every sum is in the order of x, whatever the number of threads.
func (p *program) scatterAdd(s backend.Step) {
	x := p.floats(s.In[0])
	rows := p.ints(s.In[1])
	table := p.floats(s.Out[0])
	count, width := s.Shape[0], s.Shape[1]
	// More tasks than the width would spend longer on the indices than on adding.
	tasks := max(1, min(count, width, (len(x)+len(table))/minTask, len(p.pool.workers)))
	p.add(tasks, func(_ *worker, task int) {
		from, to := share(count, tasks, task)
		clear(table[from*width : to*width])
		for i, row := range rows {
			if int(row) >= from && int(row) < to {
				addRow(table[int(row)*width:][:width], x[i*width:][:width])
			}
		}
	})
}

func addRow(sum, x []float32) {
	if len(x) >= lineFloats {
		simd.Binary(ir.Add, simd.Rows{Data: sum}, simd.Rows{Data: sum}, simd.Rows{Data: x}, 1, len(x))
		return
	}
	for i, v := range x {
		sum[i] += v
	}
}

func (p *program) addCopy(dst, src []float32) {
	p.addRange(len(dst), 1, func(_ *worker, from, to int) { copy(dst[from:to], src[from:]) })
}

// axis is a loop of a copy, with its strides in the source and the result.
type axis struct{ size, from, to int }

// copyAxes drops the axes of length 1, and joins neighbours that are adjacent in the source.
func copyAxes(shape ir.Shape, strides []int) []axis {
	axes := []axis{{1, 0, 0}}
	for i, to := range shape.Strides() {
		last := &axes[len(axes)-1]
		switch {
		case shape[i] == 1:
		case len(axes) > 1 && last.from == shape[i]*strides[i]:
			*last = axis{last.size * shape[i], strides[i], to}
		default:
			axes = append(axes, axis{shape[i], strides[i], to})
		}
	}
	return axes
}

// copyView copies planes of two axes: the result's innermost, and the source's
// if that is another, so that a transposition reads and writes whole cache lines.
func (p *program) copyView(s backend.Step) {
	src := p.floats(s.In[0])[s.View.Offset:]
	dst := p.floats(s.Out[0])
	axes := append([]axis{{1, 0, 0}}, copyAxes(s.Shape, s.View.Strides)...)
	inner := axes[len(axes)-1]
	outer := axes[:len(axes)-1]
	if inner.from == 1 && inner.size == len(dst) {
		p.addCopy(dst, src)
		return
	}
	pick := len(outer) - 1
	for i, a := range outer {
		if a.from == 1 {
			pick = i
		}
	}
	second := outer[pick]
	outer[pick].size = 1

	var shape ir.Shape
	var from, to []int
	for _, a := range outer {
		shape = append(shape, a.size)
		from = append(from, a.from)
		to = append(to, a.to)
	}
	sources := offsets(shape, from...)
	targets := offsets(shape, to...)
	const band = 64
	bands := ceilDiv(second.size, band)
	p.addRange(len(sources)*bands, min(band, second.size)*inner.size, func(_ *worker, first, end int) {
		for i := first; i < end; i++ {
			top := i % bands * band
			rows := min(band, second.size-top)
			in := src[int(sources[i/bands])+top*second.from:]
			out := simd.Rows{Data: dst[int(targets[i/bands])+top*second.to:], Stride: second.to}
			switch {
			case inner.from == 1:
				simd.Copy(out, simd.Rows{Data: in, Stride: second.from}, rows, inner.size)
			case second.from == 1:
				simd.Transpose(out, simd.Rows{Data: in, Stride: inner.from}, inner.size, rows)
			default:
				for r := range rows {
					for c := range inner.size {
						out.Data[r*second.to+c] = in[r*second.from+c*inner.from]
					}
				}
			}
		}
	})
}

func (p *program) concat(s backend.Step) {
	out := simd.Rows{Data: p.floats(s.Out[0]), Stride: s.Shape[1]}
	var parts []simd.Rows
	for _, in := range s.In {
		parts = append(parts, simd.Rows{Data: p.floats(in), Stride: in.Shape[1]})
	}
	// A few long rows are shared out by their columns.
	rows := s.Shape[0]
	slices := ceilDiv(s.Shape[1], minTask)
	p.addRange(slices*rows, s.Shape[1]/slices, func(_ *worker, from, to int) {
		for slice := from / rows; slice*rows < to; slice++ {
			top := max(0, from-slice*rows)
			bottom := min(rows, to-slice*rows)
			col := 0
			for _, part := range parts {
				if left, right := share(part.Stride, slices, slice); left < right {
					simd.Copy(out.At(top, col+left), part.At(top, left), bottom-top, right-left)
				}
				col += part.Stride
			}
		}
	})
}

func (p *program) crop(s backend.Step) {
	x := p.floats(s.In[0])
	windows := p.floats(s.In[1])
	out := p.floats(s.Out[0])
	in := s.In[0].Shape
	height := s.Shape[1]
	width := s.Shape[2]
	channels := s.Shape[3]
	p.addRange(in[0]*height, width*channels, func(_ *worker, from, to int) {
		for row := from; row < to; row++ {
			image, dst := row/height, out[row*width*channels:][:width*channels]
			window := windows[3*image:]
			y := int(window[0]) + row%height
			left := int(window[1])
			clear(dst)
			if y < 0 || y >= in[1] || left <= -width || left >= in[2] {
				continue
			}
			first := max(0, -left)
			end := min(width, in[2]-left)
			src := x[((image*in[1]+y)*in[2]+left+first)*in[3]:][:(end-first)*in[3]]
			if window[2] == 0 && channels == in[3] {
				copy(dst[first*channels:], src)
				continue
			}
			for i := range end - first {
				column := first + i
				if window[2] != 0 {
					column = width - 1 - column
				}
				for c := range in[3] {
					dst[column*channels+c] = src[i*in[3]+c]
				}
			}
		}
	})
}
