package reference

import (
	"math"

	"github.com/origo/origo/internal/ir"
)

func init() {
	ops[ir.Map] = pointwise
}

func pointwise(op ir.Op, in, out []array) {
	values := make([]float64, len(op.Expr.Instrs))
	for i := range op.Shape.Len() {
		for j, instr := range op.Expr.Instrs {
			switch instr.Opcode {
			case ir.Load:
				values[j] = in[instr.Input].data[instr.Access.At(i)]
			case ir.Const:
				values[j] = float64(instr.Const)
				if instr.IsInt {
					values[j] = float64(instr.ConstInt)
				}
			case ir.Index:
				values[j] = float64(instr.Access.At(i))
			case ir.Uniform:
				draw := instr.First + i
				counter := [4]uint32{uint32(draw / 4), 0, uint32(in[instr.Input].data[0]), 0}
				values[j] = float64(Philox(counter, instr.Key)[draw%4]>>8) / (1 << 24)
			default:
				values[j] = instr.Opcode.Evaluate(values[instr.A], values[instr.B], values[instr.C])
			}
		}
		for j, result := range op.Expr.Results {
			out[j].data[i] = values[result]
		}
	}
}

func sigmoid(a float64) float64 { return 1 / (1 + math.Exp(-a)) }

// Philox is Philox4x32-10, with the key's low word first.
func Philox(c [4]uint32, key uint64) [4]uint32 {
	k0, k1 := uint32(key), uint32(key>>32)
	for range 10 {
		p, q := 0xD2511F53*uint64(c[0]), 0xCD9E8D57*uint64(c[2])
		c = [4]uint32{uint32(q>>32) ^ c[1] ^ k0, uint32(q), uint32(p>>32) ^ c[3] ^ k1, uint32(p)}
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
	return c
}
