package autoreg

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/origo/origo/data"
)

// maxOtherInputs bounds how many past values of the other columns a regression reads.
const maxOtherInputs = 96

// items are windows in order of time, and their targets in the windows' standard units.
type items struct {
	windows [][]float32
	targets [][]float64
	series  []string

	length, features, horizon int
	// otherLags is how many steps of the columns besides the target are read.
	otherLags int
}

func itemsOf(sets []*data.Set) *items {
	first := sets[0]
	it := &items{length: first.Shape[0], features: first.Shape[1], horizon: first.Targets.Size() / first.Len()}
	if it.features > 1 {
		it.otherLags = min(it.length, maxOtherInputs/(it.features-1))
	}
	scale := first.Columns[0].Scale
	for _, set := range sets {
		targets := set.TargetScales.Decode(set.Targets.Float32s())
		for i, y := range targets {
			targets[i] = (y - scale.Mean) / scale.Deviation
		}
		it.targets = slices.AppendSeq(it.targets, slices.Chunk(targets, it.horizon))
		it.windows = slices.AppendSeq(it.windows, slices.Chunk(set.Inputs.Float32s(), it.length*it.features))
		for item := range set.Len() {
			it.series = append(it.series, set.SeriesOf(item))
		}
	}
	return it
}

// inputs is the length of a row of regressors: the target's lags from the latest, then
// the other columns' lags, and then a constant.
func (it *items) inputs() int { return it.length + it.otherLags*(it.features-1) + 1 }

// indexInWindow is where a regressor, but the constant, lies in a window.
func (it *items) indexInWindow(input int) int {
	if input < it.length {
		return (it.length - 1 - input) * it.features
	}
	other, others := input-it.length, it.features-1
	return (it.length-1-other/others)*it.features + 1 + other%others
}

// lowest is the least value of the target.
func (it *items) lowest() float64 {
	lowest := math.Inf(1)
	for i, window := range it.windows {
		lowest = min(lowest, slices.Min(it.targets[i]))
		for step := range it.length {
			lowest = min(lowest, float64(window[step*it.features]))
		}
	}
	return lowest
}

// A transform is log(1 + t·x) / t, which with t the deviation over the mean is the logarithm
// of a standardised value, at about the same scale. The zero value changes nothing.
type transform float64

const (
	// minRate is the least transform that differs enough from none for float32 to show it.
	minRate = 0.01
	// maxExponent keeps an exponential, and a multiple of it, within float32.
	maxExponent = 40
)

func (t transform) apply(x float64) float64 {
	if t == 0 {
		return x
	}
	return math.Log1p(float64(t)*x) / float64(t)
}

func (t transform) undo(u float64) float64 {
	if t == 0 {
		return u
	}
	return math.Expm1(min(float64(t)*u, maxExponent)) / float64(t)
}

// logarithm gives the transform that suits the target, or 0 if it has negative values, and
// the least value that the transform is to be trusted with.
func (it *items) logarithm(scale data.Scale) (t transform, floor float64) {
	// nearZero is a share of the mean, and well above the rounding of a standardised value.
	const nearZero = 1e-4
	if scale.Mean <= 0 {
		return 0, 0
	}
	rate := scale.Deviation / scale.Mean
	lowest := it.lowest()
	least := 1 + rate*lowest
	switch {
	case least < -nearZero:
		return 0, 0
	case least < nearZero:
		// Counts with zeros have their mean added first.
		rate /= 2
	}
	return transform(rate), ((1+rate*lowest)/4 - 1) / rate
}

// rows gives some items' regressors, each followed by its targets.
func (it *items) rows(t transform, chosen []int) *mat.Dense {
	inputs := it.inputs()
	rows := mat.NewDense(len(chosen), inputs+it.horizon, nil)
	for i, item := range chosen {
		row := rows.RawRowView(i)
		for input := range inputs - 1 {
			row[input] = float64(it.windows[item][it.indexInWindow(input)])
			if input < it.length {
				row[input] = t.apply(row[input])
			}
		}
		row[inputs-1] = 1
		for h, y := range it.targets[item] {
			row[inputs+h] = t.apply(y)
		}
	}
	return rows
}

// weights let each series count alike, whatever its scale, and keep a bad value from
// bending the fit. Their mean is 1.
func (it *items) weights(t transform) []float64 {
	changes := map[string][]float64{}
	for i, name := range it.series {
		change := t.apply(it.targets[i][0]) - t.apply(float64(it.windows[i][it.indexInWindow(0)]))
		changes[name] = append(changes[name], math.Abs(change))
	}
	limits, variances := map[string]float64{}, map[string]float64{}
	for name, own := range changes {
		slices.Sort(own)
		limits[name] = cmp.Or(outlierFactor*own[(len(own)-1)*9/10], math.Inf(1))
		for _, change := range own {
			if change <= limits[name] {
				variances[name] += change * change / float64(len(own))
			}
		}
	}
	// A series that hardly moves must not outweigh the rest.
	sorted := slices.Sorted(maps.Values(variances))
	floor := max(sorted[len(sorted)/10], 1e-8*sorted[len(sorted)-1], tiny)
	weights := make([]float64, len(it.series))
	for i, name := range it.series {
		weights[i] = math.Pow(min(1, limits[name]/it.largestChange(t, i)), 4) / max(variances[name], floor)
	}
	floats.Scale(float64(len(weights))/floats.Sum(weights), weights)
	return weights
}

// outlierFactor is how many times a series' ninth decile of changes makes one an outlier.
const outlierFactor = 20

// largestChange is the target's, from one step to the next, in an item's window and targets.
func (it *items) largestChange(t transform, item int) (largest float64) {
	last := t.apply(float64(it.windows[item][0]))
	visit := func(x float64) {
		x = t.apply(x)
		largest = max(largest, math.Abs(x-last))
		last = x
	}
	for step := range it.length {
		visit(float64(it.windows[item][step*it.features]))
	}
	for _, y := range it.targets[item] {
		visit(y)
	}
	return largest
}

// grams gives the weighted products of the rows' columns, over the items before each of some rising ends.
func (it *items) grams(t transform, weights []float64, ends []int) (grams []*mat.Dense) {
	const chunk = 1024
	size := it.inputs() + it.horizon
	sum := mat.NewSymDense(size, nil)
	from := 0
	for _, end := range ends {
		for chosen := range slices.Chunk(ascending(from, end), chunk) {
			rows := it.rows(t, chosen)
			for i, item := range chosen {
				floats.Scale(math.Sqrt(weights[item]), rows.RawRowView(i))
			}
			sum.SymRankK(sum, 1, rows.T())
		}
		grams = append(grams, mat.DenseCopyOf(sum))
		from = end
	}
	return grams
}

func ascending(from, to int) []int {
	numbers := make([]int, to-from)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}
