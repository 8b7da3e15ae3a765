package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// scatterRepays reports whether a convolution's input gradient is cheaper by
// scatter. It is where the input has too few channels to fill a vector.
func scatterRepays(s backend.Step) bool {
	const storeCost = 6 // in multiplications
	w := s.Window
	dy := s.In[0].Shape
	channels := s.Shape[3] / s.Groups
	outputs := dy[3] / s.Groups
	scattered := dy[:3].Len() * wholeVectors(w.Width*channels) * (outputs + storeCost)
	gathered := s.Shape[:3].Len() * w.Width * wholeVectors(channels) * outputs / (w.Stride.Y * w.Stride.X)
	return w.Dilation == ir.YX{Y: 1, X: 1} && 3*scattered < 2*gathered
}

// scatter adds each pixel of dy, times a row of the filter, to the adjacent pixels
// of dx under that row. dx is summed with the same row of a few images together,
// which makes one column of dy's pixels a GEMM with evenly spaced results.
func (p *program) scatter(s backend.Step, dx outlet) {
	window := s.Window
	dy := p.floats(s.In[0])
	from := s.In[0].Shape
	height, width := s.Shape[1], s.Shape[2]
	channels := dx.cols
	outputs := from[3] / s.Groups
	reach := wholeVectors(window.Width * channels)
	weights := p.packFilterRows(s, channels, outputs)

	// A line is a row of the padded dx. Lines a stride apart are stored next to each other,
	// so that those under one row of the filter are evenly spaced.
	linesPerPhase := ceilDiv(max(window.Down().Span(from[1]), window.Pad.Y+height), window.Stride.Y)
	line := func(y int) int { return y%window.Stride.Y*linesPerPhase + y/window.Stride.Y }
	step := window.Stride.X * channels
	lineLen := wholeVectors(max((from[2]-1)*step+reach, (window.Pad.X+width)*channels))
	imageLen := window.Stride.Y * linesPerPhase * lineLen

	imagesAtOnce := min(8, ceilDiv(s.Shape[0]*s.Groups, len(p.pool.workers)))
	blocks := ceilDiv(from[0], imagesAtOnce)
	panel := widestPanel()
	strides := from.Strides()
	terms := offsets(ir.Shape{outputs}, 1)
	rows := make([][]int32, imagesAtOnce+1) // by the number of images
	for images := range rows {
		rows[images] = offsets(ir.Shape{from[1], images}, strides[1], strides[0])
	}
	p.pool.needSpare(min(from[0], imagesAtOnce) * imageLen)
	p.add(blocks*s.Groups, func(w *worker, task int) {
		first, end := span(from[0], imagesAtOnce, blocks, task%blocks)
		group := task / blocks
		images := end - first
		sums := simd.Rows{Data: w.spare[:images*imageLen], Stride: lineLen}
		clear(sums.Data)
		for x := range from[2] {
			column := dy[first*strides[0]+x*strides[2]+group*outputs:]
			for ky := range window.Height {
				for c := 0; c < reach; c += panel {
					vectors := min(panel, reach-c) / simd.Lanes()
					simd.Tile(sums.At(line(ky)*images, x*step+c), column, rows[images], terms, weights(group, ky)[c*outputs:], vectors, true, &w.ahead, nil)
				}
			}
		}
		for image := range images {
			for y := range height {
				row := sums.At(line(y+window.Pad.Y)*images+image, window.Pad.X*channels)
				dx.finish(w, simd.Rows{Data: row.Data, Stride: channels}, group, ((first+image)*height+y)*width, 0, width, channels)
			}
		}
	})
}

// packFilterRows appends a job that packs the transpose of each row of the filter, and says where each will be.
func (p *program) packFilterRows(s backend.Step, channels, outputs int) func(group, ky int) []float32 {
	height := s.Window.Height
	cols := s.Window.Width * channels
	size := wholeVectors(cols) * outputs
	packed := func(group, ky int) []float32 { return p.staged.data[(group*height+ky)*size:][:size] }
	stride := s.Groups * outputs
	filter := operand{data: p.floats(s.In[1]), stride: stride, group: outputs, run: outputs, runs: offsets(ir.Shape{height}, cols*stride)}
	panel := widestPanel()
	p.staged.need(s.Groups * height * size)
	p.addRange(s.Groups*height, size, func(_ *worker, first, end int) {
		for i := first; i < end; i++ {
			group, ky := i/height, i%height
			clear(packed(group, ky)) // the spare lanes are added to other pixels
			filter.pack(packed(group, ky), panel, group, ky*outputs, outputs, 0, cols)
		}
	})
	return packed
}
