package main

import (
	"fmt"
	"strings"
)

// The widest tile has 24 sums, which leaves registers for a row of the panel and an element.
const accumulators, maxTileVectors, maxTileRows = 24, 4, 8

// tiles emits a micro-kernel for every shape that fits the registers, so that
// the edges of a GEMM waste no work.
func tiles() string {
	list := "tiles: [][]tileFunc{\n"
	for vectors := 1; vectors <= maxTileVectors; vectors++ {
		var names []string
		for rows := 1; rows <= min(maxTileRows, accumulators/vectors); rows++ {
			names = append(names, define(fmt.Sprintf("neonTile%dx%d", rows, vectors*lanes), declared("tileFunc"), func(r *routine) { r.tile(rows, vectors) }))
		}
		list += "{" + strings.Join(names, ", ") + "},\n"
	}
	return list + "},\n"
}

// tile works down some strips of rows. It leaves prefetching to the hardware.
func (r *routine) tile(rows, vectors int) {
	sums := make([]*vector, rows*vectors)
	for i := range sums {
		sums[i] = r.keep()
	}
	c := r.argument("c")
	stride := r.strideArgument("stride")
	a := r.argument("a")
	offsets := r.argument("rows")
	overTile := func(row integer, visit func(sum *vector, at address)) {
		for i, sum := range sums {
			visit(sum, address{base: row, offset: i % vectors * vectorBytes})
			if i%vectors == vectors-1 {
				r.emit("ADD %s, %s", stride, row)
			}
		}
	}
	accumulate := r.integer()
	r.emit("MOVBU %s, %s", r.slot("accumulate"), accumulate)
	r.repeat(r.argument("strips"), func() {
		for _, sum := range sums {
			r.into(eor, sum, sum, sum)
		}
		fresh := r.newLabel("fresh")
		r.emit("CBZ %s, %s", accumulate, fresh)
		overTile(r.copyOf(c), func(sum *vector, at address) { r.loadInto(sum, at) })
		r.emit("%s:", fresh)

		rowStarts := make([]integer, rows)
		for i := range rowStarts {
			rowStarts[i] = r.integer()
			r.emit("MOVW.P 4(%s), %s", offsets, rowStarts[i])
			r.emit("ADD %s<<2, %s, %[1]s", rowStarts[i], a)
		}
		r.multiplyTerms(sums, rowStarts)
		overTile(c, r.store)
	})
}

// multiplyTerms emits the loop over the terms.
func (r *routine) multiplyTerms(sums []*vector, rowStarts []integer) {
	terms := r.argument("terms")
	b := r.argument("b")
	term := r.integer()
	r.repeat(r.argument("depth"), func() {
		r.emit("MOVW.P 4(%s), %s", terms, term)
		panelRow := make([]*vector, len(sums)/len(rowStarts))
		for j := range panelRow {
			panelRow[j] = r.load(address{base: b, offset: j * vectorBytes})
		}
		r.emit("ADD $%d, %s", len(panelRow)*vectorBytes, b)
		for i, start := range rowStarts {
			element := r.loadElement(start, term)
			for j, right := range panelRow {
				r.into(fmlaByElement, sums[i*len(panelRow)+j], right, element)
			}
		}
	})
}

// transposed turns four rows into four columns.
func (r *routine) transposed(rows [lanes]*vector) (columns []*vector) {
	for _, interleave := range []instruction{zipLowWords, zipHighWords} {
		upper := r.apply(interleave, rows[0], rows[1])
		lower := r.apply(interleave, rows[2], rows[3])
		columns = append(columns, r.apply(zipLowLongs, upper, lower), r.apply(zipHighLongs, upper, lower))
	}
	return columns
}

func transpose() string {
	return "transpose: " + define("neonTranspose", declared("transpose"), func(r *routine) {
		dst := r.argument("dst")
		dstStride := r.strideArgument("dstStride")
		src := r.argument("src")
		srcStride := r.strideArgument("srcStride")
		r.repeat(r.argument("quads"), func() {
			var rows [lanes]*vector
			row := r.copyOf(src)
			for i := range rows {
				rows[i] = r.load(address{base: row})
				r.emit("ADD %s, %s", srcStride, row)
			}
			for _, column := range r.transposed(rows) {
				r.store(column, address{base: dst})
				r.emit("ADD %s, %s", dstStride, dst)
			}
			r.emit("ADD $%d, %s", vectorBytes, src)
		})
	}) + ",\n"
}
