package lower

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// depthwise is the Depthwise of kernels/depthwise.cu.
type depthwise struct {
	Window                         window
	DilationY, DilationX, Channels int32
	Quads                          divisor
}

// depthwise runs a convolution from x to y with one filter for each channel, or one of its gradients.
func (b *builder) depthwise(s backend.Step, x, y ir.Shape) {
	w, channels := s.Window, x[3]
	conv := depthwise{windowOf(w, x, y), int32(w.Dilation.Y), int32(w.Dilation.X), int32(channels), divideBy(ceilDiv(channels, 4))}
	arguments := []Argument{pointer(s.In[0]), pointer(s.In[1]), constant(b, conv)}
	switch s.Kind {
	case ir.ConvInputGrad:
		b.fuse(s, flat("depthwise", "depthwise_input_grad", quadsOf(x), arguments...), channels)
	case ir.ConvFilterGrad:
		b.fuse(s, b.depthwiseFilterGrad(w.Height*w.Width, y, arguments), channels)
	default:
		b.fuse(s, flat("depthwise", "depthwise_forward", quadsOf(y), arguments...), channels)
	}
}

// depthwiseFilterGrad splits the pixels of y into enough runs to fill the GPU.
func (b *builder) depthwiseFilterGrad(taps int, y ir.Shape, arguments []Argument) Launch {
	const (
		stripQuads               = 8 // as in kernels/depthwise.cu
		threadsPerMultiprocessor = 2048
		// A shorter run would save less than it costs to store its sums and add them.
		shortestRun = 32
	)
	pixels := y[:3].Len()
	threads := taps * roundUp(ceilDiv(y[3], 4), stripQuads)
	wantedRuns := max(1, b.target.Multiprocessors*threadsPerMultiprocessor/threads)
	run := max(shortestRun, ceilDiv(pixels, wantedRuns))
	launch := flat("depthwise", "depthwise_filter_grad", threads, append(arguments, integer(run))...)
	launch.Threads = min(flatThreads, roundUp(threads, warpSize))
	launch.Grid[1] = max(1, ceilDiv(pixels, run))
	return launch
}
