package images

import "image"

// A raster is opaque 8-bit pixels in the order row, column, channel.
type raster struct {
	size     image.Point
	channels int // 1 or 3
	pix      []uint8
}

// flatten lays an image over a grey level. The result has one channel if it is grey.
func flatten(img *image.NRGBA, background uint8) raster {
	size := img.Bounds().Size()
	r := raster{size: size, channels: 3, pix: make([]uint8, 0, 3*size.X*size.Y)}
	grey := true
	for p := img.Pix; len(p) > 0; p = p[4:] {
		red := over(background, p[0], p[3])
		green := over(background, p[1], p[3])
		blue := over(background, p[2], p[3])
		r.pix = append(r.pix, red, green, blue)
		grey = grey && red == green && green == blue
	}
	if grey {
		return raster{size: size, channels: 1, pix: r.appendTo(make([]uint8, 0, size.X*size.Y), 1)}
	}
	return r
}

func over(background, value, alpha uint8) uint8 {
	return uint8((uint(value)*uint(alpha) + uint(background)*uint(255-alpha) + 127) / 255)
}

// appendTo appends the pixels to dst, with the given number of channels.
func (r raster) appendTo(dst []uint8, channels int) []uint8 {
	switch channels {
	case r.channels:
		dst = append(dst, r.pix...)
	case 3:
		for _, v := range r.pix {
			dst = append(dst, v, v, v)
		}
	default:
		// BT.601 luma. The weights sum to 1<<16, so grey keeps its value.
		for p := r.pix; len(p) > 0; p = p[3:] {
			dst = append(dst, uint8((19595*uint(p[0])+38470*uint(p[1])+7471*uint(p[2])+1<<15)>>16))
		}
	}
	return dst
}

func (r raster) image() image.Image {
	bounds := image.Rectangle{Max: r.size}
	if r.channels == 1 {
		return &image.Gray{Pix: r.pix, Stride: r.size.X, Rect: bounds}
	}
	pix := make([]uint8, 0, 4*r.size.X*r.size.Y)
	for p := r.pix; len(p) > 0; p = p[3:] {
		pix = append(pix, p[0], p[1], p[2], 255)
	}
	return &image.NRGBA{Pix: pix, Stride: 4 * r.size.X, Rect: bounds}
}
