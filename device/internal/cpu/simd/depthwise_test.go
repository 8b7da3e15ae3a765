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
		numbers[i] = float32(i*i%23 - 9)
	}
	forEachSet(t, func(t *testing.T) {
		for _, channels := range []int{3, 16, 37} {
			// The first six come in threes.
			var taps []Tap
			for i, offset := range []int{0, 1, 2, 6, 7, 8, 9, 11, 12} {
				taps = append(taps, WeightedTap(offset*channels, i*channels))
			}
			for trial := range 19 * 2 * 10 {
				pixels := 1 + trial%19
				x := Rows{numbers[100:], (1 + trial/19%2) * channels}
				taps := taps[:trial/38]
				bias := []Bias{{}, {Row: numbers[7:]}, {numbers[7:], make([]float32, channels)}}[trial%3]
				got := slices.Repeat([]float32{guard}, (pixels+1)*channels)
				want := slices.Clone(got)
				for i := range pixels * channels {
					want[i] = 0
					for _, tap := range taps {
						want[i] += x.At(i/channels, i%channels).Data[tap[0]] * numbers[int(tap[1])+i%channels]
					}
					if bias.Row != nil {
						want[i] += bias.Row[i%channels]
					}
					if bias.Floor != nil {
						want[i] = max(want[i], 0)
					}
				}
				Depthwise(got, numbers, x, taps, pixels, channels, bias)
				if !slices.Equal(got, want) {
					t.Fatalf("%d pixels of %d channels: got %v, want %v", pixels, channels, got, want)
				}
			}
		}
	})
}
