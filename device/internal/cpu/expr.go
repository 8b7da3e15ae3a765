package cpu

import (
	"math"
	"slices"

	"github.com/origo/origo/device/internal/cpu/simd"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	compilers[ir.Map] = (*program).pointwise
}

// An Expr is interpreted a block at a time, one vector routine an instruction or two.
// A block is long enough to hide the dispatch, and short enough that all its
// intermediate values stay in L1. An int32 is held as the float32 of the same bits.
const (
	blockFloats = 2048
	blockCols   = 256
)

// A patch is a rectangle of elements: (r, c) has the index start + r*pitch + c.
type patch struct{ start, pitch, rows, cols int }

// expr is an ir.Expr bound to memory.
type expr struct {
	instrs []instr
	late   []store // the results that could not be computed in place
	// width is the length of the rows that a span is split into. If it can, it holds a
	// short operand, such as a bias, a whole number of times.
	width int
	// streams are the arrays that it reads or writes element for element.
	streams []stream
	// collected is the instruction whose value collect gives.
	collected int
}

type stream struct {
	data      []float32
	isWritten bool
}

// role is how the evaluator comes by an instruction's value.
type role uint8

const (
	unary    role = iota
	binary        // by a routine of its own
	deferred      // by the next instruction's
	ternary       // by one that does the last instruction too
	headed        // from the op
	selected
	constant
	drawn
	streamed // in place, element for element
	periodic // from a short operand, which is often the same in every row
	gathered
)

type instr struct {
	ir.Instr
	role     role
	register int
	pair     simd.Ternary
	floats   []float32 // a Load's source, or a Const's row
	ints     []int32   // a Load's source, or a Uniform's step
	bytes    []uint8
	keys     *simd.Keys
	result   []float32 // if set, where the instruction writes
	// isCollected makes it write straight to collect's destination.
	isCollected bool
}

type store struct {
	instr int
	to    []float32
}

// evaluator is a worker's state for running expressions.
type evaluator struct {
	values    [ir.MaxInstrs]simd.Rows
	registers []float32
	repeated  []float32 // a row for each instruction
	draws     []float32
	// collection is where collect wants the present block.
	collection simd.Rows
	// holds says what each of those rows holds. It lasts for one task,
	// in which no short operand changes.
	holds [ir.MaxInstrs]repetition
}

type repetition struct {
	of          *instr
	first, cols int
}

func (v *evaluator) forget() { clear(v.holds[:]) }

func newEvaluator() evaluator {
	return evaluator{
		registers: newFloats(ir.MaxInstrs * blockFloats),
		repeated:  newFloats(ir.MaxInstrs * blockCols),
		draws:     newFloats(blockFloats + simd.UniformSlack),
	}
}

func (p *program) bind(s backend.Step) *expr {
	var results [][]float32
	for _, out := range s.Out {
		results = append(results, p.floats(out))
	}
	return p.bindTo(s, results...)
}

// bindTo gives the results arrays that need not be the step's. One that is nil is for collect.
func (p *program) bindTo(s backend.Step, results ...[]float32) *expr {
	e := &expr{width: blockCols}
	body, pairs := pairUp(s.Expr)
	registers, _ := body.Registers()
	for i, in := range body.Instrs {
		bound := p.bindInstr(s, in)
		bound.register = registers[i]
		if pair, ok := pairs[i]; ok {
			bound.role = ternary
			bound.pair = pair
			e.instrs[i-1].role = deferred
		}
		period := in.Access.Mod
		switch {
		case bound.role == streamed:
			e.addStream(bound.floats, false)
		case bound.role == periodic && period <= blockCols && e.width%period != 0:
			e.width = spanWidth(period)
		}
		e.instrs = append(e.instrs, bound)
	}

	// A Load only points at its input, so an update in place must be held back
	// while the old value has uses to come.
	lastUses := body.LastUses()
	for j, i := range body.Results {
		if results[j] == nil {
			e.collected = i
			e.instrs[i].isCollected = e.instrs[i].Opcode.Operands() > 0 && len(body.Results) == 1
			continue
		}
		e.addStream(results[j], true)
		clobbers := false
		for load, in := range body.Instrs {
			clobbers = clobbers || in.Opcode == ir.Load && lastUses[load] > i && s.In[in.Input].Overlaps(s.Out[j])
		}
		if clobbers || e.instrs[i].Opcode.Operands() == 0 || slices.Index(body.Results, i) != j {
			e.late = append(e.late, store{i, results[j]})
		} else {
			e.instrs[i].result = results[j]
		}
	}
	return e
}

func (p *program) bindInstr(s backend.Step, in ir.Instr) instr {
	switch {
	case in.Opcode == ir.Select:
		return instr{Instr: in, role: selected}
	case in.Opcode.Operands() == 2:
		return instr{Instr: in, role: binary}
	case in.Opcode.Operands() == 1:
		return instr{Instr: in, role: unary}
	case in.Opcode == ir.Head:
		return instr{Instr: in, role: headed}
	case in.Opcode == ir.Const && in.IsInt:
		return instr{Instr: in, role: constant, floats: constantRow(intBits(in.ConstInt), blockCols).Data}
	case in.Opcode == ir.Const:
		return instr{Instr: in, role: constant, floats: constantRow(in.Const, blockCols).Data}
	case in.Opcode == ir.Uniform:
		return instr{Instr: in, role: drawn, ints: p.ints(s.In[in.Input]), keys: simd.NewKeys(in.Key)}
	}
	bound := instr{Instr: in, role: gathered}
	if in.Opcode == ir.Load {
		source := s.In[in.Input]
		switch {
		case source.DType == ir.Float32 || in.IsInt:
			bound.floats = p.floats(source)
		case source.DType == ir.Int32:
			bound.ints = p.ints(source)
		default:
			bound.bytes = p.bytes(source)
		}
	}
	switch {
	case in.Access == ir.Whole(s.Shape.Len()) && bound.floats != nil:
		bound.role = streamed
	case in.Access.Div == 1 || in.Access.Mod == 1:
		bound.role = periodic
	}
	return bound
}

func intBits(v int32) float32 { return math.Float32frombits(uint32(v)) }

func constantRow(v float32, cols int) simd.Rows {
	row := newFloats(cols)
	simd.Fill(row, v)
	return simd.Rows{Data: row}
}

// spanWidth is the longest row of whole periods, and of whole vectors too if there is one.
func spanWidth(period int) int {
	for width := blockCols / period * period; width > 0; width -= period {
		if width%simd.Lanes() == 0 {
			return width
		}
	}
	return blockCols / period * period
}

func (e *expr) addStream(array []float32, isWritten bool) {
	i := slices.IndexFunc(e.streams, func(other stream) bool { return &other.data[0] == &array[0] })
	if i < 0 {
		e.streams = append(e.streams, stream{array, isWritten})
	} else if isWritten {
		e.streams[i].isWritten = true
	}
}

// foresee lists the memory that a patch will need.
func (e *expr) foresee(w *worker, area patch) {
	for _, s := range e.streams {
		rows := simd.Rows{Data: s.data[area.start:], Stride: area.pitch}
		if s.isWritten {
			w.ahead.Claim(rows, area.rows, area.cols)
		} else {
			w.ahead.Add(rows, area.rows, area.cols)
		}
	}
}

// destination is where the head goes, if the expression only stores it.
func (e *expr) destination() []float32 {
	if len(e.instrs) > 1 || len(e.late) > 1 {
		return nil
	}
	return e.late[0].to
}

func (p *program) pointwise(s backend.Step) {
	e := p.bind(s)
	n := s.Shape.Len()
	p.addRange(ceilDiv(n, blockFloats), blockFloats, func(w *worker, from, to int) {
		e.applySpan(w, nil, from*blockFloats, min(to*blockFloats, n))
	})
}

// applySpan evaluates the elements [from, to). head, in an epilogue, holds the
// op's result for them.
func (e *expr) applySpan(w *worker, head []float32, from, to int) {
	rows, rest := (to-from)/e.width, (to-from)%e.width
	e.apply(w, simd.Rows{Data: head, Stride: e.width}, patch{from, e.width, rows, e.width})
	if head != nil {
		head = head[rows*e.width:]
	}
	if rest > 0 {
		e.apply(w, simd.Rows{Data: head}, patch{to - rest, rest, 1, rest})
	}
}

// collect sets dst to the elements [from, to).
func (e *expr) collect(w *worker, dst []float32, from, to int) {
	for at := from; at < to; {
		cols := min(e.width, to-at)
		rows := min(blockFloats, to-at) / cols
		out := simd.Rows{Data: dst[at-from:], Stride: cols}
		w.evaluator.collection = out
		e.evaluate(&w.evaluator, simd.Rows{}, patch{at, cols, rows, cols})
		if !e.instrs[e.collected].isCollected {
			simd.Copy(out, w.evaluator.values[e.collected], rows, cols)
		}
		at += rows * cols
	}
}

// apply evaluates a patch of any size.
func (e *expr) apply(w *worker, head simd.Rows, area patch) {
	for c := 0; c < area.cols; c += blockCols {
		cols := min(blockCols, area.cols-c)
		rows := int(blockFloats / uint32(cols))
		for r := 0; r < area.rows; r += rows {
			var blockHead simd.Rows
			if head.Data != nil {
				blockHead = head.At(r, c)
			}
			e.evaluate(&w.evaluator, blockHead, patch{area.start + r*area.pitch + c, area.pitch, min(rows, area.rows-r), cols})
		}
	}
}

// evaluate runs one block.
func (e *expr) evaluate(v *evaluator, head simd.Rows, block patch) {
	for i := range e.instrs {
		in, value := &e.instrs[i], &v.values[i]
		switch in.role {
		case deferred:
		case headed:
			*value = head
		case constant:
			*value = simd.Rows{Data: in.floats}
		case streamed:
			*value = simd.Rows{Data: in.floats[block.start:], Stride: block.pitch}
		case periodic:
			v.repeat(i, in, block)
		case gathered:
			*value = in.load(v.target(in, block), block)
		case drawn:
			*value = v.target(in, block)
			in.draw(value.Data, v.draws, block)
		case unary:
			*value = v.target(in, block)
			simd.Unary(in.Opcode, *value, v.values[in.A], block.rows, block.cols)
		case binary:
			*value = v.target(in, block)
			simd.Binary(in.Opcode, *value, v.values[in.A], v.values[in.B], block.rows, block.cols)
		case selected:
			*value = v.target(in, block)
			simd.Select(*value, v.values[in.A], v.values[in.B], v.values[in.C], block.rows, block.cols)
		case ternary:
			first, other := &e.instrs[i-1], in.A+in.B-(i-1)
			*value = v.target(in, block)
			in.pair.Apply(*value, v.values[first.A], v.values[first.B], v.values[other], block.rows, block.cols)
		}
	}
	for _, s := range e.late {
		simd.Copy(simd.Rows{Data: s.to[block.start:], Stride: block.pitch}, v.values[s.instr], block.rows, block.cols)
	}
}

// target is where an instruction writes a block.
func (v *evaluator) target(in *instr, block patch) simd.Rows {
	if in.isCollected {
		return v.collection
	}
	if in.result != nil {
		return simd.Rows{Data: in.result[block.start:], Stride: block.pitch}
	}
	return simd.Rows{Data: v.registers[in.register*blockFloats:][:blockFloats], Stride: block.cols}
}

// repeat gives the i-th instruction, which is periodic, its value: one row for
// all if they are alike, and that of the last block if it still serves.
func (v *evaluator) repeat(i int, in *instr, block patch) {
	period := uint32(in.Access.Mod) // a division takes a third as long in 32 bits
	if block.rows > 1 && uint32(block.pitch)%period != 0 {
		v.values[i] = in.load(v.target(in, block), block)
		return
	}
	first := int(uint32(block.start) % period)
	held := &v.holds[i]
	row := simd.Rows{Data: v.repeated[i*blockCols:]}
	if in.floats != nil && first+block.cols <= in.Access.Mod {
		row.Data = in.floats[first:]
	} else if held.of != in || held.first != first || held.cols < block.cols {
		in.load(row, patch{first, block.cols, 1, block.cols})
		*held = repetition{in, first, block.cols}
	}
	v.values[i] = row
}

// flattened is the same patch as one row, if its rows are adjacent.
func (b patch) flattened() patch {
	if b.pitch == b.cols {
		return patch{b.start, b.rows * b.cols, 1, b.rows * b.cols}
	}
	return b
}

func (in *instr) draw(dst, scratch []float32, block patch) {
	block = block.flattened()
	for r := range block.rows {
		copy(dst[r*block.cols:], simd.Uniform(scratch, in.First+block.start+r*block.pitch, block.cols, uint32(in.ints[0]), in.keys))
	}
}

// load gives the value of a Load or an Index: in place if its layout allows,
// and otherwise gathered into register.
func (in *instr) load(register simd.Rows, block patch) simd.Rows {
	div, mod := in.Access.Div, in.Access.Mod
	if mod == 1 {
		div = ir.MaxElements
	}
	if first := block.start % mod; in.floats != nil && div == 1 && first+(block.rows-1)*block.pitch+block.cols <= mod {
		return simd.Rows{Data: in.floats[first:], Stride: block.pitch}
	}
	block = block.flattened()
	for r := range block.rows {
		row := register.Data[r*block.cols:][:block.cols]
		for i := block.start + r*block.pitch; len(row) > 0; {
			source := in.Access.At(i)
			var run int
			switch {
			case div == 1:
				run = min(len(row), mod-source)
				in.elements(row[:run], source)
			case in.floats != nil && div <= len(row) && i%div == 0:
				column := in.floats[source:min(source+len(row)/div, mod)]
				run = len(column) * div
				simd.Spread(simd.Rows{Data: row, Stride: div}, column, div)
			default:
				run = min(len(row), div-i%div)
				simd.Fill(row[:run], in.element(source))
			}
			row = row[run:]
			i += run
		}
	}
	return register
}

func (in *instr) element(i int) float32 {
	switch {
	case in.floats != nil:
		return in.floats[i]
	case in.bytes != nil:
		return float32(in.bytes[i])
	case in.ints != nil:
		return float32(in.ints[i])
	case in.IsInt:
		return intBits(int32(i))
	default:
		return float32(i)
	}
}

func (in *instr) elements(dst []float32, from int) {
	switch {
	case in.floats != nil:
		copy(dst, in.floats[from:])
	case in.bytes != nil:
		simd.CastBytes(dst, in.bytes[from:])
	default:
		for i := range dst {
			dst[i] = in.element(from + i)
		}
	}
}
