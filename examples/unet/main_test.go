package main

import (
	"testing"

	"github.com/origo/origo/internal/testkit/testdevice"
)

func TestItTellsDiscsFromSquares(t *testing.T) {
	var pixels [3]float64
	masks := shapes(200, 2).Targets.Int32s()
	for _, class := range masks {
		pixels[class]++
	}
	// That is the least error of a net that sees only how bright a pixel is.
	byBrightness := min(pixels[disc], pixels[square]) / float64(len(masks))
	measures, err := train(t.Context(), testdevice.CPU(t, 1), 200, t.TempDir())
	if wrong, ok := measures["error"]; err != nil || !ok || !(wrong < byBrightness/3) {
		t.Errorf("got %v, %v; by brightness alone the error is %.3f", measures, err, byBrightness)
	}
}
