package simd

import "github.com/origo/origo/internal/ir"

// A Bias is the commonest epilogue, max(sum + Row, Floor), which a kernel can apply before its
// sums leave the registers. The results are those of the two opcodes. With no Row it does nothing.
type Bias struct {
	Row []float32
	// Floor is a row of one number, at least as long. Without it there is only the sum.
	Floor []float32
}

// From is the bias of the columns from one on.
func (b Bias) From(col int) Bias {
	if b.Row != nil {
		b.Row = b.Row[col:]
	}
	return b
}

// arguments are those of a kernel that makes so many columns.
func (b Bias) arguments(cols int) (row, floor *float32) {
	if b.Row != nil {
		row = Rows{Data: b.Row}.first(1, cols)
	}
	if b.Floor != nil {
		floor = &b.Floor[0]
	}
	return row, floor
}

// apply is for the kernels that ignore those arguments.
func (b Bias) apply(sums Rows, rows, cols int) {
	if b.Row != nil {
		Binary(ir.Add, sums, sums, Rows{Data: b.Row}, rows, cols)
	}
	if b.Row != nil && b.Floor != nil {
		Binary(ir.Max, sums, sums, Rows{Data: b.Floor}, rows, cols)
	}
}
