package rbm

import (
	"math"

	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/recipe"
)

// Units is a kind of stochastic unit. Its methods take a row of units for each item.
type Units interface {
	mean(input engine.Value) engine.Value
	draw(mean engine.Value, site string) engine.Value
	// inputFor is the inverse of mean.
	inputFor(mean engine.Value) engine.Value
	// logSum is log Σ exp(input·s - energy(s)) over all states s of a row.
	logSum(input engine.Value) engine.Value
	// energy is what a row of states has apart from any input.
	energy(states engine.Value) engine.Value
}

// Binary units are 0 or 1.
type Binary struct{}

func (Binary) mean(input engine.Value) engine.Value             { return input.Sigmoid() }
func (Binary) draw(mean engine.Value, site string) engine.Value { return mean.Bernoulli(site) }
func (Binary) logSum(input engine.Value) engine.Value           { return input.Softplus().Sum(1) }
func (Binary) energy(states engine.Value) engine.Value          { return states.Graph().Const(0) }

func (Binary) inputFor(mean engine.Value) engine.Value {
	return mean.Shift(leastChance).Div(mean.Scale(-1).Shift(1 + leastChance)).Log()
}

// leastChance keeps the input of a state that never occurs finite.
const leastChance = 1e-3

// Gaussian units are real, with a variance of 1.
type Gaussian struct{}

func (Gaussian) mean(input engine.Value) engine.Value    { return input }
func (Gaussian) inputFor(mean engine.Value) engine.Value { return mean }
func (Gaussian) energy(states engine.Value) engine.Value { return states.Square().Sum(1).Scale(0.5) }

func (Gaussian) draw(mean engine.Value, site string) engine.Value {
	return mean.Add(mean.Graph().Normal(site, mean.Shape()...))
}

func (Gaussian) logSum(input engine.Value) engine.Value {
	return input.Square().Shift(math.Log(2 * math.Pi)).Sum(1).Scale(0.5)
}

// Softmax units lie in adjacent groups of Levels, with one of each group on.
type Softmax struct{ Levels int }

func (u Softmax) groups(x engine.Value) engine.Value { return x.Reshape(x.Dim(0), -1, u.Levels) }

func (u Softmax) mean(input engine.Value) engine.Value {
	return recipe.Rows(u.groups(input).Softmax())
}

func (u Softmax) draw(mean engine.Value, site string) engine.Value {
	return recipe.Rows(recipe.Choose(u.groups(mean), site))
}

// Each input exceeds its log-probability by the log of its group's sum.
func (u Softmax) logSum(input engine.Value) engine.Value {
	return u.groups(input).Sub(u.groups(input).LogSoftmax()).Mean(2).Sum(1)
}

func (Softmax) inputFor(mean engine.Value) engine.Value { return mean.Shift(leastChance).Log() }
func (Softmax) energy(states engine.Value) engine.Value { return states.Graph().Const(0) }
