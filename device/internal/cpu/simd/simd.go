// Package simd holds the CPU's inner loops: AVX-512, AVX2 and NEON assembly, chosen
// at start-up, and a portable twin of each, which the purego tag forces. The
// wrappers check bounds, since the assembly cannot.
package simd

//go:generate go run -C gen . -out ../routines_amd64.s -pkg simd
//go:generate go run -tags purego ./neon

import (
	"math"

	"github.com/origo/origo/internal/ir"
)

type (
	tileFunc      func(c *float32, stride int, a *float32, rows, terms *int32, b *float32, depth, strips int, accumulate bool, ahead *int, bias, floor *float32)
	pointwiseFunc func(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride, rows, cols int)
	rowFunc       func(column, matrix *float32, stride, rows, cols int)
	pairFunc      func(dst *float32, dstStride int, a *float32, aStride int, b *float32, bStride int, c *float32, cStride, rows, cols int)
	transformFunc func(dst *float32, dstStride, dstStep int, src *float32, srcStride, srcStep, count, cols int)
	poolFunc      func(dst, labels, src *float32, stride int, taps *[2]uint32, count, pixels, channels int)
)

// routines is one instruction set's version of everything.
type routines struct {
	name  string
	lanes int
	// tiles[v-1][r-1] computes strips of r rows by v vectors. It may ignore ahead,
	// which is the start of a Lookahead.
	tiles [][]tileFunc
	// addsBias says that the tiles apply their last two arguments.
	addsBias bool
	// sparseTiles[v-1] takes blocks of v vectors. A set may lack them, and nonzeros.
	sparseTiles []sparseFunc
	nonzeros    func(masks *uint64, words int, a *float32, stride, rows, cols int)
	// winnerTiles[v-1] sums v vectors of each patch. A set may lack them.
	winnerTiles []winnerFunc
	// transpose turns lanes rows of 4*quads into 4*quads rows of lanes.
	transpose func(dst *float32, dstStride int, src *float32, srcStride, quads int)
	copy      pointwiseFunc
	castBytes func(dst *float32, src *uint8, vectors int)
	// pointwise may lack any opcode, until completePointwise has run.
	pointwise [ir.OpcodeCount]pointwiseFunc
	selection pairFunc
	// spread and rowSums are those of Spread and RowSums.
	spread, rowSums rowFunc
	// pairs may lack any pair but that of MulAdd.
	pairs map[Pair]pairFunc
	// uniform makes batches*4*lanes draws.
	uniform              func(dst *float32, batches int, counter, step uint64, keys *[20]uint64)
	maxPool, maxPoolGrad poolFunc
	// depthwise[p-1] computes strips of p pixels, and depthwiseByThrees[p-1] does that
	// three adjacent taps at a time. A set may lack both.
	depthwise, depthwiseByThrees []depthwiseFunc
	transforms                   [len(matrices)]transformFunc
}

var active = supported()[0]

// Name names the instruction set in use.
func Name() string { return active.name }

// Lanes is the number of floats in a vector.
func Lanes() int { return active.lanes }

// Rows is a matrix whose rows start Stride apart. Stride 0 repeats one row.
type Rows struct {
	Data   []float32
	Stride int
}

// At is the part of the matrix from an element on.
func (r Rows) At(row, col int) Rows { return Rows{r.Data[row*r.Stride+col:], r.Stride} }

// first points at the matrix, having checked that it is as large as claimed.
func (r Rows) first(rows, cols int) *float32 {
	_ = r.Data[(rows-1)*r.Stride+cols-1]
	return &r.Data[0]
}

// Unary sets dst to op(a), row by row. dst may be a.
func Unary(op ir.Opcode, dst, a Rows, rows, cols int) {
	active.pointwise[op](dst.first(rows, cols), dst.Stride, a.first(rows, cols), a.Stride, nil, 0, rows, cols)
}

// Binary sets dst to op(a, b), row by row. dst may be a or b.
func Binary(op ir.Opcode, dst, a, b Rows, rows, cols int) {
	active.pointwise[op](dst.first(rows, cols), dst.Stride,
		a.first(rows, cols), a.Stride, b.first(rows, cols), b.Stride, rows, cols)
}

// Pair is two binary opcodes, of which the second takes the first's result: as
// its first operand or, if swapped, as its second.
type Pair struct {
	First, Second ir.Opcode
	Swapped       bool
}

// Ternary sets dst to second(first(a, b), c), row by row. dst may be any of the three.
type Ternary struct{ routine pairFunc }

// Fused gives the routine that does a pair in one pass, if there is one. Its
// results are those of the two passes.
func (p Pair) Fused() (Ternary, bool) {
	p.Swapped = p.Swapped && p.Second != ir.Add && p.Second != ir.Mul
	routine, ok := active.pairs[p]
	return Ternary{routine}, ok
}

// MulAdd gives the routine for a*b + c, which every instruction set has.
func MulAdd() Ternary { return Ternary{active.pairs[Pair{First: ir.Mul, Second: ir.Add}]} }

// Apply runs the routine.
func (t Ternary) Apply(dst, a, b, c Rows, rows, cols int) {
	t.routine(dst.first(rows, cols), dst.Stride, a.first(rows, cols), a.Stride,
		b.first(rows, cols), b.Stride, c.first(rows, cols), c.Stride, rows, cols)
}

// Copy copies a matrix, bit for bit.
func Copy(dst, src Rows, rows, cols int) {
	active.copy(dst.first(rows, cols), dst.Stride, src.first(rows, cols), src.Stride, nil, 0, rows, cols)
}

// CastBytes fills dst with the values of as many bytes.
func CastBytes(dst []float32, src []uint8) {
	src = src[:len(dst)]
	vectors := len(dst) / active.lanes
	if vectors > 0 {
		active.castBytes(&dst[0], &src[0], vectors)
	}
	for i := vectors * active.lanes; i < len(dst); i++ {
		dst[i] = float32(src[i])
	}
}

// Transpose sets dst[j][i] to src[i][j], bit for bit, for src of rows by cols.
func Transpose(dst, src Rows, rows, cols int) {
	lanes := active.lanes
	if rows < lanes || cols < 4 {
		for i := range rows {
			for j, v := range src.Data[i*src.Stride:][:cols] {
				dst.Data[j*dst.Stride+i] = v
			}
		}
		return
	}
	to := dst.first(cols, rows)
	from := src.first(rows, cols)
	block := func(top, left, quads int) {
		active.transpose(at(to, left*dst.Stride+top), dst.Stride, at(from, top*src.Stride+left), src.Stride, quads)
	}
	// The last rows and columns overlap those before them.
	for top := 0; top < rows; top += lanes {
		block(min(top, rows-lanes), 0, cols/4)
		if cols%4 != 0 {
			block(min(top, rows-lanes), cols-4, 1)
		}
	}
}

// TileShapes lists, for each width in vectors from 1, how many rows Tile takes at a time.
func TileShapes() []int {
	var rows []int
	for _, byRows := range active.tiles {
		rows = append(rows, len(byRows))
	}
	return rows
}

// Tile is the micro-kernel of every GEMM. For each row i it sets,
// or adds to, c[i] the sum over k of a[rows[i]+terms[k]] times row k of panel.
// The rows of panel are adjacent, and as wide as those of c: a whole number of
// vectors. Because a is read through two tables of offsets, it can be a matrix,
// its transpose or the patches of an image, and is never copied. The caller
// vouches for the offsets. It then applies the bias, if that is not nil.
func Tile(c Rows, a []float32, rows, terms []int32, panel []float32, vectors int, accumulate bool, ahead *Lookahead, bias *Bias) {
	width, byRows := vectors*active.lanes, active.tiles[vectors-1]
	b := Rows{panel, width}.first(len(terms), width)
	biasRow, floor := bias.arguments(width)
	for top := 0; top < len(rows); {
		height, strips := evenStrips(len(rows)-top, len(byRows))
		byRows[height-1](c.At(top, 0).first(strips*height, width), c.Stride, &a[0], &rows[top], &terms[0], b, len(terms), strips, accumulate, &ahead.next, biasRow, floor)
		top += strips * height
	}
	if !active.addsBias {
		bias.apply(c, len(rows), width)
	}
}

// evenStrips divides rows into strips of nearly equal heights, since a low one would
// wait for its loads. It gives the greatest height, and how many strips have it.
func evenStrips(rows, most int) (height, strips int) {
	rest := uint32(rows)
	count := (rest-1)/uint32(most) + 1
	return int((rest-1)/count + 1), int((rest-1)%count + 1)
}

// Method is one of Winograd's correlations. From a window of inputs d and some
// taps g it makes the outputs Aᵀ(Gg ⊙ Bᵀd), with one multiplication for each input.
type Method struct {
	Outputs, Taps int
	// These are Bᵀ, G, Aᵀ, A and Gᵀ.
	FromInputs, FromTaps, ToOutputs, FromOutputs, ToTaps Transform
}

// Window is the number of inputs.
func (m Method) Window() int { return m.Outputs + m.Taps - 1 }

// Transform is one of the small matrices of a Method.
type Transform int

// Matrices gives the matrix of each transform.
func Matrices() [][][]float32 { return matrices[:] }

// Size is how many rows the transform makes, and of how many.
func (t Transform) Size() (results, operands int) { return len(matrices[t]), len(matrices[t][0]) }

// Apply sets dst to t times src. dst may be src.
func (t Transform) Apply(dst, src Rows, cols int) { t.ApplyEach(1, dst, 0, src, 0, cols) }

// ApplyEach does that for count matrices, which start some step apart.
func (t Transform) ApplyEach(count int, dst Rows, dstStep int, src Rows, srcStep, cols int) {
	results, operands := t.Size()
	active.transforms[t](dst.first(results, (count-1)*dstStep+cols), dst.Stride, dstStep,
		src.first(operands, (count-1)*srcStep+cols), src.Stride, srcStep, count, cols)
}

// Keys holds the round keys of Philox4x32-10.
type Keys [20]uint64

// NewKeys expands a key.
func NewKeys(key uint64) *Keys {
	var keys Keys
	k0 := uint32(key)
	k1 := uint32(key >> 32)
	for round := range 10 {
		keys[2*round], keys[2*round+1] = uint64(k0), uint64(k1)
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
	return &keys
}

// UniformSlack is the room that Uniform needs beyond its result.
const UniformSlack = 3 + 64

// Uniform returns, somewhere in scratch, the n draws of ir.Uniform from element start.
func Uniform(scratch []float32, start, n int, step uint32, keys *Keys) []float32 {
	skip, batch := start%4, 4*active.lanes
	batches := (skip + n + batch - 1) / batch
	active.uniform(Rows{Data: scratch}.first(1, batches*batch), batches, uint64(start/4), uint64(step), (*[20]uint64)(keys))
	return scratch[skip : skip+n]
}

// Tap is one element of a window.
type Tap [2]uint32

// NewTap is the tap that lies offset floats from the window's origin, and is
// known by label in the record of winners.
func NewTap(offset int, label float32) Tap { return Tap{uint32(offset), math.Float32bits(label)} }

func (t Tap) offset() int { return int(t[0]) }

func (t Tap) label() float32 { return math.Float32frombits(t[1]) }

// reach is how far into its source a list of taps reads.
func reach(taps []Tap, channels int) int {
	farthest := 0
	for _, t := range taps {
		farthest = max(farthest, t.offset())
	}
	return farthest + channels
}

// MaxPool takes, for a run of adjacent pixels of y, the largest of the taps
// from the matching row of x, and records the first winner's label.
func MaxPool(y, winners []float32, x Rows, taps []Tap, pixels, channels int) {
	active.maxPool(Rows{y, channels}.first(pixels, channels), Rows{winners, channels}.first(pixels, channels),
		x.first(pixels, reach(taps, channels)), x.Stride, (*[2]uint32)(&taps[0]), len(taps), pixels, channels)
}

// MaxPoolGrad sets each row of dx to the sum of dy over the taps whose label
// won. The taps advance by one pixel of dy for each row.
func MaxPoolGrad(dx Rows, winners, dy []float32, taps []Tap, pixels, channels int) {
	span := reach(taps, channels)
	active.maxPoolGrad(dx.first(pixels, channels), Rows{winners, channels}.first(pixels, span),
		Rows{dy, channels}.first(pixels, span), dx.Stride, (*[2]uint32)(&taps[0]), len(taps), pixels, channels)
}
