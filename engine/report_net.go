package engine

import (
	"context"
	"errors"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/report"
)

// reportedNet is a net with the functions of its model that only the report calls.
type reportedNet struct {
	*Net
	model Model
}

func (n reportedNet) Outputs(ctx context.Context, inputs data.Fields) ([]float32, error) {
	name := n.header.mainOutput()
	outputs, err := n.callOnItems(ctx, n.header.predict(), inputs, []string{name})
	if err != nil {
		return nil, err
	}
	if outputs[name].Dtype() == tensor.Int32 {
		return converted[float32](outputs[name].Int32s()), nil
	}
	return outputs[name].Float32s(), nil
}

func (n reportedNet) Forecasts(windows *data.Set) ([]report.Forecast, error) {
	forecasts, err := n.forecast(windows)
	var drawn []report.Forecast
	for _, f := range forecasts {
		drawn = append(drawn, report.Forecast{Values: f.Values, Lower: f.Lower, Upper: f.Upper})
	}
	return drawn, err
}

func (n reportedNet) Weights(name string) (values []float32, shape []int, err error) {
	values, err = n.store.Get(name)
	return values, n.store.Shape(name), err
}

func (n reportedNet) Illustration() (*report.Illustration, error) {
	if n.model.Illustrate == nil {
		return nil, nil
	}
	figure, err := n.model.Illustrate(n.Net)
	if err == nil && figure.Images != nil {
		var images *column
		images, err = columnOf("images", figure.Images)
		if err == nil {
			figure.Images = tensorOf(images.batch(images.count), images.bytes)
		}
	}
	return (*report.Illustration)(&figure), err
}

func (n reportedNet) Alignment(count int, inputs, outputs []int32) ([]float32, error) {
	if n.model.Alignment == nil {
		return nil, nil
	}
	g := n.store.Graph()
	read := g.Input("inputs", Int32, count, len(inputs)/count)
	written := g.Input("outputs", Int32, count, len(outputs)/count)
	weights := n.model.Alignment(read, written)
	if want := []int{count, written.Dim(1), read.Dim(1)}; !slices.Equal(weights.shape(), want) {
		g.Errorf("it gives %v, and must give float32%v", weights, want)
	}
	g.Output("weights", weights)
	p, err := g.Compile()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if err := errors.Join(p.SetInt("inputs", inputs), p.SetInt("outputs", outputs), p.Run()); err != nil {
		return nil, err
	}
	return p.Get("weights")
}
