package images

import (
	"bytes"
	"image"
	"io"

	"github.com/bep/imagemeta"
)

// exifFormats are those that hold an orientation, by their names in package image.
var exifFormats = map[string]imagemeta.ImageFormat{
	"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "tiff": imagemeta.TIFF,
}

// orientation is the EXIF orientation in a file's content, or 0 if it has none that the rules apply.
func (r renderer) orientation(format string, content []byte) (orientation uint16) {
	container, ok := exifFormats[format]
	if !ok || container != imagemeta.JPEG && !r.rules.OrientsAll {
		return 0
	}
	opts := imagemeta.Options{
		R: bytes.NewReader(content), ImageFormat: container, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			orientation, _ = tag.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	}
	if !r.rules.OrientsAll {
		// Models without the rule were trained with no regard to EXIF that follows XMP.
		opts.Sources |= imagemeta.XMP
		opts.HandleXMP = func(io.Reader) error { return imagemeta.ErrStopWalking }
	}
	// Damaged metadata leaves an image as it is stored, as it does in a viewer.
	_, _ = imagemeta.Decode(opts)
	return orientation
}

// transforms make an image upright, by its EXIF orientation. The flips follow the transposition.
var transforms = map[uint16]struct{ transpose, flipX, flipY bool }{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transpose: true},
	6: {transpose: true, flipX: true},
	7: {transpose: true, flipX: true, flipY: true},
	8: {transpose: true, flipY: true},
}

// orient applies an EXIF orientation.
func orient(img image.Image, orientation uint16) image.Image {
	transform, ok := transforms[orientation]
	if !ok {
		return img
	}
	stored := img.Bounds()
	size := stored.Size()
	if transform.transpose {
		size = image.Pt(size.Y, size.X)
	}
	upright := image.NewNRGBA(image.Rectangle{Max: size})

	// The stored pixel (x, y) goes to the byte origin + x*stepX + y*stepY.
	origin, stepX, stepY := 0, 4, upright.Stride
	if transform.flipX {
		origin += (size.X - 1) * stepX
		stepX = -stepX
	}
	if transform.flipY {
		origin += (size.Y - 1) * stepY
		stepY = -stepY
	}
	if transform.transpose {
		stepX, stepY = stepY, stepX
	}
	read := rowReaderOf(img)
	row := make([]uint8, 4*stored.Dx())
	for y := range stored.Dy() {
		read(row, stored.Min.Add(image.Pt(0, y)))
		for x := range stored.Dx() {
			*(*[4]uint8)(upright.Pix[origin+x*stepX+y*stepY:]) = [4]uint8(row[4*x:])
		}
	}
	return upright
}
