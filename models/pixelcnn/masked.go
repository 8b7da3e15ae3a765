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

// slots is the length of the ring buffer in which sampling caches the layer's inputs: from
// the filter's first tap to its centre. Pixel p, in the order of drawing, has slot p mod that.
func (m masked) slots(columns int) int { return m.dilation*m.radius*(columns+1) + 1 }

// store puts x [N,1,C], the input at the pixel position [N], in a cache [N,slots,C].
func store(cache, x, position engine.Value) engine.Value {
	slots := cache.Dim(1)
	slot := position.ModInt(cache.Graph().ConstInt(slots))
	return engine.Select(slot.OneHot(slots).Reshape(-1, slots, 1), x, cache)
}

// atPixel applies m at one pixel, in some row and column [N,1], from a cache of the inputs up to it.
func (m masked) atPixel(cache, row, column engine.Value, columns int) engine.Value {
	g, batch := cache.Graph(), cache.Dim(0)
	var down, across []int32
	for dy := -m.radius; dy <= 0; dy++ {
		for dx := -m.radius; dx <= m.radius; dx++ {
			down = append(down, int32(dy*m.dilation))
			across = append(across, int32(dx*m.dilation))
		}
	}
	tapRows := row.AddInt(g.ConstArrayInt(down))
	tapColumns := column.AddInt(g.ConstArrayInt(across))
	width := g.ConstInt(columns)
	none := g.ConstInt(-1)
	inside := none.Less(tapRows).Mul(none.Less(tapColumns)).Mul(tapColumns.Less(width))
	// A tap past the centre finds an old input in its slot, which the mask hides.
	slots := tapRows.MulInt(width).AddInt(tapColumns).ModInt(g.ConstInt(cache.Dim(1)))
	patch := cache.GatherLast(engine.Select(inside, slots, none))
	filter, bias := m.params(g)
	weight := filter.Transpose(2, 3, 1, 0).Reshape(-1, m.outputs)
	return patch.Reshape(batch, -1).MatMul(weight).Add(bias).Reshape(batch, 1, m.outputs)
}
