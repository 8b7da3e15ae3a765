// Package reference is a back end that follows each op's definition in float64,
// as slowly and plainly as it can. The real ones are checked against it.
package reference

import (
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

// New gives a device that runs each op alone, and keeps float64 between steps.
func New() *backend.Handle {
	b := &machine{memory: map[backend.Memory][]float64{}}
	return backend.NewHandle(b, backend.Settings{Unfused: true, Unpooled: true})
}

// machine holds every array, whatever its type, as float64.
type machine struct {
	memory map[backend.Memory][]float64
	lastID backend.Memory
}

func (m *machine) Info() backend.Info {
	return backend.Info{Name: "reference", Description: "float64", Precision: backend.FP32}
}

func (m *machine) Alloc(int) (backend.Memory, error) {
	m.lastID++
	return m.lastID, nil
}

func (m *machine) Free(memory backend.Memory) { delete(m.memory, memory) }

func (m *machine) Write(dst backend.Buffer, src []byte) error {
	switch dst.DType {
	case ir.Float32:
		m.memory[dst.Memory] = toFloat64(backend.Cast[float32](src))
	case ir.Int32:
		m.memory[dst.Memory] = toFloat64(backend.Cast[int32](src))
	case ir.Uint8:
		m.memory[dst.Memory] = toFloat64(src)
	}
	return nil
}

func (m *machine) Read(dst []byte, src backend.Buffer) error {
	values := m.memory[src.Memory]
	switch src.DType {
	case ir.Float32:
		fromFloat64(backend.Cast[float32](dst), values)
	case ir.Int32:
		fromFloat64(backend.Cast[int32](dst), values)
	case ir.Uint8:
		fromFloat64(dst, values)
	}
	return nil
}

func toFloat64[T backend.Element](values []T) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func fromFloat64[T backend.Element](dst []T, values []float64) {
	for i, v := range values {
		dst[i] = T(v)
	}
}

func (m *machine) Wait() error { return nil }

func (m *machine) Close() error { return nil }

func (m *machine) Compile(steps []backend.Step) (backend.Executable, error) {
	return plan{m, steps}, nil
}

type plan struct {
	*machine
	steps []backend.Step
}

// array is an input or a result of a step.
type array struct {
	shape ir.Shape
	data  []float64
}

func (p plan) Launch() error {
	for _, step := range p.steps {
		var in, out []array
		for _, b := range step.In {
			in = append(in, array{b.Shape, p.memory[b.Memory]})
		}
		for _, b := range step.Out {
			out = append(out, array{b.Shape, make([]float64, b.Shape.Len())})
		}
		ops[step.Kind](step.Op, in, out)
		for i, b := range step.Out {
			p.memory[b.Memory] = out[i].data
		}
	}
	return nil
}

func (plan) Close() {}

// ops fill results that start at zero. Without fusion, every epilogue is ir.Passthrough.
// Each file adds its own.
var ops = map[ir.Kind]func(op ir.Op, in, out []array){}
