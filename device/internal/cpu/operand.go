package cpu

import (
	"fmt"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
)

// operand is a side of a GEMM that gets packed. Row-major, it holds element (k, j) at
// k*stride + j. If it has runs it is transposed: k goes in adjacent stretches of
// run terms, and (k, j) is at runs[k/run] + k%run + j*stride. Groups lie group apart,
// unless starts says where each is.
type operand struct {
	data          []float32
	stride, group int
	run           int
	runs, starts  []int32
	// constant takes the place of data if the operand depends on weights alone. It is then packed only once.
	constant *backend.Buffer
}

// from gives the operand its elements.
func (b operand) from(p *program, source backend.Buffer) operand {
	if source.Constant != nil && len(b.starts) <= 1 {
		b.constant = &source
	} else {
		b.data = p.floats(source)
	}
	return b
}

// prepacked is a constant operand as some jobs lay it out. The layout tells those jobs from any others.
func (p *program) prepacked(b operand, layout string, floats int, addJobs func(p *program, dst *[]float32, b operand)) []float32 {
	layout += fmt.Sprint(" from ", b.constant.Offset, b.stride, b.group, b.run, b.runs)
	return backend.Cast[float32](p.constant(*b.constant, layout, 4*floats, func(p *program, dst, src []float32) {
		filled := b
		filled.data = src
		addJobs(p, &dst, filled)
	}))
}

func (b *operand) start(group int) int {
	if b.starts != nil {
		return int(b.starts[group])
	}
	return group * b.group
}

func matrix(data []float32, terms, cols int, transposed bool) operand {
	if transposed {
		return operand{data: data, stride: terms, run: terms, runs: []int32{0}}
	}
	return operand{data: data, stride: cols}
}

// pack copies depth terms by cols into panels of some width, each of whole vectors.
// The lanes past cols keep what they held, and their sums are never read.
func (b *operand) pack(panels []float32, width, group, first, depth, left, cols int) {
	source := simd.Rows{Data: b.data[b.start(group):], Stride: b.stride}
	size := wholeVectors(width) * depth
	if b.runs != nil {
		for c, at := 0, 0; c < cols; c, at = c+width, at+size {
			used := min(width, cols-c)
			panel := simd.Rows{Data: panels[at:], Stride: wholeVectors(used)}
			for k := 0; k < depth; {
				run, within := (first+k)/b.run, (first+k)%b.run
				n := min(depth-k, b.run-within)
				simd.Transpose(panel.At(k, 0), source.At(left+c, int(b.runs[run])+within), used, n)
				k += n
			}
		}
		return
	}
	// A few rows at a time, across all panels, reads memory in long runs.
	const rowsAtOnce = 16
	for k := 0; k < depth; k += rowsAtOnce {
		for c, at := 0, 0; c < cols; c, at = c+width, at+size {
			used := min(width, cols-c)
			panel := simd.Rows{Data: panels[at:], Stride: wholeVectors(used)}
			simd.Copy(panel.At(k, 0), source.At(first+k, left+c), min(rowsAtOnce, depth-k), used)
		}
	}
}

// foresee lists the i-th of some shares of what pack would read. Of several runs it lists none.
func (b *operand) foresee(w *worker, group, first, depth, left, cols, shares, i int) {
	source := simd.Rows{Data: b.data[b.start(group):], Stride: b.stride}
	switch len(b.runs) {
	case 0:
		from, to := share(depth, shares, i)
		w.ahead.Add(source.At(first+from, left), to-from, cols)
	case 1:
		from, to := share(cols, shares, i)
		w.ahead.Add(source.At(left+from, int(b.runs[0])+first), to-from, depth)
	}
}
