package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	avo "github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// maxTileRows is bounded by the general registers, one of which points at each row.
const maxTileRows = 8

func (x isa) tileRows(vectors int) int { return min(maxTileRows, x.accumulators/vectors) }

// tiles emits a micro-kernel for every shape that fits the registers, so that
// the edges of a GEMM waste no work.
func (x isa) tiles() string {
	list := "addsBias: true,\ntiles: [][]tileFunc{\n"
	for vectors := 1; vectors <= x.tileVectors; vectors++ {
		var names []string
		for rows := 1; rows <= x.tileRows(vectors); rows++ {
			names = append(names, x.tile(rows, vectors))
		}
		list += "{" + strings.Join(names, ", ") + "},\n"
	}
	return list + "},\n"
}

// tile works down some strips of rows, so that one's stores overlap the next one's start.
func (x isa) tile(rows, vectors int) string {
	name := x.begin(fmt.Sprintf("Tile%dx%d", rows, vectors*x.lanes),
		"(c *float32, stride int, a *float32, rows, terms *int32, b *float32, depth, strips int, accumulate bool, ahead *int, bias, floor *float32)")
	// The registers that would hold these are needed for the rows.
	nextSums := AllocLocal(8)
	nextRows := AllocLocal(8)
	MOVQ(argument("c"), nextSums)
	MOVQ(argument("rows"), nextRows)
	ahead := startLookahead()
	repeat(argument("strips"), func() {
		sums := make([]vector, rows*vectors)
		for i := range sums {
			sums[i] = x.zero()
		}
		overTile := func(move func(sum vector, at Mem)) (below reg.Register) {
			c := GP64()
			stride := strideArgument("stride")
			MOVQ(nextSums, c)
			for i := range rows {
				for j := range vectors {
					move(sums[i*vectors+j], Mem{Base: c, Disp: j * x.bytes()})
				}
				ADDQ(stride, c)
			}
			return c
		}

		fresh := newLabel("fresh")
		accumulate := Load(Param("accumulate"), GP8())
		TESTB(accumulate, accumulate)
		JZ(fresh)
		overTile(func(sum vector, at Mem) { VMOVUPS(at, sum) })
		Label(string(fresh))

		a := argument("a")
		offsets := GP64()
		MOVQ(nextRows, offsets)
		rowStarts := make([]reg.Register, rows)
		for i := range rowStarts {
			rowStarts[i] = GP64()
			MOVLQSX(Mem{Base: offsets, Disp: 4 * i}, rowStarts[i])
			LEAQ(Mem{Base: a, Index: rowStarts[i], Scale: 4}, rowStarts[i])
		}
		ADDQ(Imm(uint64(4*rows)), nextRows)
		x.multiplyTerms(sums, rowStarts, ahead)
		x.addBias(sums, vectors, func(bias reg.Register, j int) vector { return x.apply(VMOVUPS, Mem{Base: bias, Disp: j * x.bytes()}) })
		MOVQ(overTile(func(sum vector, at Mem) { VMOVUPS(sum, at) }), nextSums)
	})
	ahead.save()
	finish()
	return name
}

// multiplyTerms emits the loop over the terms. A strip of about full height, where the
// time goes, takes several terms an iteration, and fetches a stretch of the lookahead:
// about as often as memory can deliver one.
func (x isa) multiplyTerms(sums []vector, rowStarts []reg.Register, ahead lookahead) {
	vectors := len(sums) / len(rowStarts)
	terms := argument("terms")
	b := argument("b")
	depth := argument("depth")
	take := func(count int) {
		for k := range count {
			x.multiplyTerm(sums, rowStarts, Mem{Base: terms, Disp: 4 * k}, Mem{Base: b, Disp: k * vectors * x.bytes()})
		}
		ADDQ(Imm(uint64(4*count)), terms)
		ADDQ(U32(count*vectors*x.bytes()), b)
	}
	done := newLabel("done")
	if len(rowStarts) >= x.tileRows(vectors)-1 {
		unroll := uint64(4)
		if len(sums) <= 12 {
			unroll = 8
		}
		top := newLabel("unrolled")
		rest := newLabel("rest")
		SUBQ(Imm(unroll), depth)
		JL(rest)
		Label(string(top))
		ahead.advance()
		take(int(unroll))
		SUBQ(Imm(unroll), depth)
		JGE(top)
		Label(string(rest))
		ADDQ(Imm(unroll), depth)
		JZ(done)
	}
	repeat(depth, func() { take(1) })
	Label(string(done))
}

// lookahead walks a simd.Lookahead, whose words are next, pace and the stretches.
type lookahead struct {
	cursor reg.GPVirtual // the address of next, plus its value
	pace   Mem
}

func startLookahead() lookahead {
	l := lookahead{GP64(), AllocLocal(8)}
	start := argument("ahead")
	pace := GP64()
	MOVQ(Mem{Base: start, Disp: 8}, pace)
	MOVQ(pace, l.pace)
	MOVQ(start, l.cursor)
	ADDQ(Mem{Base: start}, l.cursor)
	return l
}

// advance moves on by the pace. At the start of an address it fetches that stretch, or stays if it is the final zero.
func (l lookahead) advance() {
	stretch := reg.RAX
	between := newLabel("between")
	written := newLabel("written")
	ended := newLabel("ended")
	TESTQ(U32(7), l.cursor)
	JNZ(between)
	MOVQ(Mem{Base: l.cursor, Disp: 16}, stretch)
	TESTQ(stretch, stretch)
	JZ(ended)
	TESTQ(U32(1), stretch)
	JNZ(written)
	for line := range 4 {
		PREFETCHT1(Mem{Base: stretch, Disp: 64 * line})
	}
	JMP(between)
	Label(string(written))
	SUBQ(I8(-128), stretch)
	for line := range 4 {
		// Go's assembler lacks PREFETCHW. This is it, at a byte's distance from AX.
		encoded := 0x480d0f | uint32(uint8(64*line-128))<<24
		Instruction(&avo.Instruction{Opcode: "LONG", Operands: []Op{U32(encoded)}, Inputs: []Op{stretch}})
	}
	Label(string(between))
	ADDQ(l.pace, l.cursor)
	Label(string(ended))
}

func (l lookahead) save() {
	start := argument("ahead")
	SUBQ(start, l.cursor)
	MOVQ(l.cursor, Mem{Base: start})
}

// multiplyTerm emits one term.
func (x isa) multiplyTerm(sums []vector, rowStarts []reg.Register, offset, b Mem) {
	term := GP64()
	panelRow := make([]vector, len(sums)/len(rowStarts))
	MOVLQSX(offset, term)
	for j := range panelRow {
		panelRow[j] = x.apply(VMOVUPS, b.Offset(j*x.bytes()))
	}
	for i, start := range rowStarts {
		left := Mem{Base: start, Index: term, Scale: 4}
		if x == avx512 && len(panelRow) == 1 {
			VFMADD231PS_BCST(left, panelRow[0], sums[i])
			continue
		}
		element := x.apply(VBROADCASTSS, left)
		for j, right := range panelRow {
			VFMADD231PS(right, element, sums[i*len(panelRow)+j])
		}
		// The panel streams from L2, faster than the hardware fetches ahead.
		if 64*i < len(panelRow)*x.bytes() && len(panelRow)*x.bytes() > 128 {
			PREFETCHT0(b.Offset(1024 + 64*i))
		}
	}
}

// transpose turns one vector's worth of rows into columns, four columns at a
// time. The loads gather the 128-bit lanes, which leaves only shuffles within
// lanes, the cheap kind.
func (x isa) transpose() string {
	name := x.begin("Transpose", "(dst *float32, dstStride int, src *float32, srcStride, quads int)")
	dst := argument("dst")
	dstStride := strideArgument("dstStride")
	stride := strideArgument("srcStride")
	triple := GP64()
	LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, triple)
	bands := []reg.Register{argument("src")} // of four rows each
	for len(bands) < x.lanes/4 {
		next := GP64()
		LEAQ(Mem{Base: bands[len(bands)-1], Index: stride, Scale: 4}, next)
		bands = append(bands, next)
	}
	row := func(band reg.Register, i int) Mem {
		return []Mem{{Base: band}, indexed(band, stride), {Base: band, Index: stride, Scale: 2}, indexed(band, triple)}[i]
	}
	repeat(argument("quads"), func() {
		var r [4]vector
		for i := range r {
			r[i] = x.vector()
			VMOVUPS(row(bands[0], i), r[i].AsX())
			for lane := 1; lane < len(bands); lane++ {
				if x == avx512 {
					VINSERTF32X4(Imm(uint64(lane)), row(bands[lane], i), r[i], r[i])
				} else {
					VINSERTF128(Imm(uint64(lane)), row(bands[lane], i), r[i], r[i])
				}
			}
		}
		for _, interleave := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
			upper := x.apply(interleave, r[1], r[0])
			lower := x.apply(interleave, r[3], r[2])
			for _, join := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
				VMOVUPS(x.apply(join, lower, upper), Mem{Base: dst})
				ADDQ(dstStride, dst)
			}
		}
		for _, band := range bands {
			ADDQ(Imm(16), band)
		}
	})
	finish()
	return "transpose: " + name + ",\n"
}
