package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pooling emits max pooling and its gradient. Both walk a run of pixels, and for
// each vector of channels visit a list of taps: pairs of an offset and a label.
func (x isa) pooling() string {
	const signature = "(dst, labels, src *float32, stride int, taps *[2]uint32, count, pixels, channels int)"
	overTaps := func(at reg.Register, visit func(offset reg.Register, label vector)) {
		tap := argument("taps")
		repeat(argument("count"), func() {
			offset := GP64()
			MOVLQSX(Mem{Base: tap}, offset)
			LEAQ(Mem{Base: at, Index: offset, Scale: 4}, offset)
			visit(offset, x.apply(VBROADCASTSS, Mem{Base: tap, Disp: 4}))
			ADDQ(Imm(8), tap)
		})
	}
	// overPixels steps the array named wide by stride, and the others by one pixel.
	overPixels := func(wide string, body func(m memory, at, dst, labels, src reg.Register)) {
		arrays := []string{"dst", "labels", "src"}
		pointers := []reg.Register{argument("dst"), argument("labels"), argument("src")}
		overChannels := x.sweep(argument("channels"), 1)
		repeat(argument("pixels"), func() {
			overChannels(func(m memory, at reg.Register) { body(m, at, pointers[0], pointers[1], pointers[2]) })
			for i, array := range arrays {
				if array == wide {
					ADDQ(strideArgument("stride"), pointers[i])
				} else {
					ADDQ(strideArgument("channels"), pointers[i])
				}
			}
		})
		finish()
	}

	forward := x.begin("MaxPool", signature)
	overPixels("src", func(m memory, at, dst, labels, src reg.Register) {
		best := x.constant(float32(math.Inf(-1)))
		winner := x.apply(VBROADCASTSS, Mem{Base: argument("taps"), Disp: 4})
		overTaps(at, func(offset reg.Register, label vector) {
			v := m.load(indexed(src, offset))
			VMOVUPS(x.choose(x.compare(best, less, v), label, winner), winner)
			// VMAXPS keeps a NaN that best already holds.
			VMOVUPS(x.choose(x.compare(v, unordered, v), v, x.apply(VMAXPS, best, v)), best)
		})
		m.store(best, indexed(dst, at))
		m.store(winner, indexed(labels, at))
	})

	backward := x.begin("MaxPoolGrad", signature)
	overPixels("dst", func(m memory, at, dst, labels, src reg.Register) {
		sum := x.zero()
		zero := x.zero()
		overTaps(at, func(offset reg.Register, label vector) {
			won := x.compare(m.load(indexed(labels, offset)), equal, label)
			VADDPS(x.choose(won, m.load(indexed(src, offset)), zero), sum, sum)
		})
		m.store(sum, indexed(dst, at))
	})
	return "maxPool: " + forward + ",\nmaxPoolGrad: " + backward + ",\n"
}
