package serve

import (
	"encoding/json"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/readout"
)

// An entry is one of an answer's "predictions". Its keys follow the columns of "origo predict".
type entry struct {
	Input         string             `json:"input,omitempty"`
	Prediction    json.RawMessage    `json:"prediction"`
	Probabilities map[string]float32 `json:"probabilities,omitempty"`
	// Outputs are all of a model's, as they are, if it has several.
	Outputs json.RawMessage `json:"outputs,omitempty"`

	Rating json.RawMessage `json:"rating,omitempty"`

	Step   int      `json:"step,omitempty"`
	Time   string   `json:"time,omitempty"`
	Lower  *float64 `json:"lower,omitempty"`
	Upper  *float64 `json:"upper,omitempty"`
	Series string   `json:"series,omitempty"`
}

// marshal is for text and finite numbers, on which it cannot fail.
func marshal[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// An answer is built whole, so that a failure still has its status, and a slow reader holds no net.
type answer struct {
	entries net.Buffers
	notices []string
	size    int
	limit   int
	buffer  lease
}

func (a *answer) add(e entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	a.size += len(text) + 1
	if a.size > a.limit {
		return tooLarge("the answer", a.limit)
	}
	if len(a.entries) > 0 {
		a.entries = append(a.entries, []byte(","))
	}
	a.entries = append(a.entries, text)
	return a.buffer.resize(a.size)
}

func (a *answer) send(c *client) error {
	end := []byte("]}\n")
	if a.notices != nil {
		end = slices.Concat([]byte(`],"notices":`), marshal(a.notices), []byte("}\n"))
	}
	c.w.Header().Set("Content-Type", "application/json")
	parts := slices.Concat(net.Buffers{[]byte(`{"predictions":[`)}, a.entries, net.Buffers{end})
	_, err := parts.WriteTo(c)
	return err
}

// addItem decodes item i of a model's outputs, of which main is the one that its task is about, if any.
func (a *answer) addItem(info engine.Info, outputs data.Fields, main *tensor.Dense, i int) error {
	var e entry
	if len(outputs) > 1 {
		all, err := a.byName(outputs, 1, i)
		if err != nil {
			return err
		}
		if main == nil {
			return a.add(entry{Prediction: all})
		}
		e.Outputs = all
	}
	r, err := readout.Item(info, main, i)
	switch {
	case err != nil:
		return err
	case info.Task == engine.Transduce:
		e.Prediction = marshal(r.Text)
	case len(r.Classes) == 1:
		e.Prediction = marshal(r.Classes[0])
		e.Probabilities = map[string]float32{}
		for class, probability := range r.Values {
			e.Probabilities[info.Schema.Classes[class]] = probability
		}
	case r.Classes != nil:
		e.Prediction = marshal(r.Classes)
	case len(r.Numbers) == 1:
		e.Prediction = marshal(r.Numbers[0])
	case r.Numbers != nil:
		e.Prediction = marshal(r.Numbers)
	default:
		e.Prediction, err = a.nested(outputs[info.Output], 1, i)
		if err != nil {
			return err
		}
	}
	return a.add(e)
}

// byName is an object with [answer.nested] of each array.
func (a *answer) byName(arrays data.Fields, axes, i int) (json.RawMessage, error) {
	all := map[string]json.RawMessage{}
	size := 0
	for name, t := range arrays {
		text, err := a.nested(t, axes, i)
		if err != nil {
			return nil, err
		}
		all[name] = text
		size += len(text)
		if size > a.limit {
			return nil, tooLarge("the answer", a.limit)
		}
	}
	return marshal(all), nil
}

// nested spells as lists the part i of an array, which is counted along so many of its first axes.
func (a *answer) nested(t *tensor.Dense, axes, i int) (json.RawMessage, error) {
	shape := t.Shape()[axes:]
	next := i * ir.Shape(shape).Len()
	var text []byte
	var spell func(shape []int)
	spell = func(shape []int) {
		if len(shape) == 0 {
			text = appendElement(text, t, next)
			next++
			return
		}
		text = append(text, '[')
		for j := 0; j < shape[0] && len(text) <= a.limit; j++ {
			if j > 0 {
				text = append(text, ',')
			}
			spell(shape[1:])
		}
		text = append(text, ']')
	}
	spell(shape)
	if len(text) > a.limit {
		return nil, tooLarge("the answer", a.limit)
	}
	return text, nil
}

func appendElement(text []byte, t *tensor.Dense, i int) []byte {
	switch t.Dtype() {
	case tensor.Float32:
		return appendFloat(text, float64(t.GetF32(i)), 32)
	case tensor.Float64:
		return appendFloat(text, t.GetF64(i), 64)
	}
	return fmt.Append(text, t.Get(i))
}

// appendFloat writes null for what JSON cannot spell.
func appendFloat(text []byte, v float64, bits int) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, v, 'g', -1, bits)
}
