package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowRoutines emits those that go between a matrix and a number for each of its rows.
func (x isa) rowRoutines() string {
	spread := x.eachRow("Spread", func(number Mem, overRow func(func(memory, Mem))) {
		v := x.apply(VBROADCASTSS, number)
		overRow(func(m memory, at Mem) { m.store(v, at) })
	})
	sums := x.eachRow("RowSums", func(number Mem, overRow func(func(memory, Mem))) {
		// Each vector of an iteration has a sum of its own, so that no addition waits for the last.
		var sums [cheap]vector
		for i := range sums {
			sums[i] = x.zero()
		}
		overRow(func(m memory, at Mem) {
			sum := sums[m.skip/x.bytes()]
			VADDPS(m.load(at), sum, sum)
		})
		VMOVSS(x.sumLanes(x.apply(VADDPS, x.apply(VADDPS, sums[0], sums[1]), x.apply(VADDPS, sums[2], sums[3]))), number)
	})
	return "spread: " + spread + ",\nrowSums: " + sums + ",\n"
}

func (x isa) eachRow(name string, body func(number Mem, overRow func(func(memory, Mem)))) string {
	name = x.begin(name, "(column, matrix *float32, stride, rows, cols int)")
	column := argument("column")
	row := argument("matrix")
	stride := strideArgument("stride")
	sweep := x.sweep(argument("cols"), cheap)
	repeat(argument("rows"), func() {
		body(Mem{Base: column}, func(visit func(memory, Mem)) {
			sweep(func(m memory, at reg.Register) { visit(m, indexed(row, at)) })
		})
		ADDQ(Imm(4), column)
		ADDQ(stride, row)
	})
	finish()
	return name
}

// sumLanes folds a vector in half until its first lane holds the sum.
func (x isa) sumLanes(v vector) reg.Register {
	other := x.vector()
	if x == avx512 {
		VEXTRACTF64X4(Imm(1), v, other.AsY())
		VADDPS(other.AsY(), v.AsY(), v.AsY())
		VEXTRACTF32X4(Imm(1), v.AsY(), other.AsX())
	} else {
		VEXTRACTF128(Imm(1), v, other.AsX())
	}
	sum := v.AsX()
	VADDPS(other.AsX(), sum, sum)
	VMOVHLPS(sum, sum, other.AsX())
	VADDPS(other.AsX(), sum, sum)
	VMOVSHDUP(sum, other.AsX())
	VADDSS(other.AsX(), sum, sum)
	return sum
}
