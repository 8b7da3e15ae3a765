package ir

// Access maps element i to element i/Div%Mod of an operand. That covers a whole
// array, a bias, a value for each row and a scalar, and it mentions no shape,
// so fusion sees through reshapes.
type Access struct{ Div, Mod int }

// Whole is the access that reads each of n elements in place.
func Whole(n int) Access { return Access{Div: 1, Mod: n} }

// At applies the access.
func (a Access) At(i int) int { return i / a.Div % a.Mod }

// Instr is one instruction of an Expr.
type Instr struct {
	Opcode Opcode
	// IsInt says that the result is an int32. Otherwise it is a float32.
	IsInt bool
	// A, B and C are the instructions whose results are the operands.
	A, B, C  int
	Input    int
	Access   Access
	Const    float32
	ConstInt int32
	// Key is the Philox4x32-10 key of a Uniform, low word first. With j = First+i, the
	// counter is (j/4, 0, step, 0), where step is the Int32 scalar in input Input. The
	// draw is word j%4 of the output, shifted right by 8 and scaled by 2^-24.
	Key   uint64
	First int
}

// Operands lists the instructions that this one reads.
func (in Instr) Operands() []int { return []int{in.A, in.B, in.C}[:in.Opcode.Operands()] }

// Renumbered is the instruction for a program in which each instruction i has moved to indices[i].
func (in Instr) Renumbered(indices []int) Instr {
	for _, operand := range []*int{&in.A, &in.B, &in.C}[:in.Opcode.Operands()] {
		*operand = indices[*operand]
	}
	return in
}

// ReadsInput reports whether Input is in use.
func (in Instr) ReadsInput() bool { return in.Opcode == Load || in.Opcode == Uniform }

// MaxInstrs bounds the length of an Expr.
const MaxInstrs = 64

// Expr is a straight-line pointwise program in single-assignment form.
//
// Result j of the op, which is Int32 if the instruction is, receives instruction Results[j].
// It may be the very buffer that a Whole Load reads, so for each element every
// load must see the value from before any store.
type Expr struct {
	Instrs  []Instr
	Results []int
}

// Passthrough is the epilogue that stores an op's result as it is.
func Passthrough() Expr { return Expr{Instrs: []Instr{{Opcode: Head}}, Results: []int{0}} }

// Identity is the Map that stores the n elements of its one input.
func Identity(n int) Expr {
	return Expr{Instrs: []Instr{{Opcode: Load, Access: Whole(n)}}, Results: []int{0}}
}

// Zero is the Map that stores zeros.
func Zero() Expr { return Expr{Instrs: []Instr{{Opcode: Const}}, Results: []int{0}} }

// Inputs lists the inputs that e reads.
func (e Expr) Inputs() []int {
	var inputs []int
	for _, in := range e.Instrs {
		if in.ReadsInput() {
			inputs = append(inputs, in.Input)
		}
	}
	return inputs
}

// LastUses gives, for each instruction, the last one that reads it. Results are
// read by the stores, which count as instruction len(Instrs).
func (e Expr) LastUses() []int {
	last := make([]int, len(e.Instrs))
	for i, in := range e.Instrs {
		last[i] = i
		for _, operand := range in.Operands() {
			last[operand] = i
		}
	}
	for _, result := range e.Results {
		last[result] = len(e.Instrs)
	}
	return last
}

// Registers assigns each instruction one of count registers. An instruction may
// get the register of an operand that it is the last to read.
func (e Expr) Registers() (registers []int, count int) {
	last := e.LastUses()
	registers = make([]int, len(e.Instrs))
	var busyUntil []int
	for i := range e.Instrs {
		r := 0
		for r < len(busyUntil) && busyUntil[r] > i {
			r++
		}
		if r == len(busyUntil) {
			busyUntil = append(busyUntil, 0)
		}
		registers[i] = r
		busyUntil[r] = last[i]
	}
	return registers, len(busyUntil)
}
