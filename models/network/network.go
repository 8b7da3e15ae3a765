// Package network reads a feed-forward network, and the way to train it, from TOML:
//
//	[[layer]]
//	type = "dense"
//	units = 64
//	activation = "relu"
//
//	[train]
//	epochs = 20
//
// The output layer is added to fit the data. docs/networks.md lists every key.
package network

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
)

// Network is a parsed file.
type Network struct {
	file     string
	layers   []layer
	output   string // the name of the output layer
	training training
}

type layer struct {
	position
	title, settings string
	apply           transform
}

// Parse reads a network from UTF-8 text. Each error starts with name, which is
// the file's, and a line number.
func Parse(name string, text []byte) (*Network, error) {
	root, err := parseDocument(name, text)
	if err != nil {
		return nil, err
	}
	file := newTable(root, "the file")
	list := file.entry("layer")
	output := newTable(file.entry("output"), "the output layer")
	train := newTable(file.entry("train"), "[train]")
	file.check("layer", list == nil || list.kind == unstable.Array, "a list of tables, each under [[layer]]")
	if err := file.finish(); err != nil {
		return nil, err
	}
	if len(root.children) == 0 {
		return nil, root.errorf("the file is empty: describe each layer under [[layer]]")
	}
	n := &Network{file: name}
	names := &names{counts: map[string]int{}, owners: map[string]position{}}
	for _, entry := range cmp.Or(list, &node{}).children {
		t := newTable(entry, "a layer")
		apply := readLayer(t, names)
		if err := t.finish(); err != nil {
			return nil, err
		}
		n.layers = append(n.layers, layer{t.position, t.title, t.String(), apply})
	}
	n.output = names.read(output, "fc")
	n.training = readTraining(train)
	if err := cmp.Or(output.finish(), train.finish()); err != nil {
		return nil, err
	}
	return n, nil
}

// Model is the network with an output layer for the classes or the numeric
// targets of set. A layer that does not fit the set's items is an error of
// [engine.Train], with the layer's line.
func (n *Network) Model(set *data.Set) engine.Model {
	// The phase holds the rest of what a resumed run must share.
	settings := map[string]string{"output": n.output, "schedule": n.training.schedule}
	for i, l := range n.layers {
		settings[fmt.Sprint("layer ", i+1)] = l.settings
	}
	return engine.Model{
		Name:     strings.TrimSuffix(filepath.Base(n.file), filepath.Ext(n.file)),
		Settings: settings,
		Predict:  func(x engine.Value) engine.Value { return n.predict(x, set) },
		Phases:   []engine.Phase{n.training.phase(set)},
	}
}

func (n *Network) predict(x engine.Value, set *data.Set) engine.Value {
	g := x.Graph()
	if x.DType() != engine.Float32 {
		return g.Errorf("%w", position{n.file, 1}.errorf("the network takes images or numbers, and the data is symbols"))
	}
	for _, l := range n.layers {
		y, err := l.apply(x)
		if err != nil {
			return g.Errorf("%w", l.errorf("%s does not fit items of shape %v: %v", l.title, x.Shape()[min(1, len(x.Shape())):], err))
		}
		x = y
	}
	return recipe.Head(layers.Flatten(x), n.output, set)
}

// names gives each layer that has weights a name of its own.
type names struct {
	counts map[string]int // of the layers with each prefix
	owners map[string]position
}

var validName = regexp.MustCompile(`^\w+(\.\w+)*$`)

// read is a layer's name: by default the prefix, and its number among its kind.
func (n *names) read(t *table, prefix string) string {
	n.counts[prefix]++
	name := t.word("name", fmt.Sprint(prefix, n.counts[prefix]), "letters, digits and _, perhaps with dots between them", validName.MatchString)
	if owner, taken := n.owners[name]; taken {
		t.err = cmp.Or(t.err, owner.errorf("this layer is named %s, and so is %s below it", name, t.title))
	}
	n.owners[name] = t.position
	return name
}
