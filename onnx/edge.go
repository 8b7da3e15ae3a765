package onnx

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/engine"
)

// This file converts between the caller's tensors and what a device holds.

// An argument is a caller's tensor that has the shape and the kind of elements that an input takes.
type argument struct {
	dtype  *dtype
	shape  []int
	tensor *tensor.Dense
}

func newArgument(p Port, t *dtype, given *tensor.Dense) argument {
	if given == nil || given.DataOrder().IsColMajor() {
		refuse("the input %q is nil or column-major", p.Name)
	}
	shape := slices.Clone([]int(given.Shape()))
	zero := reflect.Zero(given.Dtype().Type)
	isWhole := zero.CanInt() || zero.CanUint() || zero.Kind() == reflect.Bool
	if !p.admits(shape) || t.isFloat && !zero.CanFloat() || !t.isFloat && !isWhole {
		refuse("the input %q is %v%v, and must be %v", p.Name, given.Dtype(), shape, p)
	}
	p.checkSize(shape)
	return argument{t, shape, given}
}

func (a argument) rowMajor() *tensor.Dense {
	if a.tensor.IsMaterializable() {
		return a.tensor.Materialize().(*tensor.Dense)
	}
	return a.tensor
}

// words refuses an integer that the input's type does not hold.
func (a argument) words() []word {
	words := make([]word, sizeOf(a.shape))
	elements := a.rowMajor()
	for i := range words {
		x := reflect.ValueOf(elements.Get(i))
		switch {
		case x.CanFloat():
			words[i] = word(math.Float64bits(x.Float()))
			continue
		case x.CanInt():
			words[i] = word(x.Int())
		case x.CanUint():
			words[i] = word(x.Uint())
		default:
			words[i] = truth(x.Bool())
		}
		if int64(words[i]) < a.dtype.low || int64(words[i]) > a.dtype.high || x.CanUint() && words[i] < 0 {
			refuse("element %d is %v, which is out of range for %v", i, x, a.dtype)
		}
	}
	return words
}

func setInput(program *engine.Program, port string, p Port, t *dtype, given *tensor.Dense) error {
	var floats []float32
	var ints []int32
	err := attempt(func() {
		a := newArgument(p, t, given)
		switch {
		case given.Dtype() == tensor.Float32:
			floats = a.rowMajor().Float32s()
		case given.Dtype() == tensor.Int32 && (t == int32Type || t == int64Type):
			ints = a.rowMajor().Int32s()
		case t.isInteger():
			ints = mapSlice(a.words(), int32Of)
		default:
			floats = mapSlice(a.words(), t.float32Of)
		}
	})
	switch {
	case err != nil:
		return fmt.Errorf("the input %q: %w", p.Name, err)
	case t.isInteger():
		return program.SetInt(port, ints)
	}
	return program.Set(port, floats)
}

func getTensor(program *engine.Program, port string, r result) (*tensor.Dense, error) {
	if r.dtype.isFloat && r.dtype != float64Type {
		floats, err := program.Get(port)
		if err != nil {
			return nil, err
		}
		return dense(r.shape, floats), nil
	}
	words, err := getWords(program, port, r)
	if err != nil {
		return nil, err
	}
	return tensorOfWords(r.dtype, r.shape, words), nil
}

func getWords(program *engine.Program, port string, r result) ([]word, error) {
	switch {
	case r.words != nil:
		return r.words, nil
	case r.dtype.isInteger():
		ints, err := program.GetInt(port)
		return mapSlice(ints, func(x int32) word { return word(x) }), err
	}
	floats, err := program.Get(port)
	return mapSlice(floats, func(x float32) word { return r.dtype.fromFloat(float64(x)) }), err
}

func getValue(b *builder, program *engine.Program, port string, r result) (*value, error) {
	words, err := getWords(program, port, r)
	return b.known(r.dtype, r.shape, words), err
}

func dense[T any](shape []int, elements []T) *tensor.Dense {
	t := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(elements))
	// The tensor package holds the elements by a bare address for a moment.
	runtime.KeepAlive(elements)
	return t
}

func denseOfInts[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](shape []int, words []word) *tensor.Dense {
	return dense(shape, mapSlice(words, func(w word) T { return T(w) }))
}

var integerTensors = map[*dtype]func(shape []int, words []word) *tensor.Dense{
	int8Type: denseOfInts[int8], int16Type: denseOfInts[int16], int32Type: denseOfInts[int32], int64Type: denseOfInts[int64],
	uint8Type: denseOfInts[uint8], uint16Type: denseOfInts[uint16], uint32Type: denseOfInts[uint32], uint64Type: denseOfInts[uint64],
}

func tensorOfWords(t *dtype, shape []int, words []word) *tensor.Dense {
	switch {
	case t == boolType:
		return dense(shape, mapSlice(words, func(w word) bool { return w != 0 }))
	case t == float64Type:
		return dense(shape, mapSlice(words, word.float))
	case t.isFloat:
		return dense(shape, mapSlice(words, func(w word) float32 { return float32(w.float()) }))
	}
	return integerTensors[t](shape, words)
}
