package recipe

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
)

// FigureColumns is how many pictures the report puts side by side.
const FigureColumns = 16

// GibbsSteps is the usual length of a chain that draws a sample, and FigureSteps that of one for the report.
const GibbsSteps, FigureSteps = 1000, 200

// Items gives each row of a batch the shape of an item.
func Items(rows engine.Value, shape []int) engine.Value {
	return rows.Reshape(append([]int{rows.Dim(0)}, shape...)...)
}

// Samples illustrates a model of images by what its function "sample" draws, in
// [FigureSteps] if it takes steps. Other data has no picture.
func Samples(set *data.Set) func(*engine.Net) (engine.Figure, error) {
	if set.Kind != data.Images {
		return nil
	}
	return func(net *engine.Net) (engine.Figure, error) {
		images, err := host.Sample(net, nil, 2*FigureColumns, FigureSteps, 0)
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
			x = x.Gather(Spread(x.Graph(), FigureColumns, x.Dim(0)))
			var rows []engine.Value
			for _, stage := range stages(x) {
				rows = append(rows, stage.Reshape(FigureColumns, -1))
			}
			return engine.Concat(0, rows...)
		})
		if err != nil {
			return engine.Figure{}, err
		}
		return engine.Figure{Title: title, Caption: caption, Images: host.Pictures(values, set.Shape...)}, nil
	}
}
