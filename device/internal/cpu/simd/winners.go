package simd

type winnerFunc func(c *float32, stride int, x *float32, pieces, pixels, shifts *int32, dy, taps *float32, count, channels int)

// Winners finds the patches of an image that won a max pooling. For a pooled pixel i and a
// channel whose tap is t, the j-th vector of the patch is at Pixels[i] + Shifts[t] + Pieces[j].
type Winners struct{ Pixels, Shifts, Pieces []int32 }

// WinnerVectors is the most vectors that AddWinners sums at once, or 0 if this instruction set lacks it.
func WinnerVectors() int { return len(active.winnerTiles) }

// AddWinners adds to each channel's row of c its winning patches of x, each times its element
// of dy. The caller vouches for the offsets, and that taps is as MaxPool gave it.
func AddWinners(c Rows, x []float32, w Winners, dy, taps []float32, channels int) {
	count := len(w.Pixels)
	for j := 0; j < len(w.Pieces); {
		vectors, _ := evenStrips(len(w.Pieces)-j, WinnerVectors())
		active.winnerTiles[vectors-1](c.At(0, j*active.lanes).first(channels, vectors*active.lanes), c.Stride, &x[0], &w.Pieces[j], &w.Pixels[0], &w.Shifts[0],
			Rows{dy, channels}.first(count, channels), Rows{taps, channels}.first(count, channels), count, channels)
		j += vectors
	}
}
