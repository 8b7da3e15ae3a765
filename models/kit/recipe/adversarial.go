package recipe

import (
	"math"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
)

// ManyStrokes reports whether a set is at least 20,000 [NearlyBinary] images, as MNIST is. A faint
// change leaves the class of such an image alone, so it suits [Adversarial]. In others, shades matter.
func ManyStrokes(set *data.Set) bool {
	return set.Kind == data.Images && set.Len() >= 20_000 && NearlyBinary(set)
}

// Adversarial is backpropagation of the default loss through predict, after each row of x has been
// moved in the direction in which its loss rises fastest. The size is the root mean square of a
// row's change. With 0 nothing moves; otherwise a step takes about two thirds longer.
func Adversarial(s *engine.Step, x engine.Value, size float64, predict func(engine.Value) engine.Value) []engine.Update {
	if size != 0 {
		// Without dropout, the direction is against the net that will predict.
		s.SetTraining(false)
		slope := engine.Grad(s.Loss(predict(x)).Sum(), x)[0]
		s.SetTraining(true)
		// A row whose loss is flat stays where it is.
		norm := slope.Square().Sum(1).Shift(1e-30).Sqrt().Reshape(-1, 1)
		x = x.Add(slope.Div(norm).Scale(size * math.Sqrt(float64(x.Dim(1)))).Detach())
	}
	losses := s.Loss(predict(x))
	s.Report("loss", losses)
	return engine.Descend(losses.Mean())
}
