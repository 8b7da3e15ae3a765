package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"slices"

	"golang.org/x/image/draw"
)

// Picture is an image, and what to say of it.
type Picture struct {
	Image image.Image
	// Name shows when the pointer rests on the image.
	Name string
	// Lines are written below it.
	Lines []Fact
}

// Pictures cuts values [N,H,W,C] into pictures of the shape [H,W,C], in which
// white is the given value. Three channels are colours; of any other number, the
// first is drawn in grey.
func Pictures[T uint8 | float32](values []T, shape []int, white T) (pictures []Picture) {
	height, width, channels := shape[0], shape[1], shape[2]
	level := func(v T) uint8 { return uint8(255*float32(min(max(v, 0), white))/float32(white) + 0.5) }
	for item := range slices.Chunk(values, height*width*channels) {
		picture := image.NewNRGBA(image.Rect(0, 0, width, height))
		for i := range height * width {
			pixel := item[i*channels:]
			c := color.NRGBA{level(pixel[0]), level(pixel[0]), level(pixel[0]), 255}
			if channels == 3 {
				c.G, c.B = level(pixel[1]), level(pixel[2])
			}
			picture.SetNRGBA(i%width, i/width, c)
		}
		pictures = append(pictures, Picture{Image: picture})
	}
	return pictures
}

// Signed is one picture [H,W,C] of values of either sign, such as weights. Zero
// is mid-grey, and the largest magnitude is black or white.
func Signed(values []float32, shape []int) Picture {
	largest := cmp.Or(max(slices.Max(values), -slices.Min(values)), 1)
	levels := make([]float32, len(values))
	for i, v := range values {
		levels[i] = 1 + v/largest
	}
	return Pictures(levels, shape, 2)[0]
}

// maxSide keeps a page of photographs small enough to send.
const maxSide = 128

// thumbnail shrinks a picture to maxSide, and keeps its proportions.
func thumbnail(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y)
	if longer <= maxSide {
		return picture
	}
	size = size.Mul(maxSide).Div(longer)
	small := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
	draw.BiLinear.Scale(small, small.Rect, picture, picture.Bounds(), draw.Src, nil)
	return small
}

func dataURL(picture image.Image) (template.URL, error) {
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	err := encoder.Encode(&file, thumbnail(picture))
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}
