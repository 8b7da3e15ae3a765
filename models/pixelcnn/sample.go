package pixelcnn

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Complete keeps the upper rows of each of images [N,H,W,C], at their nearest levels, and
// draws the rest given those. The images are bytes, or float32 in [0,1].
func Complete(net *engine.Net, images *tensor.Dense, rows int, seed uint64) (*tensor.Dense, error) {
	inputs, err := host.UpperRows(images, rows)
	if err != nil {
		return nil, err
	}
	return host.Sample(net, inputs, images.Shape()[0], 0, seed)
}

func illustrate(set *data.Set) func(*engine.Net) (engine.Figure, error) {
	if set.Kind != data.Images {
		return nil
	}
	return func(net *engine.Net) (engine.Figure, error) {
		// The same images come twice: half hidden, and wholly hidden.
		const each = recipe.FigureColumns
		items := make([]int32, 2*each)
		for i := range items {
			items[i] = int32(i % each * set.Len() / each)
		}
		images, err := set.Items(context.Background(), items)
		if err != nil {
			return engine.Figure{}, err
		}
		inputs, err := host.UpperRows(images, set.Shape[0]/2)
		if err != nil {
			return engine.Figure{}, err
		}
		clear(inputs["rows"].Int32s()[each:])
		drawn, err := host.Sample(net, inputs, len(items), 0, 0)
		if err != nil {
			return engine.Figure{}, err
		}
		originals := inputs["images"].Float32s()[:drawn.Size()/2]
		return engine.Figure{
			Title: "Completions and samples", Caption: "Training images; their upper halves, completed; and images drawn whole.",
			Images: host.Pictures(slices.Concat(originals, drawn.Float32s()), set.Shape...),
		}, nil
	}
}

// sampleFunction draws one pixel at each call. Each convolution caches its latest inputs, so
// that a whole image takes the arithmetic of one pass, and not of one pass for each pixel.
func (n net) sampleFunction() engine.Function {
	floats := func(shape ...int) engine.Port {
		return engine.Port{DType: engine.Float32, Shape: append([]int{engine.Batch}, shape...)}
	}
	integer := engine.Port{DType: engine.Int32, Shape: []int{engine.Batch}}
	state := map[string]engine.Port{"position": integer, "canvas": floats(n.rows*n.columns, n.channels)}
	for _, m := range n.convolutions() {
		state[m.name] = floats(m.slots(n.columns), m.inputs)
	}
	return engine.Function{
		Inputs: map[string]engine.Port{"images": floats(n.rows, n.columns, n.channels), "rows": integer},
		State:  state, Steps: n.rows * n.columns, Body: n.drawPixel,
	}
}

func (n net) drawPixel(in engine.Value) engine.Value {
	g, position := in.Graph(), in.Field("position")
	batch, pixels := position.Dim(0), n.rows*n.columns
	row := position.DivInt(g.ConstInt(n.columns)).Reshape(batch, 1)
	column := position.ModInt(g.ConstInt(n.columns)).Reshape(batch, 1)
	next := engine.Fields{"position": position.AddInt(g.ConstInt(1))}

	// This pixel is yet to be drawn, and the first layer's mask hides what stands in for it.
	x := g.Const(0).Broadcast(batch, 1, n.channels)
	features := n.features(x, row, column, func(m masked, x engine.Value) engine.Value {
		next[m.name] = store(in.Field(m.name), x, position)
		return m.atPixel(next[m.name], row, column, n.columns)
	})

	given := n.round(in.Field("images").Reshape(batch, pixels, n.channels).GatherLast(position.Reshape(batch, 1)))
	isGiven := row.Less(in.Field("rows").Reshape(batch, 1)).Reshape(batch, 1, 1)
	var channels []engine.Value
	for channel := range n.channels {
		drawn := recipe.Choose(n.scores(features, x, channel).Softmax(), "level").ArgMax().ToFloat32().Reshape(batch, 1, 1)
		channels = append(channels, engine.Select(isGiven, given.Slice(2, channel, channel+1), drawn))
		x = n.centred(engine.Concat(2, channels...))
	}
	first := n.convolutions()[0].name
	next[first] = store(in.Field(first), x, position)
	// Unlike the caches the canvas is no ring, so steps beyond the last pixel change nothing.
	pixel := engine.Concat(2, channels...).Div(g.Const(float64(n.Levels - 1)))
	next["canvas"] = engine.Select(position.OneHot(pixels).Reshape(batch, pixels, 1), pixel, in.Field("canvas"))
	next["prediction"] = next["canvas"].Reshape(batch, n.rows, n.columns, n.channels)
	return engine.Record(next)
}
