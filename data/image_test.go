package data

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"path/filepath"
	"slices"
	"testing"
)

// solidWebP is a lossless WebP of one opaque pixel: a header, and five prefix
// codes of one symbol each.
func solidWebP(red, green, blue uint32) []byte {
	stream, at := make([]byte, 12), 0
	put := func(value uint32, bits int) {
		for i := range bits {
			stream[at/8] |= byte(value>>i&1) << (at % 8)
			at++
		}
	}
	put(0x2f, 8)
	at += 14 + 14 + 1 + 3 + 3 // size, alpha, version; no transform, cache or meta codes
	for _, symbol := range []uint32{green, red, blue, 255} {
		put(0b101|symbol<<3, 11)
	}
	put(1, 4)
	return append([]byte("RIFF\x18\x00\x00\x00WEBPVP8L\x0c\x00\x00\x00"), stream...)
}

func TestPixelFormats(t *testing.T) {
	one := image.Rect(0, 0, 1, 1)
	orange := color.NRGBA{R: 250, G: 120, B: 10, A: 255}
	for name, c := range map[string]struct {
		content []byte
		want    []uint8
	}{
		"grey16.png":    {pngOf(t, filled(image.NewGray16(one), color.Gray16{Y: 200 * 257})), []uint8{200}},
		"rgb16.png":     {pngOf(t, filled(image.NewNRGBA64(one), orange)), []uint8{250, 120, 10}},
		"palette.png":   {pngOf(t, image.NewPaletted(one, color.Palette{orange})), []uint8{250, 120, 10}},
		"grey-rgb.png":  {pngOf(t, filled(image.NewNRGBA(one), color.Gray{Y: 9})), []uint8{9}},
		"clear.png":     {pngOf(t, image.NewNRGBA(one)), []uint8{255}},
		"alpha.png":     {pngOf(t, filled(image.NewNRGBA(one), color.NRGBA{R: 255, A: 51})), []uint8{255, 204, 204}},
		"png.JPG":       {greyPNG(t, 1, 1, 33), []uint8{33}},
		"no-extension":  {greyPNG(t, 1, 1, 34), []uint8{34}},
		"lossless.webp": {solidWebP(250, 120, 10), []uint8{250, 120, 10}},
	} {
		for _, source := range []string{".", name} {
			set, _ := tree{name: c.content}.load(t, source, Options{})
			equal(t, name, set.Inputs.Uint8s(), c.want...)
		}
	}
}

func TestEXIFOrientation(t *testing.T) {
	// White on the left, stored with "turn right to view": white on top.
	stored := image.NewGray(image.Rect(0, 0, 16, 8))
	filled(stored.SubImage(image.Rect(0, 0, 8, 8)).(*image.Gray), color.White)
	var b bytes.Buffer
	check(t, jpeg.Encode(&b, stored, nil))
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	set, _ := tree{"a.jpg": slices.Insert(b.Bytes(), 2, []byte(exif)...), "b.png": greyPNG(t, 8, 16, 0)}.load(t, ".", Options{})
	equal(t, "shape", set.Shape, 16, 8, 1)
	near(t, "pixels", set.Inputs.Uint8s()[:128], append(bytes.Repeat([]byte{255}, 64), make([]byte, 64)...), 2)

	xmp := "\xff\xe1\x00\x23http://ns.adobe.com/xap/1.0/\x00<x/>"
	set, _ = tree{"a.jpg": slices.Insert(b.Bytes(), 2, []byte(xmp+exif)...)}.load(t, ".", Options{})
	equal(t, "shape, with XMP first", set.Shape, 16, 8, 1)
}

func TestImageSize(t *testing.T) {
	for _, c := range []struct {
		files tree
		side  int
		want  []int
	}{
		{tree{"a.png": greyPNG(t, 256, 3, 0), "b.png": greyPNG(t, 256, 3, 0)}, 0, []int{3, 256, 1}},
		{tree{"a.png": greyPNG(t, 257, 3, 0)}, 0, []int{64, 64, 1}},
		{tree{"a.png": greyPNG(t, 5, 3, 0), "b.png": greyPNG(t, 3, 5, 0)}, 0, []int{64, 64, 1}},
		{tree{"a.png": greyPNG(t, 1, 900, 0), "b.webp": solidWebP(1, 2, 3)}, 7, []int{7, 7, 3}},
		{tree{"train/a.png": greyPNG(t, 5, 3, 0), "test/a.webp": solidWebP(1, 2, 3)}, 0, []int{3, 5, 1}},
	} {
		train, test := c.files.load(t, ".", Options{ImageSize: c.side})
		equal(t, "shape", train.Inputs.Shape()[1:], c.want...)
		if test != nil {
			equal(t, "test shape", test.Inputs.Shape()[1:], c.want...)
		}
	}
}

func TestResizeCropsTheCentreAndAverages(t *testing.T) {
	img := &image.Gray{Stride: 4, Rect: image.Rect(0, 0, 4, 2), Pix: []uint8{255, 10, 20, 255, 255, 30, 60, 255}}
	set, _ := tree{"a.png": pngOf(t, img)}.load(t, ".", Options{ImageSize: 1})
	equal(t, "pixel", set.Inputs.Uint8s(), 30)
}

func TestChannelsMeet(t *testing.T) {
	files := tree{"a.png": greyPNG(t, 1, 1, 7), "b.webp": solidWebP(255, 0, 0)}
	set, _ := files.load(t, ".", Options{})
	equal(t, "colour", set.Inputs.Uint8s(), 7, 7, 7, 255, 0, 0)
	set, _ = files.load(t, ".", Options{Schema: &Schema{Kind: Images, Shape: []int{1, 1, 1}}})
	equal(t, "grey", set.Inputs.Uint8s(), 7, 76)
}

func TestBrokenImages(t *testing.T) {
	whole := greyPNG(t, 9, 9, 0)
	hugeGIF := binary.LittleEndian.AppendUint32([]byte("GIF89a"), 1<<32-1)
	for phrase, content := range map[string][]byte{
		"is empty":           nil,
		"cut or damaged png": whole[:len(whole)-20],
		"png header":         whole[:20],
		"not a JPEG":         []byte("<html>"),
		"65535x65535":        append(hugeGIF, 0, 0, 0),
	} {
		files := tree{"a/bad.jpg": content, "a/good.png": greyPNG(t, 1, 1, 5), "b/good.png": greyPNG(t, 1, 1, 6)}
		files.refuse(t, ".", Options{}, "bad.jpg", phrase, "Options.SkipBroken")

		var skipped []string
		opts := Options{SkipBroken: func(path string, err error) {
			skipped = append(skipped, filepath.Base(path))
			wantInputError(t, err, phrase)
		}}
		set, _ := files.load(t, ".", opts)
		equal(t, "skipped", skipped, "bad.jpg")
		equal(t, "pixels", set.Inputs.Uint8s(), 5, 6)
		equal(t, "targets", set.Targets.Int32s(), 0, 1)
		tree{"bad.jpg": content}.refuse(t, ".", opts, "no image is readable")
	}
}

func TestSetTooLarge(t *testing.T) {
	tree{trainImages: idx(make([]byte, 1000), 1000, 1, 1)}.refuse(t, ".", Options{ImageSize: 4096}, "15.6 GiB", "Options.ImageSize")
}
