package engine

import (
	"context"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/report"
	"github.com/origo/origo/internal/scores"
)

// addBoundary draws what a classifier of two features makes of the whole plane.
func (t *trainer) addBoundary(_ context.Context, page *report.Page) error {
	inputs, target := t.data.input(), t.data.target()
	if len(t.data.columns) != 2 || !t.data.isHeld() || !t.net.Info().Classifier || inputs.DType != "float32" || len(inputs.Shape) != 1 || inputs.Shape[0] != 2 ||
		!target.isOneClass() || !t.inLastPhase() {
		return nil
	}
	plane := report.NewPlane(backend.Cast[float32](inputs.bytes), backend.Cast[int32](target.bytes))
	grid := plane.Grid()
	outputs, err := t.net.Predict(tensor.New(tensor.WithShape(len(grid)/2, 2), tensor.WithBacking(grid)))
	if err != nil {
		return err
	}
	var classes []int
	for row := range slices.Chunk(outputs.Float32s(), outputs.Size()/(len(grid)/2)) {
		classes = append(classes, scores.Best(row))
	}
	page.Figures = append(page.Figures, plane.Figure(classes))
	return nil
}
