package report

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
)

// planeDots is the most points that leave the regions visible.
const planeDots = 400

// Plane is labelled points of two features, and the square that holds them.
type Plane struct {
	points    []float32
	classes   []int32
	low, span [2]float32
}

// NewPlane takes at least one point, as pairs of numbers.
func NewPlane(points []float32, classes []int32) *Plane {
	p := &Plane{points: points, classes: classes}
	for axis := range 2 {
		low, high := points[axis], points[axis]
		for i := axis; i < len(points); i += 2 {
			low, high = min(low, points[i]), max(high, points[i])
		}
		span := cmp.Or(high-low, 1)
		p.low[axis] = low - span/10
		p.span[axis] = 1.2 * span
	}
	return p
}

// Grid lists the point at each pixel, from the top left.
func (p *Plane) Grid() (points []float32) {
	for i := range maxSide * maxSide {
		across, up := (float32(i%maxSide)+0.5)/maxSide, 1-(float32(i/maxSide)+0.5)/maxSide
		points = append(points, p.low[0]+across*p.span[0], p.low[1]+up*p.span[1])
	}
	return points
}

// Figure shades each point of the grid by its class, under the labelled points.
func (p *Plane) Figure(classes []int) Figure {
	picture := image.NewRGBA(image.Rect(0, 0, maxSide, maxSide))
	for i, class := range classes {
		c := classColour(class)
		picture.SetRGBA(i%maxSide, i/maxSide, color.RGBA{191 + c.R/4, 191 + c.G/4, 191 + c.B/4, 255})
	}
	dots := min(len(p.classes), planeDots)
	for dot := range dots {
		i := dot * len(p.classes) / dots
		x, y := int((p.points[2*i]-p.low[0])/p.span[0]*maxSide), int((1-(p.points[2*i+1]-p.low[1])/p.span[1])*maxSide)
		draw.Draw(picture, image.Rect(x-1, y-1, x+1, y+1), image.NewUniform(classColour(int(p.classes[i]))), image.Point{}, draw.Src)
	}
	return Figure{
		Title: "Decision boundary", Pictures: []Picture{{Image: picture, Name: "decision boundary"}},
		Caption: "The predicted class at each place, with the first feature across and the second up. The dots are training items.",
	}
}

var classColours = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {90, 90, 90, 255}, {120, 60, 180, 255},
}

func classColour(class int) color.RGBA { return classColours[class%len(classColours)] }
