package opcheck

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/ir"
	"github.com/origo/origo/internal/testkit/testdevice"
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

var refusal = regexp.MustCompile(`Grad: (\w+)'s gradient has no derivative`)

func TestSecondDerivativesAreRightOrRefused(t *testing.T) {
	testdevice.SkipUnlessCPU(t)
	refused := map[string]bool{"Attention": false, "MaxPool": false, "LRN": false, "LSTM": false, "GRU": false}
	var right int
	for _, c := range SmallCases() {
		if c.forwardOnly {
			continue
		}
		second := c.differentiated()
		exact, err := second.run(Reference())
		if err == nil {
			err = second.checkDerivatives(exact)
		}
		if err == nil {
			right++
			continue
		}
		var op string
		if match := refusal.FindStringSubmatch(err.Error()); match != nil {
			op = match[1]
		}
		if _, isListed := refused[op]; !isListed {
			t.Fatalf("%s: %v", c.Name, err)
		}
		refused[op] = true
	}
	t.Logf("%d cases are right", right)
	if right == 0 || slices.Contains(slices.Collect(maps.Values(refused)), false) {
		t.Errorf("%d cases are right, and the ops that were refused are %v", right, refused)
	}
}
