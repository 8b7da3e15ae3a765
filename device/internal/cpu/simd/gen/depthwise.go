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

// depthwise emits a routine for each number of pixels that are summed together.
func (x isa) depthwise() string {
	var names []string
	for pixels := 1; pixels <= depthwisePixels; pixels++ {
		names = append(names, x.depthwiseStrips(pixels))
	}
	return "depthwise: []depthwiseFunc{" + strings.Join(names, ", ") + "},\n"
}

// depthwiseStrips walks strips of pixels. For each vector of channels it visits a list of
// taps, which are pairs of offsets: into the image, and into the filter.
func (x isa) depthwiseStrips(pixels int) string {
	name := x.begin(fmt.Sprint("Depthwise", pixels), "(dst, filter, src *float32, stride int, taps *[2]uint32, count, strips, channels int)")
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
				weight := m.load(Mem{Base: filter, Index: p, Scale: 4})
				MOVLQSX(Mem{Base: tap}, p)
				LEAQ(Mem{Base: src, Index: p, Scale: 4}, p)
				four := []Mem{{Base: p}, indexed(p, stride), {Base: p, Index: stride, Scale: 2}, indexed(p, triple)}
				for i, sum := range sums {
					if i == len(four) {
						LEAQ(Mem{Base: p, Index: stride, Scale: 4}, p)
					}
					VFMADD231PS(m.load(four[i%len(four)]), weight, sum)
				}
				ADDQ(Imm(8), tap)
			})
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
