package opcheck

import (
	"slices"
	"strings"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
)

// differentiated is the case whose results are the gradients of c. Its loss is not
// linear, so the gradient that reaches each op depends on the inputs too.
func (c Case) differentiated() Case {
	return Case{Name: c.Name, inputs: c.inputs, build: func(g *engine.Graph, in []engine.Value) []engine.Value {
		loss := g.Const(0)
		for _, y := range c.build(g, in) {
			ramp := g.Iota(ir.Shape(y.Shape()).Len()).Reshape(y.Shape()...).Scale(0.01).Shift(0.3).Tanh()
			loss = loss.Add(y.Shift(1).Square().Mul(ramp).Sum())
		}
		floats := slices.DeleteFunc(slices.Clone(in), func(v engine.Value) bool { return v.DType() != engine.Float32 })
		return engine.Grad(loss, floats...)
	}}
}

func TestSecondDerivativesAreRightOrRefused(t *testing.T) {
	refusable := []string{"Attention", "MaxPoolGrad", "LRNGrad", "LSTMGrad", "GRUGrad"}
	var right, refused int
	for _, c := range SmallCases() {
		if c.forwardOnly {
			continue
		}
		second := c.differentiated()
		exact, err := second.run(Reference())
		if err == nil {
			err = second.checkDerivatives(exact)
		}
		switch {
		case err == nil:
			right++
		case strings.Contains(err.Error(), "has no derivative") &&
			slices.ContainsFunc(refusable, func(op string) bool { return strings.Contains(err.Error(), "Grad: "+op) }):
			refused++
		default:
			t.Errorf("%s: %v", c.Name, err)
		}
	}
	t.Logf("%d cases are right, and %d refused", right, refused)
	if right == 0 || refused == 0 {
		t.Error("a kind of case is missing")
	}
}
