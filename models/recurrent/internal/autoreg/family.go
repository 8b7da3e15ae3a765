package autoreg

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A family is ridge regressions that shrink towards one plain forecast, the anchor.
type family struct {
	// anchor [inputs, horizon] has the coefficients of that forecast.
	anchor *mat.Dense
	// basis [inputs, inputs] makes the features that correct it. Its first columns stand for
	// the lags, in order. Those of the other columns and of the constant are as they are.
	basis *mat.Dense
	// lags is how many of those first columns there are to use.
	lags int
	// hasLevel leaves the constant free of the penalty, where the anchor has no level of its own.
	hasLevel bool
}

// families lists those for a season of some steps, or 0 for none.
func (it *items) families(season int) []*family {
	last := it.anchor(func(a []float64, _ int) { a[0] = 1 })
	mean := it.anchor(func(a []float64, _ int) { addMean(a[:it.length], 1) })
	fromLast := it.basis(func(b []float64, lag int) { b[lag+1], b[0] = 1, -1 })
	changes := it.basis(func(b []float64, lag int) { b[lag], b[lag+1] = 1, -1 })
	fromMean := it.basis(func(b []float64, lag int) {
		b[lag] = 1
		addMean(b[:it.length], -1)
	})
	all := []*family{
		{it.anchor(func([]float64, int) {}), it.basis(nil), it.length, true},
		{last, fromLast, it.length - 1, false},
		{last, changes, it.length - 1, false},
		{mean, fromMean, it.length - 1, false},
	}
	if season > 0 {
		all = append(all, it.seasonalFamilies(season)...)
	}
	return all
}

// seasonalFamilies start from the value a season ago, or from its mean over the window's
// seasons, and correct it by how the latest values differ from theirs.
func (it *items) seasonalFamilies(season int) (all []*family) {
	for _, cycles := range slices.Compact([]int{1, (it.length - 1) / season}) {
		// addPast adds the mean of some lags that are a season apart.
		addPast := func(a []float64, sign float64, lag int) {
			count := min(cycles, 1+(it.length-1-lag)/season)
			for cycle := range count {
				a[lag+cycle*season] += sign / float64(count)
			}
		}
		surprises := it.basis(func(b []float64, lag int) {
			if lag+season < it.length {
				b[lag] = 1
				addPast(b, -1, lag+season)
			}
		})
		for _, carried := range []float64{0, 1} {
			anchor := it.anchor(func(a []float64, ahead int) {
				addPast(a, 1, season-1-ahead%season)
				a[0] += carried
				addPast(a, -carried, season)
			})
			all = append(all, &family{anchor, surprises, it.length - season, false})
		}
	}
	return all
}

func addMean(coefficients []float64, factor float64) {
	floats.AddConst(factor/float64(len(coefficients)), coefficients)
}

// anchor has fill give the lags' coefficients for each step ahead, from 0.
func (it *items) anchor(fill func(coefficients []float64, ahead int)) *mat.Dense {
	anchor := mat.NewDense(it.inputs(), it.horizon, nil)
	for ahead := range it.horizon {
		column := make([]float64, it.inputs())
		fill(column, ahead)
		anchor.SetCol(ahead, column)
	}
	return anchor
}

// basis has fill give the feature that stands for each lag but the oldest. With nil, it is the identity.
func (it *items) basis(fill func(coefficients []float64, lag int)) *mat.Dense {
	basis := mat.NewDense(it.inputs(), it.inputs(), nil)
	for input := range it.inputs() {
		column := make([]float64, it.inputs())
		if fill != nil && input < it.length-1 {
			fill(column, input)
		} else {
			column[input] = 1
		}
		basis.SetCol(input, column)
	}
	return basis
}

// season is the lag at which the changes from step to step are most alike, or 0 if they are at none.
func (it *items) season(gram *mat.Dense) (season int) {
	target := it.inputs()
	// Changes that are unrelated differ by twice their own variance.
	least := sumOfSquares(gram, []int{target, 0}, []float64{1, -1}) * 1.2
	for lag := 2; lag < it.length; lag++ {
		squares := sumOfSquares(gram, []int{target, 0, lag - 1, lag}, []float64{1, -1, -1, 1})
		// A multiple of the season does about as well, and must do clearly better to be taken.
		if squares < least && (season == 0 || lag%season != 0 || squares < 0.8*least) {
			season, least = lag, squares
		}
	}
	return season
}

// sumOfSquares is that of a combination of columns, over the rows that a Gram matrix sums.
func sumOfSquares(gram *mat.Dense, columns []int, factors []float64) (sum float64) {
	for i, a := range columns {
		for j, b := range columns {
			sum += factors[i] * factors[j] * gram.At(a, b)
		}
	}
	return sum
}

// penalties weigh as so many items would that bear the anchor out.
var penalties = []float64{0.01, 1, 10, 100}

// A candidate is one regression of a family.
type candidate struct {
	*family
	lags, otherLags int
	penalty         float64
}

func (it *items) candidates(f *family, season int) (all []candidate) {
	lags := []int{0, 1, 2, 4, 8, 16, 32, 64, 128, f.lags}
	if season > 0 {
		lags = append(lags, season+1, 2*season+1)
	}
	slices.Sort(lags)
	lags = slices.Compact(lags[:slices.Index(lags, f.lags)+1])
	otherLags := slices.Compact([]int{0, min(1, it.otherLags), min(3, it.otherLags), it.otherLags})
	for _, own := range lags {
		for _, others := range otherLags {
			for _, penalty := range penalties {
				all = append(all, candidate{f, own, others, penalty})
			}
		}
	}
	return all
}

// A system is the normal equations of a family's features, for what its anchor leaves.
type system struct {
	products, sides mat.Dense
	// changeVariance is that of a change in one step. It scales the penalty on a lag.
	changeVariance float64
}

func (it *items) system(f *family, gram *mat.Dense) *system {
	inputs := it.inputs()
	among := gram.Slice(0, inputs, 0, inputs)
	withTargets := gram.Slice(0, inputs, inputs, inputs+it.horizon)
	var s system
	var left mat.Dense
	s.products.Product(f.basis.T(), among, f.basis)
	left.Mul(among, f.anchor)
	left.Sub(withTargets, &left)
	s.sides.Mul(f.basis.T(), &left)
	s.changeVariance = max(1e-14, sumOfSquares(gram, []int{inputs, 0}, []float64{1, -1})/gram.At(inputs-1, inputs-1))
	return &s
}

// solve gives a candidate's coefficients [inputs, horizon].
func (it *items) solve(c candidate, s *system) *mat.Dense {
	constant := it.inputs() - 1
	used := slices.Concat(ascending(0, c.lags), ascending(it.length, it.length+c.otherLags*(it.features-1)), []int{constant})
	products := mat.NewSymDense(len(used), nil)
	sides := mat.NewDense(len(used), it.horizon, nil)
	for i, a := range used {
		for j, b := range used[:i] {
			products.SetSym(i, j, s.products.At(a, b))
		}
		penalty := c.penalty
		switch {
		case a < it.length:
			penalty *= s.changeVariance
		case a == constant && c.hasLevel:
			penalty = 0
		}
		products.SetSym(i, i, s.products.At(a, a)+penalty)
		sides.SetRow(i, s.sides.RawRowView(a))
	}
	var cholesky mat.Cholesky
	var solution mat.Dense
	if !cholesky.Factorize(products) || cholesky.SolveTo(&solution, sides) != nil {
		return c.anchor
	}
	coefficients := mat.DenseCopyOf(c.anchor)
	for input := range it.inputs() {
		factors := c.basis.RawRowView(input)
		for i, feature := range used {
			if factors[feature] != 0 {
				floats.AddScaled(coefficients.RawRowView(input), factors[feature], solution.RawRowView(i))
			}
		}
	}
	return coefficients
}
