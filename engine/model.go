package engine

import (
	"gorgonia.org/tensor"

	"github.com/origo/origo/engine/metric"
)

// Model is a network and the way to train it. Its functions only describe
// computation: they are called a few times, with batches of several sizes, and
// never during a step.
type Model struct {
	// Name and Settings are saved with the model, and a resumed run must match them.
	Name     string
	Settings map[string]string
	// Predict maps a batch of inputs to class scores, numeric targets or features. It
	// must treat each item alone. Several inputs come as a [Record], and it may return one:
	// each target is then compared with the output of its name.
	Predict func(inputs Value) Value
	// Task says what the prediction means. With "" it follows from the data and the measures.
	Task Task
	// Functions are saved with the model, for [Net.Call] and [Net.Start].
	Functions map[string]Function
	// Measure gives named values for each item, which evaluation averages. If it
	// is nil, they are Predict's "loss" and "error" on classes, and its
	// "squared_error" on numbers. Targets is the zero Value for unlabelled data. A
	// value named "count" makes the others sums of so many terms, which are averaged.
	Measure func(inputs, targets Value) map[string]Value
	// Metrics declares the direction, the unit and the finish of what Measure gives
	// and rules report. Of a name with no usual meaning, a lower mean is better.
	Metrics metric.Table
	// Baseline says what the trivial answer is, such as "the training mean", if
	// Measure gives its values. Their names start with "baseline_".
	Baseline string
	// ClassWeights, if set, weigh each class in [Step.Loss] and in early stopping.
	// Only their ratios matter. See [Balanced].
	ClassWeights []float64
	// Illustrate, if set, shows the model as it stands, for the report.
	Illustrate func(*Net) (Figure, error)
	// Alignment, if set, gives the report's attention maps of a model of pairs: the
	// weight [B,T,S] that each of its outputs [B,T] puts on each of its inputs [B,S].
	Alignment func(inputs, outputs Value) Value
	// Keep names variables to save besides those that the model's functions read.
	Keep []string
	// Phases run in order, on the same variables.
	Phases []Phase
}

// Figure is images or text, such as a generative model's samples.
type Figure struct {
	Title, Caption string
	// Images are float32 [N,H,W,C] in [0,1].
	Images *tensor.Dense
	Text   string
}
