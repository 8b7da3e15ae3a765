package cpu

import (
	"math/bits"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// outlet takes a GEMM's sums through its epilogue. Each group makes cols columns,
// and starts groupStep elements after the one before.
type outlet struct {
	cols, groups int
	groupStep    int
	expr         *expr
	// bias is the whole epilogue, if it has a Row. A kernel may then apply it, and store straight to result.
	bias   simd.Bias
	result []float32
	// Row i is at element first + i*pitch or, if there are runs, at
	// first + runs[i/run] + i%run*pitch.
	first, pitch, run int
	runs              []int32
}

func (p *program) outlet(s backend.Step, groups int) outlet {
	pitch := s.Shape[len(s.Shape)-1]
	return outlet{cols: pitch / groups, groups: groups, groupStep: pitch / groups, expr: p.bind(s), bias: p.asBias(s), result: p.floats(s.Out[0]), pitch: pitch}
}

// shortRowCols bounds the rows whose last, partial, vector is much of their work.
const shortRowCols = 48

// finish takes the sums of some rows from top, and some of a group's columns from left.
func (o *outlet) finish(w *worker, sums simd.Rows, group, top, left, rows, cols int) {
	start := o.first + group*o.groupStep + left
	switch {
	case o.runs != nil:
		for i := top; i < top+rows; {
			n := min(top+rows-i, o.run-i%o.run)
			o.expr.apply(w, sums.At(i-top, 0), patch{start + int(o.runs[i/o.run]) + i%o.run*o.pitch, o.pitch, n, cols})
			i += n
		}
	case cols == o.pitch && sums.Stride == o.pitch && cols < blockCols:
		o.expr.applySpan(w, sums.Data, start+top*o.pitch, start+(top+rows)*o.pitch)
	case cols == o.pitch && cols < shortRowCols && len(o.expr.instrs) > 1:
		// Closing the gaps between short rows lets the epilogue use whole vectors.
		for i, step := 0, len(w.dense)/cols; i < rows; i += step {
			n := min(step, rows-i)
			from := start + (top+i)*cols
			simd.Copy(simd.Rows{Data: w.dense, Stride: cols}, sums.At(i, 0), n, cols)
			o.expr.applySpan(w, w.dense, from, from+n*cols)
		}
	default:
		o.expr.apply(w, sums, patch{start + top*o.pitch, o.pitch, rows, cols})
	}
}

// foresee lists what finish will need. Of runs it lists the gaps too, which are wanted next.
func (o *outlet) foresee(w *worker, group, top, left, rows, cols int) {
	start := o.first + group*o.groupStep + left
	if o.runs == nil {
		o.expr.foresee(w, patch{start + top*o.pitch, o.pitch, rows, cols})
		return
	}
	for run := ceilDiv(top, o.run); run*o.run < top+rows; run++ {
		o.expr.foresee(w, patch{start + int(o.runs[run]), 0, 1, (o.run-1)*o.pitch + cols})
	}
}

// addZeros appends a job that finishes a GEMM of no terms.
func (p *program) addZeros(o outlet, rows int) {
	zeros := simd.Rows{Data: newFloats(o.groups * o.cols)}
	tasks := ceilDiv(rows, taskRows)
	p.add(tasks, func(w *worker, task int) {
		top, bottom := share(rows, tasks, task)
		o.finish(w, zeros, 0, top, 0, bottom-top, len(zeros.Data))
	})
}

// parts is a result that is summed in several goes. That changes the rounding, so
// the shape alone must decide how many.
type parts struct {
	outlet
	count, rows int
	memory      *scratch
}

// newParts makes at most the wanted number: a power of two, as the count of threads often is.
func (p *program) newParts(o outlet, rows, wanted int) parts {
	return parts{o, 1 << (bits.Len(uint(max(1, min(wanted, 32)))) - 1), rows, &p.partials}
}

func (s *parts) at(part, group int) simd.Rows {
	width := wholeVectors(s.cols)
	return simd.Rows{Data: s.memory.data[(part*s.groups+group)*s.rows*width:], Stride: width}
}

// addParts appends a job that adds the parts up, in order, and finishes them.
func (p *program) addParts(s parts) {
	s.memory.need(s.count * s.groups * s.rows * wholeVectors(s.cols))
	p.addRange(s.rows, s.count*s.groups*s.cols, func(w *worker, top, bottom int) {
		for group := range s.groups {
			sums := s.at(0, group).At(top, 0)
			for part := 1; part < s.count; part++ {
				simd.Binary(ir.Add, sums, sums, s.at(part, group).At(top, 0), bottom-top, s.cols)
			}
			s.finish(w, sums, group, top, 0, bottom-top, s.cols)
		}
	})
}
