package readout

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

// An Entry is a prediction in JSON, for the server and for "origo predict". Its keys follow the columns of the CSV.
type Entry struct {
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

// Marshal is for text and finite numbers, on which it cannot fail.
func Marshal[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// ForecastEntries has one for each step ahead.
func ForecastEntries(input string, f engine.Forecast) (entries []Entry) {
	for ahead, value := range f.Values {
		e := Entry{Input: input, Prediction: Marshal(value), Step: ahead + 1, Series: f.Series}
		if f.Times != nil {
			e.Time = f.Times[ahead]
		}
		if f.Lower != nil {
			e.Lower = &f.Lower[ahead]
			e.Upper = &f.Upper[ahead]
		}
		entries = append(entries, e)
	}
	return entries
}

// RatingEntry recommends an item to a user.
func RatingEntry(user, item string, expected float32) Entry {
	return Entry{Input: user, Prediction: Marshal(item), Rating: appendFloat(nil, float64(expected), 32)}
}

// A Speller writes arrays as JSON. It stops with the error TooLarge once a text is over Limit bytes.
type Speller struct {
	Limit    int
	TooLarge error
}

// Entry decodes item i of a model's outputs, of which main is the one that its task is about, if any, in float32.
func (s Speller) Entry(info engine.Info, outputs data.Fields, main *tensor.Dense, i int) (e Entry, err error) {
	if main == nil {
		e.Prediction, err = s.ByName(outputs, 1, i)
		return e, err
	}
	if len(outputs) > 1 {
		e.Outputs, err = s.ByName(outputs, 1, i)
		if err != nil {
			return e, err
		}
	}
	r, err := Item(info, main, i)
	switch {
	case err != nil:
	case info.Task == engine.Transduce:
		e.Prediction = Marshal(r.Text)
	case len(r.Classes) == 1:
		e.Prediction = Marshal(r.Classes[0])
		e.Probabilities = map[string]float32{}
		for class, probability := range r.Values {
			e.Probabilities[info.Schema.Classes[class]] = probability
		}
	case r.Classes != nil:
		e.Prediction = Marshal(r.Classes)
	case len(r.Numbers) == 1:
		e.Prediction = Marshal(r.Numbers[0])
	case r.Numbers != nil:
		e.Prediction = Marshal(r.Numbers)
	default:
		e.Prediction, err = s.Nested(outputs[info.Output], 1, i)
	}
	return e, err
}

// ByName is an object with [Speller.Nested] of each array.
func (s Speller) ByName(arrays data.Fields, axes, i int) (json.RawMessage, error) {
	all := map[string]json.RawMessage{}
	size := 0
	for name, t := range arrays {
		text, err := s.Nested(t, axes, i)
		if err != nil {
			return nil, err
		}
		all[name] = text
		size += len(text)
		if size > s.Limit {
			return nil, s.TooLarge
		}
	}
	return Marshal(all), nil
}

// Nested spells as lists the part i of an array, which is counted along so many of its first axes.
func (s Speller) Nested(t *tensor.Dense, axes, i int) (json.RawMessage, error) {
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
		for j := 0; j < shape[0] && len(text) <= s.Limit; j++ {
			if j > 0 {
				text = append(text, ',')
			}
			spell(shape[1:])
		}
		text = append(text, ']')
	}
	spell(shape)
	if len(text) > s.Limit {
		return nil, s.TooLarge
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
