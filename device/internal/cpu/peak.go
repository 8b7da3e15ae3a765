package cpu

import (
	"time"

	"github.com/origo/origo/device/internal/cpu/simd"
)

// Peak is the best rate of the micro-kernel on all threads at once, with its
// operands in the first-level cache.
func (d *device) Peak() float64 {
	// Short rounds, because whatever else the machine does can only slow one.
	const rounds, depth, strips, calls = 20, 64, 8, 500
	threads := len(d.pool.workers)
	best := 0.0
	for i, height := range simd.TileShapes() {
		vectors := i + 1
		width := vectors * simd.Lanes()
		rows := make([]int32, strips*height)
		terms := make([]int32, depth)
		d.pool.needSpare((len(rows) + depth) * width)
		round := d.pool.newJob(threads, func(w *worker, _ int) {
			c := simd.Rows{Data: w.spare, Stride: width}
			panel := w.spare[len(rows)*width:][:depth*width]
			// Zeros would draw less power than real data, and so allow a higher clock.
			for k := range panel {
				panel[k] = 1 + 1/float32(k+3)
			}
			for range calls {
				simd.Tile(c, panel, rows, terms, panel, vectors, false, &w.ahead, nil)
			}
		})
		for range rounds {
			start := time.Now()
			d.pool.run(round)
			best = max(best, 2e-9*float64(threads*calls*len(rows)*width*depth)/time.Since(start).Seconds())
		}
	}
	return best
}
