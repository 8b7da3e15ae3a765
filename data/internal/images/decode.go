package images

import (
	"bytes"
	"errors"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/origo/origo/data/internal/files"
	"github.com/origo/origo/internal/fault"
)

// maxImagePixels limits one image file.
const maxImagePixels = 1 << 27

// imageExtensions includes formats that have no decoder here, so that such
// photos are reported and not passed over as strays.
var imageExtensions = []string{
	".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp",
	".heic", ".heif", ".avif", ".jxl", ".jp2", ".pgm", ".ppm",
}

func hasImageName(f files.File) bool {
	return slices.Contains(imageExtensions, strings.ToLower(filepath.Ext(f.Name)))
}

// isImage reports whether a file is named as an image or starts as one.
func isImage(f files.File) bool {
	if hasImageName(f) {
		return true
	}
	r, err := f.Open()
	if err != nil {
		return false
	}
	defer func() { _ = r.Close() }()
	_, _, err = image.DecodeConfig(r)
	return err == nil
}

// decode returns the picture upright, at its own size.
func (r renderer) decode(p picture) (image.Image, error) {
	if p.raw.pix != nil {
		return p.raw.image(), nil
	}
	content, err := p.file.Read()
	if err != nil {
		return nil, err
	}
	return r.decodeFile(p.name(), content)
}

func (r renderer) decodeFile(name string, content []byte) (image.Image, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(content))
	pixels := int64(config.Width) * int64(config.Height)
	switch {
	case len(content) == 0:
		return nil, fault.Inputf("%s: the file is empty", name)
	case errors.Is(err, image.ErrFormat):
		return nil, fault.Inputf("%s: not a JPEG, PNG, GIF, BMP, TIFF or WebP image", name)
	case err != nil:
		return nil, fault.Inputf("%s: unreadable %s header: %w", name, format, err)
	case pixels <= 0 || pixels > maxImagePixels:
		return nil, fault.Inputf("%s: the header claims %dx%d pixels, and an image has from 1 to %d",
			name, config.Width, config.Height, maxImagePixels)
	}
	img, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, fault.Inputf("%s: cut or damaged %s image: %w", name, format, err)
	}
	if img.Bounds().Empty() {
		return nil, fault.Inputf("%s: the image has no pixels", name)
	}
	if format == "webp" {
		widenRange(img)
	}
	r.survey.addDepth(img)
	if r.rules.High > r.rules.Low {
		stretch(img, r.rules.Low, r.rules.High)
	}
	return orient(img, r.orientation(format, content)), nil
}

// widenRange corrects the contrast of a lossy WebP. Its luma runs from 16 to
// 235 and its chroma from 16 to 240, but image.YCbCr takes both as 0 to 255.
func widenRange(img image.Image) {
	if withAlpha, ok := img.(*image.NYCbCrA); ok {
		img = &withAlpha.YCbCr
	}
	planes, ok := img.(*image.YCbCr)
	if !ok {
		return
	}
	toFullRange := func(plane []uint8, from, span, to float64) {
		for i, v := range plane {
			plane[i] = uint8(max(0, min(255, (float64(v)-from)*255/span+to+0.5)))
		}
	}
	toFullRange(planes.Y, 16, 219, 0)
	toFullRange(planes.Cb, 128, 224, 128)
	toFullRange(planes.Cr, 128, 224, 128)
}
