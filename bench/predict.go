package bench

import (
	"context"
	"slices"
	"time"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/device"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/modelfile"
)

// Predict times a net's predictions on its device, for about some duration. A step is one
// [engine.Net.Call], with the copies of its inputs and outputs. Without inputs it predicts
// one item of zeros. The result has no GFLOPS.
func Predict(ctx context.Context, d *device.Device, net *engine.Net, inputs data.Fields, duration time.Duration) (Result, error) {
	var err error
	if inputs == nil {
		inputs, err = zeroItem(net)
	}
	watch := newStopwatch(d, duration)
	for step := 0; err == nil && !watch.finished; step++ {
		_, err = net.Call(ctx, modelfile.Predict, inputs)
		watch.stepped(step%epochSteps + 1)
	}
	if err != nil {
		return Result{}, err
	}
	return watch.result(net.Info().Name, 0)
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
