package onnx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/origo/origo/internal/onnxpb"
)

// An operator is how one of ONNX's ops is imported, in all the opsets that are read.
type operator struct {
	// build gives the first output. It sets any others with [call.give].
	build func(c *call) *value
	// attributes lists those that build reads, or that change nothing. Any other is refused.
	attributes string
	// known lists the inputs whose values decide a shape, and shapeOnly those whose values are not read.
	known, shapeOnly []int
	// folds says that the op also works on the host, so that its result can decide a shape.
	folds bool
	// isDynamic says that the shape of the result depends on all the values of the inputs.
	isDynamic bool
	// link says which values flow where, for an op that has subgraphs.
	link func(n *node)
}

// operators is the table of ops, to which each family's file adds its own.
var operators = map[string]operator{}

// checkOperators refuses a graph that needs more, and lists all that it does.
func checkOperators(g *onnxpb.GraphProto) {
	missing := map[string]bool{}
	findMissing(g, missing)
	if len(missing) > 0 {
		refuse("the model needs ops that origo does not import: %.4000s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	}
}

func findMissing(g *onnxpb.GraphProto, missing map[string]bool) {
	for _, n := range g.GetNode() {
		name := opName(n)
		op, isImported := operators[name]
		if !isImported {
			missing[printable(name)] = true
		}
		for _, a := range n.GetAttribute() {
			if isImported && !slices.Contains(strings.Fields(op.attributes), a.GetName()) {
				missing[name+" with "+printable(a.GetName())] = true
			}
			findMissing(a.GetG(), missing)
		}
	}
}

// opName has the domain in it, unless that is the standard one.
func opName(n *onnxpb.NodeProto) string {
	if isStandard(n.GetDomain()) {
		return n.GetOpType()
	}
	return n.GetDomain() + "." + n.GetOpType()
}

// printable escapes what a terminal would take as a command.
func printable(name string) string {
	quoted := fmt.Sprintf("%q", name)
	if name == "" {
		return quoted
	}
	return quoted[1 : len(quoted)-1]
}
