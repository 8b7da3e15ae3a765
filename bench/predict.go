package bench

import (
	"cmp"
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

// Predict times the predictions of a net, which must be on d. A step is one [engine.Net.Call],
// with the copies of its inputs and outputs. Without inputs it predicts one item of zeros, or [Options].Batch of them.
func Predict(ctx context.Context, d *device.Device, net *engine.Net, inputs data.Fields, opts Options) (Result, error) {
	err := opts.checkBatch()
	switch {
	case err != nil:
	case opts.Odd:
		err = fault.Inputf("a model has its own sizes, so Predict does not take the option Odd")
	case inputs == nil:
		inputs, err = zeroItems(net, cmp.Or(opts.Batch, 1))
	case opts.Batch != 0:
		err = fault.Inputf("give inputs or a batch size, not both")
	}
	if err != nil {
		return Result{}, err
	}
	r, err := timeCalls(ctx, d, opts, func() error {
		_, err := net.Call(ctx, modelfile.Predict, inputs)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	r.Case = net.Info().Name
	return r, nil
}

func zeroItems(net *engine.Net, items int) (data.Fields, error) {
	signature, _ := net.Signature(modelfile.Predict)
	inputs := data.Fields{}
	hasItems := false
	for name, port := range signature.Inputs {
		shape := slices.Clone(port.Shape)
		if len(shape) > 0 && shape[0] < 0 {
			shape[0] = items
			hasItems = true
		}
		if len(shape) == 0 || slices.Min(shape) < 1 {
			return nil, fault.Inputf("the model does not fix the size of its input %q, so give inputs to time it on", name)
		}
		if ir.Shape(shape).Len() > ir.MaxElements {
			return nil, fault.Inputf("%d items of the input %q do not fit one array", items, name)
		}
		dtype := map[string]tensor.Dtype{"float32": tensor.Float32, "int32": tensor.Int32, "uint8": tensor.Uint8}[port.DType.String()]
		inputs[name] = tensor.New(tensor.WithShape(shape...), tensor.Of(dtype))
	}
	if items > 1 && !hasItems {
		return nil, fault.Inputf("the model fixes its own batch size")
	}
	return inputs, nil
}
