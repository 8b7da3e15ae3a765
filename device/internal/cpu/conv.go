package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.Conv] = (*program).conv
	compilers[ir.ConvInputGrad] = (*program).convInputGrad
	compilers[ir.ConvFilterGrad] = (*program).convFilterGrad
}

// patches describes the windows of a batch of images that is already padded, so
// that tap k of the window at pixel i is simply at pixels[i] + taps[k].
type patches struct {
	data         *[]float32
	pixels, taps []int32
	channels     int // of one group
}

// inputPatches gives the windows of a convolution's input, whose output is y.
func (p *program) inputPatches(s backend.Step, x backend.Buffer, y ir.Shape, a abreast) patches {
	w := s.Window
	data, shape := p.stage(x, x.Shape[1]+2*w.Pad, x.Shape[2]+2*w.Pad, w.Pad, w.Pad)
	strides, channels := shape.Strides(), shape[3]/s.Groups
	return patches{
		data:     data,
		pixels:   offsets(ir.Shape{y[0], y[1], y[2] / a.pixels}, strides[0], w.Stride*strides[1], a.pixels*w.Stride*strides[2]),
		taps:     offsets(a.wide[:3], strides[1:]...),
		channels: channels,
	}
}

func (p *program) conv(s backend.Step) {
	y := p.outlet(s, s.Groups)
	filter := operand{data: p.floats(s.In[1]), stride: s.Shape[3], group: y.cols}
	if x := p.tile(s, s.In[0], s.Window.Pad, s.Shape); x != nil {
		p.winograd(x, filter, false, y)
		return
	}
	a := goAbreast(s, s.In[1].Shape, s.Shape)
	if a.pixels > 1 {
		p.convAbreast(s, a, y)
		return
	}
	x := p.inputPatches(s, s.In[0], s.Shape, a)
	p.multiply(&product{left: x.data, rows: x.pixels, terms: x.taps, leftGroup: x.channels, right: filter, outlet: y})
}

// convFilterGrad is the forward product with its pixels and taps exchanged.
func (p *program) convFilterGrad(s backend.Step) {
	dy, gradient := s.In[1], p.outlet(s, s.Groups)
	if x := p.tile(s, s.In[0], s.Window.Pad, dy.Shape); x != nil {
		p.winogradFilterGrad(x, p.floats(dy), gradient)
		return
	}
	a := goAbreast(s, s.Shape, dy.Shape)
	if a.pixels > 1 {
		p.filterGradAbreast(s, a, gradient)
		return
	}
	x := p.inputPatches(s, s.In[0], dy.Shape, a)
	p.multiply(&product{
		left: x.data, rows: x.taps, terms: x.pixels, leftGroup: x.channels,
		right: operand{data: p.floats(dy), stride: dy.Shape[3], group: gradient.cols}, outlet: gradient,
	})
}

// convInputGrad convolves dy with the filter turned half a circle.
func (p *program) convInputGrad(s backend.Step) {
	w, shape, dx := s.Window, s.In[1].Shape, p.outlet(s, s.Groups)
	outputs := shape[3] / s.Groups
	filter := operand{
		data: p.floats(s.In[1]), stride: shape[3], group: outputs,
		run: outputs, runs: offsets(ir.Shape{w.Height * w.Width}, shape[2]*shape[3]),
	}
	switch dy := p.tile(s, s.In[0], w.Height-1-w.Pad, s.Shape); {
	case dy != nil:
		p.winograd(dy, filter, true, dx)
	case scatterRepays(s):
		p.scatter(s, dx)
	default:
		p.lattices(s, filter, dx)
	}
}

// lattices makes an input gradient from a product for each set of pixels that lie
// whole strides apart, since the same few taps reach them all.
func (p *program) lattices(s backend.Step, filter operand, dx outlet) {
	w, height, width, outputs := s.Window, s.Shape[1], s.Shape[2], filter.run
	top, left := max(0, w.Height-1-w.Pad)/w.Stride, max(0, w.Width-1-w.Pad)/w.Stride
	dy, staged := p.stage(s.In[0], top+(height-1+w.Pad)/w.Stride+1, left+(width-1+w.Pad)/w.Stride+1, top, left)
	from, to := staged.Strides(), s.Shape.Strides()
	first, count := len(p.jobs), 0
	for y := range min(w.Stride, height) {
		for x := range min(w.Stride, width) {
			lattice := ir.Shape{s.Shape[0], ceilDiv(height-y, w.Stride), ceilDiv(width-x, w.Stride)}
			pr := &product{left: dy, rows: offsets(lattice, from...), leftGroup: outputs, right: filter, outlet: dx}
			pr.right.runs = nil
			for ky := (y + w.Pad) % w.Stride; ky < w.Height; ky += w.Stride {
				for kx := (x + w.Pad) % w.Stride; kx < w.Width; kx += w.Stride {
					pixel := (top+(y+w.Pad-ky)/w.Stride)*from[1] + (left+(x+w.Pad-kx)/w.Stride)*from[2]
					for o := range outputs {
						pr.terms = append(pr.terms, int32(pixel+o))
					}
					pr.right.runs = append(pr.right.runs, filter.runs[ky*w.Width+kx])
				}
			}
			if w.Stride > 1 {
				pr.first, pr.pitch = y*to[1]+x*to[2], w.Stride*to[2]
				pr.run, pr.runs = lattice[2], offsets(lattice[:2], to[0], w.Stride*to[1])
			}
			p.multiply(pr)
			count++
		}
	}
	// Neighbouring pixels are then written together, unless a product is summed in parts.
	if len(p.jobs) == first+count {
		p.interleave(first)
	}
}

// stage lays images out on a field of zeros of the given height and width, from
// (top, left) on. Pixels that fall outside are dropped. Where that would change
// nothing, it gives the images themselves.
func (p *program) stage(images backend.Buffer, height, width, top, left int) (*[]float32, ir.Shape) {
	source := padded{p.floats(images), images.Shape, top, left}
	shape := ir.Shape{images.Shape[0], height, width, images.Shape[3]}
	if slices.Equal(shape, images.Shape) && top == 0 && left == 0 {
		return &source.data, shape
	}
	p.staged.need(shape.Len())
	rowLen := width * shape[3]
	p.addRange(shape[0]*height, rowLen, func(_ *worker, first, end int) {
		for row := first; row < end; row++ {
			source.readRow(p.staged.data[row*rowLen:][:rowLen], row/height, row%height, 0, shape[3])
		}
	})
	return &p.staged.data, shape
}

// padded is a batch of images that have zeros all round, and start at (top, left).
type padded struct {
	data      []float32
	shape     ir.Shape
	top, left int
}

// readRow fills dst with the start of row y of an image: of each pixel, some channels from first on.
func (p *padded) readRow(dst []float32, image, y, first, channels int) {
	height, width, all := p.shape[1], p.shape[2], p.shape[3]
	pixels := min(width, len(dst)/channels-p.left)
	if y -= p.top; y < 0 || y >= height || pixels <= 0 {
		clear(dst)
		return
	}
	src, inside := p.data[(image*height+y)*width*all+first:], dst[p.left*channels:]
	clear(dst[:p.left*channels])
	if channels == all {
		copy(inside[:pixels*channels], src)
	} else {
		simd.Copy(simd.Rows{Data: inside, Stride: channels}, simd.Rows{Data: src, Stride: all}, pixels, channels)
	}
	clear(inside[pixels*channels:])
}
