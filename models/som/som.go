// Package som is Kohonen's self-organising map.
package som

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/engine/metric"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Config shapes the map. Start from [Default].
type Config struct {
	Rows        int     `set:"rows" help:"of the grid of units"`
	Columns     int     `set:"columns" help:"of the grid of units"`
	FinalRadius float64 `set:"final-radius" help:"of the neighbourhood, which shrinks to this from half of the grid"`
	Online      bool    `set:"online" help:"move the units after each item, and not to the means of a whole batch"`
}

// Default is a square of about 5√n units for n items, up to 20 by 20.
func Default(set *data.Set) Config {
	side := min(max(int(math.Sqrt(5*math.Sqrt(float64(set.Len())))), 2), 20)
	return Config{Rows: side, Columns: side, FinalRadius: 1.25}
}

// New is a map of the inputs of set. It predicts minus the distance to each unit, row by
// row of the grid, so that the largest feature is the winner. Its "quantisation_error" is the
// distance to the winner, and its "topographic_error" is how often the runner-up is not beside it.
// A smaller FinalRadius lowers the first and raises the second.
func New(set *data.Set, c Config) engine.Model {
	phase := engine.Phase{Name: "train", Batch: 4096, Epochs: recipe.Epochs(set, 4096, 10, 100), Rule: c.learn, Optimizer: engine.Optimizer{Method: "sgd", Rate: 1}}
	if c.Online {
		phase.Batch = 1
		phase.Epochs = recipe.Epochs(set, 1, 1, 20_000)
		phase.Optimizer.Rate, phase.Optimizer.RateSchedule = 0.3, engine.Cosine
	}
	return engine.Model{
		Name: "som", Predict: c.nearness, Illustrate: c.uMatrix, Phases: []engine.Phase{phase},
		Metrics: metric.Table{"topographic_error": {Unit: metric.Fraction}},
		Measure: func(x, _ engine.Value) map[string]engine.Value {
			nearest, units := c.nearness(x).TopK(2)
			distance := c.apart(units.Slice(1, 0, 1), units.Slice(1, 1, 2))
			return map[string]engine.Value{
				"quantisation_error": nearest.Slice(1, 0, 1).Reshape(-1).Scale(-1),
				// The eight units around one are its neighbours.
				"topographic_error": x.Graph().Const(2.5).Less(distance).Reshape(-1),
			}
		},
	}
}

func (c Config) weights(x engine.Value) engine.Value {
	if c.Rows*c.Columns < 2 || !(c.FinalRadius > 0) {
		x.Graph().Errorf("a map needs at least two units, and a final radius above 0")
	}
	return x.Graph().Param("units", engine.Normal(0.1), c.Rows*c.Columns, x.Dim(1))
}

func (c Config) nearness(x engine.Value) engine.Value {
	x = recipe.Rows(x)
	w := c.weights(x)
	squares := x.MatMul(w.T()).Scale(-2).Add(w.Square().Sum(1)).Add(x.Square().Sum(1).Reshape(-1, 1))
	return squares.ReLU().Sqrt().Scale(-1)
}

// apart is the squared distance on the grid between units, given by number.
func (c Config) apart(a, b engine.Value) engine.Value {
	columns := a.Graph().ConstInt(c.Columns)
	down := a.DivInt(columns).Sub(b.DivInt(columns))
	across := a.ModInt(columns).Sub(b.ModInt(columns))
	return down.Square().Add(across.Square())
}

// learn moves each unit by x - w, weighted by how near it lies to the winner for x.
func (c Config) learn(s *engine.Step) []engine.Update {
	x := recipe.Rows(s.Inputs)
	first := max(float64(max(c.Rows, c.Columns))/2, c.FinalRadius)
	w := c.weights(x)
	nearness := c.nearness(x)
	winner := nearness.ArgMax().Reshape(-1, 1)
	s.Report("quantisation_error", nearness.GatherLast(winner).Reshape(-1).Scale(-1))
	// The radius rests for the last fifth, for the units to settle.
	radius := s.Schedule(func(t engine.Time) float64 { return first * math.Pow(c.FinalRadius/first, min(1, t.Fraction/0.8)) })
	pull := c.apart(winner, s.IotaInt(w.Dim(0))).Div(radius.Square()).Scale(-0.5).Exp()
	total := pull.Sum(0).Reshape(-1, 1)
	divisor := s.Const(float64(x.Dim(0)))
	if !c.Online {
		divisor = total.Shift(1e-20)
	}
	return []engine.Update{{Param: w, Direction: pull.T().MatMul(x).Sub(w.Mul(total)).Div(divisor)}}
}

func (c Config) uMatrix(net *engine.Net) (engine.Figure, error) {
	values, err := net.Store().Get("units")
	if err != nil {
		return engine.Figure{}, err
	}
	var units [][]float64
	for unit := range slices.Chunk(values, len(values)/(c.Rows*c.Columns)) {
		units = append(units, nil)
		for _, v := range unit {
			units[len(units)-1] = append(units[len(units)-1], float64(v))
		}
	}
	heights := make([]float64, len(units))
	for i, unit := range units {
		neighbours := 0.
		for j, other := range units {
			down, across := i/c.Columns-j/c.Columns, i%c.Columns-j%c.Columns
			if down*down+across*across == 1 {
				heights[i] = heights[i] + floats.Distance(unit, other, 2)
				neighbours = neighbours + 1
			}
		}
		heights[i] /= neighbours
	}
	shades := make([]float32, len(units))
	highest := floats.Max(heights)
	for i, height := range heights {
		shades[i] = float32(1 - height/cmp.Or(highest, 1))
	}
	return engine.Figure{
		Title: "U-matrix", Images: host.Pictures(shades, c.Rows, c.Columns, 1),
		Caption: "Each unit's mean distance to the four beside it. Light basins are clusters, and dark ridges part them.",
	}, nil
}
