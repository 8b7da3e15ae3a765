package images

import (
	"image"
	"math"
)

// A saved run has checksums of resized pixels, so the arithmetic here is part of its format.
// x/image/draw has the same filter, but does not round to 8 bits between the two passes:
// some of its pixels differ by a level, and saved runs would not resume.

// fit is the one resize rule: take the largest centred part that has the
// proportions of size, and scale it with an antialiased linear filter.
func fit(img image.Image, size image.Point) *image.NRGBA {
	own := img.Bounds().Size()
	if own == size {
		return toNRGBA(img)
	}
	width := max(1, min(own.X, own.Y*size.X/size.Y))
	height := max(1, min(own.Y, own.X*size.Y/size.X))
	corner := img.Bounds().Min.Add(image.Pt((own.X-width)/2, (own.Y-height)/2))

	// Rows are converted one at a time, since a copy of a large image takes four bytes a pixel.
	read := rowReaderOf(img)
	row := make([]uint8, 4*width)
	across := linearTaps(width, size.X)
	// This is transposed, so that the second pass reads neighbouring bytes too.
	columns := image.NewNRGBA(image.Rect(0, 0, height, size.X))
	for y := range height {
		read(row, corner.Add(image.Pt(0, y)))
		resample(columns.Pix[4*y:], columns.Stride, row, across)
	}
	down := linearTaps(height, size.Y)
	resized := image.NewNRGBA(image.Rectangle{Max: size})
	for x := range size.X {
		resample(resized.Pix[4*x:], resized.Stride, columns.Pix[x*columns.Stride:], down)
	}
	return resized
}

// taps are the weights, which sum to 1, of consecutive input pixels in one output pixel.
type taps struct {
	first   int
	weights []float64
}

// linearTaps has a triangle for each output pixel. In shrinking it is widened, against aliasing.
func linearTaps(inputs, outputs int) []taps {
	ratio := float64(inputs) / float64(outputs)
	radius := max(ratio, 1)
	all := make([]taps, outputs)
	for i := range all {
		centre := (float64(i)+0.5)*ratio - 0.5
		first := max(int(math.Ceil(centre-radius)), 0)
		last := min(int(math.Floor(centre+radius)), inputs-1)
		weights := make([]float64, last-first+1)
		total := 0.0
		for j := range weights {
			weights[j] = max(1-math.Abs(float64(first+j)-centre)/radius, 0)
			total += weights[j]
		}
		for j := range weights {
			weights[j] /= total
		}
		all[i] = taps{first, weights}
	}
	return all
}

// resample filters a line of NRGBA pixels into dst, which is zero and has a pixel every stride bytes.
// Colours are weighted by alpha, so that those of transparent pixels do not show.
func resample(dst []uint8, stride int, line []uint8, filter []taps) {
	for i, t := range filter {
		var red, green, blue, alpha float64
		window := line[4*t.first:]
		for j, weight := range t.weights {
			pixel := (*[4]uint8)(window[4*j:])
			share := float64(pixel[3]) * weight
			red += float64(pixel[0]) * share
			green += float64(pixel[1]) * share
			blue += float64(pixel[2]) * share
			alpha += share
		}
		if alpha > 0 {
			scale := 1 / alpha
			*(*[4]uint8)(dst[i*stride:]) = [4]uint8{round(red * scale), round(green * scale), round(blue * scale), round(alpha)}
		}
	}
}

func round(level float64) uint8 { return uint8(level + 0.5) }
