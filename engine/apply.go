package engine

import "github.com/origo/origo/internal/modelfile"

// Apply adds the model's prediction for a batch to a graph of [Net.Store], so that more can be
// built on it, such as its gradient with respect to the inputs. Images are float32 in [0,1].
// Several inputs are a [Record], as are several outputs. [Value.Field] also gives hidden values.
func (n *Net) Apply(inputs Value) Value {
	g := inputs.Graph()
	if g.store != n.store {
		return g.Errorf("Apply: the graph is not of the net's store")
	}
	if n.Imported() {
		return g.Errorf("Apply: an imported model enters a graph through its importer, as by onnx.Model.Apply")
	}
	f := n.header.predict()
	given := Fields{}
	for _, p := range f.Inputs {
		given[p.Name] = inputs
		if len(f.Inputs) > 1 || inputs.isRecord() {
			given[p.Name] = inputs.Field(p.Name)
		}
	}
	results := g.replay(f, given, modelfile.Sizes{Batch: given[f.Inputs[0].Name].Dim(0)})
	if g.err != nil {
		return g.fail(g.err)
	}
	if len(f.Outputs) > 1 {
		return g.newRecord(results)
	}
	y := results[n.header.mainOutput()]
	y.fields = results
	return y
}
