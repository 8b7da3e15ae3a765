package scores

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// An Interval reaches to each side of a forecast by a width times a power of the
// window's volatility, so that it follows the scale of each series and of each stretch.
type Interval struct {
	// Floor is the least volatility, since a flat window does not stay so.
	Floor float64 `json:"floor"`
	// Power is 1 if errors grow with the volatility, and 0 if they do not.
	Power float64 `json:"power"`
	// Widths has one for each step ahead, in the target's own units.
	Widths []float64 `json:"widths"`
}

// Scale multiplies the widths, for a window of some volatility.
func (i *Interval) Scale(volatility float64) float64 {
	return math.Pow(max(volatility, i.Floor), i.Power)
}

// fitPower takes the power under which some misses are likeliest, as draws from a Laplace distribution.
func (i *Interval) fitPower(misses, volatilities []float64) {
	// A lower power must gain this much log-likelihood, since a series may grow far past what was seen.
	const evidence = 2
	best, least := 1.0, math.Inf(1)
	for _, power := range []float64{1, 0.5, 0} {
		i.Power = power
		var sum, logs float64
		for item, miss := range misses {
			scale := i.Scale(volatilities[item])
			sum += miss / scale
			logs += math.Log(scale)
		}
		if cost := float64(len(misses))*math.Log(sum) + logs; cost < least-evidence {
			best, least = power, cost
		}
	}
	i.Power = best
}

// FitInterval makes the interval that holds a share level of targets [N,K], whose unit is given. It is
// nil for forecasts that never missed, as of a constant series: they tell nothing of how far they may.
func FitInterval(forecasts, targets []float32, volatilities []float64, unit, level float64) *Interval {
	moving := slices.DeleteFunc(slices.Sorted(slices.Values(volatilities)), func(v float64) bool { return v == 0 })
	fitted := &Interval{Floor: 1, Widths: make([]float64, len(targets)/len(volatilities))}
	if len(moving) > 0 {
		fitted.Floor = moving[len(moving)/10]
	}
	misses := make([]float64, len(volatilities))
	for ahead := range fitted.Widths {
		for item := range misses {
			i := item*len(fitted.Widths) + ahead
			misses[item] = math.Abs(float64(forecasts[i]) - float64(targets[i]))
		}
		if ahead == 0 {
			fitted.fitPower(misses, volatilities)
		}
		for item, volatility := range volatilities {
			misses[item] /= fitted.Scale(volatility)
		}
		fitted.Widths[ahead] = upperBound(misses, level) * unit
	}
	if slices.Contains(fitted.Widths, 0) {
		return nil
	}
	return fitted
}

// upperBound is what one more miss stays within, with some probability: the
// conformal quantile, or of too few misses for that, the bound on normal ones.
func upperBound(misses []float64, level float64) float64 {
	count := float64(len(misses))
	if rank := int(math.Ceil(level * (count + 1))); rank <= len(misses) {
		return slices.Sorted(slices.Values(misses))[rank-1]
	}
	squares := 0.0
	for _, miss := range misses {
		squares += miss * miss
	}
	return distuv.StudentsT{Sigma: math.Sqrt(squares / count), Nu: count}.Quantile((1 + level) / 2)
}
