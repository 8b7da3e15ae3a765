package onnx

func init() {
	operators["GridSample"] = operator{build: gridSample, attributes: "align_corners mode padding_mode"}
}

// A neighbour is the index of a pixel along one axis, and its weight.
type neighbour struct{ place, weight *value }

// gridSample looks the pixels up with Gather, so that both the images and the grid get gradients.
func gridSample(c *call) *value {
	x, grid := c.floats(0, 4), c.floats(1, 4)
	images, channels, height, width := x.shape[0], x.shape[1], x.shape[2], x.shape[3]
	if grid.shape[0] != images || grid.shape[3] != 2 {
		refuse("%v is not a grid for %v", grid, x)
	}
	pixels := x.transpose(0, 2, 3, 1).reshape(images*height*width, channels)
	firstRows := c.iota(images).scale(float64(height)).along(0, 3)
	rows, columns := neighbours(c, grid.at(3, 1), height), neighbours(c, grid.at(3, 0), width)
	var terms []*value
	for _, row := range rows {
		for _, column := range columns {
			index := firstRows.add(row.place).scale(float64(width)).add(column.place)
			terms = append(terms, pixels.gather(index).mul(row.weight.mul(column.weight).cast(x.dtype).unsqueeze(3)))
		}
	}
	return combine((*value).add, terms).transpose(0, 3, 1, 2)
}

// neighbours turns coordinates in [-1,1] into the pixels of an axis that they read. One outside it has no weight.
func neighbours(c *call, coordinates *value, length int) []neighbour {
	last := float64(length - 1)
	low, high := -0.5, last+0.5
	if c.flag("align_corners") {
		low, high = 0, last
	}
	at := coordinates.shift(1).scale((high - low) / 2).shift(low)
	inside := func(x *value) *value { return x.max(x.like(0)).min(x.like(last)) }
	padding := c.choice("padding_mode", "zeros", "border", "reflection")
	switch {
	case padding == "reflection" && high > low:
		period := 2 * (high - low)
		at = at.shift(-low)
		at = inside(at.sub(round(at.scale(1 / period)).scale(period)).abs().shift(low))
	case padding != "zeros":
		at = inside(at)
	}
	pixel := func(place, weight *value) neighbour {
		return neighbour{inside(place).cast(int32Type), where(inside(place).equal(place), weight, weight.like(0))}
	}
	if c.choice("mode", "linear", "bilinear", "nearest") == "nearest" {
		return []neighbour{pixel(round(at), at.like(1))}
	}
	below := at.floor()
	fraction := at.sub(below)
	return []neighbour{pixel(below, at.like(1).sub(fraction)), pixel(below.shift(1), fraction)}
}
