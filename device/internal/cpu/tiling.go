package cpu

import (
	"math/bits"

	"github.com/origo/origo/device/internal/cpu/simd"
)

// A task multiplies at most taskRows by taskCols. It packs the right operand
// into panels, as deep as fit panelFloats, and sums into a tile; the two share L2.
const (
	taskRows    = 512
	taskCols    = 256
	tileFloats  = taskRows * taskCols
	panelFloats = 64 << 10
	// bandStrips is how many strips of rows go to the epilogue together, or more if they are narrow.
	bandStrips = 4
	// thinRows is the most rows whose GEMM waits for memory.
	thinRows = 64
	// maxDepth bounds the terms in one pass.
	maxDepth = 1024
)

// Costs are in the time of one vector's multiplication.
const (
	packCost  = 12   // of a vector of the right operand
	fetchCost = 8    // of a cache line of the left
	clashCost = 300  // of a row that two threads write at once
	taskCost  = 1000 // of starting a task
	shareCost = 8000 // of handing a job to other threads
)

// partition is how a GEMM is divided among tasks. No partition changes the order of a sum.
type partition struct {
	strip, panel         int // the micro-kernel's rows and columns
	rowBlocks, colBlocks int
}

// choosePartition tries each kernel with the partitions that make up to a few more tasks for
// each thread, and takes the one that ends first.
func (t *tiling) choosePartition(threads int) (best partition) {
	least, widest := 0, taskCols
	if len(t.rows) <= thinRows && len(t.right.runs) == 1 && len(t.terms) >= maxDepth && t.right.constant == nil {
		// Reading the right operand is then much of the work, and deep passes read it in long runs.
		widest = panelFloats / maxDepth
	}
	for i, strip := range simd.TileShapes() {
		panel := (i + 1) * simd.Lanes()
		if t.right.constant != nil && panel != constantPanel(t.cols) {
			continue
		}
		strips := ceilDiv(len(t.rows), strip)
		panels := ceilDiv(t.cols, panel)
		fewestRows := ceilDiv(strips, taskRows/strip)
		fewestCols := ceilDiv(panels, widest/panel)
		most := fewestRows*fewestCols + 2*threads
		for rows := fewestRows; rows <= strips && rows*fewestCols <= most; rows++ {
			for cols := fewestCols; cols <= panels && rows*cols <= most; cols++ {
				c := partition{strip, panel, rows, cols}
				if cost := t.cost(c, threads); least == 0 || cost < least {
					best, least = c, cost
				}
			}
		}
	}
	return best
}

// widestPanel is the widest that is a power of two, and so divides the usual sizes of a layer.
func widestPanel() int { return simd.Lanes() << (bits.Len(uint(len(simd.TileShapes()))) - 1) }

// constantPanel is the widest panel that leaves no narrow one over. It goes by the columns
// alone, so that one packed copy of the weights serves any batch and any number of threads.
func constantPanel(cols int) int {
	vectors := ceilDiv(cols, simd.Lanes())
	return ceilDiv(vectors, ceilDiv(cols, widestPanel())) * simd.Lanes()
}

// cost estimates the time of the busiest thread.
func (t *tiling) cost(c partition, threads int) int {
	tasks := t.parts.count * t.groups * c.rowBlocks * c.colBlocks
	rows := len(t.rows)
	vectors := ceilDiv(t.cols, simd.Lanes())
	width := c.panel / simd.Lanes()
	// A term of a strip is bound by its multiplications, by its loads, or by the wait for the last term.
	// Each row also takes a line of the cache, which favours the wider of two kernels.
	term := func(rows, width int) int {
		strips := ceilDiv(rows, c.strip)
		return max(rows*width, rows+strips*(2*width+2), 8*strips) + strips + rows/8
	}
	block := func(rows, vectors, rowBlocks, colBlocks int) int {
		cost := vectors/width*term(rows, width) + rowBlocks*vectors*packCost + colBlocks*rows*fetchCost/lineFloats
		if rest := vectors % width; rest > 0 {
			cost += term(rows, rest)
		}
		return cost * len(t.terms)
	}
	if tasks == 1 || threads == 1 {
		return t.groups*block(rows, vectors, c.rowBlocks, c.colBlocks) + tasks*taskCost
	}
	// Each thread has its share of the mean tasks, and one of them is the largest.
	mean := t.groups * block(rows, vectors, c.rowBlocks, c.colBlocks) / tasks
	largest := block(min(rows, ceilDiv(ceilDiv(rows, c.strip), c.rowBlocks)*c.strip), min(vectors, ceilDiv(ceilDiv(vectors, width), c.colBlocks)*width), 1, 1)
	each := ceilDiv(tasks, threads)
	if c.colBlocks > 1 && tasks/c.colBlocks < threads {
		// Threads that write the same rows at the same time fight over the lines between them.
		largest += ceilDiv(rows, c.rowBlocks) * len(t.expr.streams) * clashCost
	}
	return (each-1)*mean + largest/t.parts.count + each*taskCost + shareCost
}

// chooseParts splits the sum of a small result with very many terms, such as a filter's gradient.
func (t *tiling) chooseParts() int {
	terms := 2048
	if t.matrix != nil && t.matrix.runs != nil && t.right.runs == nil && t.right.constant == nil && len(t.rows) <= 2*thinRows && t.cols >= taskCols {
		// A layer's input gradient then leaves each thread the rows of the weights that it goes on to update.
		terms = 768
	}
	return min(len(t.terms)/terms, (1<<20)/(len(t.rows)*t.cols*t.groups))
}

// chooseDepth fits what a pass packs into its share of the cache.
func (t *tiling) chooseDepth() int {
	width := ceilDiv(ceilDiv(t.cols, t.panel), t.colBlocks) * t.panel
	if t.packsLeft {
		strips := ceilDiv(ceilDiv(len(t.rows), t.strip), t.rowBlocks)
		width = max(width, ceilDiv(strips, bandStrips)*wholeVectors(bandStrips*t.strip))
	}
	return min(panelFloats/width/lineFloats*lineFloats, maxDepth)
}

// span is the i-th of some blocks of [0, size), whose ends are multiples of unit.
func span(size, unit, blocks, i int) (from, to int) {
	from, to = share(ceilDiv(size, unit), blocks, i)
	return from * unit, min(to*unit, size)
}
