package cpu

import (
	"math"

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
	x, out, cols := p.floats(s.In[0]), p.ints(s.Out[0]), s.In[0].Shape[1]
	p.addRange(len(out), cols, func(_ *worker, from, to int) {
		for r := from; r < to; r++ {
			out[r] = int32(largest(x[r*cols:][:cols]))
		}
	})
}

// logSumExp gives a row's largest element, and log Σ exp(row - largest). temp is as long as the row.
func logSumExp(row, temp []float32) (top, logSum float32) {
	top = row[largest(row)]
	simd.Fill(temp, top)
	simd.Binary(ir.Sub, flat(temp), flat(row), flat(temp), 1, len(row))
	simd.Unary(ir.Exp, flat(temp), flat(temp), 1, len(row))
	simd.RowSums(temp[:1], flat(temp), len(row))
	return top, float32(math.Log(float64(temp[0])))
}

func (p *program) logSoftmax(s backend.Step) {
	x := p.floats(s.In[0])
	y := p.floats(s.Out[0])
	cols := s.Shape[1]
	p.pool.needSpare(cols)
	p.addRange(s.Shape[0], 8*cols, func(w *worker, from, to int) {
		temp := w.spare[:cols]
		for r := from; r < to; r++ {
			in := x[r*cols:][:cols]
			out := flat(y[r*cols:])
			top, logSum := logSumExp(in, temp)
			simd.Fill(temp, top)
			simd.Binary(ir.Sub, out, flat(in), flat(temp), 1, cols)
			simd.Fill(temp, logSum)
			simd.Binary(ir.Sub, out, out, flat(temp), 1, cols)
		}
	})
}

func (p *program) crossEntropy(s backend.Step) {
	x := p.floats(s.In[0])
	classes := p.ints(s.In[1])
	losses := p.floats(s.Out[0])
	tops := p.floats(s.Out[1])
	logSums := p.floats(s.Out[2])
	cols := s.In[0].Shape[1]
	p.pool.needSpare(cols)
	p.addRange(len(classes), 8*cols, func(w *worker, from, to int) {
		for r := from; r < to; r++ {
			row := x[r*cols:][:cols]
			tops[r], logSums[r] = logSumExp(row, w.spare[:cols])
			losses[r] = 0
			if class := int(classes[r]); class >= 0 && class < cols {
				losses[r] = logSums[r] - (row[class] - tops[r])
			}
		}
	})
}
