package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/origo/origo/internal/compile"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/modelfile"
)

// Value is an array that a step computes. Its methods add ops to its graph.
// Where they take an axis, -1 is the last.
//
// Pointwise ops broadcast by NumPy's rule, and a chain of them is fused into one pass. The gathers
// and the ops that only rearrange elements keep Int32, except for [Value.Broadcast].
type Value struct{ *node }

type node struct {
	graph *Graph
	id    int // the place in graph.nodes
	value compile.Value
	call  call
	args  []Value
	// backward gives the gradient of each argument from that of the result, or
	// the zero Value where none flows. Nil means that the op has no derivative.
	backward func(dy Value) []Value

	variable *variable
	// literal is set if an instruction can compute the value without reading memory.
	literal *ir.Instr
	// piece is set for the gradient of a Slice.
	piece *piece
	// lastCell is the second result of an LSTM.
	lastCell Value
	// fields are those of a record.
	fields Fields
}

// call records how a value was made, which is enough to make it again.
type call modelfile.Call

func (x Value) valid() bool { return x.node != nil && x.value.Node != nil }

// Graph is the graph that the value belongs to.
func (x Value) Graph() *Graph {
	if x.node == nil {
		return &Graph{err: errZeroValue}
	}
	return x.graph
}

var errZeroValue = errors.New("a Value was used before it was set")

func (x Value) shape() ir.Shape {
	if !x.valid() {
		return nil
	}
	return x.value.Shape
}

// Shape lists the value's dimensions. A scalar has none.
func (x Value) Shape() []int { return slices.Clone(x.shape()) }

// Dim is the length of an axis.
func (x Value) Dim(axis int) int {
	axis, err := x.axis(axis)
	if err != nil {
		x.Graph().Errorf("Dim of %v: %w", x, err)
		return 1
	}
	return x.shape()[axis]
}

// DType is the type of the value's elements.
func (x Value) DType() DType {
	if !x.valid() {
		return Float32
	}
	return DType(x.value.Type().DType)
}

// Frozen reports whether the value is a variable that training leaves alone: see [Group] and [Pretrained].
func (x Value) Frozen() bool {
	if !x.valid() || x.variable == nil {
		return false
	}
	return x.variable.frozen || x.graph.freezes != nil && x.graph.freezes(x.variable.name)
}

func (x Value) String() string {
	if x.isRecord() {
		return "a record of " + x.fieldNames()
	}
	return ir.Type{DType: ir.DType(x.DType()), Shape: x.shape()}.String()
}

// axis counts a negative axis from the end.
func (x Value) axis(axis int) (int, error) {
	if x.isRecord() {
		return 0, errors.New("choose one with Field")
	}
	rank := len(x.shape())
	if axis < -rank || axis >= rank {
		return 0, fmt.Errorf("there is no axis %d", axis)
	}
	return (axis + rank) % rank, nil
}

// as is the value, for an op's input, in another shape of the same length.
func (x Value) as(shape ...int) compile.Value {
	v := x.value
	v.Shape = shape
	return v
}

// accepts reports whether an op can go ahead with these arguments.
func (g *Graph) accepts(op string, args ...Value) bool {
	for _, arg := range args {
		switch {
		case arg.node == nil || arg.graph.store == nil:
			g.Errorf("%s: %w", op, errZeroValue)
		case arg.graph != g:
			g.Errorf("%s: an argument belongs to another graph", op)
		case arg.isRecord():
			g.Errorf("%s: an argument is %v: choose one with Field", op, arg)
		case arg.variable != nil && arg.variable.absent:
			g.Errorf("the trained model has no parameter %q (to add one, create it with State first)", arg.variable.name)
		}
	}
	return g.err == nil
}

// apply is the frame of every op. build checks the shapes, emits the op and
// gives its derivative; it runs only if nothing has gone wrong yet.
func (g *Graph) apply(c call, args []Value, build func() (*node, error)) Value {
	if !g.accepts(c.Op, args...) {
		return g.fail(g.err)
	}
	n, err := build()
	if err == nil {
		err = n.value.Shape.Check()
	}
	if err != nil || g.err != nil {
		return g.Errorf("%s of %v: %w", c.Op, args, err)
	}
	n.call = c
	n.args = args
	return g.record(n)
}

// apply finds the graph from the first argument that has one.
func apply(c call, args []Value, build func(g *Graph) (*node, error)) Value {
	var owner Value
	if i := slices.IndexFunc(args, func(v Value) bool { return v.node != nil }); i >= 0 {
		owner = args[i]
	}
	g := owner.Graph()
	return g.apply(c, args, func() (*node, error) { return build(g) })
}

func (g *Graph) record(n *node) Value {
	n.graph = g
	n.id = len(g.nodes)
	n.call.Lane = g.lane
	g.nodes = append(g.nodes, n)
	if g.observer != nil {
		g.observer(n)
	}
	if len(g.nodes) > maxNodes {
		g.Errorf("the model's graph has more than %d operations: a setting such as its depth or its number of steps is too large", maxNodes)
	}
	return Value{n}
}

// emit adds an op with one result, of op.Shape.
func (g *Graph) emit(op ir.Op, dtype ir.DType, inputs ...compile.Value) *node {
	if op.Kind.HasEpilogue() {
		op.Expr = ir.Passthrough()
	}
	return &node{value: g.ops.Add(op, g.lane, inputs, ir.Type{DType: dtype, Shape: op.Shape})[0]}
}

// kernel applies an op that only a derivative needs, and that has none itself.
func (g *Graph) kernel(op ir.Op, args ...Value) Value {
	return g.apply(call{Op: kindName(op.Kind)}, args, func() (*node, error) {
		return g.emit(op, ir.Float32, args[0].value, args[1].value), nil
	})
}

// adopt makes a Value, with no derivative, of a further result of an op on args.
func (g *Graph) adopt(v compile.Value, args ...Value) Value {
	return g.record(&node{call: call{Op: kindName(v.Node.Kind)}, args: args, value: v})
}

// kindName is how errors speak of a kind that no public op is named after.
func kindName(kind ir.Kind) string {
	if op, isGradient := strings.CutSuffix(kind.String(), "Grad"); isGradient {
		return op + "'s gradient"
	}
	return kind.String()
}

func (n *node) reshaped(shape ir.Shape) *node {
	n.value.Shape = shape
	return n
}

func (n *node) derivative(backward func(dy Value) []Value) *node {
	n.backward = backward
	return n
}

// noGradient is the derivative of an op that is constant almost everywhere.
func noGradient(Value) []Value { return nil }

// needFloats checks that each value is Float32, with the matching number of axes.
func needFloats(values []Value, ranks ...int) error {
	for i, v := range values {
		if v.DType() != Float32 || len(v.shape()) != ranks[i] {
			return fmt.Errorf("argument %d must be float32 with %d axes", i+1, ranks[i])
		}
	}
	return nil
}
