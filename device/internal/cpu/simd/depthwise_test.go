package simd

import (
	"slices"
	"testing"
)

// Small whole numbers make every sum exact.
func TestDepthwiseSumsEachTapAndWritesNothingElse(t *testing.T) {
	const guard = -7
	numbers := make([]float32, 2000)
	for i := range numbers {
		numbers[i] = float32(i * i % 23)
	}
	forEachSet(t, func(t *testing.T) {
		for _, channels := range []int{3, 16, 37} {
			taps := []Tap{WeightedTap(0, 2*channels), WeightedTap(channels, 0), WeightedTap(5*channels, channels)}
			x := Rows{numbers[100:], 2 * channels}
			for pixels := 1; pixels < 20; pixels++ {
				taps := taps[:pixels%4]
				got := slices.Repeat([]float32{guard}, (pixels+1)*channels)
				want := slices.Clone(got)
				for i := range pixels * channels {
					want[i] = 0
					for _, tap := range taps {
						want[i] += x.At(i/channels, i%channels).Data[tap[0]] * numbers[int(tap[1])+i%channels]
					}
				}
				Depthwise(got, numbers, x, taps, pixels, channels)
				if !slices.Equal(got, want) {
					t.Fatalf("%d pixels of %d channels: got %v, want %v", pixels, channels, got, want)
				}
			}
		}
	})
}
