package onnx

import (
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/internal/onnxpb"
)

func init() {
	operators["MatMul"] = operator{build: func(c *call) *value { return c.floats(0).matMul(c.floats(1)) }}
	operators["Gemm"] = operator{build: gemm, attributes: "alpha beta transA transB"}
	operators["Einsum"] = operator{build: einsum, attributes: "equation"}
}

func (x *value) matMul(z *value) *value {
	sameType(x, z)
	return x.derive(x.plain().MatMul(z.plain()), nil).dependingOn(z)
}

// swapped has the last two axes exchanged.
func (x *value) swapped() *value { return x.moveAxis(x.axis(-1), x.axis(-2)) }

func gemm(c *call) *value {
	a, b := c.floats(0, 2), c.floats(1, 2)
	if c.flag("transA") {
		a = a.swapped()
	}
	if c.flag("transB") {
		b = b.swapped()
	}
	scaled := func(x *value, name string) *value {
		if factor := c.float(name, 1); factor != 1 {
			return x.scale(factor)
		}
		return x
	}
	y := scaled(a.matMul(b), "alpha")
	bias := c.optional(2)
	if bias == nil || c.float("beta", 1) == 0 {
		return y
	}
	if !slices.Equal(broadcastShape(y.shape, bias.shape), y.shape) {
		refuse("%v does not broadcast to %v", bias, y)
	}
	return y.add(scaled(bias, "beta"))
}

// A term is an operand of Einsum, with a label for each axis. A label is a letter, or
// for an axis that an ellipsis stands for, its negative distance from the last of those.
type term struct {
	*value
	labels []int
}

func parseLabels(text string, unnamed int) (labels []int) {
	before, after, hasEllipsis := strings.Cut(text, "...")
	for _, letter := range before + after {
		if (letter < 'a' || letter > 'z') && (letter < 'A' || letter > 'Z') || slices.Contains(labels, int(letter)) {
			refuse("%.40q must be letters, none of them twice", text)
		}
		labels = append(labels, int(letter))
	}
	if hasEllipsis {
		labels = slices.Insert(labels, len(before), steps(-unnamed, 1, max(0, unnamed))...)
	}
	return labels
}

func einsum(c *call) *value {
	equation := strings.ReplaceAll(string(c.attribute("equation", onnxpb.AttributeProto_STRING).GetS()), " ", "")
	left, right, isExplicit := strings.Cut(equation, "->")
	texts := strings.Split(left, ",")
	if len(texts) != len(c.inputs) || len(texts) > maxRank {
		refuse("%.80q is not an equation of %d inputs, or those are over %d", equation, len(c.inputs), maxRank)
	}
	var terms []term
	uses, unnamed := map[int]int{}, 0
	for i, text := range texts {
		x := c.floats(i)
		labels := parseLabels(text, x.rank()-len(text)+len("..."))
		if len(labels) != x.rank() {
			refuse("%q does not name the axes of %v", text, x)
		}
		terms = append(terms, term{x, labels})
		for _, label := range labels {
			uses[label]++
			unnamed = max(unnamed, -label)
		}
	}
	output := parseLabels(right, unnamed)
	if !isExplicit {
		output = slices.DeleteFunc(slices.Sorted(maps.Keys(uses)), func(label int) bool { return label > 0 && uses[label] > 1 })
	}
	result := terms[0]
	for i := 1; i < len(terms); i++ {
		needed := output
		for _, later := range terms[i+1:] {
			needed = slices.Concat(needed, later.labels)
		}
		result = result.times(terms[i], needed)
	}
	return result.sumExcept(output).arranged(output)
}

func (t term) axes(labels []int) []int {
	return mapSlice(labels, func(label int) int { return slices.Index(t.labels, label) })
}

func (t term) arranged(labels ...[]int) *value {
	return t.transpose(t.axes(slices.Concat(labels...))...)
}

func (t term) sumExcept(needed []int) term {
	summed := without(t.labels, needed...)
	axes := t.axes(summed)
	return term{t.sum(axes).squeeze(axes...), without(t.labels, summed...)}
}

// times is one batched matmul, which sums over the labels that are not needed later.
func (t term) times(u term, needed []int) term {
	t = t.sumExcept(slices.Concat(needed, u.labels))
	u = u.sumExcept(slices.Concat(needed, t.labels))
	rows, columns := without(t.labels, u.labels...), without(u.labels, t.labels...)
	shared := without(t.labels, rows...)
	inner := without(shared, needed...)
	batch := without(shared, inner...)
	dims := func(t term, labels []int) []int { return pick(t.shape, t.axes(labels)) }
	if !slices.Equal(dims(t, inner), dims(u, inner)) {
		refuse("%v and %v differ in an axis that is summed over", t.value, u.value)
	}
	matrices := func(t term, first, second []int) *value {
		return t.arranged(batch, first, second).reshape(append(dims(t, batch), sizeOf(dims(t, first)), sizeOf(dims(t, second)))...)
	}
	y := matrices(t, rows, inner).matMul(matrices(u, inner, columns))
	return term{y.reshape(slices.Concat(y.shape[:len(batch)], dims(t, rows), dims(u, columns))...), slices.Concat(batch, rows, columns)}
}
