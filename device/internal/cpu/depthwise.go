package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// depthwise is a convolution with one filter for each channel. As a GEMM it would use one
// lane of each vector, so it has a kernel of its own. Its gradients are done pointwise: a tap
// at a time, along a row of pixels.
type depthwise struct {
	window   ir.Window
	x, y     ir.Shape
	channels int
	overlaps []overlap // for each column of the window
	mulAdd   simd.Ternary
}

// overlap is the pixels of a row of y that read x, and not its padding, through some tap.
type overlap struct{ firstX, firstY, pixels int }

func isDepthwise(s backend.Step, filter ir.Shape) bool {
	return s.Groups > 1 && filter[2] == 1 && filter[3] == s.Groups
}

func newDepthwise(s backend.Step, x, y ir.Shape) *depthwise {
	d := &depthwise{window: s.Window, x: x, y: y, channels: s.Groups, mulAdd: simd.MulAdd()}
	across := s.Window.Across()
	for tap := range across.Taps {
		start := across.Input(0, tap)
		first := ceilDiv(max(0, -start), across.Stride)
		end := min(y[2], ceilDiv(max(0, x[2]-start), across.Stride))
		d.overlaps = append(d.overlaps, overlap{across.Input(first, tap), first, end - first})
	}
	return d
}

// row is the pixels of one row of a batch of images. Rows are numbered through the whole batch.
func (d *depthwise) row(images []float32, shape ir.Shape, row int) simd.Rows {
	return simd.Rows{Data: images[row*shape[2]*d.channels:][:shape[2]*d.channels], Stride: d.channels}
}

// inputRow is the row of x that a row of y reads through a row of the window, unless that is padding.
func (d *depthwise) inputRow(row, ky int) (_ int, inside bool) {
	at := d.window.Down().Input(row%d.y[1], ky)
	return row/d.y[1]*d.x[1] + at, at >= 0 && at < d.x[1]
}

// outputRow is the row of y that reads a row of x through a row of the window, if any does.
func (d *depthwise) outputRow(row, ky int) (_ int, exists bool) {
	distance := row%d.x[1] - d.window.Down().Input(0, ky)
	at := distance / d.window.Stride.Y
	return row/d.x[1]*d.y[1] + at, distance >= 0 && distance%d.window.Stride.Y == 0 && at < d.y[1]
}

// eachTap visits the taps in a row of the window. For each, it lines up the pixels that
// meet there from a row of x and a row of y, and repeats the tap's weights for all of them.
func (d *depthwise) eachTap(ky int, filter, x, y simd.Rows, visit func(weights, x, y simd.Rows, pixels int)) {
	for kx, o := range d.overlaps {
		if o.pixels > 0 {
			strided := simd.Rows{Data: x.At(o.firstX, 0).Data, Stride: d.window.Stride.X * x.Stride}
			visit(flat(filter.At(ky*d.window.Width+kx, 0).Data), strided, y.At(o.firstY, 0), o.pixels)
		}
	}
}

// addDepthwiseRows appends a job that has sum compute each row of a step's result, and then finishes it.
// If the outlet has a bias, sum must apply that.
func (p *program) addDepthwiseRows(s backend.Step, d *depthwise, out outlet, sum func(sums simd.Rows, row int)) {
	width := s.Shape[2]
	// Summed straight into the result, a row waits for memory while it multiplies.
	isDirect := hasLoneResult(s)
	p.pool.needSpare(width * d.channels)
	p.addRange(s.Shape[:2].Len(), width*d.channels*d.window.Height*d.window.Width, func(w *worker, from, to int) {
		sums := d.row(w.spare, s.Shape, 0)
		for row := from; row < to; row++ {
			if isDirect {
				sums = d.row(out.result, s.Shape, row)
			}
			sum(sums, row)
			if out.bias.Row == nil {
				out.finish(w, sums, 0, row*width, 0, width, d.channels)
			}
		}
	})
	p.turnBack()
}

func (p *program) depthwiseConv(s backend.Step) {
	d := newDepthwise(s, s.In[0].Shape, s.Shape)
	images := p.floats(s.In[0])
	filter := p.floats(s.In[1])
	rows := planWindows(s, func(offset, tap int) simd.Tap { return simd.WeightedTap(offset, tap*d.channels) })
	imageLen := d.x[1:].Len()
	out := p.outlet(s, 1)
	p.addDepthwiseRows(s, d, out, func(sums simd.Rows, row int) {
		image := images[row/d.y[1]*imageLen:][:imageLen]
		plan := rows[row%d.y[1]]
		for _, r := range plan.runs {
			x := simd.Rows{Data: image[plan.start+r.origin:], Stride: d.window.Stride.X * d.channels}
			simd.Depthwise(sums.At(r.x, 0).Data, filter, x, r.taps, r.pixels, d.channels, out.bias)
		}
	})
}

func (p *program) depthwiseInputGrad(s backend.Step) {
	d := newDepthwise(s, s.Shape, s.In[0].Shape)
	gradient := p.floats(s.In[0])
	filter := simd.Rows{Data: p.floats(s.In[1]), Stride: d.channels}
	out := p.outlet(s, 1)
	out.bias = simd.Bias{}
	p.addDepthwiseRows(s, d, out, func(sums simd.Rows, row int) {
		clear(sums.Data)
		for ky := range d.window.Height {
			if source, exists := d.outputRow(row, ky); exists {
				d.eachTap(ky, filter, sums, d.row(gradient, d.y, source), func(weights, dx, dy simd.Rows, pixels int) {
					d.mulAdd.Apply(dx, dy, weights, dx, pixels, d.channels)
				})
			}
		}
	})
}

// depthwiseFilterGrad gives each task some rows of dy, and its own sums for the whole filter.
func (p *program) depthwiseFilterGrad(s backend.Step) {
	d := newDepthwise(s, s.In[0].Shape, s.In[1].Shape)
	images := p.floats(s.In[0])
	gradient := p.floats(s.In[1])
	rows := d.y[:2].Len()
	taps := d.window.Height * d.window.Width
	parts := p.newParts(p.outlet(s, 1), taps, min(rows, d.y.Len()/minTask))
	p.add(parts.count, func(_ *worker, part int) {
		sums := parts.at(part, 0)
		clear(sums.Data[:taps*sums.Stride])
		from, to := share(rows, parts.count, part)
		for row := from; row < to; row++ {
			for ky := range d.window.Height {
				if source, inside := d.inputRow(row, ky); inside {
					d.eachTap(ky, sums, d.row(images, d.x, source), d.row(gradient, d.y, row), func(dw, x, dy simd.Rows, pixels int) {
						d.mulAdd.Apply(dw, x, dy, dw, pixels, d.channels)
					})
				}
			}
		}
	})
	p.addParts(parts)
}
