package simd

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/reference"
)

// forEachSet runs a test on every instruction set that this processor has.
func forEachSet(t *testing.T, test func(t *testing.T)) {
	defer func(chosen *routines) { active = chosen }(active)
	for _, active = range supported() {
		t.Run(Name(), func(t *testing.T) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			defer FlushDenormals().Restore()
			test(t)
		})
	}
}

// The op table judges by norms. This holds each element to a few units in the
// last place, across the whole range and at the special values.
func TestEachElementIsAccurate(t *testing.T) {
	inf := float32(math.Inf(1))
	a := []float32{0, 1, -1, inf, -inf, inf - inf, 88.7, 89, -87, -104, 1000, -1000, 0.3, 1e-30, 3e38}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a = append(a, float32(random.NormFloat64()*math.Pow(10, 4*random.Float64()-2.5)))
	}
	for k := 1.; k < 1e38; k = math.Ceil(1.1 * k) {
		a = append(a, float32(k*math.Pi/2), float32(-k)) // where a sine or a cosine cancels most
	}
	b := slices.Clone(a)
	random.Shuffle(len(b)-3, func(i, j int) { b[i+3], b[j+3] = b[j+3], b[i+3] })
	forEachSet(t, func(t *testing.T) {
		for op := ir.Sqrt; op < ir.Select; op++ {
			got := make([]float32, len(a))
			Binary(op, Rows{Data: got}, Rows{Data: a}, Rows{Data: b}, 1, len(a))
			for i, g := range got {
				want := float32(op.Evaluate(float64(a[i]), float64(b[i]), 0))
				if !isNear(g, want) {
					t.Fatalf("opcode %d of %g and %g is %g, want %g", op, a[i], b[i], g, want)
				}
			}
		}
	})
}

// Random pairs nearly all overflow or are NaN. These span the range of results, where an error in the logarithm counts most.
func TestPowIsAccurate(t *testing.T) {
	inf := float32(math.Inf(1))
	special := []float32{0, 0.5, 1, 1.5, 2, 3, 10, 1<<24 - 1, 1 << 24, 3e38, inf, inf - inf}
	var a, b []float32
	for _, base := range special {
		for _, power := range special {
			a = append(a, base, base, -base, -base)
			b = append(b, power, -power, power, -power)
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		logarithm := random.NormFloat64() * math.Pow(10, 5*random.Float64()-4)
		a = append(a, float32(math.Exp(logarithm)))
		b = append(b, float32((170*random.Float64()-85)/logarithm))
	}
	forEachSet(t, func(t *testing.T) {
		got := make([]float32, len(a))
		Binary(ir.Pow, Rows{Data: got}, Rows{Data: a}, Rows{Data: b}, 1, len(a))
		for i, g := range got {
			want := float32(math.Pow(float64(a[i]), float64(b[i])))
			isExact := a[i] == 2 && b[i] == float32(math.Floor(float64(b[i])))
			if !isNear(g, want) || isExact && g != want {
				t.Fatalf("%g to the power %g is %g, want %g", a[i], b[i], g, want)
			}
		}
	})
}

func isNear(got, want float32) bool {
	g := float64(got)
	w := float64(want)
	return g == w || math.IsNaN(g) && math.IsNaN(w) || math.Abs(g-w) <= 1e-6*math.Abs(w)+2e-38 && !math.IsInf(w, 0)
}

func TestRowsStayWithinTheirColumns(t *testing.T) {
	forEachSet(t, func(t *testing.T) {
		for cols := 1; cols < 40; cols++ {
			const rows, stride = 3, 41
			dst := slices.Repeat([]float32{-1}, rows*stride)
			Binary(ir.Add, Rows{dst, stride}, Rows{Data: slices.Repeat([]float32{2}, cols)}, Rows{slices.Repeat([]float32{3}, rows*cols), cols}, rows, cols)
			for i, v := range dst {
				if want := choose(i%stride < cols, 5, -1); v != want {
					t.Fatalf("%d columns: element %d is %g, want %g", cols, i, v, want)
				}
			}
		}
	})
}

func TestPairsMatchTheirTwoPasses(t *testing.T) {
	const rows, cols, stride = 3, 91, 97
	random := rand.New(rand.NewPCG(7, 8))
	draw := func() Rows {
		values := make([]float32, rows*stride)
		for i := range values {
			values[i] = float32(random.NormFloat64())
		}
		return Rows{values, stride}
	}
	forEachSet(t, func(t *testing.T) {
		for pair := range active.pairs {
			a := draw()
			b := draw()
			c := draw()
			got := draw()
			want := Rows{slices.Clone(got.Data), stride}
			Binary(pair.First, want, a, b, rows, cols)
			if pair.Swapped {
				Binary(pair.Second, want, c, want, rows, cols)
			} else {
				Binary(pair.Second, want, want, c, rows, cols)
			}
			fused, _ := pair.Fused()
			fused.Apply(got, a, b, c, rows, cols)
			if !slices.Equal(got.Data, want.Data) {
				t.Errorf("%+v: got %v, want %v", pair, got.Data, want.Data)
			}
		}
	})
}

func TestEveryTileShape(t *testing.T) {
	const depth = 19
	random := rand.New(rand.NewPCG(3, 4))
	small := func(n int) []float32 {
		values := make([]float32, n)
		for i := range values {
			values[i] = float32(random.IntN(9) - 4)
		}
		return values
	}
	forEachSet(t, func(t *testing.T) {
		for i, most := range TileShapes() {
			vectors := i + 1
			width := (i + 1) * Lanes()
			for height := 1; height <= 3*most; height++ {
				a := small(200)
				panel := small(depth * width)
				c := small((height + 1) * (width + 1))
				rows := slices.Repeat([]int32{90, 3, 41, 0, 77, 12, 5, 60, 33, 8, 19}, 3)[:height]
				terms := slices.Repeat([]int32{0, 1, 2, 50, 51, 9, 100}, 3)[:depth]
				want := slices.Clone(c)
				ahead := new(Lookahead)
				ahead.Reset()
				ahead.Add(Rows{a, 90}, 2, 7)
				ahead.Spread(height * 500)
				for r, row := range rows {
					for k, term := range terms {
						for j := range width {
							want[r*(width+1)+j] += a[row+term] * panel[k*width+j]
						}
					}
				}
				Tile(Rows{c, width + 1}, a, rows, terms, panel, vectors, true, ahead, nil)
				if !slices.Equal(c, want) {
					t.Errorf("%d rows by %d vectors: got %v, want %v", height, vectors, c, want)
				}
			}
		}
	})
}

func TestTransformsCorrelate(t *testing.T) {
	const count, cols, stride, step = 2, 19, 21, 170
	random := rand.New(rand.NewPCG(5, 6))
	draw := func() []float32 {
		values := make([]float32, count*step)
		for i := range values {
			values[i] = 2*random.Float32() - 1
		}
		return values
	}
	apply := func(transform Transform, values []float32) []float32 {
		result := make([]float32, len(values))
		transform.ApplyEach(count, Rows{result, stride}, step, Rows{values, stride}, step, cols)
		return result
	}
	type direction struct {
		Method
		from, to Transform
	}
	var directions []direction
	for _, m := range Methods {
		directions = append(directions, direction{m, m.FromTaps, m.ToOutputs}, direction{m, m.FromOutputs, m.ToTaps})
	}
	forEachSet(t, func(t *testing.T) {
		for _, c := range directions {
			inputs := draw()
			other := draw()
			products := apply(c.FromInputs, inputs)
			for i, v := range apply(c.from, other) {
				products[i] *= v
			}
			_, terms := c.from.Size()
			for i, got := range apply(c.to, products) {
				var want float64
				if row, col := i%step/stride, i%step%stride; row+terms <= c.Window() && col < cols {
					for k := range terms {
						want += float64(inputs[i+k*stride]) * float64(other[i+(k-row)*stride])
					}
				}
				if !(math.Abs(float64(got)-want) <= 2e-6) {
					t.Fatalf("transform %d: element %d is %g, want %g", c.to, i, got, want)
				}
			}
		}
	})
}

func TestUniformIsPhilox(t *testing.T) {
	const key, step = 0x0123456789abcdef, 0xfedcba98
	forEachSet(t, func(t *testing.T) {
		for _, start := range []int{0, 1, 7, 1<<31 - 200} {
			const n = 131
			for i, got := range Uniform(make([]float32, n+UniformSlack), start, n, step, NewKeys(key)) {
				word := reference.Philox([4]uint32{uint32((start + i) / 4), 0, step, 0}, key)[(start+i)%4]
				if want := float32(word>>8) / (1 << 24); got != want {
					t.Fatalf("element %d is %g, want %g", start+i, got, want)
				}
			}
		}
	})
}
