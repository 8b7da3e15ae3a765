package simd

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/origo/origo/internal/ir"
)

// Four lanes by two rows is as many sums as Go keeps in registers on amd64.
const portableLanes = 4

var portable = routines{
	name:      "portable Go",
	lanes:     portableLanes,
	tiles:     [][]tileFunc{{portableTiles(1), portableTiles(2)}},
	transpose: portableTranspose,
	copy:      byRows(func(dst, a, _ []float32) { copy(dst, a) }),
	castBytes: portableCastBytes,
	pointwise: [ir.OpcodeCount]pointwiseFunc{
		ir.Add:   byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return a + b }) }),
		ir.Sub:   byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return a - b }) }),
		ir.Mul:   byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return flush(a * b) }) }),
		ir.Div:   byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return a / b }) }),
		ir.Max:   byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return choose(b > a, b, a) }) }),
		ir.Min:   byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return choose(b < a, b, a) }) }),
		ir.Less:  byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return choose(a < b, 1, 0) }) }),
		ir.Equal: byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return choose(a == b, 1, 0) }) }),
		ir.Gate:  byRows(func(dst, a, b []float32) { each(dst, a, b, func(a, b float32) float32 { return choose(b > 0, a, 0) }) }),
	},
	pairs:       map[Pair]pairFunc{{First: ir.Mul, Second: ir.Add}: portableMulAdd},
	selection:   portableSelect,
	spread:      portableSpread,
	rowSums:     portableRowSums,
	uniform:     portableUniform,
	maxPool:     portableMaxPool,
	maxPoolGrad: portableMaxPoolGrad,
	transforms:  portableTransforms(),
}

// at is the float that lies offset floats after p.
func at(p *float32, offset int) *float32 { return (*float32)(unsafe.Add(unsafe.Pointer(p), 4*offset)) }

func quad(p *float32, offset int) *[portableLanes]float32 {
	return (*[portableLanes]float32)(unsafe.Pointer(at(p, offset)))
}

func choose(condition bool, yes, no float32) float32 {
	if condition {
		return yes
	}
	return no
}

// flush turns a denormal into zero, as the assembly's threads do in hardware.
func flush(v float32) float32 { return choose(math.Float32bits(v)&0x7F800000 == 0, 0, v) }

func byRows(row func(dst, a, b []float32)) pointwiseFunc {
	return func(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride, rows, cols int) {
		if b == nil {
			b = a
		}
		for i := range rows {
			row(unsafe.Slice(at(dst, i*dstStride), cols), unsafe.Slice(at(a, i*aStride), cols), unsafe.Slice(at(b, i*bStride), cols))
		}
	}
}

// each is small enough to inline, and f with it.
func each[To, From float32 | int32](dst []To, a, b []From, f func(a, b From) To) {
	for i := range dst {
		dst[i] = f(a[i], b[i])
	}
}

func portableMulAdd(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride int, c *float32, cStride, rows, cols int) {
	for i := range rows {
		for j := range cols {
			*at(dst, i*dstStride+j) = flush(*at(a, i*aStride+j)**at(b, i*bStride+j)) + *at(c, i*cStride+j)
		}
	}
}

func portableCastBytes(dst *float32, src *uint8, vectors int) {
	for i, b := range unsafe.Slice(src, vectors*portableLanes) {
		*at(dst, i) = float32(b)
	}
}

// portableTiles takes a strip of one row as the same row twice.
func portableTiles(height int) tileFunc {
	return func(c *float32, stride int, a *float32, rows, terms *int32, b *float32, depth, strips int, accumulate bool, _ *int, _, _ *float32) {
		starts := unsafe.Slice(rows, strips*height)
		for top := 0; top < len(starts); top += height {
			bottom := top + height - 1
			portableTile(quad(c, top*stride), quad(c, bottom*stride), at(a, int(starts[top])), at(a, int(starts[bottom])), terms, b, depth, accumulate)
		}
	}
}

func portableTile(upper, lower *[portableLanes]float32, upperA, lowerA *float32, terms *int32, b *float32, depth int, accumulate bool) {
	if !accumulate {
		*upper = [portableLanes]float32{}
		*lower = [portableLanes]float32{}
	}
	u0 := upper[0]
	u1 := upper[1]
	u2 := upper[2]
	u3 := upper[3]
	l0 := lower[0]
	l1 := lower[1]
	l2 := lower[2]
	l3 := lower[3]
	for k, term := range unsafe.Slice(terms, depth) {
		u := *at(upperA, int(term))
		l := *at(lowerA, int(term))
		row := quad(b, k*portableLanes)
		u0 = u0 + u*row[0]
		u1 = u1 + u*row[1]
		u2 = u2 + u*row[2]
		u3 = u3 + u*row[3]
		l0 = l0 + l*row[0]
		l1 = l1 + l*row[1]
		l2 = l2 + l*row[2]
		l3 = l3 + l*row[3]
	}
	*upper = [portableLanes]float32{u0, u1, u2, u3}
	*lower = [portableLanes]float32{l0, l1, l2, l3}
}

func portableTranspose(dst *float32, dstStride int, src *float32, srcStride, quads int) {
	for j := range 4 * quads {
		for i := range portableLanes {
			*at(dst, j*dstStride+i) = *at(src, i*srcStride+j)
		}
	}
}

func portableTransforms() (list [len(matrices)]transformFunc) {
	for t, matrix := range matrices {
		list[t] = func(dst *float32, dstStride, dstStep int, src *float32, srcStride, srcStep, count, cols int) {
			var column [8]float32
			for n := range count {
				for j := range cols {
					for k := range matrix[0] {
						column[k] = *at(src, n*srcStep+k*srcStride+j)
					}
					for i, row := range matrix {
						var sum float32
						for k, weight := range row {
							sum += weight * column[k]
						}
						*at(dst, n*dstStep+i*dstStride+j) = sum
					}
				}
			}
		}
	}
	return list
}

func portableUniform(dst *float32, batches int, counter, step uint64, keys *[20]uint64) {
	for i := range batches * portableLanes {
		for j, word := range philox([4]uint32{uint32(counter) + uint32(i), 0, uint32(step), 0}, keys) {
			*at(dst, 4*i+j) = float32(word>>8) * 0x1p-24
		}
	}
}

func philox(c [4]uint32, keys *[20]uint64) [4]uint32 {
	c0 := c[0]
	c1 := c[1]
	c2 := c[2]
	c3 := c[3]
	for round := range 10 {
		pHigh, pLow := bits.Mul32(0xD2511F53, c0)
		qHigh, qLow := bits.Mul32(0xCD9E8D57, c2)
		c0 = qHigh ^ c1 ^ uint32(keys[2*round])
		c1 = qLow
		c2 = pHigh ^ c3 ^ uint32(keys[2*round+1])
		c3 = pLow
	}
	return [4]uint32{c0, c1, c2, c3}
}

func portableMaxPool(dst, labels, src *float32, stride int, taps *[2]uint32, count, pixels, channels int) {
	list := unsafe.Slice((*Tap)(taps), count)
	for p := range pixels {
		for c := range channels {
			best := float32(math.Inf(-1))
			winner := list[0].label()
			for _, tap := range list {
				if v := *at(src, p*stride+tap.offset()+c); v > best || math.IsNaN(float64(v)) {
					best = v
					winner = tap.label()
				}
			}
			*at(dst, p*channels+c), *at(labels, p*channels+c) = best, winner
		}
	}
}

func portableMaxPoolGrad(dst, labels, src *float32, stride int, taps *[2]uint32, count, pixels, channels int) {
	for p := range pixels {
		for c := range channels {
			var sum float32
			for _, tap := range unsafe.Slice((*Tap)(taps), count) {
				if i := p*channels + tap.offset() + c; *at(labels, i) == tap.label() {
					sum += *at(src, i)
				}
			}
			*at(dst, p*stride+c) = sum
		}
	}
}
