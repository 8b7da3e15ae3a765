package compile_test

import (
	"testing"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/backend"
	"github.com/origo/origo/internal/ir"
)

func TestAFirstLayerNeedsNoPoolingGradient(t *testing.T) {
	for _, repays := range []bool{true, false} {
		device := backend.Info{JoinsSums: true, JoinsPoolGrad: func(ir.Shape, ir.Window) bool { return repays }}
		plan := planOf(t, device, func(g *engine.Graph) {
			x := g.Input("x", engine.Float32, 4, 12, 12, 1).Conv(g.Param("filter", nil, 6, 1, 5, 5), engine.ConvOptions{})
			x = x.Add(g.Param("bias", nil, 6)).ReLU().MaxPool(2, engine.PoolOptions{})
			for _, u := range engine.Descend(x.Square().Sum()) {
				g.Assign(u.Param, u.Param.Add(u.Direction))
			}
		})
		spreads := false
		for _, s := range plan {
			spreads = spreads || s.Kind == ir.MaxPoolGrad
			if s.Kind == ir.MaxPoolGrad && len(s.In) > 2 {
				t.Error("the ReLU's derivative is taken of the large gradient")
			}
		}
		if spreads == repays {
			t.Errorf("where joining repays: %v, the large gradient is made: %v", repays, spreads)
		}
	}
}
