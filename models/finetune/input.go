package finetune

import (
	"cmp"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/vision"
	"github.com/origo/origo/onnx"
)

// imageFormat is what an input of a model takes. A size that is free is 0.
type imageFormat struct {
	height, width, channels int
	isChannelsLast          bool
}

func isChannelCount(n int) bool { return n == 1 || n == 3 }

// formatOf takes an input for [N,C,H,W], unless only its last axis can hold the channels.
func formatOf(p onnx.Port) imageFormat {
	if len(p.Shape) != 4 {
		return imageFormat{}
	}
	size := func(axis int) int { return max(0, p.Shape[axis]) }
	if isChannelCount(p.Shape[3]) && !isChannelCount(p.Shape[1]) {
		return imageFormat{height: size(1), width: size(2), channels: size(3), isChannelsLast: true}
	}
	return imageFormat{height: size(2), width: size(3), channels: size(1)}
}

// imageInput is the format of the model's first input.
func imageInput(body *onnx.Model) imageFormat {
	if inputs := body.Inputs(); len(inputs) > 0 {
		return formatOf(inputs[0])
	}
	return imageFormat{}
}

// imageNetSide is the size that most models of any size were trained at.
const imageNetSide = 224

// ImageSize is the [data.Options.UsualImageSize] with which to read images for a model.
func ImageSize(body *onnx.Model) int {
	f := imageInput(body)
	return cmp.Or(max(f.height, f.width), imageNetSide)
}

// feed gives each of the model's inputs its value.
func (n net) feed(inputs engine.Value) engine.Fields {
	ports := n.body.Inputs()
	given := slices.DeleteFunc(n.set.Fields(), func(f data.Field) bool { return f.Target })
	fields := engine.Fields{}
	for _, p := range ports {
		x := inputs
		if len(ports) > 1 || len(given) > 1 {
			x = n.field(inputs, given, p)
		}
		if shape := x.Shape(); len(shape) == 4 && isChannelCount(shape[3]) {
			x = n.prepareImages(x, p)
		}
		fields[p.Name] = x
	}
	return fields
}

func (n net) field(inputs engine.Value, given []data.Field, p onnx.Port) engine.Value {
	if !slices.ContainsFunc(given, func(f data.Field) bool { return f.Name == p.Name }) {
		return inputs.Graph().Errorf("the model has the input %q, %v, and the data has no field of that name: for several inputs, make the set in Go", p.Name, p)
	}
	return inputs.Field(p.Name)
}

// prepareImages brings images [N,H,W,C] in [0,1] to what an input takes.
func (n net) prepareImages(x engine.Value, p onnx.Port) engine.Value {
	f := formatOf(p)
	x = vision.Augmentation{Shift: n.Shift, Mirror: n.Mirror}.Apply(x)
	x = x.Resize(cmp.Or(f.height, x.Dim(1)), cmp.Or(f.width, x.Dim(2)), engine.Bilinear)
	x = n.normalise(n.recolour(x, f.channels))
	if !f.isChannelsLast {
		x = x.Transpose(0, 3, 1, 2)
	}
	if len(p.Shape) == 2 {
		return x.Reshape(x.Dim(0), -1)
	}
	return x
}

// recolour repeats grey as three colours, or takes the BT.601 luma of colour, as the reader of images does.
func (n net) recolour(x engine.Value, channels int) engine.Value {
	switch {
	case x.Dim(3) == 1 && channels == 3:
		return x.Broadcast(x.Dim(0), x.Dim(1), x.Dim(2), 3)
	case x.Dim(3) == 3 && channels == 1:
		luma := x.Mul(x.Graph().ConstArray([]float32{0.299, 0.587, 0.114})).Sum(3)
		return luma.Reshape(x.Dim(0), x.Dim(1), x.Dim(2), 1)
	case x.Dim(3) == 3 && n.BGR:
		return engine.Concat(3, x.Slice(3, 2, 3), x.Slice(3, 1, 2), x.Slice(3, 0, 1))
	}
	return x
}

func (n net) normalise(x engine.Value) engine.Value {
	g := x.Graph()
	if n.Scale <= 0 || slices.ContainsFunc(n.Std, func(std float64) bool { return std <= 0 }) {
		return g.Errorf("scale is %v and std is %v, and both must be above 0", n.Scale, n.Std)
	}
	perChannel := func(name string, numbers []float64) engine.Value {
		if len(numbers) != 1 && len(numbers) != x.Dim(3) {
			return g.Errorf("%s is %v, and must be one number, or one for each of %d channels", name, numbers, x.Dim(3))
		}
		values := make([]float32, len(numbers))
		for i, number := range numbers {
			values[i] = float32(number)
		}
		return g.ConstArray(values)
	}
	return x.Scale(n.Scale).Sub(perChannel("mean", n.Mean)).Div(perChannel("std", n.Std))
}
