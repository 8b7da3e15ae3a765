package main

import (
	"strings"
	"testing"

	"github.com/origo/origo/engine"
)

func TestProgressShowsTheRunningLossWithinAnEpoch(t *testing.T) {
	for _, isTerminal := range []bool{false, true} {
		var shown strings.Builder
		d := &display{shell: &shell{stderr: &shown}, terminal: isTerminal}
		for step, loss := range []float64{3, 2.5, 1.25} {
			d.update(engine.Progress{Phase: "train", Epoch: 1, Epochs: 1, Step: step + 1, Steps: 9, Batch: 4, Running: engine.RunningMean{Name: "loss", Mean: loss}})
		}
		wantLines(t, shown.String(), "loss 2.5", "loss 1.25")
	}
}
