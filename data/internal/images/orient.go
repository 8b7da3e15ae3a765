package images

import (
	"bytes"
	"image"

	"github.com/bep/imagemeta"
	"github.com/disintegration/imaging"
)

// exifFormats are those whose orientation imaging.Decode passes over, by their names in package image.
var exifFormats = map[string]imagemeta.ImageFormat{"png": imagemeta.PNG, "webp": imagemeta.WebP, "tiff": imagemeta.TIFF}

// transforms make an image upright, by its EXIF orientation.
var transforms = map[uint16]func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose,
	6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

// orient applies the orientation in a file's content to its image.
func orient(img image.Image, format string, content []byte) image.Image {
	container, ok := exifFormats[format]
	if !ok {
		return img
	}
	var orientation uint16
	// Damaged metadata leaves an image as it is stored, as it does in a viewer.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(content), ImageFormat: container, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			orientation, _ = tag.Value.(uint16)
			return imagemeta.ErrStopWalking
		},
	})
	transform, ok := transforms[orientation]
	if !ok {
		return img
	}
	return transform(img)
}
