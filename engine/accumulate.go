package engine

import (
	"maps"
	"slices"
	"strings"
)

// accumulatedPrefix starts the names of the sums of a step's directions. They are zero between steps.
const accumulatedPrefix = phasePrefix + "accumulated/"

func isAccumulator(name string) bool { return strings.HasPrefix(name, accumulatedPrefix) }

// An accumulator is a parameter, and the lane that its direction is computed on.
type accumulator struct {
	param *variable
	lane  int
}

func (a accumulator) sum(g *Graph) Value {
	return g.State(accumulatedPrefix+a.param.name, nil, a.param.Shape...)
}

// accumulate adds a batch's directions to their sums, weighted by its share of the step's items.
func (r *phaseRun) accumulate(s *Step, updates []Update, items int) {
	share := s.follow(timeFunction{at: func(_ Time, step int) float64 { return float64(items) / float64(r.itemsIn(step, step+1)) }})
	for _, u := range updates {
		a := accumulator{u.Param.variable, u.Direction.call.Lane}
		if _, ok := r.accumulators[a.param.name]; !ok {
			r.accumulators[a.param.name] = a
		}
		s.OnLane(a.lane, func() {
			sum := a.sum(s.Graph)
			s.Assign(sum, sum.Add(u.Direction.Mul(share)))
		})
	}
}

// newUpdater compiles the end of a step of several batches: the optimizer follows the sums, and clears them.
// It is a program of its own, so that the working memory of a batch is not needed twice.
func (r *phaseRun) newUpdater() (*stepper, error) {
	s := r.newStep(r.stepsPerEpoch)
	var updates []Update
	for _, name := range slices.Sorted(maps.Keys(r.accumulators)) {
		a := r.accumulators[name]
		s.OnLane(a.lane, func() {
			sum := a.sum(s.Graph)
			updates = append(updates, Update{s.read(a.param), sum})
			s.Assign(sum, s.Const(0).Broadcast(a.param.Shape...))
		})
	}
	r.phase.Optimizer.update(s.application(), updates)
	return s.compile(&stepper{batchShape: batchShape{batches: r.stepsPerEpoch}})
}
