// Package vision holds what the recipes of the convolutional models share.
package vision

import (
	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
)

// Side is the shorter side of the images of set, or 0 if its items are not images.
func Side(set *data.Set) int {
	if len(set.Shape) != 3 {
		return 0
	}
	return min(set.Shape[0], set.Shape[1])
}

// Photos reports whether set holds colour images. A mirror seldom changes their
// class, as it does that of grey digits and letters.
func Photos(set *data.Set) bool {
	return set.Kind == data.Images && len(set.Shape) == 3 && set.Shape[2] == 3
}

// Augmentation is the random change that training images undergo.
type Augmentation struct {
	// Distort is the strength of affine and elastic distortions, which half of the images get.
	Distort float64
	// Shift is the most pixels that an image moves by.
	Shift  int
	Mirror bool
}

// Apply is the first layer of a net, and so also refuses inputs that are not images.
func (a Augmentation) Apply(x engine.Value) engine.Value {
	g := x.Graph()
	switch {
	case len(x.Shape()) != 4:
		return g.Errorf("this model takes items of height, width and channels, and a batch of these is %v", x)
	case !(a.Distort >= 0 && a.Distort <= 5):
		return g.Errorf("distort is %v, and must be from 0 to 5", a.Distort)
	}
	x = layers.Distort(x, layers.DistortOptions{
		Rotate: 12 * a.Distort, Stretch: 0.12 * a.Distort, Shear: 0.12 * a.Distort, Elastic: 0.03 * a.Distort, Spare: 0.5,
	})
	return layers.RandomCrop(x, x.Dim(1), x.Dim(2), layers.CropOptions{Pad: a.Shift, Mirror: a.Mirror})
}

// ImageNet standardises images in [0,1] as torchvision's weights expect, and
// repeats a grey one as three colours. The numbers are no variables, so that a
// saved model has torchvision's tensors and no others.
func ImageNet(x engine.Value) engine.Value {
	g := x.Graph()
	if channels := x.Dim(-1); channels != 1 && channels != 3 {
		return g.Errorf("ImageNet's colours do not fit images of %d channels: set normalize=false", channels)
	}
	mean := g.ConstArray([]float32{0.485, 0.456, 0.406})
	deviation := g.ConstArray([]float32{0.229, 0.224, 0.225})
	return x.Sub(mean).Div(deviation)
}

// LabelSmoothing is backpropagation towards labels that spread a share of their weight
// over all classes. It reports the loss of the plain labels, as validation does.
// Where there is nothing to smooth it is nil, the engine's own rule.
func LabelSmoothing(set *data.Set, share float64, predict func(engine.Value) engine.Value) func(*engine.Step) []engine.Update {
	if target, _ := set.TargetField(); share == 0 || target.DType != "int32" {
		return nil
	}
	return func(s *engine.Step) []engine.Update {
		if !(share > 0 && share < 1) {
			s.Errorf("smoothing is %v, and must be at least 0 and below 1", share)
		}
		scores := predict(s.Inputs)
		losses := engine.CrossEntropy(scores, s.Targets)
		s.Report("loss", losses)
		return engine.Descend(s.Weighted(losses).Mean().Scale(1 - share).Sub(scores.LogSoftmax().Mean().Scale(share)))
	}
}
