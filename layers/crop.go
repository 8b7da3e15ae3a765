package layers

import "github.com/origo/origo/engine"

// CropOptions adjust [RandomCrop].
type CropOptions struct {
	// Pad is how far past each edge a crop may reach, into zeros.
	Pad int
	// Mirror flips half of the crops from left to right.
	Mirror bool
}

// RandomCrop takes a height by width part from each of images [N,H,W,C]: in
// training at an offset drawn afresh at each step, and otherwise from the centre.
func RandomCrop(x engine.Value, height, width int, opts CropOptions) engine.Value {
	g, count := x.Graph(), x.Dim(0)
	slackY, slackX := x.Dim(1)-height, x.Dim(2)-width
	switch {
	case opts.Pad < 0 || min(slackY, slackX)+2*opts.Pad < 0:
		return g.Errorf("RandomCrop: %dx%d does not fit %v with padding %d", height, width, x, opts.Pad)
	case !g.Training() || opts == CropOptions{} && slackY == 0 && slackX == 0:
		return Crop(x, slackY/2, slackX/2, height, width, false)
	}
	mirrors := 1
	if opts.Mirror {
		mirrors = 2
	}
	choices := triple(g, slackY+2*opts.Pad+1, slackX+2*opts.Pad+1, mirrors)
	offsets := g.Uniform("crop", count, 3).Mul(choices).Floor().Sub(triple(g, opts.Pad, opts.Pad, 0))
	return x.Crop(offsets, height, width)
}

// Crop takes the same part from each of images [N,H,W,C].
func Crop(x engine.Value, top, left, height, width int, mirror bool) engine.Value {
	flip := 0
	if mirror {
		flip = 1
	} else if top == 0 && left == 0 && height == x.Dim(1) && width == x.Dim(2) {
		return x
	}
	return x.Crop(triple(x.Graph(), top, left, flip).Broadcast(x.Dim(0), 3), height, width)
}

// triple is the constant vector (a, b, c).
func triple(g *engine.Graph, a, b, c int) engine.Value {
	return g.ConstArray([]float32{float32(a), float32(b), float32(c)})
}
