package cpu

import (
	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.LRN] = (*program).lrn
	compilers[ir.LRNGrad] = (*program).lrnGrad
}

// normalizer computes LRN on blocks of rows that fit L1.
type normalizer struct {
	size, channels, blockRows    int
	k, alpha, minusBeta, twiceAB simd.Rows // constant rows
}

// normBlock is a worker's scratch for one block.
type normBlock struct {
	*normalizer
	rows int
	// padded has size/2 zeros on either side of each row of middle.
	padded, middle simd.Rows
	scale, power   simd.Rows
}

// normalize runs finish on each block of x, once scale and power are known.
func (p *program) normalize(s backend.Step, finish func(w *worker, b normBlock, x simd.Rows, top int)) {
	rows := s.Shape[0]
	channels := s.Shape[1]
	c := s.Norm
	n := &normalizer{
		size: c.Size, channels: channels, blockRows: ceilDiv(blockFloats, channels),
		k: constantRow(c.K, channels), alpha: constantRow(c.Alpha, channels),
		minusBeta: constantRow(-c.Beta, channels), twiceAB: constantRow(2*c.Alpha*c.Beta, channels),
	}
	x := simd.Rows{Data: p.floats(s.In[0]), Stride: channels}
	margin := ceilDiv(c.Size/2, simd.Lanes()) * simd.Lanes()
	dense, stride := n.blockRows*channels, channels+margin
	p.pool.needSpare(2*dense + n.blockRows*stride + margin)
	p.addRange(rows, 4*channels, func(w *worker, from, to int) {
		padded := w.spare[2*dense:][:n.blockRows*stride+margin]
		clear(padded)
		b := normBlock{
			normalizer: n,
			padded:     simd.Rows{Data: padded[margin-c.Size/2:], Stride: stride},
			middle:     simd.Rows{Data: padded[margin:], Stride: stride},
			scale:      simd.Rows{Data: w.spare, Stride: channels},
			power:      simd.Rows{Data: w.spare[dense:], Stride: channels},
		}
		for top := from; top < to; top += n.blockRows {
			b.rows = min(n.blockRows, to-top)
			block := x.At(top, 0)
			b.do(ir.Mul, b.middle, block, block)
			b.windowSums(b.scale)
			b.do(ir.Mul, b.scale, b.scale, n.alpha)
			b.do(ir.Add, b.scale, b.scale, n.k)
			simd.Unary(ir.Log, b.power, b.scale, b.rows, channels)
			b.do(ir.Mul, b.power, b.power, n.minusBeta)
			simd.Unary(ir.Exp, b.power, b.power, b.rows, channels)
			finish(w, b, block, top)
		}
	})
}

func (b *normBlock) do(op ir.Opcode, dst, x, y simd.Rows) {
	simd.Binary(op, dst, x, y, b.rows, b.channels)
}

// windowSums sets dst to the sums of middle over each channel's neighbours.
func (b *normBlock) windowSums(dst simd.Rows) {
	sums := b.padded
	if b.size == 1 {
		simd.Copy(dst, sums, b.rows, b.channels)
	}
	for shift := 1; shift < b.size; shift++ {
		b.do(ir.Add, dst, sums, b.padded.At(0, shift))
		sums = dst
	}
}

func (p *program) lrn(s backend.Step) {
	y := simd.Rows{Data: p.floats(s.Out[0]), Stride: s.Shape[1]}
	p.normalize(s, func(_ *worker, b normBlock, x simd.Rows, top int) { b.do(ir.Mul, y.At(top, 0), x, b.power) })
}

// lrnGrad computes dx = dy s^-β - 2αβ x Σ dy x s^(-β-1), summed over the window.
func (p *program) lrnGrad(s backend.Step) {
	dy := simd.Rows{Data: p.floats(s.In[1]), Stride: s.Shape[1]}
	epilogue := p.bind(s)
	p.normalize(s, func(w *worker, b normBlock, x simd.Rows, top int) {
		direct, through := b.power, b.scale
		b.do(ir.Mul, direct, dy.At(top, 0), b.power)
		b.do(ir.Div, through, direct, b.scale)
		b.do(ir.Mul, b.middle, through, x)
		b.windowSums(through)
		b.do(ir.Mul, through, through, x)
		b.do(ir.Mul, through, through, b.twiceAB)
		b.do(ir.Sub, direct, direct, through)
		epilogue.applySpan(w, direct.Data, top*b.channels, (top+b.rows)*b.channels)
	})
}
