package main

import (
	"fmt"
	"math"
)

// instruction is an encoding with its registers left zero, and how Arm writes it.
// Operands are in Arm's order: apply(fsub, a, b) is a - b.
type instruction struct {
	word   uint32
	syntax string
}

const (
	twoWords   = " v%d.4s, v%d.4s"
	threeWords = " v%d.4s, v%d.4s, v%d.4s"
	threeLongs = " v%d.2d, v%d.2d, v%d.2d"
	threeBytes = " v%d.16b, v%d.16b, v%d.16b"
)

var (
	fadd   = instruction{0x4E20D400, "fadd" + threeWords}
	faddp  = instruction{0x6E20D400, "faddp" + threeWords} // adds neighbouring lanes
	fsub   = instruction{0x4EA0D400, "fsub" + threeWords}
	fmul   = instruction{0x6E20DC00, "fmul" + threeWords}
	fdiv   = instruction{0x6E20FC00, "fdiv" + threeWords}
	fmax   = instruction{0x4E20F400, "fmax" + threeWords}
	fmin   = instruction{0x4EA0F400, "fmin" + threeWords}
	fcmeq  = instruction{0x4E20E400, "fcmeq" + threeWords}
	fcmgt  = instruction{0x6EA0E400, "fcmgt" + threeWords}
	fneg   = instruction{0x6EA0F800, "fneg" + twoWords}
	fabs   = instruction{0x4EA0F800, "fabs" + twoWords}
	fsqrt  = instruction{0x6EA1F800, "fsqrt" + twoWords}
	frintn = instruction{0x4E218800, "frintn" + twoWords} // rounds to nearest
	frintm = instruction{0x4E219800, "frintm" + twoWords} // rounds down
	fcvtzs = instruction{0x4EA1B800, "fcvtzs" + twoWords} // float to integer
	scvtf  = instruction{0x4E21D800, "scvtf" + twoWords}  // integer to float

	add    = instruction{0x4EA08400, "add" + threeWords}
	sub    = instruction{0x6EA08400, "sub" + threeWords}
	and    = instruction{0x4E201C00, "and" + threeBytes}
	orr    = instruction{0x4EA01C00, "orr" + threeBytes}
	orn    = instruction{0x4EE01C00, "orn" + threeBytes}
	eor    = instruction{0x6E201C00, "eor" + threeBytes}
	umull  = instruction{0x2EA0C000, "umull v%d.2d, v%d.2s, v%d.2s"}
	umull2 = instruction{0x6EA0C000, "umull2 v%d.2d, v%d.4s, v%d.4s"}

	bytesToHalves = instruction{0x2F08A400, "uxtl v%d.8h, v%d.8b"}
	halvesToWords = instruction{0x2F10A400, "uxtl v%d.4s, v%d.4h"}
	spread        = instruction{0x4E040400, "dup v%d.4s, v%d.s[0]"}
	evenWords     = instruction{0x4E801800, "uzp1" + threeWords}
	oddWords      = instruction{0x4E805800, "uzp2" + threeWords}
	zipLowWords   = instruction{0x4E803800, "zip1" + threeWords}
	zipHighWords  = instruction{0x4E807800, "zip2" + threeWords}
	zipLowLongs   = instruction{0x4EC03800, "zip1" + threeLongs}
	zipHighLongs  = instruction{0x4EC07800, "zip2" + threeLongs}

	// These also read their destination.
	fmla          = instruction{0x4E20CC00, "fmla" + threeWords}
	fmls          = instruction{0x4EA0CC00, "fmls" + threeWords}
	fmlaByElement = instruction{0x4F801000, "fmla v%d.4s, v%d.4s, v%d.s[0]"}
	bsl           = instruction{0x6E601C00, "bsl" + threeBytes} // the destination selects
	bit           = instruction{0x6EA01C00, "bit" + threeBytes} // inserts where the last is set
)

func shl(n uint32) instruction  { return shift(0x4F005400, 32+n, "shl", n) }
func sshr(n uint32) instruction { return shift(0x4F000400, 64-n, "sshr", n) }
func ushr(n uint32) instruction { return shift(0x6F000400, 64-n, "ushr", n) }

func shift(word, field uint32, name string, n uint32) instruction {
	return instruction{word | field<<16, fmt.Sprintf("%s%s, #%d", name, twoWords, n)}
}

// into emits an instruction, and returns its destination.
func (r *routine) into(in instruction, destination *vector, operands ...*vector) *vector {
	vectors := append([]*vector{destination}, operands...)
	r.lines = append(r.lines, line{vectors, func() string {
		word := in.word
		numbers := []any{}
		for i, v := range vectors {
			word |= uint32(v.number) << []int{0, 5, 16}[i]
			numbers = append(numbers, v.number)
		}
		return fmt.Sprintf("WORD $0x%08x // %s", word, fmt.Sprintf(in.syntax, numbers...))
	}})
	return destination
}

// apply emits an instruction into a new register.
func (r *routine) apply(in instruction, operands ...*vector) *vector {
	return r.into(in, new(vector), operands...)
}

func (r *routine) move(to, from *vector) *vector { return r.into(orr, to, from, from) }

// multiplyAdd gives a*b + c.
func (r *routine) multiplyAdd(a, b, c *vector) *vector {
	return r.into(fmla, r.move(new(vector), c), a, b)
}

// choose takes yes in the lanes where a comparison held, and no elsewhere. It consumes the comparison.
func (r *routine) choose(comparison, yes, no *vector) *vector {
	return r.into(bsl, comparison, yes, no)
}

// known is a line that Go's assembler knows, whose format takes the number of one vector.
func known(format string, v *vector) line {
	return line{[]*vector{v}, func() string { return fmt.Sprintf(format, v.number) }}
}

// literal is a register that holds four words for the whole routine.
func (r *routine) literal(words [lanes]uint32) *vector {
	v := r.keep()
	r.prologue = append(r.prologue, known(fmt.Sprintf("VMOVQ $0x%08x%08x, $0x%08x%08x, V%%d", words[1], words[0], words[3], words[2]), v))
	return v
}

// bits is a register with w in every lane.
func (r *routine) bits(w uint32) *vector {
	if r.constants[w] == nil {
		r.constants[w] = r.literal([lanes]uint32{w, w, w, w})
	}
	return r.constants[w]
}

func (r *routine) constant(f float32) *vector { return r.bits(math.Float32bits(f)) }

// address is that of a vector, or of a single float, which goes in the first lane.
type address struct {
	base   integer
	offset int
	single bool
}

// on is the same offset in another row.
func (a address) on(base integer) address {
	a.base = base
	return a
}

func (a address) mnemonic() string {
	if a.single {
		return "FMOVS"
	}
	return "FMOVQ"
}

func (r *routine) loadInto(v *vector, from address) *vector {
	r.lines = append(r.lines, known(fmt.Sprintf("%s %d(%s), F%%d", from.mnemonic(), from.offset, from.base), v))
	return v
}

func (r *routine) load(from address) *vector { return r.loadInto(new(vector), from) }

// loadElement puts float number index of an array in the first lane.
func (r *routine) loadElement(array, index integer) *vector {
	v := new(vector)
	r.lines = append(r.lines, known(fmt.Sprintf("FMOVS (%s)(%s<<2), F%%d", array, index), v))
	return v
}

// broadcast puts the word at an offset in every lane.
func (r *routine) broadcast(base integer, offset int) *vector {
	return r.apply(spread, r.load(address{base, offset, true}))
}

// broadcastArgument keeps an integer's low word in every lane.
func (r *routine) broadcastArgument(name string) *vector {
	v := r.keep()
	n := r.argument(name)
	r.lines = append(r.lines, known(fmt.Sprintf("VDUP %s, V%%d.S4", n), v))
	return v
}

func (r *routine) store(v *vector, to address) {
	r.lines = append(r.lines, known(fmt.Sprintf("%s F%%d, %d(%s)", to.mnemonic(), to.offset, to.base), v))
}
