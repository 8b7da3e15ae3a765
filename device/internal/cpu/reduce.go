package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.ArgMax] = (*program).argMax
	compilers[ir.LogSoftmax] = (*program).logSoftmax
	compilers[ir.CrossEntropy] = (*program).crossEntropy
}

func largest(row []float32) (at int) {
	best := row[0]
	for i, v := range row {
		if v > best {
			at, best = i, v
		}
	}
	return at
}

func (p *program) argMax(s backend.Step) {
	x := p.floats(s.In[0])
	out := p.ints(s.Out[0])
	cols := s.In[0].Shape[1]
	p.addRange(len(out), cols, func(_ *worker, from, to int) {
		for r := from; r < to; r++ {
			out[r] = int32(largest(x[r*cols:][:cols]))
		}
	})
}

// addRowBlocks appends a job that visits a matrix in blocks of whole rows, so that short rows
// share the cost of each vector routine. temp has room for a block and two of its columns.
func (p *program) addRowBlocks(rows, cols int, visit func(temp []float32, from, to int)) {
	most := max(1, blockFloats/cols)
	p.pool.needSpare(most * (cols + 2))
	p.addRange(rows, 8*cols, func(w *worker, from, to int) {
		for ; from < to; from += most {
			visit(w.spare, from, min(from+most, to))
		}
	})
}

// subtractColumn takes each element of column from the matching row of x. temp has room for x, and dst may be x or temp.
func subtractColumn(dst, x, column, temp []float32) {
	cols := len(x) / len(column)
	simd.Spread(simd.Rows{Data: temp, Stride: cols}, column, cols)
	simd.Binary(ir.Sub, flat(dst), flat(x), flat(temp), 1, len(x))
}

// rowMaxima gives the largest element of each row of x. temp has room for x.
func rowMaxima(tops, x, temp []float32) {
	cols := len(x) / len(tops)
	rows := simd.Rows{Data: x, Stride: cols}
	// Rows longer than a cache line are folded in half again and again, by whole vectors.
	for rows.Stride > lineFloats && cols > 2 {
		folded := simd.Rows{Data: temp, Stride: rows.Stride}
		simd.Binary(ir.Max, folded, rows, rows.At(0, cols/2), len(tops), ceilDiv(cols, 2))
		rows = folded
		cols = ceilDiv(cols, 2)
	}
	for r := range tops {
		row := rows.At(r, 0).Data[:cols]
		tops[r] = row[largest(row)]
	}
}

// logSumExp gives, for each row of x, its largest element and log Σ exp(row - largest). temp has room for x.
func logSumExp(tops, logSums, x, temp []float32) {
	cols := len(x) / len(tops)
	rowMaxima(tops, x, temp)
	subtractColumn(temp, x, tops, temp)
	simd.Unary(ir.Exp, flat(temp), flat(temp), 1, len(x))
	simd.RowSums(logSums, simd.Rows{Data: temp, Stride: cols}, cols)
	simd.Unary(ir.Log, flat(logSums), flat(logSums), 1, len(logSums))
}

func (p *program) logSoftmax(s backend.Step) {
	x := p.floats(s.In[0])
	y := p.floats(s.Out[0])
	cols := s.Shape[1]
	p.addRowBlocks(s.Shape[0], cols, func(temp []float32, from, to int) {
		in := x[from*cols : to*cols]
		out := y[from*cols : to*cols]
		rows := to - from
		tops := temp[len(in):][:rows]
		logSums := temp[len(in)+rows:][:rows]
		logSumExp(tops, logSums, in, temp)
		subtractColumn(out, in, tops, temp)
		subtractColumn(out, out, logSums, temp)
	})
}

func (p *program) crossEntropy(s backend.Step) {
	x := p.floats(s.In[0])
	classes := p.ints(s.In[1])
	losses := p.floats(s.Out[0])
	tops := p.floats(s.Out[1])
	logSums := p.floats(s.Out[2])
	cols := s.In[0].Shape[1]
	p.addRowBlocks(len(classes), cols, func(temp []float32, from, to int) {
		logSumExp(tops[from:to], logSums[from:to], x[from*cols:to*cols], temp)
		for r := from; r < to; r++ {
			class := int(classes[r])
			losses[r] = 0
			if class >= 0 && class < cols {
				losses[r] = logSums[r] - (x[r*cols+class] - tops[r])
			}
		}
	})
}
