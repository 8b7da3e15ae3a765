package opcheck

import (
	"math/rand/v2"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

// SmallCases leaves out the larger cases, which differ only in how a back end tiles them.
func SmallCases() []Case {
	const maxElements = 4000
	return slices.DeleteFunc(Cases(), func(c Case) bool {
		return slices.ContainsFunc(c.inputs, func(in input) bool { return ir.Shape(in.shape).Len() > maxElements })
	})
}

// Varying says which of a case's inputs are not constant in its model.
type Varying string

// Some ops can be exported only with constant weights, and others are exported differently then.
const (
	AllInputs  Varying = "all inputs"
	FirstInput Varying = "the first input"
	LastInput  Varying = "the last input"
)

// Net makes a model of the case, to be saved or exported. It fails for a case that
// assigns to a variable, or has an op that no model can be saved with.
func (c Case) Net(d *device.Device, varying Varying) (*engine.Net, error) {
	set := &data.Set{Inputs: tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(1, 1))}
	predict := func(x engine.Value) engine.Value { return c.Predict(x, varying) }
	return engine.NewNet(d, engine.Model{Name: c.Name, Predict: predict}, set, engine.Options{})
}

// Predict is the prediction of [Case.Net]. For each number of x [N,1], it is that number and then all the case's results.
func (c Case) Predict(x engine.Value, varying Varying) engine.Value {
	// Export would fold ops on constants away. It cannot fold this zero, which comes of the batch's size.
	return c.PredictWith(x, x.Graph().IotaInt(x.Dim(0)).Slice(0, 0, 1).Reshape(), varying)
}

// PredictWith is Predict with the Int32 zero that is added to the inputs that vary.
func (c Case) PredictWith(x, varyingZero engine.Value, varying Varying) engine.Value {
	g, batch := x.Graph(), x.Dim(0)
	var inputs []engine.Value
	for i, in := range c.inputs {
		zero := varyingZero
		if i > 0 && varying == FirstInput || i < len(c.inputs)-1 && varying == LastInput {
			zero = g.ConstInt(0)
		}
		if in.dtype == ir.Float32 {
			inputs = append(inputs, g.State(inputName(i), in.fill, in.shape...).Add(zero))
			continue
		}
		integers := g.ConstArrayInt(in.integers(rand.New(rand.NewPCG(1, uint64(i)))))
		inputs = append(inputs, integers.Reshape(in.shape...).AddInt(zero))
	}
	columns := []engine.Value{x}
	for _, y := range c.build(g, inputs) {
		for _, part := range exactFloats(y.Reshape(1, -1)) {
			columns = append(columns, part.Broadcast(batch, part.Dim(1)))
		}
	}
	return engine.Concat(1, columns...)
}

// exactFloats gives an Int32 value as digits that are too small for a tolerance to hide a mistake.
func exactFloats(y engine.Value) []engine.Value {
	if y.DType() != engine.Int32 {
		return []engine.Value{y}
	}
	base := y.Graph().ConstInt(2048)
	high := y.DivInt(base)
	return []engine.Value{y.ModInt(base), high.ModInt(base), high.DivInt(base)}
}
