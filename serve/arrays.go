package serve

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// An array is what nested lists of numbers spell. true is 1, and null is NaN.
type array struct {
	shape  []int
	values []float64
}

const (
	maxRank       = 8
	unknownLength = -1
)

// parseArray reads valid JSON. encoding/json would need to know the depth, or else box every number.
func parseArray(text []byte) (array, error) {
	a := array{values: make([]float64, 0, bytes.Count(text, []byte(","))+1)}
	var counts []int // of the elements so far, in each list that is open
	for len(text) > 0 {
		length := 1
		switch text[0] {
		case ',', ' ', '\t', '\r', '\n':
		case '[':
			counts = append(counts, 0)
			if len(counts) > maxRank {
				return a, fault.Inputf("its lists are nested over %d deep", maxRank)
			}
		case ']':
			axis := len(counts) - 1
			if counts[axis] == 0 {
				if err := a.reach(len(counts)); err != nil {
					return a, err
				}
			}
			if a.shape[axis] != unknownLength && a.shape[axis] != counts[axis] {
				return a, fault.Inputf("its lists along axis %d have the lengths %d and %d", axis, a.shape[axis], counts[axis])
			}
			a.shape[axis] = counts[axis]
			counts = counts[:axis]
			countElement(counts)
		default:
			length = bytes.IndexAny(text, ",] \t\r\n")
			if length < 0 {
				length = len(text)
			}
			if err := a.add(text[:length], len(counts)); err != nil {
				return a, err
			}
			countElement(counts)
		}
		text = text[length:]
	}
	return a, nil
}

func countElement(counts []int) {
	if len(counts) > 0 {
		counts[len(counts)-1]++
	}
}

// reach notes the depth of a number or of an empty list. The first gives the array its rank.
func (a *array) reach(depth int) error {
	if a.shape == nil {
		a.shape = slices.Repeat([]int{unknownLength}, depth)
	}
	if depth != len(a.shape) {
		return fault.Inputf("its numbers are not all nested equally deep")
	}
	return nil
}

// add appends a number that lies within so many lists.
func (a *array) add(token []byte, depth int) (err error) {
	if err := a.reach(depth); err != nil {
		return err
	}
	var value float64
	switch string(token) {
	case "null":
		value = math.NaN()
	case "true":
		value = 1
	case "false":
	default:
		value, err = strconv.ParseFloat(string(token), 64)
	}
	if err != nil {
		return fault.Inputf("it holds %.20s, which is not a number that a model can take", token)
	}
	a.values = append(a.values, value)
	return nil
}

// parseInputs reads an array for each of the model's inputs. A lone one needs no name.
func (m *Model) parseInputs(inputs json.RawMessage) (map[string]array, error) {
	names := m.inputNames()
	texts := map[string]json.RawMessage{}
	if isObject(inputs) {
		for name, text := range members(inputs) {
			if !slices.Contains(names, name) || texts[name] != nil {
				return nil, fault.Inputf("the model takes the inputs %q, once each, and not %q here", names, name)
			}
			texts[name] = text
		}
	} else if len(names) == 1 {
		texts[names[0]] = inputs
	}
	if len(texts) < len(names) {
		return nil, fault.Inputf("the model takes the inputs %q by name, and got %q", names, slices.Sorted(maps.Keys(texts)))
	}
	arrays := map[string]array{}
	for _, name := range names {
		a, err := parseArray(texts[name])
		if err != nil {
			return nil, fmt.Errorf("the input %q: %w", name, err)
		}
		arrays[name] = a
	}
	return arrays, nil
}

// requestShape is the shape of an input as a request gives it, before it is encoded for the net.
func (m *Model) requestShape(name string) []int {
	schema := m.info.Schema
	shape := m.signature.Inputs[name].Shape
	switch {
	case len(schema.Named) > 0:
	case schema.Kind == data.Table:
		used := slices.DeleteFunc(slices.Clone(schema.Columns), func(c data.Column) bool { return c.As == "ignore" })
		return []int{shape[0], len(used)}
	case schema.Kind == data.Ratings:
		return []int{shape[0], len(schema.Symbols)}
	}
	return shape
}

// countItems checks that each array has the same number of items, of the shape that its input takes or flat.
func (m *Model) countItems(arrays map[string]array) (count int, err error) {
	for _, name := range m.inputNames() {
		shape := arrays[name].shape
		if len(arrays[name].values) == 0 {
			return 0, fault.Inputf("the input %q has an empty list", name)
		}
		if len(shape) == 0 || count > 0 && shape[0] != count {
			return 0, fault.Inputf("the input %q has the shape %v, and each must be a list of the same number of items", name, shape)
		}
		item := m.requestShape(name)[1:]
		if given := withoutOnes(shape[1:]); len(given) > 1 && !slices.Equal(given, withoutOnes(item)) {
			return 0, fault.Inputf("the input %q has the shape %v, and must be a list of items of the shape %v", name, shape, item)
		}
		count = shape[0]
	}
	if count > maxItems {
		return 0, overLimit("there are over %d items: send them in several requests", maxItems)
	}
	return count, nil
}

// encodeItem preprocesses item i of some arrays, as [Model.Predict] does.
func (m *Model) encodeItem(arrays map[string]array, i int) (item data.Fields, err error) {
	schema := m.info.Schema
	item = data.Fields{}
	for name, a := range arrays {
		size := len(a.values) / a.shape[0]
		values := a.values[i*size:][:size]
		port := m.signature.Inputs[name]
		named := slices.IndexFunc(schema.Named, func(f data.Field) bool { return f.Name == name })
		switch {
		case named >= 0:
			item[name], err = schema.Named[named].Encode(values, 1)
		case schema.Kind == data.Arrays && schema.Scales == nil:
			item[name], err = data.Field{Name: name, DType: port.DType.String(), Shape: port.Shape[1:]}.Encode(values, 1)
		default:
			item[name], err = schema.EncodeNumbers(values, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	return item, nil
}

// tensorFor gives an array as it is to an input of an imported model, which checks its shape and range.
func (a array) tensorFor(port engine.Port) (*tensor.Dense, error) {
	const largestExact = 1<<53 - 1
	if len(a.values) == 0 {
		return a.emptyTensorFor(port)
	}
	if port.DType == engine.Float32 {
		t := tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(a.shape...))
		floats := t.Float32s()
		for i, v := range a.values {
			if !(math.Abs(v) <= math.MaxFloat32) {
				return nil, fault.Inputf("number %d is %v, which is no finite float32", i, v)
			}
			floats[i] = float32(v)
		}
		return t, nil
	}
	t := tensor.New(tensor.Of(tensor.Int64), tensor.WithShape(a.shape...))
	integers := t.Int64s()
	for i, v := range a.values {
		if v != math.Trunc(v) || math.Abs(v) > largestExact {
			return nil, fault.Inputf("number %d is %v, and must be a whole number under 2^53", i, v)
		}
		integers[i] = int64(v)
	}
	return t, nil
}

// emptyTensorFor takes the axes after an empty one from the input, since nested lists cannot spell them.
func (a array) emptyTensorFor(port engine.Port) (*tensor.Dense, error) {
	rest := port.Shape[min(len(a.shape), len(port.Shape)):]
	if slices.ContainsFunc(rest, func(size int) bool { return size < 0 }) {
		return nil, fault.Inputf("axis %d is empty, and the model does not fix the lengths of those after it", len(a.shape)-1)
	}
	dtype := tensor.Int64
	if port.DType == engine.Float32 {
		dtype = tensor.Float32
	}
	return tensor.New(tensor.Of(dtype), tensor.WithShape(slices.Concat(a.shape, rest)...)), nil
}
