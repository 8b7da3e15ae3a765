package rbm

import (
	"cmp"
	"strconv"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

func (c Config) units(g *engine.Graph) Units {
	switch {
	case c.Visible == "gaussian":
		return Gaussian{}
	case c.Visible == "softmax" && c.Levels > 1:
		return Softmax{c.Levels}
	case c.Visible != "binary":
		g.Errorf("visible is %q: use binary, gaussian, or softmax with at least 2 levels", c.Visible)
	}
	return Binary{}
}

// savedConfig is as much of a trained machine's configuration as sampling needs.
func savedConfig(net *engine.Net) Config {
	settings := net.Info().Settings
	levels, _ := strconv.Atoi(settings["levels"]) // units refuses 0
	return Config{Visible: cmp.Or(settings["visible"], "binary"), Levels: levels}
}

// encoder turns a batch of inputs into the means of the visible units.
func (c Config) encoder(set *data.Set) func(engine.Value) engine.Value {
	probabilities := recipe.Probabilities(set)
	moments := host.Moments(set)
	return func(x engine.Value) engine.Value {
		switch c.units(x.Graph()).(type) {
		case Gaussian:
			mean, variance := moments(x.Graph())
			return recipe.Rows(x).Sub(mean).Div(variance.Sqrt())
		case Softmax:
			return recipe.Rows(recipe.Rows(probabilities(x)).Scale(float64(c.Levels - 1)).Shift(0.5).Floor().OneHot(c.Levels))
		}
		return recipe.Rows(probabilities(x))
	}
}

// observed draws states from encoded data. Only binary units' data is not states already.
func (c Config) observed(v engine.Value) engine.Value {
	if c.Visible != "binary" {
		return v
	}
	return v.Bernoulli("data")
}

// decode undoes the encoding of images.
func (c Config) decode(v engine.Value) engine.Value {
	g := v.Graph()
	switch u := c.units(g).(type) {
	case Gaussian:
		x := v.Mul(g.State("input.variance", nil, 1).Sqrt()).Add(g.State("input.mean", nil, v.Dim(1)))
		return x.ReLU().Sub(x.Shift(-1).ReLU())
	case Softmax:
		return u.groups(v).Mul(g.Iota(u.Levels)).Sum(2).Scale(1 / float64(u.Levels-1))
	}
	return v
}
