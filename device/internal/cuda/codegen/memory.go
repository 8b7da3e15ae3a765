package codegen

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// maxDisplacement is the most bytes that a machine instruction adds to an address.
const maxDisplacement = 1<<23 - 1

// address is that of a lane of a place.
func (w *writer) address(a Array, p place, lane int) operand {
	size := a.DType.Size()
	base, offset := p.base, p.offset+lane*p.stride
	if offset*size > maxDisplacement {
		base, offset = w.plus(base, offset), 0
	}
	return memory(w.element(w.unique(a.Address), base, size), offset*size)
}

// element is the address of an element of some size.
func (w *writer) element(array, index operand, size int) operand {
	if index == "0" {
		return array
	}
	return w.op64("mad.wide.s32", index, integer(size), array)
}

// isVector reports whether one instruction can move the elements at a place.
func (a Array) isVector(p place) bool {
	return p.lanes == quad && p.stride == 1 && p.aligned && a.Address%uint64(quad*a.DType.Size()) == 0
}

// load reads floats. Those of a span whose guard is false are undefined.
func (w *writer) load(a Array, s span, access ir.Access, elements int) []operand {
	var places []place
	if a.Axes != nil {
		places = w.locate(s, a.Axes, false)
	} else {
		places = w.accessed(s, access, elements)
	}
	var values []operand
	for _, p := range places {
		if a.isVector(p) {
			values = append(values, w.loadQuad(a.DType, p.guard, w.address(a, p, 0))...)
			continue
		}
		for lane := range p.lanes {
			raw := w.results(word, 1, p.guard, "ld.global"+rawTypes[a.DType], w.address(a, p, lane))
			values = append(values, w.toFloat(a.DType, raw[0]))
		}
	}
	return values
}

var rawTypes = [...]string{ir.Float32: ".b32", ir.Int32: ".b32", ir.Uint8: ".u8", ir.BFloat16: ".u16"}

func (w *writer) loadQuad(dtype ir.DType, guard, address operand) []operand {
	var values []operand
	if dtype == ir.BFloat16 {
		for _, pair := range w.results(word, 2, guard, "ld.global.v2.b32", address) {
			values = append(values, w.toFloat(dtype, pair), w.op("and.b32", pair, "0xFFFF0000"))
		}
		return values
	}
	for _, raw := range w.results(word, quad, guard, "ld.global.v4"+rawTypes[dtype], address) {
		values = append(values, w.toFloat(dtype, raw))
	}
	return values
}

func (w *writer) toFloat(dtype ir.DType, raw operand) operand {
	switch dtype {
	case ir.BFloat16:
		return w.op("shl.b32", raw, "16")
	case ir.Int32, ir.Uint8:
		return w.op("cvt.rn.f32.s32", raw)
	default:
		return raw
	}
}

// store writes floats into an array of fp32 or bf16, or integers into one of int32.
func (w *writer) store(a Array, s span, elements int, values []operand) {
	axes := a.Axes
	if axes == nil {
		axes = axesOf(ir.Whole(elements))
	}
	for _, p := range w.locate(s, axes, false) {
		if a.isVector(p) {
			w.storeQuad(a.DType, p.guard, w.address(a, p, 0), values)
			continue
		}
		for lane, value := range values[:p.lanes] {
			if a.DType == ir.BFloat16 {
				value = w.pack(value, value)
			}
			w.emit(p.guard, "st.global"+rawTypes[a.DType], w.address(a, p, lane), value)
		}
		values = values[p.lanes:]
	}
}

func (w *writer) storeQuad(dtype ir.DType, guard, address operand, values []operand) {
	if dtype != ir.BFloat16 {
		w.emit(guard, "st.global.v4.b32", address, vector(values))
		return
	}
	var pairs []operand
	for pair := range slices.Chunk(values, 2) {
		pairs = append(pairs, w.pack(pair[0], pair[1]))
	}
	w.emit(guard, "st.global.v2.b32", address, vector(pairs))
}

// pack rounds two floats to bf16, with the first in the lower half.
func (w *writer) pack(first, second operand) operand {
	w.needsAmpere = true
	if a, b := w.rectified[first], w.rectified[second]; a != "" && b != "" {
		return w.op("cvt.rn.relu.bf16x2.f32", b, a)
	}
	return w.op("cvt.rn.bf16x2.f32", second, first)
}
