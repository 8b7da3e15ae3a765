package cpu

import (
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
	height := max(w.Pad.Y+x.Shape[1], w.Down().Span(y[1]))
	width := max(w.Pad.X+x.Shape[2], w.Across().Span(y[2]))
	channels := x.Shape[3]
	strides := ir.Shape{y[0], height, width, channels}.Strides()
	if s.Planar {
		x.Shape = ir.Shape{y[0] * channels, x.Shape[1], x.Shape[2], 1}
		strides = []int{strides[0], width, 1, height * width}
	}
	data, _ := p.stage(x, height, width, w.Pad.Y, w.Pad.X)
	return patches{
		data:     data,
		pixels:   offsets(ir.Shape{y[0], y[1], y[2] / a.pixels}, strides[0], w.Stride.Y*strides[1], a.pixels*w.Stride.X*strides[2]),
		taps:     offsets(a.wide[:3], w.Dilation.Y*strides[1], w.Dilation.X*strides[2], strides[3]),
		channels: channels / s.Groups,
	}
}

func (p *program) conv(s backend.Step) {
	if isDepthwise(s, s.In[1].Shape) {
		p.depthwiseConv(s)
		return
	}
	y := p.outlet(s, s.Groups)
	filter := operand{stride: s.Shape[3], group: y.cols}.from(p, s.In[1])
	tiles := p.tile(s, s.In[0], s.Window.Pad, s.Shape)
	if tiles != nil {
		p.winograd(tiles, filter, false, y)
		return
	}
	a := goAbreast(s, s.In[1].Shape, s.Shape)
	if a.pixels > 1 {
		p.convAbreast(s, a, y)
		return
	}
	x := p.inputPatches(s, s.In[0], s.Shape, a)
	p.multiply(&gemm{left: x.data, rows: x.pixels, terms: x.taps, leftGroup: x.channels, right: filter, outlet: y})
}

// convFilterGrad is the forward GEMM with its pixels and taps exchanged.
func (p *program) convFilterGrad(s backend.Step) {
	if s.Pool != (ir.Window{}) {
		p.pooledFilterGrad(s)
		return
	}
	if isDepthwise(s, s.Shape) {
		p.depthwiseFilterGrad(s)
		return
	}
	dy := s.In[1]
	gradient := p.outlet(s, s.Groups)
	tiles := p.tile(s, s.In[0], s.Window.Pad, dy.Shape)
	if tiles != nil {
		p.winogradFilterGrad(tiles, p.floats(dy), gradient)
		return
	}
	a := goAbreast(s, s.Shape, dy.Shape)
	if a.pixels > 1 {
		p.filterGradAbreast(s, a, gradient)
		return
	}
	x := p.inputPatches(s, s.In[0], dy.Shape, a)
	p.multiply(&gemm{
		left: x.data, rows: x.taps, terms: x.pixels, leftGroup: x.channels,
		right: operand{data: p.floats(dy), stride: dy.Shape[3], group: gradient.cols}, outlet: gradient,
	})
}

// convInputGrad convolves dy with the filter rotated by 180°.
func (p *program) convInputGrad(s backend.Step) {
	if isDepthwise(s, s.In[1].Shape) {
		p.depthwiseInputGrad(s)
		return
	}
	w, shape := s.Window, s.In[1].Shape
	dx := p.outlet(s, s.Groups)
	outputs := shape[3] / s.Groups
	filter := operand{
		stride: shape[3], group: outputs,
		run: outputs, runs: offsets(ir.Shape{w.Height * w.Width}, shape[2]*shape[3]),
	}.from(p, s.In[1])
	tiles := p.tile(s, s.In[0], ir.YX{Y: w.Height - 1 - w.Pad.Y, X: w.Width - 1 - w.Pad.X}, s.Shape)
	switch {
	case tiles != nil:
		p.winograd(tiles, filter, true, dx)
	case scatterRepays(s):
		p.scatter(s, dx)
	default:
		p.lattices(s, filter, dx)
	}
}

// lattices makes an input gradient from a GEMM for each set of pixels that lie
// whole strides apart, since the same few taps reach them all.
func (p *program) lattices(s backend.Step, filter operand, dx outlet) {
	w, outputs := s.Window, filter.run
	top, height := stagedGradient(w.Down(), s.Shape[1])
	left, width := stagedGradient(w.Across(), s.Shape[2])
	dy, staged := p.stage(s.In[0], height, width, top, left)
	from := staged.Strides()
	to := s.Shape.Strides()
	first := len(p.jobs)
	count := 0
	columns := w.Across().Phases(s.Shape[2])
	for _, down := range w.Down().Phases(s.Shape[1]) {
		for _, across := range columns {
			lattice := ir.Shape{s.Shape[0], down.Inputs, across.Inputs}
			g := &gemm{left: dy, rows: offsets(lattice, from...), leftGroup: outputs, right: filter, outlet: dx}
			g.right.runs = nil
			for y := down.Taps - 1; y >= 0; y-- {
				for x := across.Taps - 1; x >= 0; x-- {
					pixel := (top+down.Input(0, y))*from[1] + (left+across.Input(0, x))*from[2]
					for o := range outputs {
						g.terms = append(g.terms, int32(pixel+o))
					}
					tap := (down.LastTap-y*down.TapStep)*w.Width + across.LastTap - x*across.TapStep
					g.right.runs = append(g.right.runs, filter.runs[tap])
				}
			}
			if w.Stride != (ir.YX{Y: 1, X: 1}) {
				g.first = down.First*to[1] + across.First*to[2]
				g.pitch = w.Stride.X * to[2]
				g.run = lattice[2]
				g.runs = offsets(lattice[:2], to[0], w.Stride.Y*to[1])
			}
			p.multiply(g)
			count++
		}
	}
	// Neighbouring pixels are then written together, unless a GEMM is summed in parts.
	if len(p.jobs) == first+count {
		p.interleave(first)
	}
}

// stagedGradient gives the zeros that an axis of dy needs before it, and its whole
// length with zeros, for the gradient of so many inputs to read nothing outside it.
func stagedGradient(s ir.Slide, inputs int) (before, length int) {
	before = max(0, s.Input(0, s.Taps-1)) / s.Stride
	return before, before + (inputs-1+s.Pad)/s.Stride + 1
}
