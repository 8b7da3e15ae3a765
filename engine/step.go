package engine

import (
	"fmt"

	"github.com/origo/origo/internal/ir"
)

// phasePrefix starts the names of the variables that end with their phase.
const phasePrefix = ownPrefix + "phase/"

// Step is the graph of one training step, with its batch.
type Step struct {
	*Graph
	// Inputs and Targets run along their first axis. Each is a [Record] if there are several.
	// Targets is the zero Value for unlabelled data.
	Inputs, Targets Value
	// Rows is the Int32 index of each of the batch's items in the training set.
	Rows Value

	batches   int   // of this size, in an epoch
	cursor    Value // which of them this is
	schedules []tabulated
	reports   map[string]Value
	objective objective
	probes    *probes // nil except in the search for a NaN
}

// tabulated is a function of time, with its values for an epoch on the device.
type tabulated struct {
	at    func(t Time, step int) float64
	table *variable
}

// Schedule is a scalar that follows a schedule. Nil stays at 1.
func (s *Step) Schedule(schedule Schedule) Value {
	return s.follow(timeFunction{at: func(t Time, _ int) float64 { return schedule.at(t) }})
}

func (s *Step) follow(f timeFunction) Value {
	table := s.private(ir.Type{Shape: ir.Shape{s.batches}})
	s.schedules = append(s.schedules, tabulated{f.at, table.variable})
	return table.Gather(s.cursor)
}

// application is how the phase's optimizer acts in the step.
func (s *Step) application() application {
	return application{Graph: s.Graph, clock: s, prefix: phasePrefix}
}

// Loss is the default loss of predictions for the batch, with a row for each item.
// For classes it is the cross-entropy, [Step.Weighted]. For numbers it is each
// squared error over the targets' variance, so that units do not matter.
func (s *Step) Loss(predictions Value) Value { return s.objective.loss(s, predictions) }

// Weighted multiplies each item's loss by the weight of its class, if the model has any.
func (s *Step) Weighted(losses Value) Value { return s.objective.weighted(s, losses) }

// Report adds a value to the epoch's metrics, as the mean of its elements. If
// that stops being finite, training stops.
func (s *Step) Report(name string, v Value) {
	if _, ok := s.reports[name]; ok {
		s.Errorf("Report: %q is reported twice", name)
	}
	s.reports[name] = v
}

// Share lets each rank of a [device.Team] go on with its own part of the first axis of x,
// as it does with the batch. It saves work on persistent chains, and changes no result.
func (s *Step) Share(x Value) Value {
	if !x.valid() || len(x.shape()) == 0 || !s.store.divides(x.Dim(0)) {
		return x
	}
	return s.marked(x, s.ops.Share(x.value, s.lane))
}

// Carry gives what the step before left under a name, and a function that leaves
// a value for the step after. No gradient flows between them. Each epoch starts
// from zeros, as does a short last batch. It is meant for the order [Continuous].
func (s *Step) Carry(name string, shape ...int) (before Value, leave func(Value)) {
	state := s.State(fmt.Sprint(phasePrefix, "carried/", name, shape), nil, shape...)
	return state.gate(s.cursor), func(v Value) { s.Assign(state, v) }
}
