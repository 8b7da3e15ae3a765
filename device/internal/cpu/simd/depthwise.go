package simd

type depthwiseFunc func(dst, filter, src *float32, stride int, taps *[2]uint32, count, strips, channels int, bias, floor *float32)

// WeightedTap is the tap that lies offset floats from the window's origin, and has its weights so far into the filter.
func WeightedTap(offset, weights int) Tap { return Tap{uint32(offset), uint32(weights)} }

// Depthwise sets a run of adjacent pixels of y to the sum, over some weighted taps
// from the matching row of x, of each channel times its weight, and then applies a bias.
func Depthwise(y, filter []float32, x Rows, taps []Tap, pixels, channels int, bias Bias) {
	if len(active.depthwise) == 0 || len(taps) == 0 {
		depthwiseByTaps(y, filter, x, taps, pixels, channels)
		bias.apply(Rows{y, channels}, pixels, channels)
		return
	}
	farthest := uint32(0)
	for _, t := range taps {
		farthest = max(farthest, t[1])
	}
	weights := Rows{Data: filter}.first(1, int(farthest)+channels)
	biasRow, floor := bias.arguments(channels)
	span := reach(taps, channels)
	routines, count := active.depthwise, len(taps)
	if x.Stride == channels && comeInThrees(taps, uint32(channels)) {
		routines, count = active.depthwiseByThrees, len(taps)/3
	}
	for done := 0; done < pixels; {
		height, strips := evenStrips(pixels-done, len(routines))
		routines[height-1](Rows{y, channels}.At(done, 0).first(strips*height, channels), weights,
			x.At(done, 0).first(strips*height, span), x.Stride, (*[2]uint32)(&taps[0]), count, strips, channels, biasRow, floor)
		done += strips * height
	}
}

// comeInThrees reports whether the taps are runs of three, a step apart in the image and in the filter.
func comeInThrees(taps []Tap, step uint32) bool {
	for ; len(taps) >= 3; taps = taps[3:] {
		first := taps[0]
		if taps[1] != (Tap{first[0] + step, first[1] + step}) || taps[2] != (Tap{first[0] + 2*step, first[1] + 2*step}) {
			return false
		}
	}
	return len(taps) == 0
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
