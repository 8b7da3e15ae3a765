package recipe

import (
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
)

// reportRow is how many pictures the report puts side by side.
const reportRow = 16

// Samples illustrates a model of images by what it draws. Other data has no picture.
func Samples(set *data.Set, draw func(net *engine.Net, count, steps int, seed uint64) (*tensor.Dense, error)) func(*engine.Net) (engine.Figure, error) {
	if set.Kind != data.Images {
		return nil
	}
	return func(net *engine.Net) (engine.Figure, error) {
		images, err := draw(net, 2*reportRow, 200, 0)
		return engine.Figure{Title: "Samples", Caption: "Drawn from the model as it stands.", Images: images}, err
	}
}

// Stages illustrates a model of images by what it makes of up to limit of them: a
// row of pictures for each value that stages gives.
func Stages(set *data.Set, limit int, title, caption string, stages func(inputs engine.Value) []engine.Value) func(*engine.Net) (engine.Figure, error) {
	if set.Kind != data.Images {
		return nil
	}
	return func(net *engine.Net) (engine.Figure, error) {
		values, err := host.Apply(net.Store(), set, limit, func(x engine.Value) engine.Value {
			// With few images some come twice, so that the rows stay one under another.
			x = x.Gather(Spread(x.Graph(), reportRow, x.Dim(0)))
			var rows []engine.Value
			for _, stage := range stages(x) {
				rows = append(rows, stage.Reshape(reportRow, -1))
			}
			return engine.Concat(0, rows...)
		})
		if err != nil {
			return engine.Figure{}, err
		}
		return engine.Figure{Title: title, Caption: caption, Images: host.Pictures(values, set.Shape...)}, nil
	}
}
