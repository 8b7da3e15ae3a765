package reference

import "github.com/origo/origo/internal/ir"

func init() {
	ops[ir.Conv] = conv
	ops[ir.ConvInputGrad] = convInputGrad
	ops[ir.ConvFilterGrad] = convFilterGrad
}

// eachTap visits the pixels of x under the window of one output pixel.
func eachTap(w ir.Window, x ir.Shape, oy, ox int, visit func(ky, kx, iy, ix int)) {
	for ky := range w.Height {
		for kx := range w.Width {
			iy := oy*w.Stride.Y - w.Pad.Y + ky*w.Dilation.Y
			ix := ox*w.Stride.X - w.Pad.X + kx*w.Dilation.X
			if iy >= 0 && iy < x[1] && ix >= 0 && ix < x[2] {
				visit(ky, kx, iy, ix)
			}
		}
	}
}

// convolve visits each triple of an input, a weight and the output that their product goes to.
func convolve(op ir.Op, x, filter, y array, visit func(x, w, y *float64)) {
	inputs, outputs := filter.shape[2], filter.shape[3]/op.Groups
	each(y.shape, func(i []int) {
		eachTap(op.Window, x.shape, i[1], i[2], func(ky, kx, iy, ix int) {
			for c := range inputs {
				visit(x.at(i[0], iy, ix, i[3]/outputs*inputs+c), filter.at(ky, kx, c, i[3]), y.at(i...))
			}
		})
	})
}

func conv(op ir.Op, in, out []array) {
	convolve(op, in[0], in[1], out[0], func(x, w, y *float64) { *y += *x * *w })
}

func convInputGrad(op ir.Op, in, out []array) {
	convolve(op, out[0], in[1], in[0], func(dx, w, dy *float64) { *dx += *dy * *w })
}

func convFilterGrad(op ir.Op, in, out []array) {
	convolve(op, in[0], out[0], in[1], func(x, dw, dy *float64) { *dw += *dy * *x })
}
