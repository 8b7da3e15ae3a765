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

func (p *program) logSoftmax(s backend.Step) {
	x, y, cols := p.floats(s.In[0]), p.floats(s.Out[0]), s.Shape[1]
	p.pool.needSpare(cols)
	p.addRange(s.Shape[0], 8*cols, func(w *worker, from, to int) {
		temp := simd.Rows{Data: w.spare[:cols]}
		for r := from; r < to; r++ {
			in, out := simd.Rows{Data: x[r*cols:][:cols]}, simd.Rows{Data: y[r*cols:]}
			simd.Fill(temp.Data, in.Data[largest(in.Data)])
			simd.Binary(ir.Sub, out, in, temp, 1, cols)
			simd.Unary(ir.Exp, temp, out, 1, cols)
			simd.Fill(temp.Data, float32(math.Log(float64(total(temp.Data)))))
			simd.Binary(ir.Sub, out, out, temp, 1, cols)
		}
	})
}
