package rbmcf

import (
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/rbm"
)

// machine is the weights that all users share, in one graph.
type machine struct {
	rbm.Machine
	Config
	ratings engine.Value // what each level stands for [levels,1]
	shares  engine.Value // of all ratings, at each level [levels,1]
	scores  engine.Value // of an ordinal machine's levels [levels,1]
}

// users are the machines of a batch's users.
type users struct {
	machine
	layout
	visible engine.Value // one-hot [B,levels,M], and all zeros where there is no rating
	rated   engine.Value // [B,1,M]
	// With Offsets, each user has biases of their own [U,levels]. The units are
	// then taken about the means that the biases alone give them.
	offsets, means engine.Value
}

func (m machine) usersOf(inputs engine.Value) users {
	u := users{machine: m, layout: layoutOf(inputs, m.Weight)}
	u.visible = m.oneHot(u.levels())
	u.rated = u.visible.Sum(1).Reshape(inputs.Dim(0), 1, -1)
	if m.Offsets {
		// An offset is the log of how much more often a user gives a level than others do to the same items.
		itemBias := m.decode(u.ofItems(m.VisibleBias))
		prior := m.shares.Scale(userPrior).Reshape(-1)
		expected := u.sumByUser(softmax(itemBias).Mul(u.rated))
		u.offsets = u.sumByUser(u.visible).Add(prior).Div(expected.Add(prior)).Log()
		u.means = softmax(itemBias.Add(u.ofUsers(u.offsets))).Mul(u.rated)
	}
	return u
}

// hidden is the probability that each hidden unit is on.
func (u users) hidden(v engine.Value) engine.Value {
	return u.up(u.centredVisible(v)).Add(u.Bias).Sigmoid()
}

// probabilities are those of each level at each slot, rated or not.
func (u users) probabilities(h engine.Value) engine.Value {
	input := u.decode(u.down(u.centredHidden(h)).Add(u.ofItems(u.VisibleBias)))
	if u.Offsets {
		input = input.Add(u.ofUsers(u.offsets))
	}
	return softmax(input)
}

// everyItem is the expected rating of all items, for the first user of each row.
func (u users) everyItem() engine.Value {
	h := u.firstUsers(u.hidden(u.visible))
	if u.Offsets {
		u.offsets = u.firstUsers(u.offsets)
	}
	u.layout = matrix{u.levels(), u.Weight}
	return u.expected(u.probabilities(h))
}

// centredVisible is what the weights see of the visible units.
func (u users) centredVisible(v engine.Value) engine.Value {
	if u.Offsets {
		v = v.Sub(u.means)
	}
	return u.encode(v)
}

func (u users) centredHidden(h engine.Value) engine.Value {
	if u.Offsets {
		return h.Shift(-0.5)
	}
	return h
}

// encode gives a value for each weight of an item: one for each level, or the level's score.
func (m machine) encode(v engine.Value) engine.Value {
	if m.Ordinal {
		return v.Mul(m.scores).Sum(1).Reshape(v.Dim(0), 1, -1)
	}
	return v
}

// decode turns a value for each weight of an item into the input of each level.
func (m machine) decode(x engine.Value) engine.Value {
	if m.Ordinal {
		return x.Mul(m.scores).Add(m.shares.Log())
	}
	return x
}

func (m machine) oneHot(levels engine.Value) engine.Value {
	return levels.Reshape(levels.Dim(0), 1, -1).Equal(levels.Graph().Iota(m.ratings.Dim(0)).Shift(1).Reshape(-1, 1))
}

func (m machine) expected(v engine.Value) engine.Value { return v.Mul(m.ratings).Sum(1) }

// softmax runs along the last axis but one. The weight cost keeps its inputs far from overflow.
func softmax(x engine.Value) engine.Value {
	odds := x.Exp()
	shape := x.Shape()
	if len(shape) > 1 { // a value of a failed graph has no shape
		shape[len(shape)-2] = 1
	}
	return odds.Div(odds.Sum(-2).Reshape(shape...))
}
