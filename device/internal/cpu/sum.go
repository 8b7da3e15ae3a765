package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.Sum] = (*program).sum
}

const (
	// Short rows are first added several at a time, as one row of up to foldFloats.
	foldFloats = 512
	// chunkFloats is about how many terms are computed at a time.
	chunkFloats = 2 * blockFloats
)

// summands are what a sum adds: an array, or an expression that is never stored.
type summands struct {
	array *[]float32
	expr  *expr
}

// sum adds a long axis in parts, and then the parts. The shape alone decides
// how many, so the rounding does not depend on the threads.
func (p *program) sum(s backend.Step) {
	s = s.JoinedSum()
	terms := s.Terms
	x := summands{expr: p.bindTo(backend.Step{Op: ir.Op{Shape: terms.Shape, Expr: terms.Expr}, In: s.In}, nil)}
	if only := &x.expr.instrs[0]; len(x.expr.instrs) == 1 && only.role == streamed {
		x = summands{array: &only.floats}
	}
	outer := terms.Shape[0]
	n := terms.Shape[1]
	inner := terms.Shape[2]
	p.pool.needSpare(foldFloats + max(chunkFloats, inner))

	if parts := min(n*inner/(8*minTask), n/16, 64/outer); parts > 1 {
		p.partials.need(outer * parts * inner)
		p.addSums(&p.partials.data, x, outer, n, inner, parts)
		x = summands{array: &p.partials.data}
		n = parts
	}
	epilogue := p.bind(s)
	if out := epilogue.destination(); out != nil {
		p.addSums(&out, x, outer, n, inner, 1)
		return
	}
	p.staged.need(outer * inner)
	p.addSums(&p.staged.data, x, outer, n, inner, 1)
	p.addRange(outer*inner, 1, func(w *worker, from, to int) { epilogue.applySpan(w, p.staged.data[from:], from, to) })
}

// addSums appends a job that reduces [outer, n, inner] to [outer, parts, inner].
func (p *program) addSums(dst *[]float32, x summands, outer, n, inner, parts int) {
	start := func(i int) int { return (i/parts*n + i%parts*n/parts) * inner }
	p.addRange(outer*parts, n/parts*inner, func(w *worker, from, to int) {
		r := termReader{summands: x, worker: w, limit: start(to)}
		if inner == 1 && parts == 1 && n <= chunkFloats {
			r.sumEach((*dst)[from:to], start(from), n)
			return
		}
		for i := from; i < to; i++ {
			r.sumRows((*dst)[i*inner:][:inner], start(i), start(i+1))
		}
	})
}

// termReader goes through the summands up to a limit, and computes them a chunk at a time.
type termReader struct {
	summands
	*worker
	start, end, limit int // the chunk is [start, end)
}

func (r *termReader) read(from, to int) []float32 {
	if r.expr == nil {
		return (*r.array)[from:to]
	}
	chunk := r.spare[foldFloats:]
	if to > r.end {
		r.start = from
		r.end = min(r.limit, from+max(1, chunkFloats/(to-from))*(to-from))
		r.expr.collect(r.worker, chunk, r.start, r.end)
	}
	return chunk[from-r.start : to-r.start]
}

// sumEach sets each element of dst to the sum of the next n terms.
func (r *termReader) sumEach(dst []float32, from, n int) {
	for sums := range slices.Chunk(dst, chunkFloats/n) {
		to := from + len(sums)*n
		simd.RowSums(sums, simd.Rows{Data: r.read(from, to), Stride: n}, n)
		from = to
	}
}

// sumRows sets dst to the sum of the terms [from, to), in rows as long as dst.
func (r *termReader) sumRows(dst []float32, from, to int) {
	long := foldFloats / len(dst) * len(dst)
	switch {
	case to-from < 2*long:
		fold(dst, r.read(from, to))
	case long > len(dst):
		r.accumulate(r.spare[:long], from, to)
		fold(dst, r.spare[:long])
	default:
		r.accumulate(dst, from, to)
	}
}

// accumulate is sumRows without folding. Its last row may be short.
func (r *termReader) accumulate(dst []float32, from, to int) {
	clear(dst)
	for step := max(1, chunkFloats/len(dst)) * len(dst); from < to; from += step {
		addRows(dst, r.read(from, min(from+step, to)))
	}
}

// fold sets dst to the sum of the rows of src.
func fold(dst, src []float32) {
	if len(dst) == 1 {
		simd.RowSums(dst, flat(src), len(src))
		return
	}
	clear(dst)
	addRows(dst, src)
}

func addRows(dst, src []float32) {
	sums := flat(dst)
	rows := len(src) / len(dst)
	rest := len(src) % len(dst)
	if rows > 0 {
		simd.Binary(ir.Add, sums, sums, simd.Rows{Data: src, Stride: len(dst)}, rows, len(dst))
	}
	if rest > 0 {
		simd.Binary(ir.Add, sums, sums, simd.Rows{Data: src[len(src)-rest:]}, 1, rest)
	}
}
