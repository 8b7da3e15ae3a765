package lower

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.MaxPool] = handWritten(func(b *builder, s backend.Step) []Launch { return []Launch{b.maxPool(s)} })
	lowerings[ir.MaxPoolGrad] = func(b *builder, s backend.Step) { b.fuse(s, b.maxPoolGrad(s), s.Shape[3]) }
	lowerings[ir.LRN] = handWritten(func(b *builder, s backend.Step) []Launch { return []Launch{b.lrn(s)} })
	lowerings[ir.LRNGrad] = func(b *builder, s backend.Step) { b.fuse(s, b.lrnGrad(s), s.Shape[1]) }
	lowerings[ir.Crop] = single(crop)
	lowerings[ir.Warp] = single(warp)
}

// window is the Window of kernels/window.cuh.
type window struct {
	InHeight, InWidth, OutHeight, OutWidth divisor
	Height, Width, StrideY, StrideX        divisor
	PadTop, PadLeft, Images                int32
}

func windowOf(w ir.Window, in, out ir.Shape) window {
	return window{
		divideBy(in[1]), divideBy(in[2]), divideBy(out[1]), divideBy(out[2]),
		divideBy(w.Height), divideBy(w.Width), divideBy(w.Stride.Y), divideBy(w.Stride.X),
		int32(w.Pad.Y), int32(w.Pad.X), int32(in[0]),
	}
}

// pooling is the Pooling of kernels/pool.cu.
type pooling struct {
	Window   window
	Quads    divisor
	Channels int32
}

func (b *builder) pooling(w ir.Window, x, y ir.Shape) Argument {
	return constant(b, pooling{windowOf(w, x, y), divideBy(ceilDiv(x[3], 4)), int32(x[3])})
}

// quadsOf counts the threads that take an image four channels at a time.
func quadsOf(image ir.Shape) int { return image[:3].Len() * ceilDiv(image[3], 4) }

func (b *builder) maxPool(s backend.Step) Launch {
	x := s.In[0]
	launch := flat("pool", "max_pool", quadsOf(s.Shape),
		pointer(x), b.pooling(s.Window, x.Shape, s.Shape), pointer(s.Out[0]), pointer(s.Out[1]))
	if s.Norm.Size == 0 {
		return launch
	}
	p := patchOf(s.Window, s.Shape)
	quads := p.Quads.value()
	launch.Name = "lrn_max_pool"
	launch.Grid[0] = s.Shape[0] * p.Tiles.Height.value() * p.Tiles.Width.value() * p.Slices.value()
	launch.Threads = flatThreads / quads * quads
	launch.SharedBytes = 16 * quads * int(p.InHeight) * p.InWidth.value()
	launch.Arguments = append(launch.Arguments, constant(b, normOf(s)), constant(b, p))
	return launch
}

// patch is the Patch of kernels/pool.cu.
type patch struct {
	Tiles                            struct{ Height, Width divisor }
	Slices, Quads, InWidth, OutWidth divisor
	InHeight, OutHeight              int32
}

const (
	// patchQuads is 32 KiB, which leaves room for three blocks on any card from sm_80.
	patchQuads = 2048
	// A pixel's slice of at most this many quads fills whole cache lines, and leaves the patch
	// enough pixels that little of it is shared with the next.
	sliceQuads = 16
)

// patchOf divides a pooling's output into nearly square tiles whose inputs fit in a patch.
func patchOf(w ir.Window, out ir.Shape) patch {
	slices := ceilDiv(out[3]/4, min(sliceQuads, patchQuads/(w.Height*w.Width)))
	quads := ceilDiv(out[3]/4, slices)
	fits := func(height, width int) bool {
		return height <= out[1] && width <= out[2] && w.Down().Span(height)*w.Across().Span(width)*quads <= patchQuads
	}
	height, width := 1, 1
	for fits(height+1, width) || fits(height, width+1) {
		if fits(height, width+1) {
			width++
		}
		if fits(height+1, width) {
			height++
		}
	}
	down, across := ceilDiv(out[1], height), ceilDiv(out[2], width)
	height, width = ceilDiv(out[1], down), ceilDiv(out[2], across) // as many tiles, but more alike
	p := patch{
		Slices: divideBy(slices), Quads: divideBy(quads),
		InHeight: int32(w.Down().Span(height)), InWidth: divideBy(w.Across().Span(width)),
		OutHeight: int32(height), OutWidth: divideBy(width),
	}
	p.Tiles.Height, p.Tiles.Width = divideBy(down), divideBy(across)
	return p
}

func (b *builder) maxPoolGrad(s backend.Step) Launch {
	dy, taps := s.In[0], s.In[1]
	return flat("pool", "max_pool_grad", quadsOf(s.Shape), pointer(dy), pointer(taps), b.pooling(s.Window, s.Shape, dy.Shape))
}

// norm is the Norm of kernels/norm.cuh.
type norm struct {
	Channels       divisor
	Reach          int32
	K, Alpha, Beta float32
}

func normOf(s backend.Step) norm {
	channels := s.Shape[len(s.Shape)-1]
	return norm{divideBy(channels), int32(min(s.Norm.Size/2, channels-1)), s.Norm.K, s.Norm.Alpha, s.Norm.Beta}
}

func (b *builder) lrn(s backend.Step) Launch {
	elements := s.Shape.Len()
	return flat("lrn", "lrn", elements, pointer(s.In[0]), constant(b, normOf(s)), integer(elements), pointer(s.Out[0]))
}

func (b *builder) lrnGrad(s backend.Step) Launch {
	x, dy, elements, n := s.In[0], s.In[1], s.Shape.Len(), normOf(s)
	if s.Window == (ir.Window{}) {
		launch := flat("lrn", "lrn_grad", elements, pointer(x), pointer(dy), constant(b, n), integer(elements))
		launch.SharedBytes = 2 * 4 * (flatThreads + 2*int(n.Reach))
		return launch
	}
	// Two threads of each block store nothing.
	launch := flat("pool", "lrn_max_pool_grad", ceilDiv(quadsOf(x.Shape), flatThreads-2)*flatThreads,
		pointer(dy), pointer(s.In[2]), b.pooling(s.Window, x.Shape, dy.Shape), pointer(x), constant(b, n))
	launch.SharedBytes = 16 * flatThreads
	return launch
}

func crop(s backend.Step) Launch {
	in, out := s.In[0].Shape, s.Shape
	return flat("crop", "crop", quadsOf(out), pointer(s.In[0]), pointer(s.In[1]), divisorOf(in[1]), divisorOf(in[2]), integer(in[3]),
		divisorOf(out[1]), divisorOf(out[2]), integer(out[3]), divisorOf(ceilDiv(out[3], 4)), integer(quadsOf(out)), pointer(s.Out[0]))
}

func warp(s backend.Step) Launch {
	x, elements := s.In[0].Shape, s.Shape.Len()
	return flat("warp", "warp", elements, pointer(s.In[0]), pointer(s.In[1]), divisorOf(x[1]), divisorOf(x[2]),
		divisorOf(s.Shape[1]*s.Shape[2]), divisorOf(x[3]), integer(elements), pointer(s.Out[0]))
}
