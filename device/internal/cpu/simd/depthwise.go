package simd

type depthwiseFunc func(dst, filter, src *float32, stride int, taps *[2]uint32, count, strips, channels int)

// WeightedTap is the tap that lies offset floats from the window's origin, and has its weights so far into the filter.
func WeightedTap(offset, weights int) Tap { return Tap{uint32(offset), uint32(weights)} }

// Depthwise sets a run of adjacent pixels of y to the sum, over some weighted taps
// from the matching row of x, of each channel times its weight.
func Depthwise(y, filter []float32, x Rows, taps []Tap, pixels, channels int) {
	if len(active.depthwise) == 0 || len(taps) == 0 {
		depthwiseByTaps(y, filter, x, taps, pixels, channels)
		return
	}
	farthest := uint32(0)
	for _, t := range taps {
		farthest = max(farthest, t[1])
	}
	weights := Rows{Data: filter}.first(1, int(farthest)+channels)
	span := reach(taps, channels)
	for done := 0; done < pixels; {
		height, strips := evenStrips(pixels-done, len(active.depthwise))
		active.depthwise[height-1](Rows{y, channels}.At(done, 0).first(strips*height, channels), weights,
			x.At(done, 0).first(strips*height, span), x.Stride, (*[2]uint32)(&taps[0]), len(taps), strips, channels)
		done += strips * height
	}
}

// depthwiseByTaps makes a pass for each tap, with a routine that every instruction set has.
func depthwiseByTaps(y, filter []float32, x Rows, taps []Tap, pixels, channels int) {
	clear(y[:pixels*channels])
	sums := Rows{y, channels}
	mulAdd := MulAdd()
	for _, t := range taps {
		mulAdd.Apply(sums, x.At(0, t.offset()), Rows{Data: filter[t[1]:]}, sums, pixels, channels)
	}
}
