package codegen

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
)

// An operand is a register, a constant or an address, as PTX spells it.
type operand string

// always is the guard of an instruction that has none.
const always operand = ""

func integer(n int) operand    { return operand(strconv.Itoa(n)) }
func float(v float32) operand  { return operand(fmt.Sprintf("0f%08X", math.Float32bits(v))) }
func double(v float64) operand { return operand(fmt.Sprintf("0d%016X", math.Float64bits(v))) }

func memory(base operand, bytes int) operand {
	return operand(fmt.Sprintf("[%s+%d]", base, bytes))
}

func vector(registers []operand) operand {
	if len(registers) == 1 {
		return registers[0]
	}
	return operand("{" + join(registers) + "}")
}

func join(operands []operand) string {
	texts := make([]string, len(operands))
	for i, o := range operands {
		texts[i] = string(o)
	}
	return strings.Join(texts, ", ")
}

// A class is a type of register. Floats and integers share one.
type class int

const (
	word class = iota
	doubleWord
	predicate
	classCount
)

// The prefixes differ from nvcc's, in whose output an epilogue is placed.
var (
	classTypes    = [classCount]string{".b32", ".b64", ".pred"}
	classPrefixes = [classCount]string{"%w", "%x", "%q"}
)

// writer builds the body of a kernel. It numbers values: asked for one that it has
// already computed, it gives the same register. That alone shares a bias among a
// thread's elements, lifts it out of loops, and lets two sums read their input once.
type writer struct {
	text      strings.Builder
	registers [classCount]int
	labels    int
	values    map[string][]operand
	// rectified has the operand of each ReLU, by its result. A cast can do that for nothing.
	rectified map[operand]operand
	// needsAmpere is set once an instruction needs sm_80.
	needsAmpere bool

	// table points to the arguments. Without one they are the kernel's parameters.
	table     operand
	arguments []uint64
	uniques   map[uint64]int // indices of arguments, by value
}

func newWriter(table operand) *writer {
	return &writer{table: table, values: map[string][]operand{}, rectified: map[operand]operand{}, uniques: map[uint64]int{}}
}

// String is the body, in a scope of its own.
func (w *writer) String() string {
	var declarations strings.Builder
	for c, count := range w.registers {
		if count > 0 {
			fmt.Fprintf(&declarations, "\t.reg %s %s<%d>;\n", classTypes[c], classPrefixes[c], count)
		}
	}
	return "{\n" + declarations.String() + w.text.String() + "}\n"
}

func (w *writer) register(c class) operand {
	w.registers[c]++
	return operand(classPrefixes[c] + strconv.Itoa(w.registers[c]-1))
}

// emit writes an instruction for its effect.
func (w *writer) emit(guard operand, opcode string, operands ...operand) {
	if guard != always {
		opcode = "@" + string(guard) + " " + opcode
	}
	w.text.WriteString("\t" + strings.TrimSpace(opcode+" "+join(operands)) + ";\n")
}

// results writes an instruction whose results depend on its operands alone.
func (w *writer) results(c class, count int, guard operand, opcode string, operands ...operand) []operand {
	key := string(guard) + " " + opcode + " " + join(operands)
	if known, ok := w.values[key]; ok {
		return known
	}
	registers := make([]operand, count)
	for i := range registers {
		registers[i] = w.register(c)
	}
	w.emit(guard, opcode, append([]operand{vector(registers)}, operands...)...)
	w.values[key] = registers
	return registers
}

// op computes a 32-bit value.
func (w *writer) op(opcode string, operands ...operand) operand {
	return w.results(word, 1, always, opcode, operands...)[0]
}

// op64 computes a 64-bit value.
func (w *writer) op64(opcode string, operands ...operand) operand {
	return w.results(doubleWord, 1, always, opcode, operands...)[0]
}

// test computes a predicate.
func (w *writer) test(opcode string, operands ...operand) operand {
	return w.results(predicate, 1, always, opcode, operands...)[0]
}

// variable is a register that may be assigned again. A value computed from it must
// go out of scope before that happens.
func (w *writer) variable(initial operand) operand {
	r := w.register(word)
	w.emit(always, "mov.b32", r, initial)
	return r
}

// constant is a float in a register.
func (w *writer) constant(v float32) operand { return w.op("mov.f32", float(v)) }

func (w *writer) label() operand {
	w.labels++
	return operand("$G" + strconv.Itoa(w.labels))
}

func (w *writer) place(label operand) { w.text.WriteString(string(label) + ":\n") }

// when writes code that runs only if a predicate holds. Its values are forgotten after it.
func (w *writer) when(condition operand, body func()) {
	end := w.label()
	w.emit("!"+condition, "bra", end)
	outer := maps.Clone(w.values)
	body()
	w.values = outer
	w.place(end)
}

// repeat writes a loop that takes step off count, a multiple of it, until that is zero.
func (w *writer) repeat(count operand, step int, body func()) {
	w.when(w.test("setp.ne.u32", count, "0"), func() {
		left := w.variable(count)
		start := w.label()
		w.place(start)
		// The body is already unrolled as far as is wanted.
		w.emit(always, `.pragma "nounroll"`)
		body()
		w.emit(always, "sub.u32", left, left, integer(step))
		w.emit(w.test("setp.ne.u32", left, "0"), "bra", start)
	})
}

// argument is a value that is given at launch, and so is no part of the text.
func (w *writer) argument(value uint64) operand {
	w.arguments = append(w.arguments, value)
	return w.loadArgument(len(w.arguments) - 1)
}

// unique is an argument that stands for one thing, such as an array's address. All its uses share it.
func (w *writer) unique(value uint64) operand {
	i, known := w.uniques[value]
	if known {
		return w.loadArgument(i)
	}
	w.uniques[value] = len(w.arguments)
	return w.argument(value)
}

func (w *writer) loadArgument(i int) operand {
	if w.table == "" {
		return w.op64("ld.param.u64", memory(parameterName(i), 0))
	}
	return w.op64("ld.global.nc.u64", memory(w.table, 8*i))
}

func parameterName(i int) operand { return operand("argument_" + strconv.Itoa(i)) }

// parameters declares those of a kernel that takes count arguments.
func parameters(count int) []string {
	declarations := make([]string, count)
	for i := range declarations {
		declarations[i] = "\t.param .u64 " + string(parameterName(i))
	}
	return declarations
}
