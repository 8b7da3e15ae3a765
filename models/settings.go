package models

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
)

// field is a setting, with the variables that it changes.
type field struct {
	key, help string
	listed    bool
	targets   []reflect.Value
	// positive refuses 0, which to the engine would mean its default.
	positive bool
	// isAuto says that 0 stands for a value that the engine chooses.
	isAuto bool
	// own marks an option that a plain network of this name, such as PyTorch's, does not have.
	own bool
	// before, if set, runs ahead of a change.
	before func(text string)
	// after, if set, acts on a change, or refuses it.
	after func() error
}

// fieldsOf reads a configuration's struct tags.
func fieldsOf(config reflect.Value) []field {
	var fields []field
	for description, value := range config.Fields() {
		if description.Anonymous {
			fields = append(fields, fieldsOf(value)...)
			continue
		}
		fields = append(fields, field{
			key: description.Tag.Get("set"), help: description.Tag.Get("help"), listed: true, targets: []reflect.Value{value},
			own: description.Tag.Get("own") == "true",
		}.bounded())
	}
	return fields
}

// maxSize bounds every whole number of a configuration. Each is a width, a depth or a count
// of repeats, which a model loops over or multiplies before the engine can weigh the result.
const maxSize = 1 << 20

// The keys that count layers, or steps that are unrolled, are held lower: each one more
// adds to the graph, and a layer takes its memory before the graph proves too large.
const maxDepth, maxUnrolled = 1 << 10, 1 << 14

var lowerMaxima = map[string]int64{
	"layers": maxDepth, "deep-input": maxDepth, "deep-transition": maxDepth, "deep-output": maxDepth,
	"k": maxUnrolled, "sweeps": maxUnrolled, "mean-field": maxUnrolled, "unrolled": maxUnrolled, "up-down": maxUnrolled, "recall": maxUnrolled,
}

// bounded makes a field of a configuration refuse a size that is too large, and a number that is not finite.
func (f field) bounded() field {
	f.after = func() error {
		most := cmp.Or(lowerMaxima[f.key], maxSize)
		isOver := false
		value := f.targets[0]
		switch value.Kind() {
		case reflect.Float64:
			if !(value.Float() <= math.MaxFloat32) {
				return fault.Inputf("%s is %s, and must be a finite float32", f.key, f)
			}
		case reflect.Int:
			isOver = value.Int() > most
		case reflect.Slice:
			for _, element := range value.Seq2() {
				isOver = isOver || element.CanInt() && element.Int() > most
			}
		}
		if isOver {
			return fault.Inputf("%s is %s, which is too large: the most is %d", f.key, f, most)
		}
		return nil
	}
	return f
}

// String is the present value, as a user would type it.
func (f field) String() string {
	value := f.targets[0]
	switch {
	case f.isAuto && value.IsZero():
		return "auto"
	case value.CanFloat() && value.Float() == engine.ZeroBeta:
		return "0"
	case value.Kind() == reflect.String:
		return value.String()
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(value), "[]"), " ", ",")
}

var wanted = map[reflect.Kind]string{
	reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Bool: "true or false",
	reflect.Slice: "whole numbers with commas between them",
}

func wantedFor(t reflect.Type) string {
	if t == reflect.TypeFor[[]float64]() {
		return "numbers with commas between them"
	}
	return wanted[t.Kind()]
}

func (f field) set(text string) error {
	if f.before != nil {
		f.before(text)
	}
	for _, target := range f.targets {
		var err error
		switch target.Kind() {
		case reflect.String:
			target.SetString(text)
		case reflect.Float64:
			var v float64
			v, err = strconv.ParseFloat(text, 64)
			target.SetFloat(v)
		case reflect.Slice:
			err = json.Unmarshal([]byte("["+text+"]"), target.Addr().Interface())
		default:
			err = json.Unmarshal([]byte(text), target.Addr().Interface())
		}
		if err != nil {
			return fault.Inputf("%s is %q, and must be %s", f.key, text, wantedFor(target.Type()))
		}
		isNegative := strings.Contains(","+f.String(), ",-")
		if isNegative || f.positive && target.IsZero() {
			return fault.Inputf("%s is %s, which is too small", f.key, text)
		}
	}
	if f.after != nil {
		return f.after()
	}
	return nil
}

// apply sets each field that settings mention, in order, and removes its key.
func apply(fields []field, settings map[string]string) error {
	for _, f := range fields {
		if text, ok := settings[f.key]; ok {
			if err := f.set(text); err != nil {
				return err
			}
			delete(settings, f.key)
		}
	}
	return nil
}

// typicalSet stands in for data when the defaults are listed.
func typicalSet() *data.Set {
	return &data.Set{
		Schema: data.Schema{Kind: data.Images, Shape: []int{28, 28, 1}},
		Inputs: tensor.New(tensor.Of(tensor.Uint8), tensor.WithShape(60_000, 1)),
	}
}
