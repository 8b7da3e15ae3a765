package host

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// Sample draws count items by a net's function "sample". It calls that steps times, or with 0 as often as
// the function asks, and gives the last prediction. A function that asks for no steps is called once.
// Any of its inputs that is not given is zero.
func Sample(net *engine.Net, inputs data.Fields, count, steps int, seed uint64) (*tensor.Dense, error) {
	return SampleContext(context.Background(), net, inputs, count, steps, seed)
}

// SampleContext is [Sample], and stops between steps when ctx ends.
func SampleContext(ctx context.Context, net *engine.Net, inputs data.Fields, count, steps int, seed uint64) (*tensor.Dense, error) {
	session, err := net.Start("sample", count, seed)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	signature, _ := net.Signature("sample")
	inputs = withZeros(inputs, signature.Inputs, count)
	if signature.Steps > 0 {
		for range cmp.Or(steps, signature.Steps) - 1 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := session.Run(inputs); err != nil {
				return nil, err
			}
		}
	}
	outputs, err := session.Call(inputs)
	if err != nil {
		return nil, err
	}
	if outputs["prediction"] == nil {
		return nil, engine.Inputf(`the function "sample" gives no "prediction"`)
	}
	return outputs["prediction"], nil
}

func withZeros(given data.Fields, ports map[string]engine.Port, batch int) data.Fields {
	all := data.Fields{}
	maps.Copy(all, given)
	for name, port := range ports {
		// No length can be guessed, so the session will say that such an input is missing.
		if all[name] != nil || slices.Contains(port.Shape, engine.Length) {
			continue
		}
		shape := slices.Clone(port.Shape)
		for axis := range shape {
			if shape[axis] == engine.Batch {
				shape[axis] = batch
			}
		}
		dtype := tensor.Float32
		if port.DType == engine.Int32 {
			dtype = tensor.Int32
		}
		all[name] = tensor.New(tensor.Of(dtype), tensor.WithShape(shape...))
	}
	return all
}

// DefineSample gives a net the function "sample", unless it has one.
func DefineSample(net *engine.Net, f engine.Function) error {
	_, ok := net.Signature("sample")
	if ok {
		return nil
	}
	return net.Define("sample", f)
}

// Labels are the inputs with which "sample" draws an item of each of some classes.
func Labels(classes []int) data.Fields {
	labels := make([]int32, len(classes))
	for i, class := range classes {
		labels[i] = int32(class)
	}
	return data.Fields{"labels": tensor.New(tensor.WithShape(len(labels)), tensor.WithBacking(labels))}
}

// UpperRows are the inputs with which "sample" keeps so many rows of images [N,H,W,C], and draws the rest.
func UpperRows(images *tensor.Dense, rows int) (data.Fields, error) {
	if images == nil || images.Dims() != 4 {
		return nil, engine.Inputf("the images to complete must be one array [N,H,W,C]")
	}
	shape := images.Shape()
	if rows < 0 || rows > shape[1] {
		return nil, engine.Inputf("cannot keep %d rows of images that have %d", rows, shape[1])
	}
	values, err := numbers(images.Materialize().(*tensor.Dense))
	if err != nil {
		return nil, err
	}
	kept := make([]int32, shape[0])
	for i := range kept {
		kept[i] = int32(rows)
	}
	return data.Fields{"images": Pictures(values, shape[1:]...), "rows": tensor.New(tensor.WithShape(len(kept)), tensor.WithBacking(kept))}, nil
}
