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

// stepper runs those batches of a phase that have one shape. The shuffle and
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
	probes        *probes
}

// batchShape describes some of an epoch's batches.
type batchShape struct {
	size, batches int
	// fresh is how many of a batch's items the epoch has not yet seen. It is less than
	// size where a last batch is too short for batch norm, and repeats the first items.
	fresh int
	// widths are the lengths that the columns' rows are truncated to, or 0.
	widths [2]int
}

func sumName(report string) string { return phasePrefix + "sum/" + report }

// healthyName counts the batches of the epoch after which every sum was still finite.
const healthyName = phasePrefix + "healthy"

// newStep starts a graph that runs so many times in an epoch.
func (r *phaseRun) newStep(batches int) *Step {
	s := &Step{Graph: r.phase.Optimizer.Graph(r.net.store), batches: batches, reports: map[string]Value{}, objective: r.objective()}
	if r.isProbed {
		s.probes = newProbes(s.Graph)
	}
	s.cursor = s.private(ir.Type{DType: ir.Int32})
	s.increment(s.cursor)
	return s
}

func (r *phaseRun) newStepper(shape batchShape) (*stepper, error) {
	s := r.newStep(shape.batches)
	order := s.private(ir.Type{DType: ir.Int32, Shape: ir.Shape{shape.batches, shape.size}})
	s.Rows = s.Share(order.Gather(s.cursor))
	streamed := r.supply(s, shape, r.phase.Order)
	updates := s.movable(r.phase.Optimizer, r.phase.Rule(s))
	if r.batchesPerStep > 1 {
		r.accumulate(s, updates, shape.fresh)
	} else {
		r.phase.Optimizer.update(s.application(), updates)
	}
	reports := s.sumReports(shape.fresh)
	return s.compile(&stepper{batchShape: shape, order: order.variable, streamed: streamed, reports: reports})
}

// sumReports adds what the rule has reported to the epoch's sums, and lists the names.
func (s *Step) sumReports(items int) []string {
	names := slices.Sorted(maps.Keys(s.reports))
	total := s.Const(0)
	for _, name := range names {
		sum := s.State(sumName(name), nil)
		next := sum.Add(s.reports[name].Mean().Scale(float64(items)))
		s.Assign(sum, next)
		total = total.Add(next)
	}
	healthy := s.State(healthyName, nil)
	s.Assign(healthy, healthy.Add(total.Sub(total).Equal(s.Const(0))))
	return names
}

// compile completes a stepper with the step's program.
func (s *Step) compile(into *stepper) (*stepper, error) {
	if s.probes != nil {
		s.probes.connect()
	}
	program, err := s.Compile()
	if err != nil {
		return nil, err
	}
	into.program = program
	into.normalises = s.normalises
	into.cursor = s.cursor.variable
	into.schedules = s.schedules
	into.probes = s.probes
	return into, nil
}

// run starts the program, on the next of batches if some columns are streamed.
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
	if err := s.program.Run(); err != nil || s.probes == nil {
		return err
	}
	return s.probes.inspect()
}

// load readies the stepper for an epoch, in which each of its runs is part of one of
// the given steps of the phase. Those before next are behind it.
func (s *stepper) load(steps []int, next int, timeOf func(step int) Time) error {
	for _, schedule := range s.schedules {
		values := make([]float32, s.batches)
		for i, step := range steps {
			values[i] = float32(schedule.at(timeOf(step), step))
		}
		if err := write(schedule.table, values); err != nil {
			return err
		}
	}
	done, _ := slices.BinarySearch(steps, next)
	return write(s.cursor, []int32{int32(done)})
}
