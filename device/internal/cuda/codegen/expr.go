package codegen

import "github.com/origo/origo/internal/ir"

// values holds a register for each lane of each instruction of a program, on one span.
type values [][]operand

// given returns the values of a program of which only the Head is known.
func given(p Program, head []operand) values {
	known := make(values, len(p.Instrs))
	for i, in := range p.Instrs {
		if in.Opcode == ir.Head {
			known[i] = head
		}
	}
	return known
}

// unknown returns the values of a program without a Head, for each of some spans.
func unknown(p Program, spans int) []values {
	all := make([]values, spans)
	for i := range all {
		all[i] = given(p, nil)
	}
	return all
}

// run evaluates a program and stores its results. Every load comes before the
// first store, since a result may replace an input.
func (w *writer) run(p Program, spans []span, all []values) {
	w.evaluate(p, spans, all)
	for i, s := range spans {
		for j, out := range p.Out {
			w.store(out, s, p.Elements, all[i][p.Results[j]])
		}
	}
}

// evaluate fills in the values that each span lacks.
func (w *writer) evaluate(p Program, spans []span, all []values) {
	w.fetch(p, spans, all)
	for i, s := range spans {
		for j, in := range p.Instrs {
			if all[i][j] == nil {
				all[i][j] = w.compute(p, in, s, all[i])
			}
		}
	}
}

// fetch issues the loads of all spans together, so that their latencies overlap.
func (w *writer) fetch(p Program, spans []span, all []values) {
	for i, s := range spans {
		for j, in := range p.Instrs {
			if in.Opcode != ir.Load {
				continue
			}
			source := p.In[in.Input]
			if in.IsInt {
				source.DType = ir.Float32 // which is loaded bit for bit
			}
			all[i][j] = w.load(source, s, in.Access, p.Elements)
		}
	}
}

func (w *writer) compute(p Program, in ir.Instr, s span, known values) []operand {
	var lanes []operand
	switch in.Opcode {
	case ir.Uniform:
		return w.uniform(in, p.In[in.Input], s)
	case ir.Index:
		for _, at := range w.accessed(s, in.Access, p.Elements) {
			for lane := range at.lanes {
				index := w.op("add.s32", at.base, integer(at.offset+lane*at.stride))
				if !in.IsInt {
					index = w.toFloat(ir.Int32, index)
				}
				lanes = append(lanes, index)
			}
		}
	default:
		for lane := range s.lanes {
			var operands [3]operand
			for i, from := range in.Operands() {
				operands[i] = known[from][lane]
			}
			lanes = append(lanes, w.arithmetic(in, operands[0], operands[1], operands[2]))
		}
	}
	return lanes
}

// arithmetic names the rounding of every instruction. That keeps the driver from
// contracting two of them, so a result does not depend on what else was fused.
func (w *writer) arithmetic(in ir.Instr, a, b, c operand) operand {
	switch in.Opcode {
	case ir.Const:
		if in.IsInt {
			return w.op("mov.s32", integer(int(in.ConstInt)))
		}
		return w.constant(in.Const)
	case ir.Sqrt:
		return w.op("sqrt.rn.f32", a)
	case ir.Exp:
		return w.exp(a)
	case ir.Log:
		return w.log(a)
	case ir.Sigmoid:
		return w.sigmoid(a)
	case ir.Tanh:
		return w.tanh(a)
	case ir.Floor:
		return w.op("cvt.rmi.f32.f32", a)
	case ir.Abs:
		return w.op("abs.f32", a)
	case ir.Sin:
		return w.sine(a, 0)
	case ir.Cos:
		return w.sine(a, 0.5)
	case ir.Erf:
		return w.erf(a)
	case ir.Add:
		return w.add(a, b)
	case ir.Sub:
		return w.sub(a, b)
	case ir.Mul:
		return w.mul(a, b)
	case ir.Div:
		return w.op("div.rn.f32", a, b)
	case ir.Pow:
		return w.pow(a, b)
	case ir.Max:
		larger := w.choose(w.test("setp.gt.f32", b, a), b, a)
		if b == w.constant(0) {
			w.rectified[larger] = a
		}
		return larger
	case ir.Min:
		return w.choose(w.test("setp.lt.f32", b, a), b, a)
	case ir.Less:
		return w.choose(w.test("setp.lt.f32", a, b), float(1), float(0))
	case ir.Equal:
		return w.choose(w.test("setp.eq.f32", a, b), float(1), float(0))
	case ir.Gate:
		return w.choose(w.test("setp.gt.f32", b, float(0)), a, float(0))
	case ir.Select:
		return w.op("selp.b32", b, c, w.test("setp.gt.f32", a, float(0)))
	case ir.ToInt:
		return w.toInt(a)
	case ir.IntToFloat:
		return w.toFloat(ir.Int32, a)
	case ir.AddInt:
		return w.op("add.s32", a, b)
	case ir.SubInt:
		return w.op("sub.s32", a, b)
	case ir.MulInt:
		return w.op("mul.lo.s32", a, b)
	case ir.DivInt:
		return w.floorDiv(a, b)
	case ir.ModInt:
		return w.op("sub.s32", a, w.op("mul.lo.s32", b, w.floorDiv(a, b)))
	case ir.LessInt:
		return w.choose(w.test("setp.lt.s32", a, b), float(1), float(0))
	case ir.EqualInt:
		return w.choose(w.test("setp.eq.s32", a, b), float(1), float(0))
	default:
		panic("codegen: no PTX for an opcode")
	}
}

// bytesLoaded is how much of its whole inputs the program reads for one element.
func (p Program) bytesLoaded() int {
	bytes := 0
	for _, in := range p.Instrs {
		if in.Opcode == ir.Load && in.Access == ir.Whole(p.Elements) {
			bytes += p.In[in.Input].DType.Size()
		}
	}
	return bytes
}

const (
	// bytesInFlight from each thread hide the latency of memory, even where few threads fit.
	bytesInFlight = 64
	maxUnroll     = 8
	// maxUnrolledInstrs bounds the registers, and the time that the driver takes to compile.
	maxUnrolledInstrs = 96
)

// unrolling is how many spans a thread takes at once, given the bytes and instructions of one.
func unrolling(bytes, instrs int) int {
	spans := 1
	for spans < maxUnroll && 2*spans*bytes <= bytesInFlight && 2*spans*instrs <= maxUnrolledInstrs {
		spans *= 2
	}
	return spans
}
