package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A method correlates a window of inputs with some taps. It is Toom and Cook's: it
// evaluates polynomials at the points and at infinity, one for each input.
type method struct {
	taps   int
	points []float64
}

// These points lose little to rounding: the first about half as much as the usual ±1 and ±2.
var methods = []method{
	{3, []float64{0, 0.625, -0.625, 1.5, -1.5}},
	{3, []float64{0.25, -0.25, 0.875, -0.875, 1.75, -1.75}},
	{5, []float64{0, 0.5, -0.5, 1, -1, 2, -2}},
}

func (m method) outputs() int { return len(m.points) + 2 - m.taps }

type matrix [][]float64

func (m matrix) transposed() matrix {
	t := make(matrix, len(m[0]))
	for _, row := range m {
		for j, v := range row {
			t[j] = append(t[j], v)
		}
	}
	return t
}

// evaluation takes a polynomial's n coefficients to its values at the points and at infinity.
func evaluation(points []float64, n int) (m matrix) {
	for _, p := range points {
		row := make([]float64, n)
		for k := range row {
			row[k] = math.Pow(p, float64(k))
		}
		m = append(m, row)
	}
	return append(m, append(make([]float64, n-1), 1))
}

// vanishing is the monic polynomial whose roots are the points, but for the one numbered skip.
func vanishing(points []float64, skip int) []float64 {
	poly := append([]float64{1}, make([]float64, len(points))...)
	for i, p := range points {
		if i == skip {
			continue
		}
		for k := len(poly) - 1; k > 0; k-- {
			poly[k] = poly[k-1] - p*poly[k]
		}
		poly[0] *= -p
	}
	return poly
}

type transform struct {
	role, name string
	matrix     matrix
}

// transforms gives the matrices that correlate inputs d with taps g as Aᵀ(Gg ⊙ Bᵀd).
// Lagrange's denominators go into G, which is used least.
func (m method) transforms() []transform {
	points := m.points
	a := evaluation(points, m.outputs())
	g := evaluation(points, m.taps)
	var bT matrix
	for i := range len(points) + 1 {
		bT = append(bT, vanishing(points, i))
	}
	for i, p := range points {
		for _, other := range slices.Concat(points[:i], points[i+1:]) {
			for k := range g[i] {
				g[i][k] /= p - other
			}
		}
	}
	named := func(role string, values matrix) transform {
		return transform{role, fmt.Sprintf("%sF%dx%d", role, m.outputs(), m.taps), values}
	}
	return []transform{
		named("FromInputs", bT), named("FromTaps", g), named("ToOutputs", a.transposed()), named("FromOutputs", a), named("ToTaps", g.transposed()),
	}
}

// matrixSource lists the methods, and gives their matrices to the portable routines.
func matrixSource() string {
	var list, values strings.Builder
	count := 0
	for _, m := range methods {
		fmt.Fprintf(&list, "{Outputs: %d, Taps: %d", m.outputs(), m.taps)
		for _, t := range m.transforms() {
			fmt.Fprintf(&list, ", %s: %d", t.role, count)
			fmt.Fprintf(&values, "%d: {\n", count)
			for _, row := range t.matrix {
				var numbers []string
				for _, v := range row {
					numbers = append(numbers, fmt.Sprint(float32(v)+0))
				}
				fmt.Fprintf(&values, "{%s},\n", strings.Join(numbers, ", "))
			}
			values.WriteString("},\n")
			count++
		}
		list.WriteString("},\n")
	}
	return fmt.Sprintf("package simd\n\n// Methods lists those that there are routines for.\nvar Methods = []Method{\n%s}\n\nvar matrices = [...][][]float32{\n%s}\n", &list, &values)
}

func (x isa) transforms() string {
	list := "transforms: [len(matrices)]transformFunc{\n"
	for _, m := range methods {
		for _, t := range m.transforms() {
			list += x.transform(t) + ",\n"
		}
	}
	return list + "},\n"
}

func (x isa) transform(t transform) string {
	name := x.begin(t.name, "(dst *float32, dstStride, dstStep int, src *float32, srcStride, srcStep, count, cols int)")
	weight := func(w float64) vector { return x.constant(float32(w)) }
	if x == avx512 { // which has the registers to keep them all
		kept := map[float64]vector{}
		for _, w := range slices.Concat(t.matrix...) {
			w = math.Abs(w)
			if w != 0 && kept[w] == nil {
				kept[w] = weight(w)
			}
		}
		weight = func(w float64) vector { return kept[w] }
	}
	// walk gives the address of each row in turn.
	walk := func(array, stride, at reg.Register, rows int, visit func(i int, row Mem)) {
		row := GP64()
		LEAQ(indexed(array, at), row)
		for i := range rows {
			visit(i, Mem{Base: row})
			ADDQ(stride, row)
		}
	}
	dst := argument("dst")
	dstStride := strideArgument("dstStride")
	src := argument("src")
	srcStride := strideArgument("srcStride")
	overRow := x.sweep(argument("cols"), 1)
	repeat(argument("count"), func() {
		overRow(func(m memory, at reg.Register) {
			column := make([]vector, len(t.matrix[0]))
			walk(src, srcStride, at, len(column), func(k int, row Mem) { column[k] = m.load(row) })
			walk(dst, dstStride, at, len(t.matrix), func(i int, row Mem) { m.store(x.dot(t.matrix[i], column, weight), row) })
		})
		ADDQ(strideArgument("dstStep"), dst)
		ADDQ(strideArgument("srcStep"), src)
	})
	finish()
	return name
}

// dot skips weights of zero, and starts from one of 1 if it can.
func (x isa) dot(weights []float64, values []vector, magnitude func(float64) vector) vector {
	var sum vector
	first := slices.Index(weights, 1)
	if first >= 0 {
		sum = x.apply(VMOVAPS, values[first])
	} else {
		sum = x.zero()
	}
	for k, w := range weights {
		switch {
		case k == first:
		case w == 1:
			VADDPS(values[k], sum, sum)
		case w > 0:
			VFMADD231PS(magnitude(w), values[k], sum)
		case w < 0:
			VFNMADD231PS(magnitude(-w), values[k], sum)
		}
	}
	return sum
}
