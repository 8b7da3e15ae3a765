package compile_test

import (
	"slices"
	"testing"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/layers"
)

// prediction is a net's "predict" that makes its own inputs, and gives no outputs.
type prediction func(g *engine.Graph)

func (prediction) Signature() engine.Signature     { return engine.Signature{} }
func (prediction) Key(data.Fields) (string, error) { return "", nil }

func (build prediction) Build(g *engine.Graph, _ data.Fields, _ []string) (engine.Runner, error) {
	build(g)
	return func(p *engine.Program, _ data.Fields) (data.Fields, error) { return nil, p.Run() }, nil
}

func TestAPredictionComputesFromItsWeightsOnce(t *testing.T) {
	var plans [][]backend.Step
	store := engine.NewStore(cpuWith(t, func(steps []backend.Step) []backend.Step {
		plans = append(plans, steps)
		return steps
	}), 1)
	block := func(g *engine.Graph) {
		images := g.Input("x", engine.Float32, 1, 3, 6, 6).Transpose(0, 2, 3, 1)
		g.Output("y", layers.BatchNorm(layers.Conv(images, "conv", 4, 3, engine.ConvOptions{}), "norm").ReLU())
	}
	block(store.Graph())
	net := engine.NewImported("block", store, prediction(block))
	defer net.Close()
	var compiled []int
	for call := range 4 {
		if call == 2 {
			if err := store.Set("norm.bias", []float32{1, 2, 3, 4}); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := net.Call(t.Context(), "predict", nil); err != nil {
			t.Fatal(err)
		}
		compiled = append(compiled, len(plans))
	}
	// The plans are the step, the scaled filter, the shift, and the shift again.
	if want := []int{3, 3, 4, 4}; !slices.Equal(compiled, want) {
		t.Errorf("after each call %v plans had been compiled, want %v", compiled, want)
	}
	var opcodes []ir.Opcode
	for _, in := range plans[0][0].Expr.Instrs {
		if in.Opcode.Operands() > 0 {
			opcodes = append(opcodes, in.Opcode)
		}
	}
	if step := plans[0]; len(step) != 1 || !step[0].Planar || !slices.Equal(opcodes, []ir.Opcode{ir.Add, ir.Max}) {
		t.Errorf("got %+v, want one planar convolution with a bias and a ReLU", step)
	}
}
