package testdevice

import (
	"slices"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// Tamper returns a view of d that lets change alter each step before d compiles it.
func Tamper(d *device.Device, change func(*backend.Step)) *device.Device {
	handle := (*backend.Handle)(d)
	return (*device.Device)(backend.NewHandle(tampered{handle.Backend(), change}, handle.Settings()))
}

type tampered struct {
	backend.Backend
	change func(*backend.Step)
}

func (b tampered) Compile(steps []backend.Step) (backend.Executable, error) {
	for i := range steps {
		b.change(&steps[i])
	}
	return b.Backend.Compile(steps)
}

// An emitter appends an instruction to an expression, and returns its index.
type emitter func(ir.Instr) int

// replace returns a change for Tamper that puts other instructions in place of each
// one with the opcode. expand emits them, and returns the one that holds the result.
func replace(opcode ir.Opcode, expand func(in ir.Instr, emit emitter) int) func(*backend.Step) {
	rewrite := func(old ir.Expr) ir.Expr {
		var e ir.Expr
		emit := func(in ir.Instr) int {
			e.Instrs = append(e.Instrs, in)
			return len(e.Instrs) - 1
		}
		moved := make([]int, len(old.Instrs))
		for i, in := range old.Instrs {
			in = in.Renumbered(moved)
			if in.Opcode == opcode {
				moved[i] = expand(in, emit)
			} else {
				moved[i] = emit(in)
			}
		}
		e.Results = slices.Clone(old.Results)
		for i, result := range e.Results {
			e.Results[i] = moved[result]
		}
		return e
	}
	return func(s *backend.Step) {
		s.Expr = rewrite(s.Expr)
		s.Terms.Expr = rewrite(s.Terms.Expr)
	}
}

// SoftenReLUs returns a view of d on which a ReLU's derivative is the tanh of its result,
// which rises from zero with no step. An input that rounding carries across zero then
// changes a gradient no more than any other does. Forward passes are as they were.
func SoftenReLUs(d *device.Device) *device.Device {
	return Tamper(d, replace(ir.Gate, func(gate ir.Instr, emit emitter) int {
		slope := emit(ir.Instr{Opcode: ir.Tanh, A: gate.B})
		gate.A = emit(ir.Instr{Opcode: ir.Mul, A: gate.A, B: slope})
		return emit(gate)
	}))
}

// ScaleProducts returns a view of d that multiplies the result of each product or
// convolution that matches. That plants a wrong sign with -1, and a missing term with 0.
func ScaleProducts(d *device.Device, factor float32, matches func(ir.Op) bool) *device.Device {
	scale := replace(ir.Head, func(head ir.Instr, emit emitter) int {
		return emit(ir.Instr{Opcode: ir.Mul, A: emit(head), B: emit(ir.Instr{Opcode: ir.Const, Const: factor})})
	})
	return Tamper(d, func(s *backend.Step) {
		if matches(s.Op) {
			scale(s)
		}
	})
}

// IsShortcutGradient reports whether op takes a gradient back through the strided
// 1x1 convolution that is the shortcut of a residual block.
func IsShortcutGradient(op ir.Op) bool {
	return op.Kind == ir.ConvInputGrad && op.Window.Height == 1 && op.Window.Stride.Y == 2
}
