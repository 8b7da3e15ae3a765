// Package autoreg forecasts a series by an average of linear autoregressions. They are
// fitted on the host, and chosen by how they forecast the end of the data from its past.
package autoreg

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/origo/origo/data"
)

const (
	// folds are the stretches at the end of the items, each forecast by a fit to all before it.
	folds = 4
	// heldShare is the share of the items in them.
	heldShare = 0.8
	// maxHeldValues bounds the work of scoring a candidate, in coefficients times items.
	maxHeldValues = 1 << 21
	// minHeld is how many held items an interval needs before any can be spared.
	minHeld = 40
	// maxMembers is how many of the best candidates are averaged.
	maxMembers = 150
)

// An Average is a fitted forecast, in the standard units of the windows.
type Average struct {
	plain, log branch
	// floor is the least value in a window for which the branch of logarithms is used.
	floor float64

	// Held are items of the sets, numbered on from one set to the next, and HeldForecasts
	// are their forecasts by fits that had not seen them. A very short series has none.
	Held          []int
	HeldForecasts []float64
}

// A branch is the members that share a transform, averaged into one linear map.
type branch struct {
	transform transform
	share     float64
	weight    []float64 // [horizon, window's values]
	bias      []float64
}

// A fold is some items, and the end of those that may be fitted to forecast them.
type fold struct {
	held []int
	end  int
}

// A contest scores the candidates of one transform.
type contest struct {
	*items
	transform transform
	weights   []float64
	// grams are those of each fold's past, and then of all items.
	grams   []*mat.Dense
	held    []*mat.Dense // the regressors of each fold
	entries []entry
}

type entry struct {
	candidate
	contest *contest
	loss    float64
	share   float64 // in the average
}

// Fit fits sets of a series that follow one another in time.
func Fit(sets ...*data.Set) *Average {
	it := itemsOf(sets)
	parts := it.folds()
	size := it.horizon * it.length * it.features
	a := &Average{log: branch{weight: make([]float64, size), bias: make([]float64, it.horizon)}}
	contests := []*contest{it.newContest(0, parts)}
	t, floor := it.logarithm(sets[0].Columns[0].Scale)
	if t > minRate {
		contests = append(contests, it.newContest(t, parts))
		a.floor = floor
	}
	var ranking []entry
	for _, c := range contests {
		c.score(parts, contests[0].weights)
		ranking = append(ranking, c.entries...)
	}
	for _, f := range parts {
		a.Held = append(a.Held, f.held...)
	}
	best := choose(ranking, len(a.Held))
	a.HeldForecasts = make([]float64, len(a.Held)*it.horizon)
	a.plain = contests[0].average(best, a.HeldForecasts)
	if len(contests) > 1 {
		a.log = contests[1].average(best, a.HeldForecasts)
	}
	// The early folds had little past to learn from, and so overstate the errors.
	early := max(0, min(len(a.Held)/2, len(a.Held)-minHeld))
	a.Held, a.HeldForecasts = a.Held[early:], a.HeldForecasts[early*it.horizon:]
	return a
}

// choose gives the best entries their shares. The more items they were scored on, the more a
// difference in loss means, and the fewer count.
func choose(entries []entry, items int) []entry {
	slices.SortStableFunc(entries, compareEntries)
	best, total := entries[:min(maxMembers, len(entries))], 0.0
	sharpness := 0.7 * math.Sqrt(float64(items))
	for i, e := range best {
		best[i].share = math.Pow((best[0].loss+tiny)/(e.loss+tiny), sharpness)
		total += best[i].share
	}
	for i := range best {
		best[i].share /= total
	}
	return best
}

// tiny keeps a ratio of losses finite where a series is foretold exactly.
const tiny = 1e-20

// compareEntries prefers the stronger penalty in a tie, as when there are no folds.
func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.loss, b.loss), cmp.Compare(b.penalty, a.penalty))
}

func (it *items) folds() (all []fold) {
	total := len(it.windows)
	// The targets of the items just before a fold reach into it.
	overlap := (it.horizon - 1) * len(slices.Compact(slices.Sorted(slices.Values(it.series))))
	first := max(int(float64(total)*(1-heldShare)), overlap+1)
	most := max(50, maxHeldValues/(folds*it.inputs()*it.horizon))
	random := rand.New(rand.NewPCG(0, 0))
	for i := range folds {
		from, to := first+(total-first)*i/folds, first+(total-first)*(i+1)/folds
		if from >= to {
			continue
		}
		held := ascending(from, to)
		if len(held) > most {
			// Even intervals might meet only one phase of a season.
			random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
			held = held[:most]
		}
		all = append(all, fold{held, from - overlap})
	}
	return all
}

func (it *items) newContest(t transform, parts []fold) *contest {
	c := &contest{items: it, transform: t, weights: it.weights(t)}
	var ends []int
	for _, f := range parts {
		ends = append(ends, f.end)
		c.held = append(c.held, it.rows(t, f.held).Slice(0, len(f.held), 0, it.inputs()).(*mat.Dense))
	}
	c.grams = it.grams(t, c.weights, append(ends, len(it.windows)))
	return c
}

// score enters every candidate, with its squared error over the folds.
func (c *contest) score(parts []fold, weights []float64) {
	season := c.season(c.grams[len(parts)])
	for _, f := range c.families(season) {
		first := len(c.entries)
		for _, each := range c.candidates(f, season) {
			c.entries = append(c.entries, entry{candidate: each, contest: c})
		}
		for i, part := range parts {
			equations := c.system(f, c.grams[i])
			for e := first; e < len(c.entries); e++ {
				for j, y := range c.forecast(i, c.solve(c.entries[e].candidate, equations)) {
					item := part.held[j/c.horizon]
					residual := y - c.targets[item][j%c.horizon]
					c.entries[e].loss += weights[item] * residual * residual
				}
			}
		}
	}
}

func (c *contest) forecast(fold int, coefficients *mat.Dense) []float64 {
	var product mat.Dense
	product.Mul(c.held[fold], coefficients)
	forecasts := product.RawMatrix().Data
	for i, u := range forecasts {
		forecasts[i] = c.transform.undo(u)
	}
	return forecasts
}

// average fits those of the best entries that are the contest's to all items, and adds
// their share to the folds' forecasts. With none, it fits its own best, and has no share.
func (c *contest) average(best []entry, heldForecasts []float64) branch {
	own := slices.DeleteFunc(slices.Clone(best), func(e entry) bool { return e.contest != c })
	b := branch{transform: c.transform}
	for _, e := range own {
		b.share += e.share
	}
	if b.share < tiny {
		own = choose(slices.Clone(c.entries), len(c.windows))
	}
	for fold := 0; fold < len(c.held) && b.share > 0; fold++ {
		forecasts := c.forecast(fold, c.meanCoefficients(own, c.grams[fold]))
		for i, y := range forecasts {
			heldForecasts[i] += b.share * y
		}
		heldForecasts = heldForecasts[len(forecasts):]
	}
	coefficients := c.meanCoefficients(own, c.grams[len(c.held)])
	size := c.length * c.features
	b.weight = make([]float64, c.horizon*size)
	b.bias = coefficients.RawRowView(c.inputs() - 1)
	for input := range c.inputs() - 1 {
		for ahead := range c.horizon {
			b.weight[ahead*size+c.indexInWindow(input)] = coefficients.At(input, ahead)
		}
	}
	return b
}

func (c *contest) meanCoefficients(entries []entry, gram *mat.Dense) *mat.Dense {
	mean := mat.NewDense(c.inputs(), c.horizon, nil)
	systems := map[*family]*system{}
	total := 0.0
	for _, e := range entries {
		if systems[e.family] == nil {
			systems[e.family] = c.system(e.family, gram)
		}
		floats.AddScaled(mean.RawMatrix().Data, e.share, c.solve(e.candidate, systems[e.family]).RawMatrix().Data)
		total += e.share
	}
	mean.Scale(1/total, mean)
	return mean
}
