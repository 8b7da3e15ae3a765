//go:build cuda

package cuda

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// normPool is max pooling behind LRN, worked out in float64. With a Norm.Size of 0 it is the pooling alone.
type normPool struct {
	in     ir.Shape
	window ir.Window
	norm   ir.Norm
}

func (p normPool) out() ir.Shape {
	height, width := p.window.Output(p.in[1], p.in[2])
	return ir.Shape{p.in[0], height, width, p.in[3]}
}

// neighbours is the range of elements whose squares scale element i.
func (p normPool) neighbours(i int) (from, to int) {
	channel := i % p.in[3]
	return i - min(p.norm.Size/2, channel), i + min(p.norm.Size/2+1, p.in[3]-channel)
}

func (p normPool) scale(x []float32, i int) float64 {
	if p.norm.Size == 0 {
		return 1
	}
	from, to := p.neighbours(i)
	s := float64(p.norm.K)
	for _, v := range x[from:to] {
		s += float64(p.norm.Alpha) * float64(v) * float64(v)
	}
	return s
}

// source is the element of the input under one tap of output o, or -1 in the padding.
func (p normPool) source(o, tap int) int {
	w, out := p.window, p.out()
	pixel := o / out[3]
	y := w.Down().Input(pixel/out[2]%out[1], tap/w.Width)
	x := w.Across().Input(pixel%out[2], tap%w.Width)
	if y < 0 || y >= p.in[1] || x < 0 || x >= p.in[2] {
		return -1
	}
	return ((pixel/out[2]/out[1]*p.in[1]+y)*p.in[2]+x)*out[3] + o%out[3]
}

// forward gives the maxima, and the values at the given taps, which may break a near tie either way.
func (p normPool) forward(x, taps []float32) (maxima, tapped []float32) {
	normalised := tabulate(len(x), func(i int) float32 {
		return float32(float64(x[i]) * math.Pow(p.scale(x, i), -float64(p.norm.Beta)))
	})
	for o, winner := range taps {
		best := float32(math.Inf(-1))
		for tap := range p.window.Height * p.window.Width {
			if i := p.source(o, tap); i >= 0 {
				best = max(best, normalised[i])
			}
		}
		maxima = append(maxima, best)
		tapped = append(tapped, normalised[p.source(o, int(winner))])
	}
	return maxima, tapped
}

func (p normPool) backward(x, dy, taps []float32) []float32 {
	dx := make([]float32, len(x))
	alpha, beta := float64(p.norm.Alpha), float64(p.norm.Beta)
	for o, d := range dy {
		i := p.source(o, int(taps[o]))
		s := p.scale(x, i)
		direct := float64(d) * math.Pow(s, -beta)
		dx[i] += float32(direct)
		from, to := p.neighbours(i)
		for j := from; j < to; j++ {
			dx[j] -= float32(2 * alpha * beta * direct * float64(x[i]) * float64(x[j]) / s)
		}
	}
	return dx
}

// uploadAs stores values that bf16 holds exactly.
func (r rig) uploadAs(dtype ir.DType, values []float32, shape ir.Shape) backend.Buffer {
	buffer := r.empty(shape...)
	buffer.DType = dtype
	var bytes []byte
	for whole := range slices.Chunk(backend.Cast[byte](values), 4) {
		bytes = append(bytes, whole[4-dtype.Size():]...)
	}
	must(r.t, r.Write(buffer, bytes))
	return buffer
}

func TestPoolingSuitsEveryWindowAndType(t *testing.T) {
	lrn := func(size int) ir.Norm { return ir.Norm{Size: size, K: 2, Alpha: 0.1, Beta: 0.75} }
	square := func(size, stride, pad int) ir.Window {
		return ir.NewWindow(size, size, stride, pad)
	}
	cases := map[string]normPool{
		"several tiles":       {ir.Shape{2, 17, 28, 48}, square(3, 2, 0), lrn(5)},
		"uneven slices":       {ir.Shape{1, 16, 15, 68}, square(3, 2, 1), lrn(9)},
		"gaps":                {ir.Shape{1, 23, 20, 32}, square(2, 5, 1), lrn(3)},
		"stride of one":       {ir.Shape{2, 6, 9, 4}, ir.NewWindow(4, 7, 1, 2), lrn(7)},
		"unlike axes":         {ir.Shape{1, 9, 14, 8}, ir.Window{Height: 2, Width: 5, Stride: ir.YX{Y: 1, X: 3}, Dilation: ir.YX{Y: 1, X: 1}, Pad: ir.YX{X: 2}}, lrn(3)},
		"the largest window":  {ir.Shape{1, 33, 34, 12}, square(32, 2, 0), lrn(1)},
		"alone":               {ir.Shape{2, 9, 8, 8}, square(5, 2, 2), ir.Norm{}},
		"alone, partial quad": {ir.Shape{2, 9, 8, 7}, square(3, 2, 1), ir.Norm{}},
	}
	r := openRig(t, "")
	for name, p := range cases {
		random := rand.New(rand.NewPCG(1, 2))
		draw := func(int) float32 { return float32(random.IntN(255)-127) / 32 }
		x, dy := tabulate(p.in.Len(), draw), tabulate(p.out().Len(), draw)
		types := []ir.DType{ir.Float32, ir.BFloat16}
		for mix := range 8 {
			if mix%7 != 0 && p.in.Len() > 2000 {
				continue // the small cases have the mixed types
			}
			xType, dyType, tapType := types[mix%2], types[mix/2%2], types[mix/4]
			if p.window.Height*p.window.Width > 256 {
				tapType = ir.Float32 // bf16 counts no further
			}
			t.Run(fmt.Sprint(name, xType, dyType, tapType), func(t *testing.T) {
				r := rig{r.gpu, t}
				in, y, winners := r.uploadAs(xType, x, p.in), r.empty(p.out()...), r.empty(p.out()...)
				op := ir.Op{Kind: ir.MaxPool, Shape: p.out(), Window: p.window, Norm: p.norm}
				must(t, r.compile(backend.Step{Op: op, In: []backend.Buffer{in}, Out: []backend.Buffer{y, winners}}).Launch())
				taps := r.download(winners)
				maxima, tapped := p.forward(x, taps)
				wantClose(t, "y", r.download(y), maxima)
				wantClose(t, "the tapped input", tapped, maxima)

				dx := r.empty(p.in...)
				grad := backend.Step{
					Op: ir.Op{Kind: ir.MaxPoolGrad, Shape: p.in, Window: p.window, Norm: p.norm, Expr: ir.Passthrough()},
					In: []backend.Buffer{r.uploadAs(dyType, dy, p.out()), r.uploadAs(tapType, taps, p.out())}, Out: []backend.Buffer{dx},
				}
				if p.norm.Size > 0 {
					grad.Kind = ir.LRNGrad
					grad.In = slices.Insert(grad.In, 0, in)
				}
				must(t, r.compile(grad).Launch())
				wantClose(t, "dx", r.download(dx), p.backward(x, dy, taps))
			})
		}
	}
}

func wantClose(t *testing.T, name string, got, want []float32) {
	t.Helper()
	for i, w := range want {
		difference := math.Abs(float64(got[i] - w))
		if math.IsNaN(difference) || difference > 1e-5*(1+math.Abs(float64(w))) {
			t.Fatalf("element %d of %s is %v, want %v", i, name, got[i], w)
		}
	}
}
