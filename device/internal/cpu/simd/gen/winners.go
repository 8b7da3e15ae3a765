package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// winnerVectors is bounded by the general registers, one of which points at each.
const winnerVectors = 7

func (x isa) winners() string {
	var names []string
	for vectors := 1; vectors <= winnerVectors; vectors++ {
		names = append(names, x.winnerTile(vectors))
	}
	return "winnerTiles: []winnerFunc{" + strings.Join(names, ", ") + "},\n"
}

// winnerTile takes one channel at a time, and for each pooled pixel the patch that won.
func (x isa) winnerTile(vectors int) string {
	name := x.begin(fmt.Sprint("WinnerTile", vectors*x.lanes),
		"(c *float32, stride int, x *float32, pieces, pixels, shifts *int32, dy, taps *float32, count, channels int)")
	// The registers that would hold these are needed for the pieces.
	nextSums := AllocLocal(8)
	channel := AllocLocal(8)
	rowBytes := AllocLocal(8)
	end := AllocLocal(8)
	MOVQ(argument("c"), nextSums)
	MOVQ(U32(0), channel)
	MOVQ(strideArgument("channels"), rowBytes)
	last := strideArgument("count")
	ADDQ(argument("pixels"), last)
	MOVQ(last, end)

	image := argument("x")
	offsets := argument("pieces")
	pieces := make([]reg.Register, vectors)
	for j := range pieces {
		pieces[j] = GP64()
		MOVLQSX(Mem{Base: offsets, Disp: 4 * j}, pieces[j])
		LEAQ(Mem{Base: image, Index: pieces[j], Scale: 4}, pieces[j])
	}
	shifts := argument("shifts")

	nextChannel := newLabel("channel")
	Label(string(nextChannel))
	sums := make([]vector, vectors)
	for j := range sums {
		sums[j] = x.zero()
	}
	pixel := argument("pixels")
	dy := argument("dy")
	toTaps := argument("taps")
	SUBQ(dy, toTaps)
	ADDQ(channel, dy)

	nextPixel := newLabel("pixel")
	Label(string(nextPixel))
	patch := GP64()
	VCVTTSS2SIQ(indexed(dy, toTaps), patch)
	MOVL(Mem{Base: shifts, Index: patch, Scale: 4}, patch.As32())
	ADDL(Mem{Base: pixel}, patch.As32())
	gradient := x.apply(VBROADCASTSS, Mem{Base: dy})
	for j, sum := range sums {
		VFMADD231PS(Mem{Base: pieces[j], Index: patch, Scale: 4}, gradient, sum)
	}
	ADDQ(rowBytes, dy)
	ADDQ(Imm(4), pixel)
	CMPQ(pixel, end)
	JB(nextPixel)

	c := GP64()
	MOVQ(nextSums, c)
	for j, sum := range sums {
		at := Mem{Base: c, Disp: j * x.bytes()}
		VADDPS(at, sum, sum)
		VMOVUPS(sum, at)
	}
	ADDQ(strideArgument("stride"), c)
	MOVQ(c, nextSums)
	done := GP64()
	ADDQ(Imm(4), channel)
	MOVQ(channel, done)
	CMPQ(done, rowBytes)
	JB(nextChannel)
	finish()
	return name
}
