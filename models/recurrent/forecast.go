package recurrent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/layers"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/recurrent/internal/autoreg"
)

// Forecasting is the part of [Config] that only a series reads.
type Forecasting struct {
	Autoregression bool `set:"autoregression" help:"forecast a series by linear autoregressions, which the net corrects if validation shows a gain; set for a series"`
}

const (
	// maxRecalled is how many of a window's last steps the net reads. The autoregressions read all.
	maxRecalled = 48
	// maxSeriesSteps bounds the training on a long series.
	maxSeriesSteps = 8000
	// minEvidence is the fewest validation items that can show a gain.
	minEvidence = 30
	// shareName is the variable that says how much of the net's correction counts.
	shareName = "output.share"
)

func defaultForSeries(*data.Set) Config {
	return Config{Hidden: 32, Layers: 1, Forecasting: Forecasting{Autoregression: true}}
}

func seriesPhase(set *data.Set, p engine.Phase) engine.Phase {
	perEpoch := (set.Len() + p.Batch - 1) / p.Batch
	p.Optimizer.Rate = 0.003
	p.Epochs = min(recipe.Epochs(set, p.Batch, 20, 300), max(2, maxSeriesSteps/perEpoch))
	p.Patience = recipe.Epochs(set, p.Batch, 8, 120)
	return p
}

func (n net) modelSeries(model *engine.Model, set *data.Set) {
	if !n.Autoregression {
		model.Predict = n.forecastChanges
		return
	}
	fit := sync.OnceValue(func() *autoreg.Average { return autoreg.Fit(set) })
	f := &forecaster{net: n, train: set, fit: fit, calmVariance: calmVariance(set)}
	model.Predict = f.predict
	model.Phases[0].Rule = f.rule
	model.Phases[0].Then = f.settle
}

// forecastChanges predicts changes from the last value, so that a series may leave the range that it was trained in.
func (n net) forecastChanges(windows engine.Value) engine.Value {
	steps := windows.Dim(1)
	last := windows.Slice(1, steps-1, steps).Slice(2, 0, 1).Reshape(-1, 1)
	return n.asTargets(layers.Dense(n.summary(windows), "output", n.outputs).Add(last))
}

// targetScale turns the standard units of the windows into those of the targets.
func (n net) targetScale() data.Scale {
	scale := n.schema.Columns[0].Scale
	unit := n.schema.TargetScales.Unit()
	origin := n.schema.TargetScales.Decode([]float32{0})[0]
	return data.Scale{Mean: (scale.Mean - origin) / unit, Deviation: scale.Deviation / unit}
}

func (n net) asTargets(standard engine.Value) engine.Value {
	scale := n.targetScale()
	return standard.Scale(scale.Deviation).Shift(scale.Mean)
}

// A forecaster adds a net's correction to an average of linear autoregressions.
type forecaster struct {
	net
	train *data.Set
	fit   func() *autoreg.Average // to train
	// calmVariance is added to each window's, since a flat one has no scale of its own.
	calmVariance float64
}

// calmVariance is a hundredth of the lower decile of the target's variance in those windows where it moves.
func calmVariance(set *data.Set) float64 {
	steps, features := set.Shape[0], set.Shape[1]
	var variances []float64
	values := make([]float64, min(steps, maxRecalled))
	for window := range slices.Chunk(set.Inputs.Float32s(), steps*features) {
		for i := range values {
			values[i] = float64(window[(steps-1-i)*features])
		}
		if slices.Min(values) < slices.Max(values) {
			variances = append(variances, stat.PopVariance(values, nil))
		}
	}
	if variances == nil {
		return 1
	}
	slices.Sort(variances)
	return variances[len(variances)/10] / 100
}

func (f *forecaster) predict(windows engine.Value) engine.Value {
	correction, _ := f.correction(windows)
	return f.corrected(windows, correction.Mul(correctionShare(windows.Graph())))
}

func correctionShare(g *engine.Graph) engine.Value { return g.State(shareName, engine.Exactly(1), 1) }

func (f *forecaster) corrected(windows, correction engine.Value) engine.Value {
	return f.asTargets(correction.Add(autoreg.Forecast(windows, f.outputs, f.fit)))
}

// correction is in standard units, as is the scale [B,1] of each window.
func (f *forecaster) correction(windows engine.Value) (correction, scale engine.Value) {
	steps := windows.Dim(1)
	recent := windows.Slice(1, max(0, steps-maxRecalled), steps)
	values := recent.Slice(2, 0, 1)
	centred := values.Sub(values.Mean(1).Reshape(-1, 1, 1))
	scale = centred.Square().Mean(1).Shift(f.calmVariance).Sqrt()
	// The net sees a window's shape. Its level and its other columns are squashed, since they may leave their range.
	seen := engine.Concat(2, centred.Div(scale.Reshape(-1, 1, 1)), recent.Scale(1./3).Tanh().Scale(3))
	// The factor starts the correction at about the size of what the autoregressions leave.
	return layers.Dense(f.summary(seen), "output", f.outputs).Mul(scale).Scale(0.3), scale
}

// rule measures each error by its window's scale, so that calm stretches and small series count too.
func (f *forecaster) rule(s *engine.Step) []engine.Update {
	correction, scale := f.correction(s.Inputs)
	misses := f.corrected(s.Inputs, correction).Sub(s.Targets).Scale(1 / f.targetScale().Deviation).Div(scale)
	// This is the squared error up to about ten scales, and beyond them grows as its logarithm.
	losses := misses.Square().Scale(0.01).Shift(1).Log().Scale(100)
	s.Report("loss", losses)
	// A pretrained model brings its own share, and early stopping must see the whole correction.
	s.Assign(correctionShare(s.Graph), s.Const(1).Reshape(1))
	return engine.Descend(losses.Mean())
}

// settle keeps as much of the correction as validation bears out, lets the autoregressions
// learn from the validation data too, and calibrates the interval.
func (f *forecaster) settle(_ context.Context, p *engine.Pause) error {
	share, corrected, err := weighCorrection(p)
	if err != nil {
		return err
	}
	p.Findings["correction"] = share
	sets, fit := []*data.Set{f.train}, f.fit
	if p.Refit && p.Validation != nil {
		sets = append(sets, p.Validation)
		fit = func() *autoreg.Average { return autoreg.Fit(sets...) }
	}
	average := fit()
	store := p.Net.Store()
	if err := cmp.Or(average.Store(store), store.Set(shareName, []float32{float32(share)})); err != nil {
		return err
	}
	switch {
	case share > 0:
		return p.Calibrate(p.Validation, corrected)
	case average.Held == nil:
		return nil
	}
	forecasts := make([]float32, len(average.HeldForecasts))
	scale := f.targetScale()
	for i, standard := range average.HeldForecasts {
		forecasts[i] = float32(standard*scale.Deviation + scale.Mean)
	}
	return p.Calibrate(pick(sets, average.Held), forecasts)
}

// weighCorrection gives the share of the correction to keep, and the validation data's forecasts with it.
func weighCorrection(p *engine.Pause) (share float64, forecasts []float32, err error) {
	if p.Validation.Len() < minEvidence {
		return 0, nil, nil
	}
	predict := func(share float64) ([]float32, error) {
		if err := p.Net.Store().Set(shareName, []float32{float32(share)}); err != nil {
			return nil, err
		}
		outputs, err := p.Net.Predict(p.Validation.Inputs)
		if err != nil {
			return nil, err
		}
		return outputs.Float32s(), nil
	}
	without, err := predict(0)
	if err != nil {
		return 0, nil, err
	}
	with, err := predict(1)
	if err != nil {
		return 0, nil, err
	}
	// This is James and Stein's shrinkage: nothing for a gain within its standard error, and nearly all for a clear one.
	t := gainScore(p.Validation, with, without)
	if t > 1 {
		share = 1 - 1/(t*t)
	}
	forecasts, err = predict(share)
	return share, forecasts, err
}

// gainScore is by how many standard errors some forecasts have a lower squared error than others.
func gainScore(set *data.Set, forecasts, others []float32) float64 {
	horizon := len(forecasts) / set.Len()
	gains := make([]float64, set.Len())
	for i, y := range set.Targets.Float32s() {
		residual, otherResidual := float64(forecasts[i]-y), float64(others[i]-y)
		gains[i/horizon] += otherResidual*otherResidual - residual*residual
	}
	// Items that share targets are not independent.
	independent := float64(len(gains)) / math.Sqrt(float64(horizon))
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean / stat.StdErr(deviation, independent)
}

// pick copies some items, numbered on from one set to the next.
func pick(sets []*data.Set, items []int) *data.Set {
	first := sets[0]
	size := first.Inputs.Size() / first.Len()
	horizon := first.Targets.Size() / first.Len()
	var inputs, targets []float32
	for _, item := range items {
		set := first
		if item >= first.Len() {
			set, item = sets[1], item-first.Len()
		}
		inputs = append(inputs, set.Inputs.Float32s()[item*size:][:size]...)
		targets = append(targets, set.Targets.Float32s()[item*horizon:][:horizon]...)
	}
	return &data.Set{
		Schema:  first.Schema,
		Inputs:  tensor.New(tensor.WithShape(len(items), first.Shape[0], first.Shape[1]), tensor.WithBacking(inputs)),
		Targets: tensor.New(tensor.WithShape(len(items), horizon), tensor.WithBacking(targets)),
	}
}
