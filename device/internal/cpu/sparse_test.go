package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

type matMulCase struct {
	m, n, k        int
	transA, transB bool
	a, b           []float32
}

// run gives the result, and whether a task skipped zeros. With a constant right operand none can.
func (c matMulCase) run(t *testing.T, threads int, isConstant bool) (result []float32, skipped bool) {
	t.Helper()
	d := New(threads, nil).(*device)
	defer func() { _ = d.Close() }()
	array := func(values []float32, rows, cols int, transposed bool) backend.Buffer {
		memory, err := d.Alloc(4 * rows * cols)
		if err != nil {
			t.Fatal(err)
		}
		b := backend.Buffer{Memory: memory, Type: ir.Type{Shape: ir.Shape{rows, cols}}}
		if transposed {
			b.Shape = ir.Shape{cols, rows}
			simd.Transpose(simd.Rows{Data: backend.Cast[float32](d.bytes(b)), Stride: rows}, simd.Rows{Data: values, Stride: cols}, rows, cols)
		} else {
			copy(backend.Cast[float32](d.bytes(b)), values)
		}
		return b
	}
	a := array(c.a, c.m, c.k, c.transA)
	b := array(c.b, c.k, c.n, c.transB)
	out := array(nil, c.m, c.n, false)
	if isConstant {
		b.Constant = &backend.Constant{Key: "b", Weights: []backend.Memory{b.Memory}}
	}
	op := ir.Op{Kind: ir.MatMul, Shape: out.Shape, TransA: c.transA, TransB: c.transB, Expr: ir.Passthrough()}
	p, err := d.Compile([]backend.Step{{Op: op, In: []backend.Buffer{a, b}, Out: []backend.Buffer{out}}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if err := p.Launch(); err != nil {
		t.Fatal(err)
	}
	skipped = slices.ContainsFunc(d.pool.workers, func(w *worker) bool { return w.allTerms[0] != 0 })
	return slices.Clone(backend.Cast[float32](d.bytes(out))), skipped
}

func (c matMulCase) element(i, j int) (sum float64) {
	for k := range c.k {
		sum += float64(c.a[i*c.k+k]) * float64(c.b[k*c.n+j])
	}
	return sum
}

func scattered(random *rand.Rand, count int, density float64) []float32 {
	values := make([]float32, count)
	for i := range values {
		if random.Float64() < density {
			values[i] = float32(random.NormFloat64())
		}
	}
	return values
}

func needSparseKernel(t *testing.T) {
	if simd.SparseVectors() == 0 {
		t.Skipf("%s has no kernel that skips zeros", simd.Name())
	}
}

func TestSkippingZerosChangesNoBit(t *testing.T) {
	needSparseKernel(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][3]int{{100, 500, 784}, {501, 729, 99}, {513, 257, 1301}, {511, 255, 65}, {130, 263, 3001}, {131, 259, 4099}} {
		for variant := range 8 {
			c := matMulCase{m: size[0], n: size[1], k: size[2], transA: variant&1 != 0, transB: variant&2 != 0}
			left, right := 0.05, 1.0
			if variant&4 != 0 {
				left, right = right, left
			}
			c.a = scattered(random, c.m*c.k, left)
			c.b = scattered(random, c.k*c.n, right)
			name := fmt.Sprint(size, c.transA, c.transB, left, right)

			got, skipped := c.run(t, 1+variant%3, false)
			dense, denseSkipped := c.run(t, 1, true)
			if !skipped || denseSkipped {
				t.Errorf("%s: skipped zeros: %v, and with a constant: %v", name, skipped, denseSkipped)
			}
			if !slices.Equal(got, dense) {
				t.Errorf("%s: differs from the dense kernel's result", name)
			}
			for range 200 {
				i, j := random.IntN(c.m), random.IntN(c.n)
				if want := c.element(i, j); !(math.Abs(float64(got[i*c.n+j])-want) < 1e-4) {
					t.Fatalf("%s: (%d, %d) is %g, want %g", name, i, j, got[i*c.n+j], want)
				}
			}
		}
	}
}

func TestDenseOperandsKeepTheDenseKernel(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	c := matMulCase{m: 200, n: 300, k: 400, a: scattered(random, 200*400, 0.9), b: scattered(random, 400*300, 0.9)}
	if _, skipped := c.run(t, 1, false); skipped {
		t.Error("skipped zeros")
	}
}

func TestSkippingZerosHidesNoInfinity(t *testing.T) {
	needSparseKernel(t)
	random := rand.New(rand.NewPCG(5, 6))
	for _, densities := range [][2]float64{{0.05, 1}, {1, 0.05}} {
		c := matMulCase{m: 131, n: 203, k: 150}
		c.a = scattered(random, c.m*c.k, densities[0])
		c.b = scattered(random, c.k*c.n, densities[1])
		c.a[7*c.k+149] = float32(math.Inf(-1))
		c.a[130*c.k+3] = float32(math.NaN())
		c.b[70*c.n+202] = float32(math.Inf(1))
		c.b[20*c.n+5] = float32(math.NaN())
		got, skipped := c.run(t, 1, false)
		if !skipped {
			t.Fatal("skipped no zeros")
		}
		for at, g := range got {
			want := c.element(at/c.n, at%c.n)
			if math.IsNaN(float64(g)) != math.IsNaN(want) || math.Abs(float64(g)-want) > 1e-4 {
				t.Fatalf("%v: (%d, %d) is %g, want %g", densities, at/c.n, at%c.n, g, want)
			}
		}
	}
}
