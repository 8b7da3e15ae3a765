// Package engine builds, differentiates and trains neural networks.
//
// A step of computation is a static [Graph] of [Value]s, together with new
// values for some variables of a [Store]. It is compiled once and replayed.
// Reads see the variables as they were before the step, and assignments take
// effect at its end.
//
// A [Model] is a list of phases. Each describes one step, and returns the
// direction in which to move each parameter: from [Descend] for
// backpropagation, or from any other rule. [Train] runs the phases and gives a
// [Net], which predicts, and saves and loads without the model's source.
//
// Mistakes in building a graph are sticky. The first is kept, with the op, the
// shapes and the caller's line, and comes back from [Graph.Compile] or [Train],
// so model code checks no errors.
//
// Images are [N,H,W,C] and sequences are time-major. Weights have PyTorch's layouts.
package engine

import "github.com/origo/origo/internal/fault"

// ErrInput matches, under errors.Is, each error of any of origo's packages that
// the caller's data, files, settings or model caused.
var ErrInput = fault.ErrInput

// Inputf is fmt.Errorf for an error that matches [ErrInput].
func Inputf(format string, args ...any) error { return fault.Inputf(format, args...) }
