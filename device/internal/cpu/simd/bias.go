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
func (b *Bias) From(col int) *Bias { return &Bias{b.Row[col:], b.Floor} }

// arguments are those of a kernel that makes so many columns.
func (b *Bias) arguments(cols int) (row, floor *float32) {
	if b == nil || b.Row == nil {
		return nil, nil
	}
	if b.Floor != nil {
		floor = &b.Floor[0]
	}
	return Rows{Data: b.Row}.first(1, cols), floor
}

// apply is for the kernels that ignore those arguments.
func (b *Bias) apply(sums Rows, rows, cols int) {
	if b == nil || b.Row == nil {
		return
	}
	Binary(ir.Add, sums, sums, Rows{Data: b.Row}, rows, cols)
	if b.Floor != nil {
		Binary(ir.Max, sums, sums, Rows{Data: b.Floor}, rows, cols)
	}
}
