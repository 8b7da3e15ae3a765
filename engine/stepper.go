package engine

import (
	"maps"
	"slices"

	"github.com/origo/origo/internal/ir"
)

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
