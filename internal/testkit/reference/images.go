package reference

import (
	"math"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.MaxPool] = maxPool
	ops[ir.MaxPoolGrad] = maxPoolGrad
	ops[ir.Crop] = crop
	ops[ir.Warp] = warp
}

func maxPool(op ir.Op, in, out []array) {
	each(op.Shape, func(i []int) {
		best := math.Inf(-1)
		eachTap(op.Window, in[0].shape, i[1], i[2], func(ky, kx, iy, ix int) {
			if v := *in[0].at(i[0], iy, ix, i[3]); v > best {
				best, *out[1].at(i...) = v, float64(ky*op.Window.Width+kx)
			}
		})
		*out[0].at(i...) = best
	})
}

func maxPoolGrad(op ir.Op, in, out []array) {
	w := op.Window
	each(in[0].shape, func(i []int) {
		tap := int(*in[1].at(i...))
		*out[0].at(i[0], i[1]*w.Stride.Y-w.Pad.Y+tap/w.Width, i[2]*w.Stride.X-w.Pad.X+tap%w.Width, i[3]) += *in[0].at(i...)
	})
}

func crop(op ir.Op, in, out []array) {
	each(op.Shape, func(i []int) {
		place, column := in[1].row(i[0]), i[2]
		if place[2] == 1 {
			column = op.Shape[2] - 1 - column
		}
		y, x := int(place[0])+i[1], int(place[1])+column
		if y >= 0 && y < in[0].shape[1] && x >= 0 && x < in[0].shape[2] && i[3] < in[0].shape[3] {
			*out[0].at(i...) = *in[0].at(i[0], y, x, i[3])
		}
	})
}

// warp weighs every pixel of x by a tent around the place.
func warp(op ir.Op, in, out []array) {
	tent := func(distance float64) float64 { return max(0, 1-math.Abs(distance)) }
	each(op.Shape, func(i []int) {
		row, column := *in[1].at(i[0], i[1], i[2], 0), *in[1].at(i[0], i[1], i[2], 1)
		for y := max(0, int(row)-1); y < min(in[0].shape[1], int(row)+2); y++ {
			for x := range in[0].shape[2] {
				*out[0].at(i...) += tent(row-float64(y)) * tent(column-float64(x)) * *in[0].at(i[0], y, x, i[3])
			}
		}
	})
}
