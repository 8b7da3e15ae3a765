package engine

import (
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/origo/origo/data"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/internal/scores"
)

// IntervalLevel is the share of true values that a forecast's interval is meant to hold.
const IntervalLevel = 0.9

// A Forecast is what follows a window of a series, with an element for each step ahead.
type Forecast struct {
	// Series is "" unless a column of the file tells several apart.
	Series string `json:"series,omitempty"`
	// Times are nil if they are not known.
	Times []string `json:"times,omitempty"`
	// Values are in the target's own units.
	Values []float64 `json:"values"`
	// Lower and Upper bound the interval. They are nil if the model has none.
	Lower []float64 `json:"lower,omitempty"`
	Upper []float64 `json:"upper,omitempty"`
}

// volatilities are the mean absolute change of the target within each window.
func volatilities(set *data.Set) (all []float64) {
	steps, features := set.Shape[0], set.Shape[1]
	for window := range slices.Chunk(set.Inputs.Materialize().(*tensor.Dense).Float32s(), steps*features) {
		sum := 0.0
		for i := features; i < len(window); i += features {
			sum += math.Abs(float64(window[i]) - float64(window[i-features]))
		}
		all = append(all, sum/float64(max(1, steps-1)))
	}
	return all
}

func checkSeries(set *data.Set) error {
	if set.Len() == 0 || set.Kind != data.Series || set.Inputs == nil || set.Inputs.Dtype() != tensor.Float32 ||
		len(set.Shape) != 2 || !slices.Equal([]int(set.Inputs.Shape()[1:]), set.Shape) {
		return fault.Inputf("a forecast needs the windows of a series")
	}
	return nil
}

// Calibrate gives a model of a series its interval, from forecasts [N,K] of items
// that they were not fitted to. Call it after the last phase.
func (p *Pause) Calibrate(held *data.Set, forecasts []float32) error {
	if err := checkSeries(held); err != nil {
		return err
	}
	items, err := p.Net.measurable(held)
	if err != nil {
		return err
	}
	if held.Targets == nil || items.target() == nil || len(forecasts) != held.Targets.Size() || slices.ContainsFunc(forecasts, notFinite) {
		return fault.Inputf("an interval needs a finite forecast for each target")
	}
	targets := items.target().numbers()
	p.Net.header.Interval = scores.FitInterval(forecasts, targets, volatilities(held), held.TargetScales.Unit(), IntervalLevel)
	return nil
}

// Forecast predicts each window of a series, with its times and the model's interval.
func (n *Net) Forecast(set *data.Set) ([]Forecast, error) {
	forecasts, err := n.forecast(set)
	for item := range forecasts {
		forecasts[item].Series, forecasts[item].Times = set.SeriesOf(item), set.TimesOf(item)
	}
	return forecasts, err
}

// forecast leaves out the names and the times.
func (n *Net) forecast(set *data.Set) ([]Forecast, error) {
	if err := checkSeries(set); err != nil {
		return nil, err
	}
	outputs, err := n.Predict(set.Inputs)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(outputs.Float32s(), notFinite) {
		return nil, fault.Inputf("the forecast is not finite, since the series lies too far from the training data; check its numbers and their units")
	}
	horizon, bounds := outputs.Size()/set.Len(), n.header.Interval
	if bounds != nil && len(bounds.Widths) != horizon {
		return nil, fault.Inputf("the model's record of its interval is damaged")
	}
	forecasts := make([]Forecast, set.Len())
	for item, volatility := range volatilities(set) {
		f := &forecasts[item]
		f.Values = n.header.Schema.TargetScales.Decode(outputs.Float32s()[item*horizon:][:horizon])
		if bounds == nil {
			continue
		}
		for ahead, value := range f.Values {
			reach := bounds.Widths[ahead] * bounds.Scale(volatility)
			f.Lower = append(f.Lower, value-reach)
			f.Upper = append(f.Upper, value+reach)
		}
	}
	return forecasts, nil
}

// coverage is the share of a set's targets that lie in the model's interval.
func (n *Net) coverage(set *data.Set, targets []float32) (float64, error) {
	forecasts, err := n.forecast(set)
	if err != nil {
		return 0, err
	}
	inside, horizon := 0, len(n.header.Interval.Widths)
	for i, y := range n.header.Schema.TargetScales.Decode(targets) {
		if f := forecasts[i/horizon]; f.Lower[i%horizon] <= y && y <= f.Upper[i%horizon] {
			inside++
		}
	}
	return float64(inside) / float64(len(targets)), nil
}
