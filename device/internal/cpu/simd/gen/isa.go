package main

import (
	"fmt"
	"maps"
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa hides the differences between AVX-512 and AVX2.
type isa struct {
	name, suffix string
	lanes        int
	// accumulators is how many vector registers a GEMM's tile may fill, and
	// tileVectors how many of them wide it may be.
	accumulators, tileVectors int
}

var (
	avx512 = isa{"AVX-512", "avx512", 16, 24, 4}
	avx2   = isa{"AVX2", "avx2", 8, 12, 3}
)

type vector = reg.VecVirtual

func (x isa) vector() vector {
	if x == avx512 {
		return ZMM()
	}
	return YMM()
}

func (x isa) bytes() int { return 4 * x.lanes }

// apply emits an instruction into a new register. Operands are in Go's order,
// the reverse of Intel's: apply(VSUBPS, b, a) is a - b.
func (x isa) apply(instruction func(...Op), operands ...Op) vector {
	result := x.vector()
	instruction(append(operands, result)...)
	return result
}

func (x isa) zero() vector {
	v := x.vector()
	VXORPS(v, v, v)
	return v
}

var tables = map[string]Mem{}

// table is a constant array of 32-bit words.
func table(name string, words ...uint32) Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i, w := range words {
			DATA(4*i, U32(w))
		}
	}
	return tables[name]
}

// bits is a register with w in every lane. It must not be written to.
func (x isa) bits(w uint32) vector {
	if hoisted == nil {
		return x.apply(VBROADCASTSS, word(w))
	}
	if hoisted[w] == nil {
		hoisted[w] = x.vector()
	}
	return hoisted[w]
}

func word(w uint32) Mem { return table(fmt.Sprintf("word%08x", w), w) }

// hoisted holds the constants of the routine being written, if it keeps them in registers.
var hoisted map[uint32]vector

// hoist emits a whole routine. AVX-512 has the registers to load its constants
// just once. They are known only at the end, so the routine starts there.
func (x isa) hoist(routine func()) {
	if x != avx512 {
		routine()
		return
	}
	constants := newLabel("constants")
	start := newLabel("start")
	hoisted = map[uint32]vector{}
	JMP(constants)
	Label(string(start))
	routine()
	Label(string(constants))
	for _, w := range slices.Sorted(maps.Keys(hoisted)) {
		VBROADCASTSS(word(w), hoisted[w])
	}
	JMP(start)
	hoisted = nil
}

func (x isa) constant(f float32) vector { return x.bits(math.Float32bits(f)) }

// The predicates of VCMPPS.
const (
	equal     = 0x00
	notEqual  = 0x04
	less      = 0x11
	unordered = 0x03
)

// compare gives a condition for choose.
func (x isa) compare(a vector, predicate uint64, b vector) Op {
	if x == avx2 {
		return x.apply(VCMPPS, Imm(predicate), b, a)
	}
	k := K()
	VCMPPS(Imm(predicate), b, a, k)
	return k
}

// choose takes yes in the lanes where the condition holds, and no elsewhere.
func (x isa) choose(condition Op, yes, no vector) vector {
	if x == avx512 {
		return x.apply(VBLENDMPS, yes, no, condition)
	}
	result := x.vector()
	VBLENDVPS(condition, yes, no, result)
	return result
}

// memory moves whole vectors, or with a mask only their first lanes.
type memory struct {
	isa
	mask Op
	// count is how many lanes the mask has.
	count reg.Register
	skip  int // bytes to add to each address
}

func (m memory) load(from Mem) vector {
	v := m.vector()
	from = from.Offset(m.skip)
	switch {
	case m.mask == nil:
		VMOVUPS(from, v)
	case m.isa == avx512:
		VMOVUPS_Z(from, m.mask, v)
	default:
		VMASKMOVPS(from, m.mask, v)
	}
	return v
}

func (m memory) store(v vector, to Mem) {
	to = to.Offset(m.skip)
	switch {
	case m.mask == nil:
		VMOVUPS(v, to)
	case m.isa == avx512:
		VMOVUPS(v, m.mask, to)
	default:
		m.storeLanes(v, to, 4)
	}
}

// storeLanes stores the count's bits from some power of two down, a piece for each.
// A masked store of AVX2 takes AMD's cores as long as a dozen plain ones.
func (m memory) storeLanes(v vector, to Mem, lanes int) {
	shorter := newLabel("shorter")
	done := newLabel("stored")
	TESTQ(U32(lanes), m.count)
	JZ(shorter)
	switch lanes {
	case 1:
		VMOVSS(v.AsX(), to)
		Label(string(shorter))
		return
	case 2:
		VMOVSD(v.AsX(), to)
		TESTQ(U32(1), m.count)
		JZ(done)
		VEXTRACTPS(Imm(2), v.AsX(), to.Offset(8))
	default:
		VMOVUPS(v.AsX(), to)
		upper := m.vector()
		VEXTRACTF128(Imm(1), v, upper.AsX())
		m.storeLanes(upper, to.Offset(16), 2)
	}
	JMP(done)
	Label(string(shorter))
	m.storeLanes(v, to, lanes/2)
	Label(string(done))
}

// sweep returns a function that emits a pass over a row of n floats: body for
// each whole vector, so many an iteration while they last, and once under a mask for
// the rest. at is a byte offset.
func (x isa) sweep(n reg.Register, unroll int) func(body func(m memory, at reg.Register)) {
	rest := GP64()
	wholeBytes := GP64()
	MOVQ(n, rest)
	ANDQ(Imm(uint64(x.lanes-1)), rest)
	MOVQ(n, wholeBytes)
	SUBQ(rest, wholeBytes)
	SHLQ(Imm(2), wholeBytes)

	const on = math.MaxUint32
	ramp := make([]uint32, 32)
	for i := range 16 {
		ramp[i] = on
	}
	address := GP64()
	LEAQ(table("ramp", ramp...).Offset(64), address)
	NEGQ(rest)
	var mask Op = memory{isa: x}.load(Mem{Base: address, Index: rest, Scale: 4})
	NEGQ(rest)
	if x == avx512 {
		k := K()
		VPMOVD2M(mask, k)
		mask = k
	}

	return func(body func(memory, reg.Register)) {
		at := GP64()
		done := newLabel("done")
		XORQ(at, at)
		for _, vectors := range slices.Compact([]int{unroll, 1}) {
			top := newLabel("whole")
			next := newLabel("next")
			end := GP64()
			MOVQ(wholeBytes, end)
			ANDQ(I32(-vectors*x.bytes()), end)
			CMPQ(at, end)
			JAE(next)
			Label(string(top))
			for i := range vectors {
				body(memory{isa: x, skip: i * x.bytes()}, at)
			}
			ADDQ(U32(vectors*x.bytes()), at)
			CMPQ(at, end)
			JB(top)
			Label(string(next))
		}
		TESTQ(rest, rest)
		JZ(done)
		body(memory{isa: x, mask: mask, count: rest}, at)
		Label(string(done))
	}
}

func indexed(base, byteOffset reg.Register) Mem { return Mem{Base: base, Index: byteOffset, Scale: 1} }
