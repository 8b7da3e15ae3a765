package onnx

import (
	"cmp"
	"fmt"
	"slices"
)

func init() {
	translations["LSTM"] = translation{emit: (*translator).lstm}
	translations["LastCell"] = translation{emit: (*translator).lastCell}
	translations["GRU"] = translation{emit: (*translator).gru}
}

// ONNX's gates, by their places in PyTorch's order.
var (
	lstmGates = []int{0, 3, 1, 2}
	gruGates  = []int{1, 0, 2}
)

func (t *translator) lstm(c *Call) value {
	noBias := zeros(c.Args[0].Shape[2])
	outputs, finals := t.recurrence(c, lstmGates, noBias, c.Args[2:])
	t.lastCells[c] = finals[1]
	return outputs
}

func (t *translator) lastCell(c *Call) value {
	t.value(c.Args[0])
	return t.lastCells[c.Args[0]]
}

func (t *translator) gru(c *Call) value {
	outputs, _ := t.recurrence(c, gruGates, c.Args[2], c.Args[3:], intAttribute("linear_before_reset", 1))
	return outputs
}

// recurrence translates an LSTM or a GRU, given its recurrent bias and the states
// that it starts from. It returns the outputs, and those states at the end.
func (t *translator) recurrence(c *Call, gates []int, bias *Call, states []*Call, attributes ...attribute) (outputs value, finals []value) {
	steps, batch, hidden := c.Shape[0], c.Shape[1], c.Shape[2]
	if c.Args[1].Op != Constant || bias.Op != Constant {
		for _, state := range states {
			finals = append(finals, result(state, ""))
		}
		return t.refuse(c, "has recurrent weights that depend on the input"), finals
	}
	z := affineForm(c.Args[0])
	var features []string
	for _, x := range z.inputs {
		features = append(features, t.natural(t.floats(x).as(steps, batch, x.width())))
	}
	x := features[0]
	if len(features) > 1 {
		x = t.node("Concat", features, intAttribute("axis", 2))
	}

	const allSteps = ""
	inputs := []string{
		x, t.directed(reordered(z.weight, gates)), t.directed(reordered(c.Args[1], gates)),
		t.directed(beside(reordered(z.bias, gates), reordered(bias, gates))), allSteps,
	}
	for _, state := range states {
		inputs = append(inputs, t.natural(t.value(state).as(unit, batch, hidden)))
	}
	attributes = append(attributes, intAttribute("hidden_size", hidden.Fixed))
	if len(c.Ints) > 0 {
		attributes = append(attributes, stringAttribute("direction", "reverse"))
	}
	results := t.nodeWithOutputs(c.Op, 1+len(states), inputs, attributes...)
	for _, final := range results[1:] {
		finals = append(finals, held(final, []Dim{unit, batch, hidden}, natural(3)).as(batch, hidden))
	}
	return held(results[0], []Dim{steps, unit, batch, hidden}, natural(4)).as(c.Shape...), finals
}

// directed stores weights with a first axis for the one direction. They are known
// by their contents, so a decoder that calls its layer at each step holds them once.
func (t *translator) directed(weights *Call) string {
	contents := float32Tensor(append([]Dim{unit}, weights.Shape...), weights.Values)
	return t.store(request{text: fmt.Sprint(contents.Dims) + string(contents.RawData)}, cmp.Or(weights.Name, "constant"), func() stored { return contents })
}

// affine is x Wᵀ + b along the last axis, where x is some inputs side by side.
type affine struct {
	inputs       []*Call
	weight, bias *Call
}

// affineForm undoes the input's share of the gates, since ONNX does that product
// itself. Whatever it cannot see into becomes the input, with the identity for W.
func affineForm(z *Call) affine {
	gates := z.width()
	perGate := func(c *Call) bool { return c.Op == Constant && slices.Equal(c.Shape, []Dim{gates}) }
	z = z.byRows()
	switch {
	case z.Op == "MatMul" && !z.isBatchedMatMul() && z.int(0) == 0 && z.int(1) == 1 && z.Args[1].Op == Constant:
		return affine{z.Args[:1:1], z.Args[1], zeros(gates)}
	case z.Op == "Add" && slices.Equal(z.Args[0].Shape, z.Shape):
		term := z.Args[1]
		switch {
		case perGate(term):
			a := affineForm(z.Args[0])
			for i, v := range term.Values {
				a.bias.Values[i] += v
			}
			return a
		case term.Op == "Mul" && perGate(term.Args[1]) && term.Args[0].width() == unit && slices.Equal(term.Shape, z.Shape):
			// So gates are pinned past a sequence's length: the padding is one more feature.
			a, column := affineForm(z.Args[0]), &Call{Shape: []Dim{gates, unit}, Values: term.Args[1].Values}
			return affine{append(a.inputs, term.Args[0]), beside(a.weight, column), a.bias}
		}
	}
	identity := &Call{Shape: []Dim{gates, gates}, Values: make([]float32, gates.Fixed*gates.Fixed)}
	for i := range gates.Fixed {
		identity.Values[i*gates.Fixed+i] = 1
	}
	return affine{[]*Call{z}, identity, zeros(gates)}
}

func zeros(length Dim) *Call {
	return &Call{Op: Constant, Shape: []Dim{length}, Values: make([]float32, length.Fixed)}
}

// beside joins two constants along their last axis.
func beside(a, b *Call) *Call {
	left, right := a.width().Fixed, b.width().Fixed
	joined := &Call{Name: a.Name, Shape: append(slices.Clone(a.Shape[:len(a.Shape)-1]), Dim{Fixed: left + right})}
	for row := range len(a.Values) / left {
		joined.Values = append(append(joined.Values, a.Values[row*left:][:left]...), b.Values[row*right:][:right]...)
	}
	return joined
}

// reordered takes a constant from PyTorch's order of gates to ONNX's.
func reordered(c *Call, gates []int) *Call {
	moved, size := &Call{Name: c.Name, Shape: c.Shape}, len(c.Values)/len(gates)
	for _, gate := range gates {
		moved.Values = append(moved.Values, c.Values[gate*size:][:size]...)
	}
	return moved
}
