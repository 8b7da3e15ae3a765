// Package modelfile is the format of saved models and checkpoints: a safetensors file
// whose metadata has a header, as JSON, and a checksum.
package modelfile

import (
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/internal/scores"
)

// Format changes whenever an older origo would misread a file.
const Format = 2

// Header describes a saved model or checkpoint. It holds no clock time, so equal
// runs give equal bytes. The fields that engine.Info also has are described there.
type Header struct {
	Format     int                `json:"format"`
	Name       string             `json:"model"`
	Settings   map[string]string  `json:"settings,omitempty"`
	Schema     data.Schema        `json:"schema"`
	Task       string             `json:"task"`
	Parameters int                `json:"parameters"`
	Steps      int                `json:"steps"`
	Metrics    metric.Table       `json:"metrics,omitempty"`
	Findings   map[string]float64 `json:"findings,omitempty"`

	// Batch is how many items to predict at once.
	Batch     int                  `json:"batch"`
	Functions map[string]*Function `json:"functions"`
	// Kept names the variables that are saved although no function reads them.
	Kept []string `json:"kept,omitempty"`
	// Baseline is nil if the model was saved without one.
	Baseline *scores.Baseline `json:"baseline,omitempty"`
	// ClassWeights have a mean of 1 over the training items.
	ClassWeights []float32 `json:"class_weights,omitempty"`
	// Interval is nil unless the model forecasts a series, and has been calibrated.
	Interval *scores.Interval `json:"interval,omitempty"`
	// Run is nil except in a checkpoint.
	Run *Run `json:"run,omitempty"`
	// MayMixItems marks functions from before the check that they treat each item alone.
	MayMixItems bool `json:"may_mix_items,omitempty"`
}

// The tasks, which engine.Task describes.
const (
	Classify  = "classify"
	Regress   = "regress"
	Transduce = "transduce"
	Recommend = "recommend"
	Embed     = "embed"
)

// Variables lists, sorted, those that the functions read.
func (h *Header) Variables() (names []string) {
	for _, f := range h.Functions {
		names = append(names, f.Variables()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isComplete reports whether the header has what the engine takes for granted.
func (h *Header) isComplete() bool {
	for _, f := range h.Functions {
		if f == nil {
			return false
		}
	}
	predict, measure := h.Functions[Predict], h.Functions[Measure]
	if h.Batch < 1 || predict == nil || measure == nil || len(predict.Inputs) == 0 || len(predict.Outputs) == 0 {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(predict.Inputs, measure.Inputs), func(p Port) bool {
		return len(p.Shape) == 0 || p.Shape[0] != Batch
	})
}
