package layers

import "github.com/origo/origo/engine"

// McCullochPitts is a layer of threshold units over rows of zeros and ones. Each row
// of wiring [units, inputs] has 1 for an input that excites the unit, -1 for one that
// inhibits it, and 0 for the rest. A unit fires if at least its threshold of the first
// kind are on, and none of the second. It has no parameters and passes no gradient.
func McCullochPitts(x, wiring, thresholds engine.Value) engine.Value {
	g := x.Graph()
	excitation := linear(x, wiring.ReLU())
	inhibition := linear(x, wiring.Scale(-1).ReLU())
	return g.Const(1).Sub(excitation.Less(thresholds)).Mul(inhibition.Equal(g.Const(0)))
}
