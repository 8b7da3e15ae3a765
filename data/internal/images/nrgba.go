package images

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
)

// toNRGBA copies an image as 8-bit pixels, with colours that are not premultiplied.
func toNRGBA(img image.Image) *image.NRGBA {
	bounds := img.Bounds()
	read := rowReaderOf(img)
	converted := image.NewNRGBA(image.Rectangle{Max: bounds.Size()})
	for y := range bounds.Dy() {
		read(converted.Pix[y*converted.Stride:][:converted.Stride], bounds.Min.Add(image.Pt(0, y)))
	}
	return converted
}

// A rowReader fills row with NRGBA pixels, from a point rightwards.
type rowReader func(row []uint8, from image.Point)

// rowReaderOf leaves only opaque images to package draw, which goes by way of premultiplied colours
// and so changes those of faint pixels. As in fit, saved runs depend on each rounding.
func rowReaderOf(img image.Image) rowReader {
	switch img := img.(type) {
	case *image.YCbCr, *image.Gray, *image.Gray16, *image.CMYK:
		view := &image.RGBA{}
		return func(row []uint8, from image.Point) {
			*view = image.RGBA{Pix: row, Stride: len(row), Rect: image.Rect(0, 0, len(row)/4, 1)}
			draw.Draw(view, view.Rect, img, from, draw.Src)
		}
	case *image.NRGBA:
		return func(row []uint8, from image.Point) { copy(row, img.Pix[img.PixOffset(from.X, from.Y):]) }
	case *image.RGBA:
		return func(row []uint8, from image.Point) {
			copy(row, img.Pix[img.PixOffset(from.X, from.Y):])
			unpremultiply(row)
		}
	case *image.NRGBA64:
		return func(row []uint8, from image.Point) { highBytes(row, img.Pix[img.PixOffset(from.X, from.Y):]) }
	case *image.RGBA64:
		return func(row []uint8, from image.Point) {
			deep := img.Pix[img.PixOffset(from.X, from.Y):]
			highBytes(row, deep)
			unpremultiplyDeep(row, deep)
		}
	case *image.Paletted:
		palette := make([]color.NRGBA, len(img.Palette))
		for i, c := range img.Palette {
			palette[i] = color.NRGBAModel.Convert(c).(color.NRGBA)
		}
		return func(row []uint8, from image.Point) {
			for x, index := range img.Pix[img.PixOffset(from.X, from.Y):][:len(row)/4] {
				setPixel(row[4*x:], palette[index])
			}
		}
	}
	return func(row []uint8, from image.Point) {
		for x := range len(row) / 4 {
			setPixel(row[4*x:], color.NRGBAModel.Convert(img.At(from.X+x, from.Y)).(color.NRGBA))
		}
	}
}

func setPixel(pixel []uint8, c color.NRGBA) { *(*[4]uint8)(pixel) = [4]uint8{c.R, c.G, c.B, c.A} }

// highBytes cuts big-endian 16-bit values to 8 bits.
func highBytes(row, deep []uint8) {
	for i := range row {
		row[i] = deep[2*i]
	}
}

func translucent(alpha uint8) bool { return alpha > 0 && alpha < 255 }

func unpremultiply(row []uint8) {
	for p := row; len(p) > 0; p = p[4:] {
		if translucent(p[3]) {
			for c := range 3 {
				p[c] = uint8(uint(p[c]) * 0xff / uint(p[3]))
			}
		}
	}
}

// unpremultiplyDeep divides the 16-bit values that row was cut from.
func unpremultiplyDeep(row, deep []uint8) {
	value := func(i int) uint32 { return uint32(binary.BigEndian.Uint16(deep[2*i:])) }
	for at := 0; at < len(row); at += 4 {
		if translucent(row[at+3]) {
			for c := range 3 {
				row[at+c] = uint8(value(at+c) * 0xffff / value(at+3) >> 8)
			}
		}
	}
}
