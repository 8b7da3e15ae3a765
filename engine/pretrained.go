package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
	"github.com/origo/origo/internal/safetensors"
	"github.com/origo/origo/internal/weights"
)

// Pretrained names weights to start from.
type Pretrained struct {
	// Path is a saved model or its run folder; a PyTorch state dict, from torch.save or as safetensors;
	// an index of such shards; or a folder that Hugging Face saved. Its names and shapes must be those of the
	// model's parameters, but it may add or leave out a first part that all names share, such as "module.",
	// and repeat an embedding that is also the head as lm_head.weight.
	Path string
	// ReplaceHead lets the last layer start afresh, and passes over the tensors
	// that the model then has no use for.
	ReplaceHead bool
	// Freeze keeps every tensor that was loaded as it is, running statistics too.
	Freeze bool
}

const (
	pathOption        = fault.Option("Pretrained.Path")
	replaceHeadOption = fault.Option("Pretrained.ReplaceHead")
)

// head lists the variables of the last layer: those that prediction reads from
// the first parameter that shares its name with the last.
func (n *Net) head() []string {
	if tied := n.tiedHead(); tied != "" {
		return []string{tied}
	}
	names := n.header.predict().Variables()
	layerOf := func(name string) string { return cmp.Or(name[:strings.LastIndex(name, ".")+1], name) }
	for _, last := range slices.Backward(names) {
		if n.store.variables[last].trainable {
			return names[slices.IndexFunc(names, func(name string) bool { return layerOf(name) == layerOf(last) }):]
		}
	}
	return nil
}

// tiedHead names the embedding that prediction reads again after all other parameters, or is "".
func (n *Net) tiedHead() string {
	nodes := n.header.predict().Nodes
	for _, user := range slices.Backward(nodes) {
		for _, arg := range user.Args {
			if !nodes[arg].Param {
				continue
			}
			looksUp := func(other modelfile.Node) bool { return other.Op == "Gather" && other.Args[0] == arg }
			if looksUp(user) || !slices.ContainsFunc(nodes, looksUp) {
				return ""
			}
			return nodes[arg].Name
		}
	}
	return ""
}

// load sets a net's variables from the file, or lists all that does not match.
// It returns a description that changes whenever the effect would.
func (p Pretrained) load(n *Net, m Model) (string, error) {
	if p.Path == "" {
		if p.ReplaceHead || p.Freeze {
			return "", fault.Inputf("there are no weights to freeze or to give a new head: name a file (%v)", pathOption)
		}
		return "", nil
	}
	file, err := weights.Read(p.Path)
	if err != nil {
		return "", err
	}
	path, saved := file.Path, file.Header
	statistics, err := n.statistics(m)
	if err != nil {
		return "", err
	}
	tensors, mismatches := p.match(n, statistics, underNames(file.Tensors, n.variables(), n.tiedHead()))
	if len(mismatches) > 0 {
		return "", fault.Inputf("%s does not fit the model (%v excuses its last layer, %s):\n  %s",
			path, replaceHeadOption, strings.Join(n.head(), " and "), strings.Join(mismatches, "\n  "))
	}
	if len(tensors) == 0 {
		return "", fault.Inputf("the model has only a head, so it would take nothing from %s", path)
	}
	// Inputs or classes in another order would fit, and be nonsense.
	if saved != nil && !p.ReplaceHead && !sameSchema(saved.Schema, n.header.Schema) {
		return "", fault.Inputf("%s was trained on other columns, classes or scales: "+
			"read the data with its schema, or replace its head (%v)", path, replaceHeadOption)
	}
	if err := n.store.load(tensors); err != nil {
		return "", err
	}
	for name := range tensors {
		n.store.variables[name].frozen = p.Freeze
	}
	return fmt.Sprintf("checksum %08x, new head %v, frozen %v", file.Checksum, p.ReplaceHead, p.Freeze), nil
}

// statistics lists the variables that a model's Predict assigns in training, as batch norm
// does. They were learnt with the weights, unlike the states that come from the data or the code.
func (n *Net) statistics(m Model) (names []string, err error) {
	err = n.store.unnoticed(func() error {
		g := n.store.Graph()
		defer g.discard()
		g.training = true
		// A mistake here is for the rule to report, if it calls Predict at all.
		g.batch = 2
		m.Predict(g.bundle(g.placeholders(n.header.predict().Inputs, modelfile.Sizes{Batch: g.batch})))
		for _, v := range g.targets {
			names = append(names, v.name)
		}
		return nil
	})
	return names, err
}

// sameSchema compares what decides a model's numbers. It does so as files do, where an empty list is no list.
func sameSchema(a, b data.Schema) bool {
	b.Dialect = a.Dialect
	b.SplitsEqualItems = a.SplitsEqualItems
	textA, errA := json.Marshal(a)
	textB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

func (p Pretrained) match(n *Net, statistics []string, offered map[string]safetensors.Tensor) (map[string]safetensors.Tensor, []string) {
	var mismatches []string
	taken := map[string]safetensors.Tensor{}
	wanted := n.variables()
	if p.ReplaceHead {
		head := n.head()
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return slices.Contains(head, name) })
	}
	for _, name := range wanted {
		v := n.store.variables[name]
		t, ok := offered[name]
		switch {
		case !ok && (v.trainable || slices.Contains(statistics, name)):
			mismatches = append(mismatches, fmt.Sprintf("%s %v is missing from the file", name, v.Shape))
		case !ok:
		case t.DType != ir.Float32 || !slices.Equal(t.Shape, v.Shape):
			mismatches = append(mismatches, fmt.Sprintf("%s is %v in the file, and %v in the model", name, t.Type, v.Type))
		case hasNonFinite(backend.Cast[float32](slices.Clone(t.Data)), !v.trainable && !slices.Contains(statistics, name)):
			mismatches = append(mismatches, name+" holds NaN or infinity")
		default:
			taken[name] = t
		}
	}
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		switch {
		case p.ReplaceHead || strings.HasPrefix(name, ownPrefix) || slices.Contains(wanted, name):
		case slices.Contains(n.header.Kept, name):
			// Only a rule declares it, and will find it in the store.
			taken[name] = offered[name]
		default:
			mismatches = append(mismatches, fmt.Sprintf("%s %v is not in the model", name, offered[name].Shape))
		}
	}
	return taken, mismatches
}
