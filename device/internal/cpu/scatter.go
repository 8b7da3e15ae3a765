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
	w, dy, channels := s.Window, s.In[0].Shape, s.Shape[3]/s.Groups
	outputs := dy[3] / s.Groups
	scattered := dy[:3].Len() * wholeVectors(w.Width*channels) * (outputs + storeCost)
	gathered := s.Shape[:3].Len() * w.Width * wholeVectors(channels) * outputs
	return w.IsDense() && 3*scattered < 2*gathered
}

// scatter adds each pixel of dy, times a row of the filter, to the adjacent pixels
// of dx under that row. dx is summed with the same row of a few images together,
// which makes one column of dy's pixels a product with evenly spaced results.
func (p *program) scatter(s backend.Step, dx outlet) {
	imagesAtOnce := min(8, ceilDiv(s.Shape[0]*s.Groups, len(p.pool.workers)))
	window, dy, from := s.Window, p.floats(s.In[0]), s.In[0].Shape
	channels, outputs, panel := dx.cols, from[3]/s.Groups, widestPanel()
	cols := window.Width * channels
	reach := wholeVectors(cols)
	weights := func(group, ky int) []float32 {
		return p.staged.data[(group*window.Height+ky)*reach*outputs:][:reach*outputs]
	}
	filter := operand{data: p.floats(s.In[1]), stride: from[3], group: outputs, run: outputs, runs: offsets(ir.Shape{window.Height}, cols*from[3])}
	p.staged.need(s.Groups * window.Height * reach * outputs)
	p.addRange(s.Groups*window.Height, reach*outputs, func(_ *worker, first, end int) {
		for i := first; i < end; i++ {
			group, ky := i/window.Height, i%window.Height
			clear(weights(group, ky)) // the spare lanes are added to other pixels
			filter.pack(weights(group, ky), panel, group, ky*outputs, outputs, 0, cols)
		}
	})

	strides, terms := from.Strides(), offsets(ir.Shape{outputs}, 1)
	blocks, lines, lineLen := ceilDiv(from[0], imagesAtOnce), from[1]+window.Height-1, wholeVectors((from[2]-1)*channels+reach)
	rows := make([][]int32, imagesAtOnce+1) // by the number of images
	for images := range rows {
		rows[images] = offsets(ir.Shape{from[1], images}, strides[1], strides[0])
	}
	p.pool.needSpare(lines * min(from[0], imagesAtOnce) * lineLen)
	p.add(blocks*s.Groups, func(w *worker, task int) {
		first, end := span(from[0], imagesAtOnce, blocks, task%blocks)
		group, images := task/blocks, end-first
		sums := simd.Rows{Data: w.spare[:lines*images*lineLen], Stride: lineLen}
		clear(sums.Data)
		for x := range from[2] {
			column := dy[first*strides[0]+x*strides[2]+group*outputs:]
			for ky := range window.Height {
				for c := 0; c < reach; c += panel {
					simd.Tile(sums.At(ky*images, x*channels+c), column, rows[images], terms, weights(group, ky)[c*outputs:], min(panel, reach-c)/simd.Lanes(), true, &w.ahead)
				}
			}
		}
		height, width := s.Shape[1], s.Shape[2]
		for image := range images {
			for y := range height {
				line := sums.At((y+window.Pad.Y)*images+image, window.Pad.X*channels)
				dx.finish(w, simd.Rows{Data: line.Data, Stride: channels}, group, ((first+image)*height+y)*width, 0, width, channels)
			}
		}
	})
}
