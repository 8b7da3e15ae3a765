//go:build cuda

package cuda

import (
	"math"
	"slices"
	"testing"

	"github.com/origo/origo/device/internal/cuda/lower"
)

// The probes run one instruction each and demand equality, so on hardware they
// test the layouts that the kernels and the simulator both assume.

const warp = 32

func probe(t *testing.T, name string, in, want []float32) {
	t.Helper()
	r := openTensorCores(t)
	out := r.empty(len(want))
	launch := lower.Launch{
		Kernel: lower.Kernel{Module: "probes.tf32", Name: name},
		Grid:   [3]int{1, 1, 1}, Threads: warp, SharedBytes: 16 * warp,
	}
	must(t, r.launch(launch, pointerTo(r.upload(in)), pointerTo(out)))
	if got := r.download(out); slices.Compare(got, want) != 0 { // for which NaN equals NaN
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// These small integers are exact in every precision.
func left(m, k int) float32  { return float32((5*m + 3*k*k) % 31) }
func right(k, n int) float32 { return float32(1 + (7*k+n*n)%23) }

func dot(m, n, depth int) (sum float32) {
	for k := range depth {
		sum += left(m, k) * right(k, n)
	}
	return sum
}

// probeMatMul lays out mma.sync's registers. word gives the i-th of the eight in a row or column.
func probeMatMul(t *testing.T, name string, depth int, word func(along func(k int) float32, i int) float32) {
	a := func(m, i int) float32 { return word(func(k int) float32 { return left(m, k) }, i) }
	b := func(i, n int) float32 { return word(func(k int) float32 { return right(k, n) }, i) }
	var in, want []float32
	for lane := range warp {
		g, q := lane/4, lane%4
		in = append(in, a(g, q), a(g+8, q), a(g, q+4), a(g+8, q+4), b(q, g), b(q+4, g))
		for i := range 4 {
			m, n := g+8*(i/2), 2*q+i%2
			in = append(in, float32(100*m-n))
			want = append(want, float32(100*m-n)+dot(m, n, depth))
		}
	}
	probe(t, name, in, want)
}

func TestProbeMMAInTF32IgnoresLowBits(t *testing.T) {
	for _, lowBits := range []uint32{0, 1<<13 - 1} {
		probeMatMul(t, "probe_mma_tf32", 8, func(along func(int) float32, i int) float32 {
			return math.Float32frombits(math.Float32bits(along(i)) | lowBits)
		})
	}
}

// pair packs two numbers that are exact in bf16 into one word.
func pair(first, second float32) float32 {
	return math.Float32frombits(math.Float32bits(first)>>16 | math.Float32bits(second))
}

func TestProbeMMAInBF16(t *testing.T) {
	probeMatMul(t, "probe_mma_bf16", 16, func(along func(int) float32, i int) float32 { return pair(along(2*i), along(2*i+1)) })
}

func TestProbeNarrowingTiesToEven(t *testing.T) {
	const unit = 1.0 / 128 // bf16's last place, at 1
	in := []float32{1, 1 + 0.49*unit, 1 + 0.5*unit, 1 + 1.5*unit, -1 - 0.51*unit, 2 - 0.25*unit, math.MaxFloat32, 0}
	want := []float32{1, 1, 1, 1 + 2*unit, -1 - unit, 2, float32(math.Inf(1)), 0}
	probe(t, "probe_cast", slices.Repeat(in, 4), slices.Repeat(want, 4))
}

func TestProbeRoundingTiesAwayFromZero(t *testing.T) {
	const unit = 1.0 / 1024 // tf32's last place, at 1
	in := []float32{1, 1 + 0.49*unit, 1 + 0.5*unit, 1 + 1.5*unit, -1 - 0.5*unit, -1 - 2.25*unit, 2 - 0.25*unit, 0}
	want := []float32{1, 1, 1 + unit, 1 + 2*unit, -1 - unit, -1 - 2*unit, 2, 0}
	probe(t, "probe_round", slices.Repeat(in, 4), slices.Repeat(want, 4))
}

// Adding to a float's bits would carry out of some of these.
func TestProbeRoundingKeepsNaNAndInfinity(t *testing.T) {
	bits := []uint32{0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000, 0x7F800001, 0x7F800000, 0xFF800000, 0x7F7FFFFF, 0x80000000}
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	want := []float32{nan, nan, nan, nan, inf, -inf, inf, 0}
	probe(t, "probe_round", tabulate(warp, func(i int) float32 { return math.Float32frombits(bits[i%8]) }), slices.Repeat(want, 4))
}

func TestProbeLoadMatrices(t *testing.T) {
	in := counting(4 * warp)
	probe(t, "probe_ldmatrix", in, tabulate(4*warp, func(i int) float32 {
		lane, matrix := i/4, i%4
		row := 31 - (8*matrix + lane/4)
		return in[4*row+lane%4]
	}))
}

func TestProbeLoadTransposedMatrices(t *testing.T) {
	element := func(row, column int) float32 { return float32(1 + 8*row + column) }
	in := tabulate(4*warp, func(i int) float32 { return pair(element(i/4, i%4*2), element(i/4, i%4*2+1)) })
	probe(t, "probe_ldmatrix_trans", in, tabulate(4*warp, func(i int) float32 {
		lane, matrix := i/4, i%4
		row := 31 - (8*matrix + lane%4*2)
		return pair(element(row, lane/4), element(row-1, lane/4))
	}))
}

func TestProbeAsyncCopyZeroFills(t *testing.T) {
	in := counting(4 * warp)
	probe(t, "probe_copy16", in, tabulate(4*warp, func(i int) float32 { return []float32{in[i], 0, -1}[i/4%3] }))
	probe(t, "probe_copy4", in, tabulate(warp, func(i int) float32 { return []float32{0, in[i]}[i%2] }))
}

func TestTunedKernelsMatchTheirTwins(t *testing.T) {
	r := openTensorCores(t)
	for _, kernel := range lower.AllTuned(r.target.Warpgroups) {
		trusted, err := r.trusts(kernel)
		must(t, err)
		if !trusted {
			t.Error(r.info.Warnings[len(r.info.Warnings)-1])
		}
	}
}
