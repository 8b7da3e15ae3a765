package compile

import (
	"slices"

	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

const (
	// Tensor-core kernels copy a pixel's channels in pieces of these sizes, in bytes.
	// Anything smaller takes loads that block.
	smallestPiece, wholePiece = 4, 16
	// With fewer elements in all its patches, a convolution loses less to small pieces than
	// padding costs in launches. This is an estimate.
	fewElements = 1 << 22
	// A patch no longer than this takes only a few iterations of a main loop.
	shortPatch = 256
)

// operandBytes is the size of an operand's elements in each precision that uses tensor cores.
var operandBytes = map[backend.Precision]int{backend.TF32: 4, backend.BF16: 2}

// paddedChannels is how many channels to give each group of a convolution's image: enough
// for the largest pieces that at most double the arithmetic, or treble that of a short patch.
func (n *Node) paddedChannels(elementBytes int) int {
	x, taps := n.inputs[0].Shape, n.Window.Height*n.Window.Width
	channels := x[3] / n.Groups
	y := n.Shape
	if n.Kind == ir.ConvFilterGrad {
		y = n.inputs[1].Shape
	}
	bytes := channels * elementBytes
	elements := y[:3].Len() * taps * x[3]
	isOnePiece := wholePiece%bytes == 0
	isDepthwise := channels == 1 && y[3] == n.Groups // which is no matmul
	if elements == 0 || isDepthwise || bytes%smallestPiece == 0 && (isOnePiece || elements < fewElements) {
		return channels
	}
	for piece := wholePiece; piece >= smallestPiece; piece /= 2 {
		padded := (bytes + piece - 1) / piece * piece / elementBytes
		isModest := padded <= 2*channels || padded <= 3*channels && padded*taps <= shortPatch
		if isModest && max(x.Len()/channels, taps*n.Shape[3])*padded <= ir.MaxElements {
			return padded
		}
	}
	return channels
}

// padder adds channels of zeros to convolutions. The nodes that it replaces are left for prune.
type padder struct {
	graph *Graph
	users map[*Node][]*Node
	// images has those made so far, which convolutions and their gradients share.
	images map[paddedImage]Value
}

type paddedImage struct {
	source                   storage
	groups, channels, padded int
}

// padChannels pads the image and the filter of each convolution, and the image of each
// filter gradient. An input gradient reads no image, and keeps the filter as it is.
func (g *Graph) padChannels(elementBytes int) {
	nodes := g.prune()
	p := padder{g, g.usersOf(nodes), map[paddedImage]Value{}}
	for _, n := range nodes {
		if n.Kind != ir.Conv && n.Kind != ir.ConvFilterGrad {
			continue
		}
		padded := n.paddedChannels(elementBytes)
		if padded*n.Groups == n.inputs[0].Shape[3] {
			continue
		}
		n.inputs = slices.Clone(n.inputs)
		n.inputs[0] = p.image(n, padded)
		if n.Kind == ir.Conv {
			n.inputs[1] = p.filter(n, padded)
		} else {
			p.trimGradient(n, padded)
		}
	}
	if len(p.images) > 0 {
		g.renumber()
	}
}

func (p padder) zeros(like *Node, shape ...int) Value {
	return p.graph.addLike(like, ir.Op{Kind: ir.Map, Shape: shape, Expr: ir.Zero()})
}

// image pads with a Crop, which writes whole pixels and can cast them as it goes. An image
// that comes from a Crop needs no second one.
func (p padder) image(conv *Node, padded int) Value {
	x := conv.inputs[0]
	count := x.Shape[0]
	pixels := x.Shape[1] * x.Shape[2]
	channels := x.Shape[3] / conv.Groups
	key := paddedImage{x.storage(), conv.Groups, channels, padded}
	if _, made := p.images[key]; !made {
		source := x.Node
		if source.Kind == ir.Crop && source.Shape[3] == channels {
			shape := append(slices.Clone(source.Shape[:3]), padded)
			p.images[key] = p.graph.addLike(source, ir.Op{Kind: ir.Crop, Shape: shape}, slices.Clone(source.inputs)...)
		} else {
			whole := ir.Op{Kind: ir.Crop, Shape: ir.Shape{count, pixels, conv.Groups, padded}}
			p.images[key] = p.graph.addLike(conv, whole, x.as(ir.Shape{count, pixels, conv.Groups, channels}), p.zeros(conv, count, 3))
		}
	}
	return p.images[key].as(append(slices.Clone(x.Shape[:3]), conv.Groups*padded))
}

func (p padder) filter(conv *Node, padded int) Value {
	filter := conv.inputs[1]
	height := filter.Shape[0]
	width := filter.Shape[1]
	channels := filter.Shape[2]
	filters := filter.Shape[3]
	taps := height * width
	joined := p.graph.addLike(conv, ir.Op{Kind: ir.Concat, Shape: ir.Shape{taps, padded * filters}},
		filter.as(ir.Shape{taps, channels * filters}), p.zeros(conv, taps, (padded-channels)*filters))
	return joined.as(ir.Shape{height, width, padded, filters})
}

// trimGradient turns a filter gradient into a slice of a padded one. A Copy of it, such as the
// transpose into the parameter's layout, reads the padded one itself where it can.
func (p padder) trimGradient(n *Node, padded int) {
	op := n.Op
	op.Shape = ir.Shape{n.Shape[0], n.Shape[1], padded, n.Shape[3]}
	gradient := p.graph.addLike(n, op, n.inputs...)
	n.Op = ir.Op{Kind: ir.Copy, Shape: n.Shape, View: ir.View{Strides: op.Shape.Strides()}}
	n.inputs = []Value{gradient}
	for _, user := range p.users[n] {
		if user == nil || user.Kind != ir.Copy {
			continue
		}
		view, ok := repitch(user.View, user.Shape, n.Shape[2:].Len(), op.Shape[2:].Len())
		if ok {
			user.View = view
			user.inputs = []Value{gradient}
		}
	}
}

// repitch restates a view of rows of some length for the same rows at a larger pitch. Each of
// its axes must step over whole rows, or stay within one.
func repitch(view ir.View, shape ir.Shape, length, pitch int) (ir.View, bool) {
	column := view.Offset % length
	wider := ir.View{Offset: view.Offset/length*pitch + column, Strides: slices.Clone(view.Strides)}
	for axis, stride := range view.Strides {
		switch {
		case stride%length == 0:
			wider.Strides[axis] = stride / length * pitch
		case stride < 0:
			return view, false
		default:
			column += (shape[axis] - 1) * stride
		}
	}
	return wider, column < length
}
