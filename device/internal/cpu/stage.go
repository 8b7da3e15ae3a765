package cpu

import (
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// stage lays images out on a field of zeros of the given height and width, from
// (top, left) on. Pixels that fall outside are dropped. Where that would change
// nothing, it gives the images themselves.
func (p *program) stage(images backend.Buffer, height, width, top, left int) (*[]float32, ir.Shape) {
	source := padded{p.floats(images), images.Shape, top, left}
	shape := ir.Shape{images.Shape[0], height, width, images.Shape[3]}
	if slices.Equal(shape, images.Shape) && top == 0 && left == 0 {
		return &source.data, shape
	}
	p.staged.need(shape.Len())
	rowLen := width * shape[3]
	p.addRange(shape[0]*height, rowLen, func(_ *worker, first, end int) {
		for row := first; row < end; {
			count := min(end-row, height-row%height, ceilDiv(bandFloats, rowLen))
			source.readRows(simd.Rows{Data: p.staged.data, Stride: rowLen}.At(row, 0), row/height, row%height, count)
			row += count
		}
	})
	p.turnBack()
	return &p.staged.data, shape
}

// padded is a batch of images that have zeros all round, and start at (top, left).
type padded struct {
	data      []float32
	shape     ir.Shape
	top, left int
}

// readRow fills dst with the start of row y of an image: of each pixel, some channels from first on.
func (p *padded) readRow(dst []float32, image, y, first, channels int) {
	height := p.shape[1]
	width := p.shape[2]
	all := p.shape[3]
	pixels := min(width, len(dst)/channels-p.left)
	y -= p.top
	if y < 0 || y >= height || pixels <= 0 {
		clear(dst)
		return
	}
	src, inside := p.data[(image*height+y)*width*all+first:], dst[p.left*channels:]
	clear(dst[:p.left*channels])
	if channels == all {
		copy(inside[:pixels*channels], src)
	} else {
		simd.Copy(simd.Rows{Data: inside, Stride: channels}, simd.Rows{Data: src, Stride: all}, pixels, channels)
	}
	clear(inside[pixels*channels:])
}

// readRows fills some adjacent rows of dst with the starts of an image's, from y on.
func (p *padded) readRows(dst simd.Rows, image, y, count int) {
	clear(dst.Data[:count*dst.Stride])
	rowLen := p.shape[2] * p.shape[3]
	left := p.left * p.shape[3]
	first := max(y, p.top)
	rows := min(y+count, p.top+p.shape[1]) - first
	cols := min(rowLen, dst.Stride-left)
	if rows > 0 && cols > 0 {
		source := simd.Rows{Data: p.data, Stride: rowLen}.At(image*p.shape[1]+first-p.top, 0)
		simd.Copy(dst.At(first-y, left), source, rows, cols)
	}
}
