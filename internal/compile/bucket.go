package compile

import (
	"cmp"
	"slices"

	"github.com/origo/origo/internal/ir"
)

// A bucket is large enough to repay a sum's latency, but a model has several, so that most start early.
const (
	smallestBucket, largestBucket = 256 << 10, 4 << 20
	bucketsWanted                 = 4
)

// bucket joins small AllReduces of one round, and puts them all on a lane of their own. Each
// starts as soon as its terms exist, and so overlaps the rest of the backward pass.
func (g *Graph) bucket() {
	nodes := g.prune()
	lane := 0
	for _, n := range nodes {
		lane = max(lane, n.lane+1)
	}
	schedule(nodes) // for the rounds
	sums := slices.DeleteFunc(nodes, func(n *Node) bool { return n.Kind != ir.AllReduce })
	// The ranks' graphs differ a little, but not in this order.
	slices.SortStableFunc(sums, byRound)

	total := 0
	for _, n := range sums {
		total += n.results[0].Bytes()
	}
	bucketBytes := min(max(total/bucketsWanted, smallestBucket), largestBucket)

	var previous []Value
	for len(sums) > 0 {
		count := 1
		bytes := sums[0].results[0].Bytes()
		for ; count < len(sums) && sums[count].round == sums[0].round && sums[count].results[0].DType == sums[0].results[0].DType; count++ {
			bytes += sums[count].results[0].Bytes()
			if bytes > bucketBytes {
				break
			}
		}
		sum := g.joinSums(sums[:count])
		sum.lane = lane
		sum.inputs = append(sum.inputs, previous...)
		previous = []Value{{sum, 0, sum.Shape}}
		sums = sums[count:]
	}
	g.renumber()
}

func byRound(a, b *Node) int { return cmp.Or(a.round-b.round, a.order-b.order) }

// joinSums makes one AllReduce of several, which become slices of it.
func (g *Graph) joinSums(sums []*Node) *Node {
	last := sums[len(sums)-1]
	if len(sums) == 1 {
		return last
	}
	var terms []Value
	length := 0
	for _, n := range sums {
		terms = append(terms, n.inputs[0].as(ir.Shape{1, n.Shape.Len()}))
		length = length + n.Shape.Len()
	}
	t := ir.Type{DType: last.results[0].DType, Shape: ir.Shape{1, length}}
	joined := g.Add(ir.Op{Kind: ir.Concat, Shape: t.Shape}, last.lane, terms, t)
	total := g.Add(ir.Op{Kind: ir.AllReduce, Shape: t.Shape}, last.lane, joined, t)[0]
	joined[0].Node.order, total.Node.order = last.order, last.order
	offset := 0
	for _, n := range sums {
		n.Op = ir.Op{Kind: ir.Copy, Shape: ir.Shape{n.Shape.Len()}, View: ir.View{Offset: offset, Strides: []int{1}}}
		n.inputs = []Value{total}
		n.results[0].Shape = n.Shape
		offset = offset + n.Shape.Len()
	}
	return total.Node
}
