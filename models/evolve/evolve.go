// Package evolve is a genetic search over the depth, the widths and the activation of
// a multilayer perceptron. Each candidate is trained, and scored on validation data.
package evolve

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/models/kit/host"
	"github.com/origo/origo/models/mlp"
)

// Config sizes the search. Start from [Default].
type Config struct {
	Population  int `set:"population" help:"nets in a generation"`
	Generations int `set:"generations" help:"counting the first, which is random"`
	Widest      int `set:"widest" help:"most units in a layer"`
}

// Default is a configuration that works for set.
func Default(*data.Set) Config { return Config{Population: 8, Generations: 5, Widest: 256} }

// A genome is numbers in [0,1): the depth, the activation, and the width of each layer.
const (
	maxDepth = 3
	genes    = 2 + maxDepth
)

func (c Config) express(genome []float32) mlp.Config {
	net := mlp.Config{Activation: []string{"sigmoid", "tanh", "relu"}[int(3*genome[1])%3]}
	for _, gene := range genome[2:][:1+int(maxDepth*genome[0])%maxDepth] {
		net.Hidden = append(net.Hidden, int(math.Round(2*math.Pow(float64(c.Widest)/2, float64(gene)))))
	}
	return net
}

// The store holds the search: a genome for every trial, the loss of each so far, and the best net.
const (
	genomesName, lossesName = "search.genomes", "search.losses"
	layerPrefix, bestPrefix = "fc", "search.best."
)

type search struct {
	genomes [][]float32
	losses  []float32
}

func (c Config) read(g *engine.Graph) (s search, err error) {
	if c.Population < 2 || c.Generations < 1 || c.Widest < 2 {
		return s, engine.Inputf("the population and widest must be at least 2, and the generations at least 1")
	}
	g.State(genomesName, engine.Uniform(0, 1), c.Population*c.Generations, genes)
	all, err := g.Store().Get(genomesName)
	s.genomes = slices.Collect(slices.Chunk(all, genes))
	if err == nil && g.Store().Shape(lossesName) != nil {
		s.losses, err = g.Store().Get(lossesName)
	}
	return s, err
}

func (s search) best() int { return slices.Index(s.losses, slices.Min(s.losses)) }

// current is the genome on trial, or after the last trial the best.
func (s search) current() []float32 {
	if len(s.losses) == len(s.genomes) {
		return s.genomes[s.best()]
	}
	return s.genomes[len(s.losses)]
}

// breed crosses two parents, each the best of three from all trials so far, and mutates the child.
func (s search) breed(child []float32, random *rand.Rand) {
	parent := func() []float32 {
		n := len(s.losses)
		return s.genomes[slices.MinFunc([]int{random.IntN(n), random.IntN(n), random.IntN(n)}, func(a, b int) int { return cmp.Compare(s.losses[a], s.losses[b]) })]
	}
	parents := [][]float32{parent(), parent()}
	for i := range child {
		child[i] = min(max(parents[random.IntN(2)][i]+float32(0.15*random.NormFloat64()), 0), 0.999)
	}
}

// New is a search for a net that predicts the targets of set, and ends as the best one
// found. Its one phase runs for each trial. It needs validation data.
func New(set *data.Set, c Config) engine.Model {
	return engine.Model{
		Name: "evolve", Illustrate: c.illustrate,
		Predict: func(x engine.Value) engine.Value {
			s, err := c.read(x.Graph())
			if err != nil {
				return x.Graph().Errorf("%w", err)
			}
			return mlp.New(set, c.express(s.current())).Predict(x)
		},
		Phases: []engine.Phase{{
			Name: "trial", Batch: 64, Steps: 1000, Then: c.judge,
			Optimizer: engine.Optimizer{Method: "adam", Rate: 0.003, RateSchedule: engine.Cosine},
		}},
	}
}

func (c Config) judge(ctx context.Context, p *engine.Pause) error {
	if p.Validation == nil {
		return engine.Inputf("evolve scores its nets on validation data, and there is none")
	}
	store := p.Net.Store()
	measures, errOfMeasures := p.Net.Evaluate(ctx, p.Validation)
	s, err := c.read(store.Graph())
	err = cmp.Or(errOfMeasures, err)
	if err != nil {
		return err
	}
	s.losses = append(s.losses, float32(cmp.Or(measures["loss"], measures["rmse"])))
	trials := len(s.losses)
	p.Findings["best_of_first_generation"] = float64(slices.Min(s.losses[:min(trials, c.Population)]))
	p.Findings["best_of_all"] = float64(slices.Min(s.losses))

	if s.best() == trials-1 {
		remove(store, bestPrefix)
		err = rename(store, layerPrefix, bestPrefix+layerPrefix)
	}
	remove(store, layerPrefix)
	if trials == len(s.genomes) {
		err = cmp.Or(err, rename(store, bestPrefix+layerPrefix, layerPrefix))
	} else {
		p.Next = "trial"
		if trials%c.Population == 0 {
			for _, child := range s.genomes[trials:][:c.Population] {
				s.breed(child, p.Random)
			}
		}
	}
	return cmp.Or(err, host.Put(store, lossesName, s.losses, trials), store.Set(genomesName, slices.Concat(s.genomes...)))
}

func remove(store *engine.Store, prefix string) {
	for _, name := range store.Names() {
		if strings.HasPrefix(name, prefix) {
			store.Remove(name)
		}
	}
}

func rename(store *engine.Store, from, to string) (err error) {
	for _, name := range store.Names() {
		if rest, ok := strings.CutPrefix(name, from); ok {
			err = cmp.Or(err, host.Copy(store, name, to+rest))
		}
	}
	remove(store, from)
	return err
}

func (c Config) illustrate(net *engine.Net) (engine.Figure, error) {
	s, err := c.read(net.Store().Graph())
	var text strings.Builder
	for i, loss := range s.losses {
		tried := c.express(s.genomes[i])
		fmt.Fprintf(&text, "generation %d  %-8.4g %-7s %v\n", 1+i/c.Population, loss, tried.Activation, tried.Hidden)
	}
	return engine.Figure{Title: "Trials", Caption: "Each net's loss or RMSE on the validation data, its activation and its widths.", Text: text.String()}, err
}
