package lower

import (
	"slices"

	"github.com/origo/origo/device/internal/cuda/codegen"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func init() {
	lowerings[ir.Map] = func(b *builder, s backend.Step) { b.deferLaunch(footprintOf(s), codegen.Map(programOf(s))) }
	lowerings[ir.Sum] = func(b *builder, s backend.Step) { b.deferLaunch(footprintOf(s), summing(s)) }
	lowerings[ir.Copy] = func(b *builder, s backend.Step) { b.deferLaunch(footprintOf(s), copying(s)) }
	lowerings[ir.Concat] = func(b *builder, s backend.Step) { b.deferLaunch(footprintOf(s), concat(s)...) }
}

func arraysOf(buffers ...backend.Buffer) []codegen.Array {
	arrays := make([]codegen.Array, len(buffers))
	for i, b := range buffers {
		arrays[i] = codegen.Array{Address: Address(b), DType: b.DType}
	}
	return arrays
}

// programOf binds a step's Expr to its buffers.
func programOf(s backend.Step) codegen.Program {
	return codegen.Program{Expr: s.Expr, In: arraysOf(s.In...), Out: arraysOf(s.Out...), Elements: s.Shape.Len()}
}

func summing(s backend.Step) *codegen.Sum {
	s = s.JoinedSum()
	shape := s.Terms.Shape
	terms := codegen.Program{Expr: s.Terms.Expr, In: arraysOf(s.In...), Elements: shape.Len()}
	return &codegen.Sum{
		Outer: shape[0], N: shape[1], Inner: shape[2],
		Reductions: []codegen.Reduction{{Terms: terms, Centered: s.Terms.Centered, Epilogue: programOf(s)}},
	}
}

// moving copies elements between two arrays, of which nil axes make either dense.
func moving(from, to backend.Buffer, fromAxes, toAxes []codegen.Axis, elements int) codegen.Map {
	arrays := arraysOf(from, to)
	arrays[0].Axes, arrays[1].Axes = fromAxes, toAxes
	if from.DType == ir.Int32 {
		// As floats they keep their bits.
		arrays[0].DType, arrays[1].DType = ir.Float32, ir.Float32
	}
	return codegen.Map{Expr: ir.Identity(elements), In: arrays[:1], Out: arrays[1:], Elements: elements}
}

// axesOf joins the axes that lie end to end, for longer runs and fewer divisions.
func axesOf(shape ir.Shape, strides []int) []codegen.Axis {
	axes := []codegen.Axis{{Size: 1, Stride: 1}}
	for i, size := range slices.Backward(shape) {
		last := &axes[len(axes)-1]
		switch {
		case size == 1:
		case last.Size == 1:
			*last = codegen.Axis{Size: size, Stride: strides[i]}
		case strides[i] == last.Size*last.Stride:
			last.Size *= size
		default:
			axes = append(axes, codegen.Axis{Size: size, Stride: strides[i]})
		}
	}
	return axes
}

func copying(s backend.Step) codegen.Map {
	x := s.In[0]
	x.Offset += s.View.Offset * x.DType.Size()
	return moving(x, s.Out[0], axesOf(s.Shape, s.View.Strides), nil, s.Shape.Len())
}

func concat(s backend.Step) []codegen.Job {
	var jobs []codegen.Job
	rest := s.Out[0]
	columns := rest.Shape.Len() / s.In[0].Shape[0]
	for _, in := range s.In {
		if elements := in.Shape.Len(); elements > 0 {
			jobs = append(jobs, moving(in, rest, nil, axesOf(in.Shape, []int{columns, 1}), elements))
			rest.Offset += in.Shape[1] * rest.DType.Size()
		}
	}
	return jobs
}
