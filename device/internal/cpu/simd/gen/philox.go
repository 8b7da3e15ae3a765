package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// philox emits Philox4x32-10. Each word of a counter sits in a 64-bit lane with
// rubbish above it, which VPMULUDQ ignores. Two sets of counters are in flight,
// to cover the multiplier's latency.
func (x isa) philox() string {
	name := x.begin("Uniform", "(dst *float32, batches int, counter, step uint64, keys *[20]uint64)")
	const sets = 2
	perSet := x.lanes / 2
	dst := argument("dst")
	keys := argument("keys")
	splat := func(param string) vector {
		v := x.vector()
		VMOVQ(argument(param), v.AsX())
		VPBROADCASTQ(v.AsX(), v)
		return v
	}
	// The last shuffles take the even lanes and then the odd, so counters are
	// assigned to the lanes in the order that comes out ascending.
	var order []uint32
	for lane := range perSet {
		order = append(order, uint32(lane/2+lane%2*perSet/2), 0)
	}
	counter := x.apply(VPADDD, table(x.suffix+"LaneOrder", order...), splat("counter"))
	step := splat("step")
	m0 := x.bits(0xD2511F53)
	m1 := x.bits(0xCD9E8D57)

	mix := func(product, word, key vector) vector {
		high := x.apply(VPSHUFD, Imm(0xB1), product)
		if x == avx512 {
			VPTERNLOGD(Imm(0x96), key, word, high)
			return high
		}
		return x.apply(VXORPS, high, x.apply(VXORPS, key, word))
	}
	pair := func(low, high vector) vector {
		return x.apply(VPERMILPS, Imm(0xD8), x.apply(VSHUFPS, Imm(0x88), high, low))
	}

	repeat(argument("batches"), func() {
		var state [sets][4]vector
		for i := range state {
			state[i] = [4]vector{x.apply(VMOVUPS, counter), x.zero(), step, x.zero()}
			VPADDD(x.bits(uint32(perSet)), counter, counter)
		}
		for round := range 10 {
			k0 := x.apply(VPBROADCASTQ, Mem{Base: keys, Disp: 16 * round})
			k1 := x.apply(VPBROADCASTQ, Mem{Base: keys, Disp: 16*round + 8})
			for i, c := range state {
				q := x.apply(VPMULUDQ, m1, c[2])
				first := mix(q, c[1], k0)
				p := x.apply(VPMULUDQ, m0, c[0])
				state[i] = [4]vector{first, q, mix(p, c[3], k1), p}
			}
		}
		for _, c := range state {
			front := pair(c[0], c[1])
			back := pair(c[2], c[3])
			for _, join := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
				whole := x.apply(VCVTDQ2PS, x.apply(VPSRLD, Imm(8), x.apply(join, back, front)))
				VMOVUPS(x.apply(VMULPS, x.constant(0x1p-24), whole), Mem{Base: dst})
				ADDQ(Imm(uint64(x.bytes())), dst)
			}
		}
	})
	finish()
	return "uniform: " + name + ",\n"
}
