package engine

import (
	"fmt"
	"maps"
	"slices"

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
	// Rows is the Int32 place of each of the batch's items in the training set.
	Rows Value

	batches   int   // of this size, in an epoch
	cursor    Value // which of them this is
	schedules []tabulated
	reports   map[string]Value
	objective objective
}

// tabulated is a function of time, with its values for an epoch on the device.
type tabulated struct {
	at    func(t Time, step int) float64
	table *variable
}

// Schedule is a scalar that follows a schedule. Nil stays at 1.
func (s *Step) Schedule(schedule Schedule) Value {
	return s.follow(func(t Time, _ int) float64 { return schedule.at(t) })
}

func (s *Step) follow(at func(t Time, step int) float64) Value {
	table := s.private(ir.Type{Shape: ir.Shape{s.batches}})
	s.schedules = append(s.schedules, tabulated{at, table.variable})
	return table.Gather(s.cursor)
}

// private is an input that only the training loop knows of.
func (s *Step) private(t ir.Type) Value { return s.port(fmt.Sprintf("origo/%d", len(s.ports)), t) }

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

// stepper runs the steps of a phase whose batches have one shape. The shuffle and
// the schedules of a whole epoch lie on the device, so a step needs nothing
// from the host.
type stepper struct {
	batchShape
	program       *Program
	normalises    bool
	order, cursor *variable
	streamed      map[string]*variable // where the columns that have no table are written
	schedules     []tabulated
	reports       []string
}

// batchShape describes some of an epoch's batches.
type batchShape struct {
	size, batches int
	// fresh is how many of a batch's items the epoch has not yet seen. It is less than
	// size where a last batch is too short for batch norm, and repeats the first items.
	fresh int
	// widths are the lengths that the columns' rows are cut to, or 0.
	widths [2]int
}

func sumName(report string) string { return phasePrefix + "sum/" + report }

// healthyName counts the steps of the epoch after which every sum was still finite.
const healthyName = phasePrefix + "healthy"

func (t *trainer) newStepper(phase Phase, shape batchShape) (*stepper, error) {
	size, batches := shape.size, shape.batches
	s := &Step{Graph: t.net.store.Graph(), batches: batches, reports: map[string]Value{}, objective: t.objective()}
	s.training = true
	s.cursor = s.private(ir.Type{DType: ir.Int32})
	s.increment(s.cursor)
	order := s.private(ir.Type{DType: ir.Int32, Shape: ir.Shape{batches, size}})
	s.Rows = s.Share(order.Gather(s.cursor))
	streamed := t.supply(s, shape, phase.Order)
	phase.Optimizer.apply(s, phase.Rule(s))

	reports, total := slices.Sorted(maps.Keys(s.reports)), s.Const(0)
	for _, name := range reports {
		sum := s.State(sumName(name), nil)
		next := sum.Add(s.reports[name].Mean().Scale(float64(shape.fresh)))
		s.Assign(sum, next)
		total = total.Add(next)
	}
	healthy := s.State(healthyName, nil)
	s.Assign(healthy, healthy.Add(total.Sub(total).Equal(s.Const(0))))

	program, err := s.Compile()
	if err != nil {
		return nil, err
	}
	return &stepper{
		batchShape: shape, program: program, normalises: s.normalises,
		order: order.variable, cursor: s.cursor.variable, streamed: streamed, schedules: s.schedules, reports: reports,
	}, nil
}

// run starts a step, with the next of batches if the inputs are streamed.
func (s *stepper) run(batches <-chan fetched) error {
	if len(s.streamed) > 0 {
		next := <-batches
		if next.err != nil {
			return next.err
		}
		if err := fill(s.streamed, next.batch); err != nil {
			return err
		}
	}
	return s.program.Run()
}

// load readies the stepper for an epoch, in which it takes the given steps of the
// phase, on the given rows. Those before next are behind it.
func (s *stepper) load(steps []int, rows []int32, next int, clock func(step int) Time) error {
	for _, schedule := range s.schedules {
		values := make([]float32, s.batches)
		for i, step := range steps {
			values[i] = float32(schedule.at(clock(step), step))
		}
		if err := write(schedule.table, values); err != nil {
			return err
		}
	}
	done, _ := slices.BinarySearch(steps, next)
	if err := write(s.cursor, []int32{int32(done)}); err != nil {
		return err
	}
	return write(s.order, rows)
}
