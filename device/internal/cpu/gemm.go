package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/ir"
)

// gemm describes a matmul, a batch of them, or any of the three convolutions. A group
// is one matrix of the batch, or one of a convolution's groups.
type gemm struct {
	// left holds element (i, k) of group g at rows[i] + terms[k] + leftStart(g). It
	// is a pointer because scratch memory is allocated last.
	left        *[]float32
	rows, terms []int32
	leftGroup   int
	// matrix is left again, transposed, if it is a plain matrix.
	matrix *operand

	right operand
	kept  *kept // right again, if it stays packed
	outlet
}

func (g *gemm) leftStart(group int) int {
	if g.matrix != nil {
		return g.matrix.start(group)
	}
	return group * g.leftGroup
}

// offsets lists the offset of each element of an array with the given strides.
func offsets(shape ir.Shape, strides ...int) []int32 {
	list := []int32{0}
	for axis, size := range shape {
		next := make([]int32, 0, len(list)*size)
		for _, base := range list {
			for i := range size {
				next = append(next, base+int32(i*strides[axis]))
			}
		}
		list = next
	}
	return list
}

// tiling is a GEMM with the plan for its tasks.
type tiling struct {
	*gemm
	partition
	depth     int // the most terms in one pass
	packsLeft bool
	parts     parts
	// direct is the result, if the micro-kernel can sum straight into it. Its
	// stores then wait for memory while it multiplies.
	direct []float32
	// isBiased has the micro-kernel apply the outlet's bias to those sums, on the last pass.
	isBiased bool
	// seeksZeros has each task look for an operand that is mostly zero.
	seeksZeros bool
}

func (p *program) multiply(g *gemm) {
	if len(g.terms) == 0 {
		p.addZeros(g.outlet, len(g.rows))
		return
	}
	t := &tiling{gemm: g}
	// In a wide transpose every term is a cache line of its own, which the hardware does not fetch ahead.
	t.packsLeft = t.matrix != nil && t.matrix.runs == nil && len(t.terms) > 128 && len(t.rows) > thinRows
	t.parts = p.newParts(t.outlet, len(t.rows), t.chooseParts())
	t.partition = t.choosePartition(len(p.pool.workers))
	t.depth = t.chooseDepth()
	t.seeksZeros = t.canSkipZeros()
	switch {
	case t.right.constant != nil:
		p.keepConstant(t)
	case t.kept != nil:
		p.keep(t)
	}
	if t.cols%simd.Lanes() == 0 && (t.cols <= taskCols || len(t.terms) <= t.depth) && t.parts.count == 1 && t.runs == nil {
		t.direct = t.expr.destination()
		if t.bias.Row != nil && t.groups == 1 {
			t.direct, t.isBiased = t.result, true
		}
	}
	p.add(t.tasks(), t.compute)
	if t.right.constant != nil && t.tasks() == t.rowBlocks {
		p.turnBack()
	}
	if t.parts.count > 1 {
		p.addParts(t.parts)
	}
}

func (t *tiling) tasks() int { return t.parts.count * t.groups * t.rowBlocks * t.colBlocks }

// pass is some of the terms of a task.
type pass struct {
	group, part              int
	top, bottom, left, right int
	first, last              int // terms
	opens, closes            bool
}

func (t *tiling) pass(task, i int) (p pass) {
	p.left, p.right = span(t.cols, t.panel, t.colBlocks, task%t.colBlocks)
	task /= t.colBlocks
	p.top, p.bottom = span(len(t.rows), t.strip, t.rowBlocks, task%t.rowBlocks)
	task /= t.rowBlocks
	p.group, p.part = task%t.groups, task/t.groups
	first, last := share(len(t.terms), t.parts.count, p.part)
	passes := ceilDiv(last-first, t.depth)
	from, to := span(last-first, lineFloats, passes, i)
	p.first = first + from
	p.last = first + to
	p.opens = i == 0
	p.closes = i == passes-1
	return p
}

func (t *tiling) compute(w *worker, task int) {
	now := t.pass(task, 0)
	if t.seeksZeros {
		if sparse, ok := t.chooseSparse(now); ok {
			sparse.compute(w)
			return
		}
	}
	for i := 1; !now.closes; i++ {
		next := t.pass(task, i)
		t.sum(w, now, next)
		now = next
	}
	// A worker most often goes on to the next task, and at the next step returns to the first.
	t.sum(w, now, t.pass((task+1)%t.tasks(), 0))
}

// sum makes one pass, a band of rows at a time, and meanwhile fetches the next one's operands.
func (t *tiling) sum(w *worker, p, next pass) {
	lanes := simd.Lanes()
	cols := p.right - p.left
	depth := p.last - p.first
	width := wholeVectors(cols)
	sums := simd.Rows{Data: w.tile, Stride: width}
	switch {
	case t.parts.count > 1:
		sums = t.parts.at(p.part, p.group).At(p.top, p.left)
	case t.direct != nil:
		sums = simd.Rows{Data: t.direct, Stride: t.pitch}.At(p.top, p.group*t.groupStep+p.left)
	}
	finishes, band := p.closes && t.parts.count == 1 && t.direct == nil, bandStrips*t.strip
	if t.packsLeft {
		t.matrix.pack(w.bands, band, p.group, p.first, depth, p.top, p.bottom-p.top)
	} else {
		band *= max(1, blockCols/2/width)
	}
	if t.right.constant != nil && !t.packsLeft {
		// Each band fetches its share of the next weights from memory, which a short one would have no time for.
		bands := ceilDiv(p.bottom-p.top, band)
		band = ceilDiv(ceilDiv(p.bottom-p.top, bands), t.strip) * t.strip
	}
	if t.kept == nil {
		t.right.pack(w.panels, t.panel, p.group, p.first, depth, p.left, cols)
	}

	for i := range ceilDiv(p.bottom-p.top, band) {
		top := p.top + i*band
		height := min(band, p.bottom-top)
		w.ahead.Reset()
		if finishes || p.opens && t.direct != nil {
			t.foresee(w, p.group, top, p.left, height, cols)
		}
		t.foreseeOperands(w, p, next, band, i)
		w.ahead.Spread(height * depth * width)

		a := (*t.left)[t.leftStart(p.group):]
		rows := t.rows[top : top+height]
		terms := t.terms[p.first:p.last]
		if t.packsLeft {
			a = w.bands[i*wholeVectors(band)*depth:]
			rows = adjacent[:height]
			terms = spaced[ceilDiv(height, lanes)-1][:depth]
		}
		// Sums that are finished at once can all use the same, cached, memory.
		out := sums
		if !p.opens || !finishes {
			out = sums.At(top-p.top, 0)
		}
		for c := 0; c < width; c += t.panel {
			used := min(t.panel, width-c)
			panel := w.panels[c*depth:]
			if t.kept != nil {
				panel = t.kept.at(p.group, p.first, p.left+c, used)
			}
			var bias *simd.Bias
			if p.closes && t.isBiased {
				bias = t.bias.From(p.left + c)
			}
			simd.Tile(out.At(0, c), a, rows, terms, panel, used/lanes, !p.opens, &w.ahead, bias)
		}
		if finishes {
			t.finish(w, out, p.group, top, p.left, height, cols)
		}
	}
}

// foreseeOperands lists what to fetch during a pass's i-th band: its share of what
// the next pass packs, and the next band if that is read in place.
func (t *tiling) foreseeOperands(w *worker, p, next pass, band, i int) {
	bands := ceilDiv(p.bottom-p.top, band)
	below := p.top + (i+1)*band
	switch {
	case t.packsLeft:
		t.matrix.foresee(w, next.group, next.first, next.last-next.first, next.top, next.bottom-next.top, bands, i)
	case t.matrix != nil && below < p.bottom:
		t.matrix.foresee(w, p.group, p.first, p.last-p.first, below, min(band, p.bottom-below), 1, 0)
	}
	if t.kept != nil {
		t.kept.foresee(w, next, bands, i)
	} else {
		t.right.foresee(w, next.group, next.first, next.last-next.first, next.left, next.right-next.left, bands, i)
	}
}

// The offsets in a packed band: of its rows, and of its terms if those are i+1 vectors apart.
var adjacent, spaced = bandOffsets()

func bandOffsets() (rows []int32, terms [][]int32) {
	height := wholeVectors(bandStrips * slices.Max(simd.TileShapes()))
	for pitch := simd.Lanes(); pitch <= height; pitch += simd.Lanes() {
		terms = append(terms, offsets(ir.Shape{maxDepth}, pitch))
	}
	return offsets(ir.Shape{height}, 1), terms
}
