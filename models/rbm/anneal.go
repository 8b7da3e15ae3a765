package rbm

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
)

const annealingRuns = 100

// LogPartition estimates log Z by annealed importance sampling, from a machine with no
// weights whose visible units have the means base. The margin is three standard
// errors of the runs. It finishes the machine's graph.
func (m Machine) LogPartition(ctx context.Context, base engine.Value, temperatures int) (logZ, margin float64, err error) {
	g, visible, hidden := base.Graph(), m.Weight.Dim(1), m.Weight.Dim(0)
	baseInput := m.Visible.inputFor(base.Reshape(1, visible))
	step := g.Input("step", engine.Float32)
	drawn := g.Input("drawn", engine.Float32, annealingRuns, hidden)
	logWeights := g.Input("log weights", engine.Float32, annealingRuns)
	// The steps shorten towards the end, where the distribution changes most.
	inverseTemperature := func(step engine.Value) engine.Value {
		return step.Scale(-1 / float64(temperatures)).Shift(1).Square().Scale(-1).Shift(1)
	}
	before := inverseTemperature(step)
	after := inverseTemperature(step.Shift(1))

	input := m.VisibleInput(drawn).Sub(baseInput).Mul(before).Add(baseInput)
	v := m.Visible.draw(m.Visible.mean(input), "anneal")
	up := m.HiddenInput(v)
	gain := v.Mul(m.VisibleBias.Sub(baseInput)).Sum(1).Mul(after.Sub(before)).
		Add(m.Hidden.logSum(up.Mul(after)).Sub(m.Hidden.logSum(up.Mul(before))))
	g.Assign(drawn, m.Hidden.draw(m.Hidden.mean(up.Mul(after)), "anneal"))
	g.Assign(logWeights, logWeights.Add(gain))
	g.Assign(step, step.Shift(1))

	baseLogZ := m.Visible.logSum(baseInput).Add(m.Hidden.logSum(g.Const(0).Broadcast(1, hidden)))
	estimates, err := host.Repeat(ctx, logWeights.Add(gain).Add(baseLogZ), temperatures)
	if err != nil {
		return 0, 0, err
	}
	runs := make([]float64, annealingRuns)
	for i, estimate := range estimates {
		runs[i] = float64(estimate)
	}
	logZ = floats.LogSumExp(runs) - math.Log(annealingRuns)
	for i := range runs {
		runs[i] = math.Exp(runs[i] - logZ)
	}
	return logZ, 3 * stat.StdErr(stat.StdDev(runs, nil), annealingRuns), nil
}
