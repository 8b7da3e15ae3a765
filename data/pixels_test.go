package data

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/image/draw"
)

// exifWith is a TIFF header and a directory of tags, each with one 16-bit value, in rising order.
func exifWith(tags ...[2]uint16) []byte {
	order := binary.LittleEndian
	content := order.AppendUint16([]byte("II\x2a\x00\x08\x00\x00\x00"), uint16(len(tags)))
	for _, tag := range tags {
		content, _ = binary.Append(content, order, []uint16{tag[0], 3, 1, 0, tag[1], 0})
	}
	return order.AppendUint32(content, 0)
}

const orientationTag = 274

// orientedFiles hold the grey rows 1 2 3 and 4 5 6.
func orientedFiles(t *testing.T, orientation uint16) tree {
	pix := []uint8{1, 2, 3, 4, 5, 6}
	exif := exifWith([2]uint16{orientationTag, orientation})

	const afterIHDR = 33
	body := append([]byte("eXIf"), exif...)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(exif))), body...)
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body))
	png := slices.Insert(pngOf(t, &image.Gray{Pix: pix, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}), afterIHDR, chunk...)

	// Width, height, bits, black is 0, where the pixels start, orientation, and their count.
	tiff := exifWith([][2]uint16{{256, 3}, {257, 2}, {258, 8}, {262, 1}, {273, 14 + 7*12}, {orientationTag, orientation}, {279, 6}}...)
	return tree{"a.png": png, "a.tiff": append(tiff, pix...)}
}

func TestOrientationBeyondJPEG(t *testing.T) {
	for orientation, want := range map[uint16][]uint8{
		1: {1, 2, 3, 4, 5, 6}, 2: {3, 2, 1, 6, 5, 4}, 3: {6, 5, 4, 3, 2, 1}, 4: {4, 5, 6, 1, 2, 3},
		5: {1, 4, 2, 5, 3, 6}, 6: {4, 1, 5, 2, 6, 3}, 7: {6, 3, 5, 2, 4, 1}, 8: {3, 6, 2, 5, 1, 4}, 99: {1, 2, 3, 4, 5, 6},
	} {
		files := orientedFiles(t, orientation)
		for name, content := range files {
			what := fmt.Sprint(name, " at ", orientation)
			set, _ := files.load(t, name, Options{})
			equal(t, what, set.Inputs.Uint8s(), want...)
			item, err := set.EncodeImage(bytes.NewReader(content))
			check(t, err)
			equal(t, what+", encoded", item.Uint8s(), want...)
			set, _ = files.load(t, name, Options{Schema: &Schema{Kind: Images, Shape: []int{2, 3, 1}}})
			equal(t, what+", by a schema without the rule", set.Inputs.Uint8s(), 1, 2, 3, 4, 5, 6)
		}
	}
}

func TestOrientationOfWebP(t *testing.T) {
	chunk := func(name string, content []byte) []byte {
		return append(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(content))), content...)
	}
	twoWide := solidWebP(1, 2, 3)[12:]
	twoWide[9] |= 1
	const hasEXIF = 8
	header := chunk("VP8X", []byte{hasEXIF, 0, 0, 0, 1, 0, 0, 0, 0, 0})
	exif := chunk("EXIF", exifWith([2]uint16{orientationTag, 6}))
	set, _ := tree{"a.webp": chunk("RIFF", slices.Concat([]byte("WEBP"), header, twoWide, exif))}.load(t, ".", Options{})
	equal(t, "shape", set.Shape, 2, 1, 3)
}

// sameEverywhere demands the same pixels of a held set, a streamed one, one read by the schema, and single files.
func sameEverywhere(t *testing.T, files tree, names []string, want ...uint8) {
	t.Helper()
	held, _ := files.load(t, ".", Options{})
	streamed, _ := files.load(t, ".", Options{Memory: 1})
	again, _ := files.load(t, ".", Options{Schema: &held.Schema})
	for _, set := range []*Set{held, streamed, again} {
		items, err := set.Items(t.Context(), []int32{0, 1})
		check(t, err)
		equal(t, "pixels", items.Uint8s(), want...)
	}
	for i, name := range names {
		item, err := held.EncodeImage(bytes.NewReader(files[name]))
		check(t, err)
		equal(t, name, item.Uint8s(), want[i*len(want)/2:][:len(want)/2]...)
	}
}

func deepPNG(t *testing.T, values ...uint16) []byte {
	img := image.NewGray16(image.Rect(0, 0, len(values), 1))
	for x, value := range values {
		img.SetGray16(x, 0, color.Gray16{Y: value})
	}
	return pngOf(t, img)
}

func TestANarrowRangeOf16BitsIsStretched(t *testing.T) {
	for _, c := range []struct {
		values [4]uint16
		want   []uint8
	}{
		{[4]uint16{0, 100, 200, 255}, []uint8{0, 100, 200, 255}},
		{[4]uint16{0, 819, 1638, 4095}, []uint8{0, 51, 102, 255}},
		{[4]uint16{29_000, 29_002, 29_008, 29_010}, []uint8{0, 51, 204, 255}},
		{[4]uint16{256, 512, 30_000, 40_000}, []uint8{1, 2, 117, 156}},
	} {
		files := tree{"a/1.png": deepPNG(t, c.values[:2]...), "b/1.png": deepPNG(t, c.values[2:]...)}
		sameEverywhere(t, files, []string{"a/1.png", "b/1.png"}, c.want...)
	}

	files := tree{}
	for i := range 8 {
		files[fmt.Sprint(i, ".png")] = deepPNG(t, slices.Repeat([]uint16{0, 51}, 100)...)
	}
	files["hot.png"] = deepPNG(t, append(slices.Repeat([]uint16{10}, 199), 65_535)...)
	set, _ := files.load(t, ".", Options{})
	equal(t, "beside a hot pixel", set.Inputs.Uint8s()[9*200-2:], 50, 255)
}

func TestAWhiteFigureGetsADarkBackground(t *testing.T) {
	figure := func(level uint8) []byte {
		return pngOf(t, &image.NRGBA{Pix: []uint8{level, level, level, 255, level, level, level, 0}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)})
	}
	names := []string{"a/1.png", "b/1.png"}
	sameEverywhere(t, tree{names[0]: figure(0), names[1]: figure(99)}, names, 0, 255, 99, 255)
	sameEverywhere(t, tree{names[0]: figure(255), names[1]: figure(99)}, names, 255, 0, 99, 0)
	sameEverywhere(t, tree{names[0]: figure(255), names[1]: figure(0)}, names, 255, 127, 0, 127)
}

func TestEqualImagesInEveryClassAreRefused(t *testing.T) {
	files := tree{"a/1.png": greyPNG(t, 2, 2, 7), "b/1.png": greyPNG(t, 2, 2, 7)}
	files.refuse(t, ".", Options{}, "the same pixels")
	files.refuse(t, ".", Options{Memory: 1}, "the same pixels")
}

func TestResizingAgreesWithPackageDraw(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []image.Point{{23, 8}, {9, 30}, {11, 4}, {3, 5}, {1, 1}} {
		img := image.NewNRGBA(image.Rectangle{Max: size})
		for i := range img.Pix {
			img.Pix[i] = uint8(random.IntN(256))
			if i%4 == 3 {
				img.Pix[i] = 255
			}
		}
		var lossy bytes.Buffer
		check(t, jpeg.Encode(&lossy, img, nil))
		for _, content := range [][]byte{lossy.Bytes(), pngOf(t, img)} {
			decoded, _, err := image.Decode(bytes.NewReader(content))
			check(t, err)
			side := min(size.X, size.Y)
			centre := image.NewRGBA(image.Rect(0, 0, side, side))
			draw.Draw(centre, centre.Rect, decoded, size.Sub(centre.Rect.Max).Div(2), draw.Src)
			scaled := image.NewRGBA(image.Rect(0, 0, 4, 4))
			draw.BiLinear.Scale(scaled, scaled.Rect, centre, centre.Rect, draw.Src, nil)
			want, _ := tree{"a.png": pngOf(t, scaled)}.load(t, ".", Options{})
			got, _ := tree{"a.png": content}.load(t, ".", Options{ImageSize: 4})
			near(t, fmt.Sprint(size), got.Inputs.Uint8s(), want.Inputs.Uint8s(), 1)
		}
	}
}
