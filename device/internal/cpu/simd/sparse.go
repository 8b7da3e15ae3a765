package simd

type sparseFunc func(c *float32, stride int, a *float32, aStride int, masks *uint64, words int, b *float32, rows int, accumulate bool, ahead *int)

// MaskTerms is how many elements of a row one word of a Masks stands for.
const MaskTerms = 64

// Masks has a bit for each element of a matrix, in rows of so many words. With 0 it repeats one word.
type Masks struct {
	Bits  []uint64
	Words int
}

// SparseVectors is the widest block that SparseTile takes, or 0 if this instruction set lacks it.
func SparseVectors() int { return len(active.sparseTiles) }

// Nonzeros marks the elements of a that are not zero, in some memory.
func Nonzeros(memory []uint64, a Rows, rows, cols int) Masks {
	words := (cols + MaskTerms - 1) / MaskTerms
	bits := memory[:rows*words]
	clear(bits)
	active.nonzeros(&bits[0], words, a.first(rows, cols), a.Stride, rows, cols)
	return Masks{bits, words}
}

// SparseTile is Tile for at most MaskTerms terms, of which each row takes only those in the
// first word of its mask. The caller vouches that no mask goes past depth.
func SparseTile(c, a Rows, masks Masks, rows, depth int, block []float32, vectors int, accumulate bool, ahead *Lookahead) {
	width := vectors * active.lanes
	_ = masks.Bits[(rows-1)*masks.Words]
	active.sparseTiles[vectors-1](c.first(rows, width), c.Stride, a.first(rows, depth), a.Stride, &masks.Bits[0], masks.Words,
		Rows{block, width}.first(depth, width), rows, accumulate, &ahead.next)
}
