package cpu

import (
	"math"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.Warp] = (*program).warp
}

func (p *program) warp(s backend.Step) {
	x := p.floats(s.In[0])
	coordinates := p.floats(s.In[1])
	out := p.floats(s.Out[0])
	height := s.In[0].Shape[1]
	width := s.In[0].Shape[2]
	channels := s.Shape[3]
	pixels := s.Shape[1] * s.Shape[2]
	p.addRange(s.Shape[0], 16*pixels*channels, func(_ *worker, from, to int) {
		clear(out[from*pixels*channels : to*pixels*channels])
		for image := from; image < to; image++ {
			for i := image * pixels; i < (image+1)*pixels; i++ {
				row, col := coordinates[2*i], coordinates[2*i+1]
				if !(row > -1 && row < float32(height) && col > -1 && col < float32(width)) {
					continue
				}
				top := int(math.Floor(float64(row)))
				left := int(math.Floor(float64(col)))
				dst := out[i*channels:][:channels]
				down := row - float32(top)
				across := col - float32(left)
				for corner, weight := range [...]float32{(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across} {
					if y, xx := top+corner/2, left+corner%2; y >= 0 && y < height && xx >= 0 && xx < width {
						for c, v := range x[((image*height+y)*width+xx)*channels:][:channels] {
							dst[c] += weight * v
						}
					}
				}
			}
		}
	})
}
