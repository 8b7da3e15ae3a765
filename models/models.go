// Package models is the catalogue: it makes any model from its name and some
// settings in text, as the command does. Each model is also a package of its
// own, with a typed configuration.
package models

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/models/network"
)

var anyNumbers = []data.Kind{data.Images, data.Table, data.Arrays}

var catalogue = slices.Concat(classical, energyBased, generative, convolutional, sequential, attention)

// Description says what a model is and how it can be adjusted.
type Description struct {
	Name    string      `json:"name"`
	Summary string      `json:"summary"`
	Data    []data.Kind `json:"data"`
	// Settings have the defaults for a large set: 60,000 images of 28 by 28,
	// or windows of text.
	Settings []Setting `json:"settings"`
	// ImageSize, if set, is the [data.Options.UsualImageSize] with which to read images for the model.
	ImageSize int `json:"image_size,omitempty"`
}

// Setting is a key that [New] takes.
type Setting struct {
	Key     string `json:"key"`
	Default string `json:"default"`
	Help    string `json:"help"`
}

type entry struct {
	Description
	// configure gives the fields of the default configuration, and a function
	// that makes the model from whatever they hold by then.
	configure func(*data.Set) ([]field, func() engine.Model)
}

func newEntry[Config any](name, summary string, kinds []data.Kind,
	defaults func(*data.Set) Config, build func(*data.Set, Config) engine.Model,
) entry {
	return entry{Description{Name: name, Summary: summary, Data: kinds}, func(set *data.Set) ([]field, func() engine.Model) {
		config := defaults(set)
		return fieldsOf(reflect.ValueOf(&config).Elem()), func() engine.Model { return build(set, config) }
	}}
}

// variantEntry is for one of a family, such as a depth of residual net.
func variantEntry[Variant, Config any](name, summary string, kinds []data.Kind, variant Variant,
	defaults func(*data.Set, Variant) Config, build func(*data.Set, Variant, Config) engine.Model,
) entry {
	return newEntry(name, summary, kinds,
		func(set *data.Set) Config { return defaults(set, variant) },
		func(set *data.Set, c Config) engine.Model { return build(set, variant, c) })
}

// List describes every model.
func List() []Description {
	var list []Description
	for _, e := range catalogue {
		list = append(list, e.describe())
	}
	return list
}

// Find describes one model.
func Find(name string) (Description, error) {
	e, err := find(name)
	if err != nil {
		return Description{}, err
	}
	return e.describe(), nil
}

func find(name string) (entry, error) {
	if strings.EqualFold(filepath.Ext(name), ".toml") {
		return described(name)
	}
	if IsImported(name) {
		return imported(name)
	}
	var names []string
	for _, e := range catalogue {
		if e.Name == name {
			return e, nil
		}
		names = append(names, e.Name)
	}
	unknown := fault.Unknown{Kind: fault.ModelName, Name: name, Known: names}
	return entry{}, fault.Inputf("unknown model %w: use one of %s, or a .toml or .onnx file", unknown, strings.Join(names, ", "))
}

// described is the entry for a network in a TOML file.
func described(path string) (entry, error) {
	text, err := data.ReadText(path, data.Options{})
	if err != nil {
		return entry{}, err
	}
	net, err := network.Parse(path, []byte(text))
	if err != nil {
		return entry{}, err
	}
	return entry{Description{Name: path, Summary: "a network described in TOML", Data: anyNumbers}, func(set *data.Set) ([]field, func() engine.Model) {
		return nil, func() engine.Model { return net.Model(set) }
	}}, nil
}

func (e entry) describe() Description {
	fields, build := e.configure(typicalSet())
	model := build()
	for _, f := range slices.Concat(fields, phaseFields(&model), []field{classWeightsField(&model, nil)}) {
		if f.listed {
			e.Settings = append(e.Settings, Setting{f.key, f.String(), f.help})
		}
	}
	return e.Description
}
