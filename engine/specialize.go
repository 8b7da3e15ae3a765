package engine

import (
	"maps"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// A Specializer is a prediction whose ops depend on its inputs' shapes in any way, as an
// imported model's do. Forks of a net share it, so several goroutines may call it at once.
type Specializer interface {
	// Signature has [Batch] or [Length] for any dimension that is free.
	Signature() Signature
	// Key checks some inputs. Those with equal keys share a program.
	Key(inputs data.Fields) (string, error)
	// Build adds the ops that give some outputs for inputs like these.
	Build(g *Graph, inputs data.Fields, outputs []string) (Runner, error)
}

// A Runner sets the inputs of the program that was built with it, runs it, and reads its outputs.
type Runner func(p *Program, inputs data.Fields) (data.Fields, error)

// NewImported makes a net, which owns the store, whose "predict" is built on demand. It takes
// the inputs of a [Net.Call] as they are, and not in batches. It cannot be measured or saved.
func NewImported(name string, store *Store, predict Specializer) *Net {
	signature := predict.Signature()
	f := &modelfile.Function{Outputs: map[string]int{}, Labels: map[string]modelfile.Label{}}
	for _, name := range slices.Sorted(maps.Keys(signature.Inputs)) {
		p := signature.Inputs[name]
		f.Inputs = append(f.Inputs, modelfile.Port{Name: name, DType: p.DType.String(), Shape: p.Shape})
	}
	for _, name := range signature.Outputs {
		f.Outputs[name] = -1
	}
	for _, name := range signature.Hidden {
		f.Labels[name] = modelfile.Label{Node: -1}
	}
	n := &Net{store: store, specializer: predict, header: header{
		Format: modelfile.Format, Name: name, Task: modelfile.Embed, Batch: 1, Kept: store.Names(),
		Functions: map[string]*modelfile.Function{modelfile.Predict: f, modelfile.Measure: {}},
	}}
	n.countParameters()
	store.sealed = true
	return n
}

// Imported reports whether the net is one of [NewImported], and so knows nothing of its data.
func (n *Net) Imported() bool { return n.specializer != nil }

// needRecordedCalls refuses what only a model that origo traced can do.
func (n *Net) needRecordedCalls(action string) error {
	if n.Imported() {
		return fault.Inputf("an imported model only predicts from arrays, and cannot be %s", action)
	}
	return nil
}

func (n *Net) callSpecialized(f *modelfile.Function, inputs data.Fields, outputs []string) (data.Fields, error) {
	if f != n.header.predict() {
		return nil, n.needRecordedCalls("measured")
	}
	key, err := n.specializer.Key(inputs)
	if err != nil {
		return nil, err
	}
	entry, err := n.programs.lookUp(n.store, programKey{function: f, outputs: outputs, inputs: key}, func() (*Program, Runner, error) {
		g := n.store.Graph()
		run, err := n.specializer.Build(g, inputs, outputs)
		if err != nil {
			g.discard()
			return nil, nil, err
		}
		p, err := g.compileForPrediction()
		return p, run, err
	})
	if err != nil {
		return nil, err
	}
	return entry.run(entry.Program, inputs)
}
