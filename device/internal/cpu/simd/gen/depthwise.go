package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// depthwisePixels sums are enough to hide the latency of each, and to share the load of a weight.
const depthwisePixels = 8

// depthwise emits a routine for each number of pixels that are summed together: one
// that takes a tap at a time, and one that takes three adjacent taps.
func (x isa) depthwise() string {
	list := func(width int) string {
		var names []string
		for pixels := 1; pixels <= depthwisePixels; pixels++ {
			names = append(names, x.depthwiseStrips(pixels, width))
		}
		return "[]depthwiseFunc{" + strings.Join(names, ", ") + "},\n"
	}
	return "depthwise: " + list(1) + "depthwiseByThrees: " + list(3)
}

// depthwiseStrips walks strips of pixels. For each vector of channels it visits a list of
// taps, which are pairs of offsets: into the image, and into the filter. With a width
// of more than 1, so many taps in a row lie stride apart in both, and share their loads.
func (x isa) depthwiseStrips(pixels, width int) string {
	name := x.begin(fmt.Sprintf("Depthwise%dx%d", pixels, width), "(dst, filter, src *float32, stride int, taps *[2]uint32, count, strips, channels int, bias, floor *float32)")
	// The registers that would hold these are needed for the taps.
	nextDst := AllocLocal(8)
	nextSrc := AllocLocal(8)
	MOVQ(argument("dst"), nextDst)
	MOVQ(argument("src"), nextSrc)
	stride := strideArgument("stride")
	triple := GP64()
	LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, triple)
	overChannels := x.sweep(argument("channels"), 1)
	repeat(argument("strips"), func() {
		overChannels(func(m memory, at reg.Register) {
			sums := make([]vector, pixels)
			for i := range sums {
				sums[i] = x.zero()
			}
			src := GP64()
			MOVQ(nextSrc, src)
			ADDQ(at, src)
			filter := argument("filter")
			ADDQ(at, filter)
			tap := argument("taps")
			repeat(argument("count"), func() {
				p := GP64()
				MOVLQSX(Mem{Base: tap, Disp: 4}, p)
				LEAQ(Mem{Base: filter, Index: p, Scale: 4}, p)
				four := []Mem{{Base: p}, indexed(p, stride), {Base: p, Index: stride, Scale: 2}, indexed(p, triple)}
				weights := make([]vector, width)
				for k := range weights {
					weights[k] = m.load(four[k])
				}
				MOVLQSX(Mem{Base: tap}, p)
				LEAQ(Mem{Base: src, Index: p, Scale: 4}, p)
				for i := range pixels + width - 1 {
					if i > 0 && i%len(four) == 0 {
						LEAQ(Mem{Base: p, Index: stride, Scale: 4}, p)
					}
					pixel := m.load(four[i%len(four)])
					for k := max(0, i-pixels+1); k <= min(i, width-1); k++ {
						VFMADD231PS(pixel, weights[k], sums[i-k])
					}
				}
				ADDQ(Imm(uint64(8*width)), tap)
			})
			x.addBias(sums, 1, func(bias reg.Register, _ int) vector { return m.load(indexed(bias, at)) })
			dst := GP64()
			MOVQ(nextDst, dst)
			pitch := strideArgument("channels")
			for _, sum := range sums {
				m.store(sum, indexed(dst, at))
				ADDQ(pitch, dst)
			}
		})
		advance := func(pointer Mem, name string) {
			step := strideArgument(name)
			IMUL3Q(Imm(uint64(pixels)), step, step)
			ADDQ(step, pointer)
		}
		advance(nextDst, "channels")
		advance(nextSrc, "stride")
	})
	finish()
	return name
}
