package cpu

import (
	"math"

	"github.com/origo/origo/device/internal/cpu/simd"
)

// A task of a matmul skips the zeros of one operand if it finds enough of them, as in
// binary states, in strokes on a blank page, or after a ReLU. The other terms are added
// in the usual order, so the choice changes no result, and can rest on a small sample.
const (
	densitySamples = 128
	// minSparseWork is the fewest multiplications that repay taking the sample.
	minSparseWork = 1 << 20
	maskWords     = panelFloats / simd.MaskTerms
)

// Costs are in the time of one vector's multiplication, as in tiling.go.
const (
	sparseTermCost = 10 // of a term that is not zero, over a block of any width
	sparseRowCost  = 45 // of starting and ending a row of a block
	transposeCost  = 7  // of a vector
)

// side is the rows of the left operand, or the columns of the right, that a task takes.
type side struct {
	*operand
	first, count int
}

// sparseTask sums a tile whose rows are those of the sparse side. If that
// is the right operand, the tile is the transpose of the result.
type sparseTask struct {
	*tiling
	group, part   int
	sparse, dense side
	isTransposed  bool
}

// canSkipZeros leaves out convolutions, and constants, which are kept only in the panels of the dense kernel.
func (t *tiling) canSkipZeros() bool {
	return simd.SparseVectors() > 0 && t.matrix != nil && t.right.constant == nil &&
		len(t.rows)*t.cols*len(t.terms)/(t.rowBlocks*t.colBlocks*t.parts.count) >= minSparseWork
}

// chooseSparse gives the faster way to skip a task's zeros, if either is faster than not to.
func (t *tiling) chooseSparse(p pass) (best sparseTask, ok bool) {
	left := side{t.matrix, p.top, p.bottom - p.top}
	right := side{&t.right, p.left, p.right - p.left}
	vectors := float64(ceilDiv(right.count, simd.Lanes()))
	least := vectors * float64(left.count)
	if t.kept == nil {
		least += vectors * packCost
	}
	for _, s := range [2]sparseTask{{t, p.group, p.part, left, right, false}, {t, p.group, p.part, right, left, true}} {
		fixed, perDensity := s.cost()
		if fixed >= least {
			continue
		}
		cost := fixed + perDensity*s.density((least-fixed)/perDensity)
		if cost < least {
			best, least, ok = s, cost, true
		}
	}
	return best, ok
}

// cost estimates the time of a term, and what it adds if no element is zero.
func (s *sparseTask) cost() (fixed, perDensity float64) {
	rows := float64(s.sparse.count)
	vectors := float64(ceilDiv(s.dense.count, simd.Lanes()))
	blockRows := rows * float64(s.panels())
	fixed = vectors*packCost + blockRows*sparseRowCost/simd.MaskTerms
	if s.sparse.runs == nil {
		fixed += transposeCost * rows / float64(simd.Lanes())
	}
	if s.isTransposed {
		fixed += transposeCost * rows * vectors / float64(len(s.terms)/s.parts.count)
	}
	return fixed, blockRows * sparseTermCost
}

func (s *sparseTask) panels() int { return ceilDiv(s.dense.count, simd.SparseVectors()*simd.Lanes()) }

// density estimates the share of the sparse side that is not zero. It gives up,
// with 1, once the sample is well over a limit.
func (s *sparseTask) density(limit float64) float64 {
	data := s.sparse.data[s.sparse.start(s.group):]
	rowStride, termStride := 1, s.sparse.stride
	if s.sparse.runs != nil {
		rowStride, termStride = termStride, rowStride
	}
	nonzeros := 0
	for i := range uint32(densitySamples) {
		// Multiples of two irrational fractions of 2³² cover the matrix evenly, and line up with nothing in it.
		row := s.sparse.first + int(uint64(i*0xC13FA9A9)*uint64(s.sparse.count)>>32)
		term := int(uint64(i*0x91E10DA5) * uint64(len(s.terms)) >> 32)
		if data[row*rowStride+term*termStride] != 0 {
			nonzeros++
		}
		if float64(nonzeros) > limit*float64(i)+8 {
			return 1
		}
	}
	return float64(nonzeros) / densitySamples
}

// block is some terms of one panel of the dense side.
type block struct {
	first, depth, left, cols int
	accumulates              bool
}

func (s *sparseTask) compute(w *worker) {
	begin, end := share(len(s.terms), s.parts.count, s.part)
	rows, panels := s.sparse.count, s.panels()
	passes := ceilDiv(end-begin, min(maxDepth, len(w.bands)/rows/simd.MaskTerms*simd.MaskTerms))
	blockAt := func(panel, first int) block {
		left, right := span(s.dense.count, simd.Lanes(), panels, panel)
		return block{first, min(simd.MaskTerms, end-first), s.dense.first + left, right - left, first > begin}
	}
	for pass := range passes {
		from, to := span(end-begin, simd.MaskTerms, passes, pass)
		first, last := begin+from, begin+to
		a := s.sparseRows(w, first, last-first)
		masks := simd.Nonzeros(w.masks, a, rows, last-first)
		for panel := range panels {
			whole := blockAt(panel, first)
			sums := simd.Rows{Data: w.tile, Stride: wholeVectors(whole.cols)}
			if passes > 1 {
				sums.Data = w.tile[(whole.left-s.dense.first)*rows:]
			}
			for k := first; k < last; k += simd.MaskTerms {
				w.ahead.Reset()
				switch {
				case k+simd.MaskTerms < last:
					s.foreseeBlock(w, blockAt(panel, k+simd.MaskTerms))
				case panel+1 < panels:
					s.foreseeBlock(w, blockAt(panel+1, first))
				}
				word := (k - first) / simd.MaskTerms
				if last == end && s.parts.count == 1 {
					s.foreseeResult(w, whole, masks.Words, word)
				}
				s.sumBlock(w, sums, a.At(0, k-first), simd.Masks{Bits: masks.Bits[word:], Words: masks.Words}, blockAt(panel, k))
			}
			if last == end {
				s.finishPanel(w, sums, whole)
			}
		}
	}
}

// sparseRows gives some terms of the sparse side, adjacent within each row.
func (s *sparseTask) sparseRows(w *worker, first, depth int) simd.Rows {
	source := simd.Rows{Data: s.sparse.data[s.sparse.start(s.group):], Stride: s.sparse.stride}
	if s.sparse.runs != nil {
		return source.At(s.sparse.first, first)
	}
	rows := simd.Rows{Data: w.bands, Stride: wholeVectors(depth)}
	simd.Transpose(rows, source.At(first, s.sparse.first), depth, s.sparse.count)
	return rows
}

func (s *sparseTask) foreseeBlock(w *worker, b block) {
	s.dense.foresee(w, s.group, b.first, b.depth, b.left, b.cols, 1, 0)
}

// foreseeResult lists the i-th of some shares of what a panel's epilogue will need.
func (s *sparseTask) foreseeResult(w *worker, b block, shares, i int) {
	top, left, rows, cols := s.patch(b)
	from, to := share(rows, shares, i)
	s.foresee(w, s.group, top+from, left, to-from, cols)
}

var zeroTerms [simd.MaskTerms]float32

// sumBlock packs a block, which fits L1, and adds its products with every row.
func (s *sparseTask) sumBlock(w *worker, sums, a simd.Rows, masks simd.Masks, b block) {
	s.dense.pack(w.panels, b.cols, s.group, b.first, b.depth, b.left, b.cols)
	vectors := ceilDiv(b.cols, simd.Lanes())

	// Zero times an infinity is NaN, and skipping that would hide it. A row of zeros finds out.
	w.allTerms[0] = math.MaxUint64 >> (simd.MaskTerms - b.depth)
	all := simd.Masks{Bits: w.allTerms[:]}
	probe := simd.Rows{Data: w.dense}
	simd.SparseTile(probe, simd.Rows{Data: zeroTerms[:]}, all, 1, b.depth, w.panels, vectors, false, &w.ahead)
	simd.RowSums(w.dense[:1], probe, b.cols)
	if w.dense[0] != 0 {
		masks = all
	}
	simd.SparseTile(sums, a, masks, s.sparse.count, b.depth, w.panels, vectors, b.accumulates, &w.ahead)
}

// patch is where a panel's sums lie in the result.
func (s *sparseTask) patch(b block) (top, left, rows, cols int) {
	if s.isTransposed {
		return b.left, s.sparse.first, b.cols, s.sparse.count
	}
	return s.sparse.first, b.left, s.sparse.count, b.cols
}

func (s *sparseTask) finishPanel(w *worker, sums simd.Rows, b block) {
	top, left, rows, cols := s.patch(b)
	switch {
	case s.parts.count > 1 && s.isTransposed:
		simd.Transpose(s.parts.at(s.part, s.group).At(top, left), sums, cols, rows)
	case s.parts.count > 1:
		simd.Copy(s.parts.at(s.part, s.group).At(top, left), sums, rows, cols)
	case s.isTransposed:
		band := simd.Rows{Data: w.panels, Stride: wholeVectors(cols)}
		for i := 0; i < rows; i += lineFloats {
			height := min(lineFloats, rows-i)
			simd.Transpose(band, sums.At(0, i), cols, height)
			s.finish(w, band, s.group, top+i, left, height, cols)
		}
	default:
		s.finish(w, sums, s.group, top, left, rows, cols)
	}
}
