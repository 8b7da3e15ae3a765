// Package rbmcf is the restricted Boltzmann machine for collaborative filtering. Each user
// has a machine with a softmax unit for each item that they rated, and all share the weights.
package rbmcf

import (
	"math"
	"math/rand/v2"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
	"github.com/origo/origo/models/rbm"
)

// Config shapes the machine. Start from [Default].
type Config struct {
	Hidden     int     `set:"hidden" help:"hidden units"`
	WeightCost float64 `set:"weight-cost" help:"L2 penalty on the weights"`
	RatingCost float64 `set:"rating-cost" help:"further L2 penalty on an item's weights, for each of its ratings"`
	Ordinal    bool    `set:"ordinal" help:"let an item's levels share their weights, in proportion to the rating"`
	Offsets    bool    `set:"offsets" help:"give each user biases of their own, from their ratings"`
}

// The priors, each as strong as about so many ratings.
const (
	weightPrior = 12
	userPrior   = 8
	itemPrior   = 2 // of an ordinal machine's visible bias
	levelPrior  = 8 // of any other's
)

// Default is a configuration that works for set.
func Default(set *data.Set) Config {
	// The penalty is set against a mean over the users, so more users need less. With
	// very few, the whole prior would keep the weights at 0 even where tastes are plain.
	cost := min(0.1, weightPrior/float64(summarize(set).users))
	return Config{Hidden: 32, WeightCost: cost, RatingCost: 0.1, Ordinal: true, Offsets: true}
}

// New is a machine over the ratings of set, which is best loaded with [data.Options.Packed]. It
// predicts a user's expected rating of every item, and is measured by the ratings of the targets.
func New(set *data.Set, c Config) engine.Model {
	stats := summarize(set)
	usersOf := func(inputs engine.Value) users { return declare(inputs.Graph(), set, stats, c).usersOf(inputs) }
	rule := func(s *engine.Step) []engine.Update {
		share := float64(s.Inputs.Dim(0)) / float64(set.Len())
		return usersOf(s.Inputs).contrast(s, share*float64(stats.users), float64(stats.users))
	}
	batch := batchOf(set)
	return engine.Model{
		Name: "rbm-cf", Baseline: "the training mean",
		Predict: func(x engine.Value) engine.Value { return usersOf(x).everyItem() },
		Measure: func(x, targets engine.Value) map[string]engine.Value { return usersOf(x).measure(targets, stats.mean) },
		Phases: []engine.Phase{{
			Name: "train", Batch: batch, Epochs: recipe.Epochs(set, batch, 20, 400), Rule: rule,
			Optimizer: engine.Optimizer{Method: "adam", Rate: 0.01, RateSchedule: engine.Cosine},
		}},
	}
}

// batchOf is 32 users of a matrix. Of packed rows it is some thousands of ratings, if that leaves enough steps.
func batchOf(set *data.Set) int {
	const ratings, minSteps = 8192, 20
	if len(set.Shape) == 1 {
		return 32
	}
	return max(1, min(set.Len()/minSteps, ratings/max(1, len(set.Symbols))))
}

func declare(g *engine.Graph, set *data.Set, stats summary, c Config) machine {
	levels, items := len(set.Levels), len(set.Symbols)
	m := machine{Config: c, ratings: g.State("levels", engine.Exactly(set.Levels...), levels, 1)}
	if c.Ordinal || c.Offsets {
		m.shares = g.State("shares", engine.Exactly(stats.shares...), levels, 1)
	}
	if c.Ordinal && levels > 1 {
		// No score is beyond 4, however lopsided the ratings are.
		m.scores = m.ratings.Shift(-stats.mean).Scale(4 / float64(set.Levels[levels-1]-set.Levels[0]))
		m.Machine = rbm.Declare(g, "rbm", items, c.Hidden)
		return m
	}
	g.Param("rbm.visible_bias", func(_ *rand.Rand, bias []float32) { baseRates(set, stats.shares, bias) }, levels*items)
	m.Machine = rbm.Declare(g, "rbm", levels*items, c.Hidden)
	return m
}

// contrast is CD-1, as a mean over the users in a batch, of so many in all.
func (u users) contrast(s *engine.Step, inBatch, inAll float64) []engine.Update {
	v0 := u.visible
	h0 := u.hidden(v0)
	// What a user did not rate is no unit of their machine.
	v := u.probabilities(h0.Bernoulli("hidden")).Mul(u.rated)
	h := u.hidden(v)
	s.Report("reconstruction_error", u.expected(v).Sub(u.expected(v0)).Square().Sum().Div(u.rated.Sum().Shift(1e-6)))

	mean := func(sum engine.Value) engine.Value { return sum.Scale(1 / inBatch) }
	correlation := func(v, h engine.Value) engine.Value {
		return mean(u.correlation(u.centredVisible(v), u.centredHidden(h)))
	}
	// v lacks the noise of real ratings, so the contrast alone would fit that of much rated items.
	ratings := mean(u.sumByItem(u.rated.Broadcast(u.encode(v).Shape()...)))
	cost := ratings.Scale(u.RatingCost).Shift(u.WeightCost)
	updates := []engine.Update{
		{Param: u.Weight, Direction: correlation(v0, h0).Sub(correlation(v, h)).Sub(u.Weight.Mul(cost))},
		{Param: u.Bias, Direction: mean(h0.Sum(0)).Sub(mean(h.Sum(0)))},
	}
	if !u.Ordinal {
		return updates // most items have too few ratings to learn a bias for each level
	}
	direction := mean(u.sumByItem(u.encode(v0.Sub(v)))).Sub(u.VisibleBias.Scale(itemPrior / inAll))
	return append(updates, engine.Update{Param: u.VisibleBias, Direction: direction})
}

// measure sums the errors over each row's targets, beside those of the training mean.
func (u users) measure(targets engine.Value, mean float64) map[string]engine.Value {
	wanted := u.oneHot(targets)
	rating := u.expected(wanted)
	counted := wanted.Sum(1)
	measures := map[string]engine.Value{"count": counted.Sum(1)}
	add := func(prefix string, miss engine.Value) {
		measures[prefix+"squared_error"] = miss.Square().Mul(counted).Sum(1)
		measures[prefix+"mae"] = miss.Abs().Mul(counted).Sum(1)
	}
	add("", u.expected(u.probabilities(u.hidden(u.visible))).Sub(rating))
	add("baseline_", rating.Shift(-mean))
	return measures
}

// summary describes the ratings of a training set.
type summary struct {
	users  int
	mean   float64
	shares []float32 // of each level, and never 0
}

func summarize(set *data.Set) summary {
	s := summary{users: set.Len(), shares: make([]float32, len(set.Levels))}
	counts := make([]int, len(set.Levels))
	total := 0
	for r := range set.KnownRatings() {
		s.users = max(s.users, r.User+1)
		s.mean += float64(set.Levels[r.Level])
		counts[r.Level]++
		total++
	}
	s.mean /= float64(max(1, total))
	for level, count := range counts {
		s.shares[level] = float32(count+1) / float32(total+1)
	}
	return s
}

// baseRates fills bias with the log of how often each item has each level.
func baseRates(set *data.Set, shares, bias []float32) {
	items := len(set.Symbols)
	for r := range set.KnownRatings() {
		bias[r.Level*items+r.Item]++
	}
	for i := range bias {
		bias[i] = float32(math.Log(float64(bias[i] + levelPrior*shares[i/items])))
	}
}
