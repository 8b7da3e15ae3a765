package pixelcnn

import (
	"fmt"
	"math"

	"github.com/origo/origo/engine"
)

// masked is a convolution that reads no later pixel. Its filter leaves out the rows below
// the centre, and a mask hides the rest of the centre's row.
type masked struct {
	name             string
	inputs, outputs  int
	radius, dilation int
	// seesCentre is false in the first layer, where the centre is the pixel to predict.
	seesCentre bool
}

func (n net) convolutions() []masked {
	list := []masked{{name: "first", inputs: n.channels, outputs: n.Width, radius: 3, dilation: 1}}
	for i, dilation := range n.Dilations {
		list = append(list, masked{name: fmt.Sprint("block", i+1), inputs: n.Width, outputs: n.Width, radius: 1, dilation: dilation, seesCentre: true})
	}
	return list
}

func (m masked) params(g *engine.Graph) (filter, bias engine.Value) {
	height, width := m.radius+1, 2*m.radius+1
	visible := m.radius*width + m.radius
	if m.seesCentre {
		visible++
	}
	mask := g.Iota(height*width).Less(g.Const(float64(visible))).Reshape(height, width)
	weight := g.Param(m.name+".weight", engine.Normal(math.Sqrt(2/float64(visible*m.inputs))), m.outputs, m.inputs, height, width)
	return weight.Mul(mask), g.Param(m.name+".bias", nil, m.outputs)
}

// convolve applies m to whole images.
func convolve(m masked, x engine.Value) engine.Value {
	filter, bias := m.params(x.Graph())
	pad := m.radius * m.dilation
	return x.Conv(filter, engine.ConvOptions{PadBefore: []int{pad, pad}, PadAfter: []int{0, pad}, Dilation: m.dilation}).Add(bias)
}

// reach is how many pixels back, in the order of drawing, the filter's first tap lies.
func (m masked) reach(columns int) int { return m.dilation * m.radius * (columns + 1) }

// atPixel applies m at one pixel, in some column [N,1]. The window [N,reach+1,C] holds the
// inputs up to that pixel, and zeros where they would lie above the image.
func (m masked) atPixel(window, column engine.Value, columns int) engine.Value {
	g, batch, centre := window.Graph(), window.Dim(0), m.reach(columns)
	var taps []engine.Value
	for dy := -m.radius; dy <= 0; dy++ {
		for dx := -m.radius; dx <= m.radius; dx++ {
			// A tap past the centre is masked or outside the image, so any input serves for it.
			at := min(centre+m.dilation*(dy*columns+dx), centre)
			taps = append(taps, window.Slice(1, at, at+1))
		}
	}
	width := 2*m.radius + 1
	// Beyond the image's sides lies padding, where the window has the neighbouring row.
	tapColumns := column.Add(g.Iota(width).Shift(float64(-m.radius)).Scale(float64(m.dilation)))
	inside := g.Const(-1).Less(tapColumns).Mul(tapColumns.Less(g.Const(float64(columns))))
	patch := engine.Concat(1, taps...).Reshape(batch, m.radius+1, width, m.inputs).Mul(inside.Reshape(batch, 1, width, 1))
	filter, bias := m.params(g)
	weight := filter.Transpose(2, 3, 1, 0).Reshape(-1, m.outputs)
	return patch.Reshape(batch, -1).MatMul(weight).Add(bias).Reshape(batch, 1, m.outputs)
}
