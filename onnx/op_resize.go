package onnx

import (
	"math"
	"slices"

	"github.com/origo/origo/internal/onnxpb"
)

func init() {
	operators["Upsample"] = operator{build: resize, attributes: "mode scales", known: []int{1}}
	operators["Resize"] = operator{
		build: resize, known: []int{1, 2, 3},
		attributes: "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside " +
			"extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
	}
}

// A stretch is how one axis is resized. Its arithmetic is float32, as in onnxruntime,
// since the rounding decides which of two pixels is the nearest.
type stretch struct {
	axis, from, to int
	scale          float32
	// start and end are the part that tf_crop_and_resize keeps.
	start, end float32
}

func resize(c *call) *value {
	x := c.input(0)
	mode := c.choice("mode", "nearest", "linear", "cubic", "bilinear")
	transformation := c.choice("coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric",
		"pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize")
	if c.opset() < 11 {
		transformation = "asymmetric"
	}
	for _, s := range slices.Backward(stretches(c, transformation)) {
		if s.from == s.to && s.scale == 1 && s.start == 0 && s.end == 1 {
			continue
		}
		if s.from == 0 || s.to == 0 {
			refuse("it is not imported for an empty axis")
		}
		places := make([]float64, c.spend(s.to))
		for i := range places {
			places[i] = float64(s.source(transformation, float32(i)))
		}
		if mode == "nearest" {
			x = takeNearest(c, x, s, places)
		} else {
			x = interpolate(c, x, s, places, mode == "cubic")
		}
		if transformation == "tf_crop_and_resize" {
			at := c.numbers(float32Type, places).along(s.axis, x.rank())
			isOutside := at.less(at.like(0)).or(at.like(float64(s.from - 1)).less(at))
			x = where(isOutside, x.like(c.float("extrapolation_value", 0)), x)
		}
	}
	return x
}

// numbersAt is an input of numbers, which may be left out or be empty.
func (c *call) numbersAt(i int) []float64 {
	if x := c.optional(i); x != nil {
		return x.floats()
	}
	return nil
}

func stretches(c *call, transformation string) []stretch {
	x := c.input(0)
	axes := axesOrFirst(c.ints("axes"), x.rank(), x.rank())
	region, scales, sizes := c.numbersAt(1), c.numbersAt(2), c.numbersAt(3)
	if c.opset() < 11 {
		scales = region
	}
	for _, scale := range c.attribute("scales", onnxpb.AttributeProto_FLOATS).GetFloats() {
		scales = append(scales, float64(scale))
	}
	isCrop := transformation == "tf_crop_and_resize"
	if len(axes) == 0 || len(scales)+len(sizes) != len(axes) || len(scales)*len(sizes) > 0 || isCrop && len(region) != 2*len(axes) {
		refuse("it needs either a scale or a size for each of %d axes, and to crop, a start and an end", len(axes))
	}
	all := make([]stretch, len(axes))
	for i, axis := range axes {
		s := stretch{axis: axis, from: x.shape[axis], end: 1}
		if isCrop {
			s.start, s.end = float32(region[i]), float32(region[len(axes)+i])
		}
		if len(sizes) > 0 {
			s.to = wholeSize(sizes[i])
			if axis == 0 && s.to == 1 && c.hasStandInBatch(x) {
				s.to = c.batch
			}
			s.scale = float32(s.to) / float32(s.from)
		} else {
			s.scale = float32(scales[i])
			exact := float32(s.scale * float32(s.from))
			s.to = wholeSize(float64(exact))
			if isCrop || transformation == "align_corners" && float32(s.to) != exact {
				refuse("runtimes disagree on %s with these scales: give the sizes", transformation)
			}
		}
		all[i] = s
	}
	if len(sizes) > 0 {
		keepAspect(all, c.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"))
	}
	return all
}

func wholeSize(size float64) int {
	if !(size >= 0 && size < math.MaxInt32) {
		refuse("an axis cannot have the size %v", size)
	}
	return int(size)
}

func keepAspect(all []stretch, policy string) {
	if policy == "stretch" {
		return
	}
	scales := mapSlice(all, func(s stretch) float32 { return s.scale })
	scale := slices.Max(scales)
	if policy == "not_larger" {
		scale = slices.Min(scales)
	}
	for i, s := range all {
		all[i].scale = scale
		all[i].to = wholeSize(math.Round(float64(scale * float32(s.from))))
	}
}

// source is the place in the input of an index of the output.
func (s stretch) source(transformation string, i float32) float32 {
	from, to := float32(s.from), float32(s.to)
	centre := (i+0.5)/s.scale - 0.5
	switch {
	case transformation == "asymmetric":
		return i / s.scale
	case transformation == "tf_half_pixel_for_nn":
		return (i + 0.5) / s.scale
	case transformation == "half_pixel_symmetric":
		return float32(from/2*(1-to/(s.scale*from))) + (i+0.5)/s.scale - 0.5
	case transformation == "half_pixel", transformation == "pytorch_half_pixel" && s.to > 1:
		return centre
	case transformation == "tf_crop_and_resize" && s.to > 1:
		return float32(s.start*(from-1)) + i*(s.end-s.start)*(from-1)/(to-1)
	case transformation == "tf_crop_and_resize":
		return (s.start + s.end) * (from - 1) / 2
	case s.to > 1:
		return i * (from - 1) / (to - 1)
	}
	return 0
}

var roundings = map[string]func(float64) float64{
	"round_prefer_floor": func(x float64) float64 { return math.Ceil(x - 0.5) },
	"round_prefer_ceil":  func(x float64) float64 { return math.Floor(x + 0.5) },
	"floor":              math.Floor,
	"ceil":               math.Ceil,
}

func (s stretch) clamp(place float64) int {
	if !(place > 0) {
		return 0
	}
	return int(min(place, float64(s.from-1)))
}

func takeNearest(c *call, x *value, s stretch, places []float64) *value {
	rounding := c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
	switch {
	case c.opset() >= 11:
	case s.scale < 1:
		rounding = "ceil"
	default:
		rounding = "floor"
	}
	sources := mapSlice(places, func(place float64) int { return s.clamp(roundings[rounding](place)) })
	if times := s.to / s.from; s.to%s.from == 0 && slices.Equal(sources, mapSlice(upTo(s.to), func(i int) int { return i / times })) {
		return x.repeat(s.axis, times)
	}
	return x.take(s.axis, sources)
}

// interpolate mixes the pixels around each place, with a triangle or with Keys' cubic as the kernel.
func interpolate(c *call, x *value, s stretch, places []float64, isCubic bool) *value {
	if !x.dtype.isFloat {
		refuse("it interpolates only floats")
	}
	radius, kernel := 1., func(d float64) float64 { return max(0, 1-d) }
	if isCubic {
		radius, kernel = 2, cubicKernel(c.float("cubic_coeff_a", -0.75))
	}
	width := 1.
	if c.flag("antialias") {
		width = max(1, 1/float64(s.scale))
	}
	reach := wholeSize(math.Ceil(radius * width))
	c.spend(2 * reach * s.to)
	rows := x.moveAxis(s.axis, 0)
	weights, sources, totals := make([][]float64, 2*reach), make([][]int, 2*reach), make([]float64, s.to)
	for tap := range weights {
		for i, place := range places {
			source := math.Floor(place) + float64(tap+1-reach)
			weight := kernel(math.Abs(source-place) / width)
			if c.flag("exclude_outside") && (source < 0 || source >= float64(s.from)) {
				weight = 0
			}
			sources[tap] = append(sources[tap], s.clamp(source))
			weights[tap] = append(weights[tap], weight)
			totals[i] += weight
		}
	}
	var terms []*value
	for tap, weight := range weights {
		for i := range weight {
			weight[i] /= totals[i]
		}
		terms = append(terms, rows.gather(c.integers(int32Type, sources[tap])).mul(c.numbers(x.dtype, weight).along(0, x.rank())))
	}
	return combine((*value).add, terms).moveAxis(0, s.axis).storedAs(x.order)
}

func cubicKernel(a float64) func(distance float64) float64 {
	return func(d float64) float64 {
		switch {
		case d <= 1:
			return ((a+2)*d-(a+3))*d*d + 1
		case d < 2:
			return a * (((d-5)*d+8)*d - 4)
		}
		return 0
	}
}
