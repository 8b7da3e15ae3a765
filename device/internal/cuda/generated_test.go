//go:build cuda

package cuda

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/origo/origo/device/internal/cuda/lower"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func (r rig) run(steps ...backend.Step) {
	r.t.Helper()
	must(r.t, r.compile(steps...).Launch())
}

// The op table compares norms, which the largest values rule. This holds each value by itself.
func TestFunctionsAreAccurateEverywhere(t *testing.T) {
	inf := float32(math.Inf(1))
	inputs := []float32{0, 1, -1, 0.5, 2, inf, -inf, inf - inf, 1e-40, 88.7, 88.8, -87, -103, -105, 1e30, -1e30, 3e38, -3e38}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		tiny := float32(math.Exp(-20 * random.Float64()))
		inputs = append(inputs, tiny, -tiny, 1+tiny, 1-tiny, 1/tiny, 6*random.Float32()-3, 170*random.Float32()-85)
	}
	r := openRig(t, "")
	x, y := r.upload(inputs), r.empty(len(inputs))
	for opcode, exact := range map[ir.Opcode]func(float64) float64{
		ir.Exp: math.Exp, ir.Log: math.Log, ir.Tanh: math.Tanh, ir.Sqrt: math.Sqrt, ir.Floor: math.Floor,
		ir.Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	} {
		expr := ir.Identity(len(inputs))
		expr.Instrs = append(expr.Instrs, ir.Instr{Opcode: opcode})
		expr.Results = []int{1}
		r.run(backend.Step{Op: ir.Op{Kind: ir.Map, Shape: x.Shape, Expr: expr}, In: []backend.Buffer{x}, Out: []backend.Buffer{y}})
		for i, value := range r.download(y) {
			// That is five units in the last place, or else less than any normal number.
			got, want := float64(value), float64(float32(exact(float64(inputs[i]))))
			near := !math.IsInf(want, 0) && math.Abs(got-want) <= max(6e-7*math.Abs(want), 1e-38)
			if !near && got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
				t.Fatalf("opcode %d of %g gives %g, not %g", opcode, inputs[i], got, want)
			}
		}
	}
}

func summing(x, out backend.Buffer, centered bool) backend.Step {
	terms := ir.Terms{Expr: ir.Identity(x.Shape.Len()), Shape: x.Shape, Centered: centered}
	return backend.Step{
		Op: ir.Op{Kind: ir.Sum, Shape: out.Shape, Expr: ir.Passthrough(), Terms: terms},
		In: []backend.Buffer{x}, Out: []backend.Buffer{out},
	}
}

// The mean of the squares less the square of the mean would lose every digit here, and so
// would distances from the first row, which lies far from the rest.
func TestOnePassVarianceSurvivesALargeMeanAndAnOutlier(t *testing.T) {
	r := openRig(t, "")
	random := rand.New(rand.NewPCG(3, 4))
	for _, shape := range []ir.Shape{{1, 1, 4}, {1, 3, 5}, {1, 1000, 1}, {1, 37, 64}, {1, 20011, 16}, {1, 9001, 3}} {
		rows, columns := shape[1], shape[2]
		values := tabulate(shape.Len(), func(i int) float32 {
			if i < columns {
				return 10100
			}
			return 10000 + float32(random.NormFloat64())
		})
		x, sums, squares := r.upload(values, shape...), r.empty(1, columns), r.empty(1, columns)
		r.run(summing(x, sums, false), summing(x, squares, true))
		gotSums, gotSquares := r.download(sums), r.download(squares)
		for column := range columns {
			var sum, square float64
			for row := range rows {
				sum += float64(values[row*columns+column])
			}
			for row := range rows {
				square += math.Pow(float64(values[row*columns+column])-sum/float64(rows), 2)
			}
			if !(math.Abs(float64(gotSums[column])-sum) <= 1e-6*sum && math.Abs(float64(gotSquares[column])-square) <= 1e-4*square) {
				t.Fatalf("column %d of %v gives %g and %g, not %g and %g", column, shape, gotSums[column], gotSquares[column], sum, square)
			}
		}
	}
}

func TestMeanAndVarianceReadTheirInputOnce(t *testing.T) {
	simulate(t, "MULTIPROCESSORS=2")
	r := openRig(t, "")
	x := r.upload(counting(4096*16), 1, 4096, 16)
	counted := trafficOf(t, "map", func() {
		r.run(summing(x, r.empty(1, 16), false), summing(x, r.empty(1, 16), true))
		must(t, r.Wait())
	})
	// The parts and the results are the rest.
	if once := x.Bytes() / 32; counted.sectors < once || counted.sectors > once+once/50 {
		t.Errorf("touched %d sectors, where the input has %d", counted.sectors, once)
	}
}

func TestAKernelIsCompiledOnceWhateverItsArrays(t *testing.T) {
	simulate(t)
	r := openRig(t, "")
	loads := 0
	for _, length := range []int{8, 12, 400} {
		x := r.upload(counting(length))
		trace := traced(t, func() { r.run(add(r.empty(length), x, x, 0)) })
		loads += strings.Count(strings.Join(trace, "\n"), "cuModuleLoadDataEx")
	}
	if loads != 1 {
		t.Errorf("the driver compiled %d modules", loads)
	}
}

func TestAFailureToCompileShowsTheLog(t *testing.T) {
	r := openRig(t, "")
	const ptx = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry map()\n{\n\tnonsense;\n\tret;\n}\n"
	err := r.launch(lower.Launch{Kernel: lower.Kernel{Name: "map"}, Generated: ptx, Grid: [3]int{1, 1, 1}, Threads: 1})
	wantError(t, err, "cannot compile", "line 6", "nonsense")
}
