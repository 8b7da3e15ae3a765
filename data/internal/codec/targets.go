package codec

import (
	"math"

	"github.com/origo/origo/data/internal/cells"
)

// TargetScales has a scale for each numeric target of an item, or one for all, or
// none. They share one deviation, so that an error is as easy to turn back.
type TargetScales []Scale

const (
	// maxOffset is the mean, in deviations, up to which float32 resolves a thousandth of a deviation.
	maxOffset = 1e4
	// maxUnit keeps the square of an error far from float32's limits.
	maxUnit = 1e12
)

// FitTargetScales returns none if float32 holds every target well in its own units.
func FitTargetScales(targets ...cells.Moments) TargetScales {
	widest := 0.0
	needsOffset := false
	for _, m := range targets {
		widest = max(widest, m.Deviation())
		needsOffset = needsOffset || m.Deviation() > 0 && math.Abs(m.Mean()) > maxOffset*m.Deviation()
	}
	unit := 1.0
	if widest > maxUnit || widest > 0 && widest < 1/maxUnit {
		unit = widest
	}
	if unit == 1 && !needsOffset {
		return nil
	}
	scales := make(TargetScales, len(targets))
	for i, m := range targets {
		scales[i] = Scale{Mean: m.Mean(), Deviation: unit}
	}
	return scales
}

// Encode reports false if the i-th target is then not a finite float32.
func (t TargetScales) Encode(i int, y float64) (float32, bool) { return Cycle(t, i).Apply(y) }

// Decode gives targets or predictions their own units.
func (t TargetScales) Decode(encoded []float32) []float64 {
	values := make([]float64, len(encoded))
	for i, y := range encoded {
		values[i] = Cycle(t, i).Undo(y)
	}
	return values
}

// Unit is what a difference of 1 between encoded targets stands for.
func (t TargetScales) Unit() float64 { return Cycle(t, 0).Deviation }
