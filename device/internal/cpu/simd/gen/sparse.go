package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sparseVectors are enough sums that no multiplication waits for the last.
const sparseVectors = 8

func (x isa) sparse() string {
	var names []string
	for vectors := 1; vectors <= sparseVectors; vectors++ {
		names = append(names, x.sparseTile(vectors))
	}
	return "nonzeros: " + x.nonzeros() + ",\nsparseTiles: []sparseFunc{" + strings.Join(names, ", ") + "},\n"
}

// nonzeros stores a bit for each element of each row. A NaN is not zero.
func (x isa) nonzeros() string {
	name := x.begin("Nonzeros", "(masks *uint64, words int, a *float32, stride, rows, cols int)")
	masks := argument("masks")
	maskStride := argument("words")
	SHLQ(Imm(3), maskStride)
	row := argument("a")
	stride := strideArgument("stride")
	zero := x.zero()
	overRow := x.sweep(argument("cols"), 1)
	repeat(argument("rows"), func() {
		next := GP64()
		MOVQ(masks, next)
		overRow(func(m memory, at reg.Register) {
			isSet := x.compare(m.load(indexed(row, at)), notEqual, zero)
			if x == avx512 {
				KMOVW(isSet, Mem{Base: next})
			} else {
				bits := GP32()
				VMOVMSKPS(isSet, bits)
				MOVB(bits.As8(), Mem{Base: next})
			}
			ADDQ(Imm(uint64(x.lanes/8)), next)
		})
		ADDQ(maskStride, masks)
		ADDQ(stride, row)
	})
	finish()
	return name
}

// sparseTile takes one row at a time, and of its terms only those in its mask. Each
// multiplication then needs a load of its own, which only L1 can keep up with.
func (x isa) sparseTile(vectors int) string {
	name := x.begin(fmt.Sprint("SparseTile", vectors*x.lanes),
		"(c *float32, stride int, a *float32, aStride int, masks *uint64, words int, b *float32, rows int, accumulate bool, ahead *int)")
	c := argument("c")
	stride := strideArgument("stride")
	a := argument("a")
	aStride := strideArgument("aStride")
	masks := argument("masks")
	words := argument("words")
	b := argument("b")
	accumulate := Load(Param("accumulate"), GP8())
	ahead := startLookahead()
	repeat(argument("rows"), func() {
		sums := make([]vector, vectors)
		for j := range sums {
			sums[j] = x.zero()
		}
		fresh := newLabel("fresh")
		TESTB(accumulate, accumulate)
		JZ(fresh)
		for j, sum := range sums {
			VMOVUPS(Mem{Base: c, Disp: j * x.bytes()}, sum)
		}
		Label(string(fresh))
		ahead.advance()
		ahead.advance()

		mask := GP64()
		top := newLabel("term")
		done := newLabel("done")
		MOVQ(Mem{Base: masks}, mask)
		TESTQ(mask, mask)
		JZ(done)
		Label(string(top))
		term := GP64()
		TZCNTQ(mask, term)
		element := x.apply(VBROADCASTSS, Mem{Base: a, Index: term, Scale: 4})
		IMUL3Q(U32(vectors*x.bytes()), term, term)
		ADDQ(b, term)
		for j, sum := range sums {
			VFMADD231PS(Mem{Base: term, Disp: j * x.bytes()}, element, sum)
		}
		BLSRQ(mask, mask)
		JNZ(top)
		Label(string(done))

		for j, sum := range sums {
			VMOVUPS(sum, Mem{Base: c, Disp: j * x.bytes()})
		}
		ADDQ(stride, c)
		ADDQ(aStride, a)
		LEAQ(Mem{Base: masks, Index: words, Scale: 8}, masks)
	})
	ahead.save()
	finish()
	return name
}
