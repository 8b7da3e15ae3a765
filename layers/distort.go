package layers

import (
	"math"

	"github.com/origo/origo/engine"
)

// DistortOptions give the range of each of [Distort]'s changes. Lengths are
// fractions of an image's side, so one recipe serves every size.
type DistortOptions struct {
	// Rotate is the most degrees of turn either way, up to 180.
	Rotate float64
	// Stretch is the most that the height and the width each grow or shrink by, as a logarithm.
	Stretch float64
	// Shear is the most that a row moves sideways, over its distance from the centre.
	Shear float64
	// Shift is the most that the image moves along each axis.
	Shift float64
	// Elastic is the standard deviation of a smooth random displacement of each pixel.
	Elastic float64
	// Spare is the fraction of images left as they are. Distorting blurs a little,
	// and these keep a net used to sharp ones.
	Spare float64
}

// Distort gives each of images [N,H,W,C] a random affine and elastic distortion
// in training, and otherwise leaves them alone. What comes from beyond the edges
// is zero. No gradient passes through it.
func Distort(x engine.Value, opts DistortOptions) engine.Value {
	g := x.Graph()
	switch {
	case len(x.Shape()) != 4:
		return g.Errorf("Distort: it takes images [N,H,W,C], not %v", x)
	case !(min(opts.Rotate, opts.Spare) >= 0 && opts.Rotate <= 180):
		return g.Errorf("Distort: in %+v, nothing may be negative, and Rotate is at most 180", opts)
	case !(min(opts.Stretch, opts.Shear, opts.Shift, opts.Elastic) >= 0 && max(opts.Stretch, opts.Shear, opts.Shift, opts.Elastic, opts.Spare) <= 1):
		return g.Errorf("Distort: in %+v, all but Rotate must be from 0 to 1", opts)
	case !g.Training() || opts == DistortOptions{Spare: opts.Spare}:
		return x
	}
	count, height, width := x.Dim(0), x.Dim(1), x.Dim(2)
	// A spared image has no strength, and so every one of its pixels stays exactly in place.
	strength := g.Uniform("distort", count, 1, 1).Less(g.Const(1 - opts.Spare))
	upTo := func(limit float64) engine.Value {
		return g.Uniform("distort", count, 1, 1).Shift(-0.5).Scale(2 * limit).Mul(strength)
	}

	middleRow, middleCol := float64(height-1)/2, float64(width-1)/2
	down := column(g, height).Broadcast(height, width).Shift(-middleRow).Mul(upTo(opts.Stretch).Exp())
	right := g.Iota(width).Broadcast(height, width).Shift(-middleCol).Mul(upTo(opts.Stretch).Exp()).Add(down.Mul(upTo(opts.Shear)))
	angle := upTo(opts.Rotate * math.Pi / 180)
	cos := angle.Cos()
	sin := angle.Sin()
	rows := down.Mul(cos).Sub(right.Mul(sin)).Add(upTo(opts.Shift * float64(height)).Shift(middleRow))
	cols := down.Mul(sin).Add(right.Mul(cos)).Add(upTo(opts.Shift * float64(width)).Shift(middleCol))
	at := engine.Concat(3, rows.Reshape(count, height, width, 1), cols.Reshape(count, height, width, 1))
	if opts.Elastic > 0 {
		noise := g.Normal("distort", count, knots, knots, 2).Mul(strength.Reshape(count, 1, 1, 1))
		at = at.Add(resample(noise.Scale(opts.Elastic*float64(min(height, width))), smoothing(g, height), smoothing(g, width)))
	}
	return x.Warp(at)
}

// knots is the side of the grid of noise that an elastic field is smoothed from.
const knots = 8

// smoothing is the weights [length, knots] of a Gaussian as wide as the space
// between knots: 4 pixels in 28, as Simard, Steinkraus and Platt have it. Each
// row has a norm of 1, so the field's deviation is that of the noise everywhere.
func smoothing(g *engine.Graph, length int) engine.Value {
	distance := column(g, length).Shift(0.5).Scale(float64(knots-1) / float64(length)).Sub(g.Iota(knots))
	weights := distance.Square().Scale(-0.5).Exp()
	return weights.Div(weights.Square().Sum(1).Sqrt().Reshape(length, 1))
}
