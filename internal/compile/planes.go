package compile

import (
	"slices"

	"github.com/origo/origo/internal/ir"
)

// readPlanes has a convolution read pictures that come as [N,C,H,W], as an imported model's do,
// where they lie. With so few channels, transposing them takes about as long as convolving.
func (g *Graph) readPlanes(nodes []*Node) []*Node {
	j := joiner{g.usersOf(nodes)}
	for _, n := range nodes {
		if n.Kind != ir.Conv || n.Groups != 1 {
			continue
		}
		shape := n.inputs[0].Shape
		transpose := j.private(n, 0, ir.Copy)
		if transpose == nil || shape[3] > ir.MaxPlanes || !slices.Equal(transpose.Shape, shape) {
			continue
		}
		planes := transpose.inputs[0]
		strides := []int{shape[1:].Len(), shape[2], 1, shape[1] * shape[2]}
		if planes.Shape.Len() == shape.Len() && transpose.View.Offset == 0 && slices.Equal(transpose.View.Strides, strides) {
			n.Planar = true
			n.inputs[0] = planes.as(shape)
		}
	}
	return g.prune()
}
