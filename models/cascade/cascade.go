// Package cascade is cascade-correlation, which grows a net a hidden unit at a time.
// Each unit sees the inputs and all units before it, and never changes again.
package cascade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/kit/recipe"
)

// Config bounds the growth. Start from [Default].
type Config struct {
	Units      int `set:"units" help:"most hidden units to grow"`
	Candidates int `set:"candidates" help:"units that compete to be the next one added"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config { return Config{Units: 30, Candidates: 8} }

type net struct {
	Config
	set *data.Set
}

// New is a net for the classes of set. Its phases, candidates and outputs, take turns
// until it makes no mistake on set.
func New(set *data.Set, c Config) engine.Model {
	n := net{c, set}
	// Rprop reads only the gradient's sign, so it needs a batch with little noise.
	phase := engine.Phase{Batch: 10_000, Steps: 200, Optimizer: engine.Optimizer{Method: "rprop", Rate: 0.05}}
	outputs, candidates := phase, phase
	outputs.Name, outputs.Then = "outputs", n.stopIfDone
	candidates.Name = "candidates"
	candidates.Rule = n.correlate
	candidates.Then = install
	return engine.Model{Name: "cascade", Predict: n.predict, Phases: []engine.Phase{outputs, candidates}}
}

func unitName(unit int) string { return fmt.Sprint("unit", unit, ".weight") }

// poolName differs for each new unit, which gives its candidates other starting weights.
func poolName(store *engine.Store) string { return fmt.Sprint("pool", host.Count(store, unitName)+1) }

const scoresName = "merits"

// grown gives a constant, the inputs and the hidden units side by side, and the class scores.
func (n net) grown(inputs engine.Value) (features, sums engine.Value) {
	g := inputs.Graph()
	classes := recipe.Classes(g, n.set)
	features = recipe.WithOne(recipe.Rows(inputs))
	sums = features.MatMul(g.Param("direct.weight", nil, classes, features.Dim(1)).T())
	for unit := 1; unit <= host.Count(g.Store(), unitName); unit++ {
		y := features.MatMul(g.Param(unitName(unit), nil, 1, features.Dim(1)).T()).Tanh().Detach()
		features = engine.Concat(1, features, y)
		sums = sums.Add(y.Mul(g.Param(fmt.Sprint("unit", unit, ".output"), nil, classes)))
	}
	return features, sums
}

func (n net) predict(inputs engine.Value) engine.Value {
	_, sums := n.grown(inputs)
	return sums
}

// correlate has each candidate climb the size of its covariance with the outputs' residuals.
func (n net) correlate(s *engine.Step) []engine.Update {
	features, sums := n.grown(s.Inputs)
	residuals := sums.Softmax().Sub(recipe.Labels(s, n.set)).Detach()
	pool := s.Param(poolName(s.Store()), engine.Uniform(-1, 1), n.Candidates, features.Dim(1))
	covariances := features.MatMul(pool.T()).Tanh().T().MatMul(residuals.Sub(residuals.Mean(0)))
	scores := covariances.Abs().Sum(1).Scale(1 / float64(features.Dim(0)))
	s.Assign(s.State(scoresName, nil, n.Candidates), scores)
	s.Report("covariance", scores)
	return engine.Descend(scores.Sum().Scale(-1))
}

func (n net) stopIfDone(ctx context.Context, p *engine.Pause) error {
	units := host.Count(p.Net.Store(), unitName)
	separated, err := recipe.Separated(ctx, p, n.set)
	p.Findings["units"] = float64(units)
	if separated || units >= n.Units {
		p.Next = ""
	}
	return err
}

// install freezes the best candidate into the net.
func install(_ context.Context, p *engine.Pause) error {
	store := p.Net.Store()
	pool, errOfPool := store.Get(poolName(store))
	scores, err := store.Get(scoresName)
	err = cmp.Or(errOfPool, err)
	if err != nil {
		return err
	}
	store.Remove(poolName(store))
	width := len(pool) / len(scores)
	p.Next = "outputs"
	best := max(0, slices.Index(scores, slices.Max(scores)))
	return host.Put(store, unitName(host.Count(store, unitName)+1), pool[best*width:][:width], 1, width)
}
