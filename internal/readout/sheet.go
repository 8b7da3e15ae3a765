package readout

import (
	"image"
	"image/color"
	"math"

	"gorgonia.org/tensor"
)

// ContactSheet lays grey or colour images out in a square, a pixel apart.
func ContactSheet(images *tensor.Dense) image.Image {
	shape, values := images.Shape(), images.Float32s()
	count, height, width, channels := shape[0], shape[1], shape[2], shape[3]
	columns := int(math.Ceil(math.Sqrt(float64(count))))
	sheet := image.NewNRGBA(image.Rect(0, 0, columns*(width+1)-1, (count+columns-1)/columns*(height+1)-1))
	for pixel := range count * height * width {
		i, y, x := pixel/(height*width), pixel/width%height, pixel%width
		level := func(channel int) uint8 {
			return uint8(255*min(max(values[pixel*channels+channel%channels], 0), 1) + 0.5)
		}
		sheet.Set(i%columns*(width+1)+x, i/columns*(height+1)+y, color.NRGBA{level(0), level(1), level(2), 255})
	}
	return sheet
}
