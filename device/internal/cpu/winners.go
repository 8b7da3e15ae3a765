package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// bandFloats is about how much of an image a band takes, which then stays in L1.
const bandFloats = 4096

// winnersRepay reports whether the gradient of a filter whose output is max-pooled is cheaper
// from the winners' patches alone. Each of their multiplications needs a load of its own.
func winnersRepay(filter ir.Shape, pool ir.Window) bool {
	// Costs are in the time of one vector's multiplication, as in tiling.go.
	const loadCost, latency, spreadCost = 2, 10, 16
	if simd.WinnerVectors() == 0 || filter[2] >= minWinogradChannels {
		return false
	}
	pieces := filter[0] * ceilDiv(filter[1]*filter[2], simd.Lanes())
	winners := filter[3] * max(latency, loadCost*pieces)
	direct := pool.Stride.Y * pool.Stride.X * ceilDiv(filter[3], simd.Lanes()) * (filter[:3].Len() + spreadCost)
	return winners < direct
}

// pooledFilterGrad sums, for each output channel, one patch for each pooled pixel. A row of
// a patch is padded to whole vectors, whose spare lanes are dropped at the end.
func (p *program) pooledFilterGrad(s backend.Step) {
	conv, pool := s.Window, s.Pool
	dy := p.floats(s.In[1])
	taps := p.floats(s.In[2])
	pooled := s.In[1].Shape
	channels := s.Shape[2]
	outputs := s.Shape[3]

	// Zeros stand for the pooling's padding too, which never wins, so that no offset is negative.
	x := padded{p.floats(s.In[0]), s.In[0].Shape, conv.Pad.Y + pool.Pad.Y*conv.Stride.Y, conv.Pad.X + pool.Pad.X*conv.Stride.X}
	line := conv.Across().Span(pool.Across().Span(pooled[2])) * channels
	linesUnder := func(rows int) int { return conv.Down().Span(pool.Down().Span(rows)) }
	down := conv.Stride.Y * line
	across := conv.Stride.X * channels
	bands := ceilDiv(pooled[1], max(1, bandFloats/(pool.Stride.Y*down)))
	tallest := ceilDiv(pooled[1], bands)
	run := conv.Width * channels
	all := simd.Winners{
		Pixels: offsets(ir.Shape{tallest, pooled[2]}, pool.Stride.Y*down, pool.Stride.X*across),
		Shifts: offsets(ir.Shape{pool.Height, pool.Width}, down, across),
		Pieces: offsets(ir.Shape{conv.Height, ceilDiv(run, simd.Lanes())}, conv.Dilation.Y*line, simd.Lanes()),
	}
	patchLen := len(all.Pieces) * simd.Lanes()
	p.pool.needSpare(outputs*patchLen + linesUnder(tallest)*line + simd.Lanes())

	count := pooled[0] * bands
	result := p.newParts(p.outlet(s, 1), conv.Height*run, min(count, pooled[:3].Len()/256))
	p.add(result.count, func(w *worker, part int) {
		sums := simd.Rows{Data: w.spare[:outputs*patchLen], Stride: patchLen}
		lines := simd.Rows{Data: w.spare[outputs*patchLen:], Stride: line}
		clear(sums.Data)
		for i, end := share(count, result.count, part); i < end; i++ {
			image := i / bands
			top, bottom := share(pooled[1], bands, i%bands)
			x.readRows(lines, image, top*pool.Stride.Y*conv.Stride.Y, linesUnder(bottom-top))
			band := all
			band.Pixels = all.Pixels[:(bottom-top)*pooled[2]]
			first := (image*pooled[1] + top) * pooled[2] * outputs
			simd.AddWinners(sums, lines.Data, band, dy[first:], taps[first:], outputs)
		}
		for ky := range conv.Height {
			simd.Transpose(result.at(part, 0).At(ky*run, 0), sums.At(0, ky*wholeVectors(run)), outputs, run)
		}
	})
	p.addParts(result)
}
