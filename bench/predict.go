package bench

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// Predict times the predictions of a net, which must be on d. A step is one [engine.Net.Call],
// with the copies of its inputs and outputs. Without inputs it predicts one item of zeros.
func Predict(ctx context.Context, d *device.Device, net *engine.Net, inputs data.Fields, opts Options) (Result, error) {
	err := opts.checkUnsized()
	if err == nil && inputs == nil {
		inputs, err = zeroItem(net)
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

func zeroItem(net *engine.Net) (data.Fields, error) {
	signature, _ := net.Signature(modelfile.Predict)
	inputs := data.Fields{}
	for name, port := range signature.Inputs {
		shape := slices.Clone(port.Shape)
		if len(shape) > 0 && shape[0] < 0 {
			shape[0] = 1
		}
		if len(shape) == 0 || slices.Min(shape) < 1 {
			return nil, fault.Inputf("the model does not fix the size of its input %q, so give inputs to time it on", name)
		}
		dtype := map[string]tensor.Dtype{"float32": tensor.Float32, "int32": tensor.Int32, "uint8": tensor.Uint8}[port.DType.String()]
		inputs[name] = tensor.New(tensor.WithShape(shape...), tensor.Of(dtype))
	}
	return inputs, nil
}
